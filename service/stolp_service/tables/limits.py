"""The limits and messages that every format shares."""

from collections import Counter
from collections.abc import Sequence

from stolp_core.errors import Fault, refusal, refuse_any

MAX_ROWS = 5_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 100_000_000
MAX_CELL_CHARACTERS = 131_072  # the csv module's own limit
MAX_UNPACKED_BYTES = 2**30

LONG_CELL = f"A cell has more than {MAX_CELL_CHARACTERS:,} characters, which is the limit."
NO_ROWS = "The file has a header but no rows."
NOT_UTF8 = 'The file is not plain UTF-8 text. Save it as UTF-8: in Excel, choose "CSV UTF-8".'
WAYS_OUT = "To train without correcting the file, name the column in `ignore` or `categorical`."


def check_size(rows: int = 0, columns: int = 0, cells: int = 0) -> None:
    """Refuse a table past the limits."""
    for count, limit, what in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (cells or rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise refusal(f"The file has more than {limit:,} {what}, which is the limit.")


def check_unpacked(size: int) -> None:
    """Refuse a packed file whose parts, or whose texts written out in full, have too many bytes."""
    if size > MAX_UNPACKED_BYTES:
        raise refusal(f"The file unpacks to more than {MAX_UNPACKED_BYTES >> 20:,} MiB, which is the limit.")


def check_distinct(names: Sequence[str], row: int | None = None) -> None:
    """Refuse a name that stands for two columns."""
    refuse_any(
        Fault("Two columns have this name. Rename or remove one.", name, row)
        for name, count in Counter(names).items()
        if count > 1
    )
