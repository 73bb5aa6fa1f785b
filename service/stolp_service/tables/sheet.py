"""The limits and messages that every format shares."""

from collections import Counter
from collections.abc import Sequence

from stolp_core.errors import Fault, refusal, refuse_any

MAX_ROWS = 5_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 100_000_000
NOT_UTF8 = 'The file is not plain UTF-8 text. Save it as UTF-8: in Excel, choose "CSV UTF-8".'
WAYS_OUT = "To train without correcting the file, name the column in `ignore` or `categorical`."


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
