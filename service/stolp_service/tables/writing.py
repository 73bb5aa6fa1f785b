"""Results as CSV."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from stolp_core.cells import NUMBER, Cell, to_text

_is_formula = re.compile(rf"(?!{NUMBER}\Z)(?:[\t\r]|\s*[=+\-@])").match
_QUOTED = re.compile(rb'"[^"]*+"')
_LINE = re.compile(rb'(?:"[^"]*+"|[^"\r]++)*+\r\n')


def write_csv(columns: Mapping[str, Sequence[Cell]]) -> bytes:
    """Columns of equal length as UTF-8 CSV. Text that a spreadsheet would run gets a leading apostrophe."""
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(_written(list(columns)))
    writer.writerows(zip(*map(_written, columns.values()), strict=True))
    return output.getvalue().encode()


def csv_lines(data: bytes) -> Iterator[bytes]:
    """The rows that `write_csv` wrote, each with its line end. `csv.reader` would refuse a long cell."""
    return (line[0] for line in _LINE.finditer(data))


def blanked(line: bytes) -> bytes:
    """One of those rows, with as many cells and nothing in them."""
    return b"," * _QUOTED.sub(b"", line).count(b",") + b"\r\n"


def _written(cells: Sequence[Cell]) -> Sequence[Cell]:
    """The writer itself spells integers and fractions as `to_text` does, and faster."""
    types = set(map(type, cells))
    if types == {int} or (types == {str} and not any(map(_is_formula, cast(set[str], set(cells))))):
        return cells
    return [cell if type(cell) is float and cell % 1 > 0 else _text(cell) for cell in cells]


def _text(cell: Cell) -> str:
    if isinstance(cell, str):
        return f"'{cell}" if cell and _is_formula(cell) else cell
    return to_text(cell)
