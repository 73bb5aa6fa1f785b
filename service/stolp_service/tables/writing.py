"""Results as CSV."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import cast

from stolp_core.cells import NUMBER, Cell, to_text

_is_formula = re.compile(rf"(?!{NUMBER}\Z)(?:[\t\r]|\s*[=+\-@])").match


def write_csv(columns: Mapping[str, Sequence[Cell]]) -> bytes:
    """Columns of equal length as UTF-8 CSV. Text that a spreadsheet would run gets a leading apostrophe."""
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(_written(list(columns)))
    writer.writerows(zip(*map(_written, columns.values()), strict=True))
    return output.getvalue().encode()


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
