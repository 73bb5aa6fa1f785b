"""Results as CSV."""

import csv
import io
import re
from collections.abc import Mapping, Sequence

from stolp_core.cells import NUMBER, Cell, to_text

_is_formula = re.compile(rf"(?!{NUMBER}\Z)(?:[\t\r]|\s*[=+\-@])").match


def write_csv(columns: Mapping[str, Sequence[Cell]]) -> bytes:
    """Columns of equal length as UTF-8 CSV. Text that a spreadsheet would run gets a leading apostrophe."""
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(map(_written, columns))
    writer.writerows(zip(*(map(_written, cells) for cells in columns.values()), strict=True))
    return output.getvalue().encode()


def _written(cell: Cell) -> str:
    if isinstance(cell, str):
        return f"'{cell}" if _is_formula(cell) else cell
    return to_text(cell)
