"""Arrays and data frames as sheets, so that a column means what it would in an uploaded file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl
from sklearn.utils import check_array

from stolp_core.cells import tidy
from stolp_core.errors import refusal
from stolp_core.sheets import Sheet, typed
from stolp_core.sheets.numbers import LARGEST_EXACT

_SPELLED_AS_THEY_ARE = pl.String, pl.Categorical, pl.Enum, pl.Boolean, pl.Date


@dataclass(frozen=True)
class Frame:
    """A user's columns. `names` is None for an array; `categories` are the places typed as such."""

    columns: Sequence[Any]
    names: list[str] | None = None
    categories: tuple[int, ...] = ()

    def sheet(self, names: Sequence[str]) -> Sheet:
        """The columns under these names, in order."""
        columns = dict(zip(map(tidy, names), self.columns, strict=True))
        if len(columns) < len(names) or "" in columns:
            raise refusal("Every column needs a name of its own.")
        return Sheet(list(columns), len(self.columns[0]), lambda name: _cells(columns[name], name))


def frame_of(data: Any) -> Frame:
    """From a pandas or polars data frame, or anything like an array of shape (rows, columns).

    pandas labels an array's columns from 0. A frame with those labels, in any order, stands for that array.
    """
    if isinstance(data, pl.DataFrame):
        columns, names = data.get_columns(), data.columns
        categories = [one.dtype in (pl.Categorical, pl.Enum) for one in columns]
    elif hasattr(data, "iloc") and data.ndim == 2:  # pandas, which need not be installed
        numbered = set(data.columns) == set(range(data.shape[1]))
        columns = [column for _, column in (data.sort_index(axis=1) if numbered else data).items()]
        names = [] if numbered else list(map(str, data.columns))
        categories = [str(one.dtype) == "category" for one in columns]
    else:
        if isinstance(data, list | tuple):  # NumPy would turn the numbers beside a text into texts
            data = np.array(data, dtype=object)
        return Frame(list(check_array(data, dtype=None, ensure_all_finite=False).T))
    if not columns or not len(data):
        raise refusal("The data frame is empty.")
    return Frame(columns, names or None, tuple(np.flatnonzero(categories).tolist()))


def records_of(data: Any) -> list[dict[str, object]] | None:
    """A list of dicts as JSON would carry it, or None for other data."""
    if not (isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data)):
        return None
    return [{str(name): _plain(cell) for name, cell in row.items()} for row in data]


def _cells(column: Any, name: str) -> pl.Series:
    if isinstance(column, pl.Series):
        if column.dtype.is_numeric() or column.dtype in _SPELLED_AS_THEY_ARE:
            return typed.of_series(column)
        values = np.array(column.to_list(), dtype=object)
    elif isinstance(column, np.ndarray):
        values = column
    elif isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        values = column.to_numpy()
    else:  # pandas has several blanks of its own
        values = column.astype(object).to_numpy(na_value=None)
    kind = values.dtype.kind
    if kind == "f" or (kind in "iu" and -LARGEST_EXACT <= values.min() <= values.max() <= LARGEST_EXACT):
        return pl.Series(values.astype(np.float64))
    if kind == "m":
        raise refusal("A duration has no unit here. Give it as a number, such as days.", name)
    cells = (values.astype("datetime64[us]") if kind == "M" else values).tolist()
    return typed.of_values([cell if type(cell) is str else _plain(cell) for cell in cells], name)


def _plain(cell: object) -> object:
    """A value as JSON would carry it."""
    if isinstance(cell, np.generic):
        cell = cell.item()
    if type(cell).__name__ in ("NAType", "NaTType"):
        return None
    if type(cell).__name__ in ("Interval", "Period"):  # pandas's bins and months
        return str(cell)
    if isinstance(cell, date):
        return cell.isoformat()
    return float(cell) if isinstance(cell, Decimal) else cell
