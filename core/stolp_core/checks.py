"""What the parts of a stored model have in common when they check themselves. A model file is untrusted."""

from contextlib import suppress
from datetime import date

import numpy as np
from numpy.typing import ArrayLike

from stolp_core.arrays import Indices, Matrix, Vector
from stolp_core.cells import to_number
from stolp_core.columns import Column, Columns
from stolp_core.errors import require

MODERATE = 1e100  # no fit comes near it, and sums of products of two such numbers are finite
FIRST_DAY, LAST_DAY = ((day - date(1970, 1, 1)).days for day in (date.min, date.max))


def within(indices: ArrayLike, low: int, end: int) -> bool:
    """Whether all lie from `low` up to `end`, which is not included."""
    return bool((np.greater_equal(indices, low) & np.less(indices, end)).all())


def moderate(*parts: ArrayLike, most: float = MODERATE) -> bool:
    """Whether no number is NaN or larger in size than `most`."""
    return all((np.abs(part) <= most).all() for part in parts)


def check_columns(columns: Columns, id_column: str | None) -> None:
    """Refuse columns that training could not have chosen."""
    names = {id_column, *(column.name for column in columns.all)}
    require(len(names) == 1 + len(columns), "columns' names")
    for column in columns.all:
        require(column.type == "category" or not column.levels, "columns' levels")
        require(column.type == "number" or not column.special_values, "columns' special values")
        require(not column.coded or _has_numbers_for_levels(column), "columns' levels")


def are_cells(cells: Vector | Matrix, places: Indices, columns: Columns) -> bool:
    """Whether each is a blank or a known value of its column. `places` broadcasts against `cells`."""
    low, end, whole = np.array([_span(column) for column in columns.all]).T[:, places]
    known = (low <= cells) & (cells < end) & ((whole == 0) | (cells == np.floor(cells)))
    return bool((known | np.isnan(cells)).all())


def _span(column: Column) -> tuple[float, float, bool]:
    if column.type == "category":
        return 0, len(column.levels), True
    if column.type == "date":  # the last day's last microseconds round up to the next
        return FIRST_DAY, np.nextafter(LAST_DAY + 1, np.inf), False
    return -MODERATE, MODERATE, False


def _has_numbers_for_levels(column: Column) -> bool:
    with suppress(ValueError):
        return moderate([to_number(level) for level in column.levels])
    return False
