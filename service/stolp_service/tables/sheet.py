"""What every format is read into, and the limits that they share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from stolp_core.errors import Fault, refusal, refuse_any
from stolp_core.table import Table

if TYPE_CHECKING:
    import polars as pl

MAX_ROWS = 5_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 100_000_000
NOT_UTF8 = 'The file is not plain UTF-8 text. Save it as UTF-8: in Excel, choose "CSV UTF-8".'
WAYS_OUT = "To train without correcting the file, name the column in `ignore` or `categorical`."


@dataclass(frozen=True)
class Sheet:
    """A file's cells, before they have a meaning.

    `column(name)` gives texts or, where the format has them, floats. It is called one column at a time, so
    that the file is never held twice. `separator` is None unless the file is delimited text.
    """

    names: Sequence[str]
    rows: int
    column: Callable[[str], pl.Series]
    separator: str | None = None
    warnings: Sequence[Fault] = ()


@dataclass(frozen=True)
class Upload(Table):
    """A file's table. A column with `faults` is meant as numbers, but has cells that are none.

    It is kept as texts, so that a column which nobody needs does not stop the upload.
    """

    faults: Mapping[str, Sequence[Fault]]


def check_size(rows: int, columns: int) -> None:
    """Refuse a table past the limits."""
    for count, limit, what in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise refusal(f"The file has more than {limit:,} {what}, which is the limit.")


def check_distinct(names: Sequence[str], row: int | None = None) -> None:
    """Refuse a name that stands for two columns."""
    refuse_any(
        Fault("Two columns have this name. Rename or remove one.", name, row)
        for name, count in Counter(names).items()
        if count > 1
    )
