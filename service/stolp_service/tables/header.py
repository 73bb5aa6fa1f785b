"""Where the table starts in a file's first rows, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Sequence

from stolp_core.cells import BLANK_WORDS, NUMBER, tidy
from stolp_core.errors import refusal

Row = list[str]

_is_number = re.compile(NUMBER).fullmatch


def is_empty(row: Row) -> bool:
    """Whether the row holds nothing but spaces."""
    return not "".join(row).strip()


def extent(row: Row) -> int:
    """The number of cells up to the last filled one."""
    return next((end for end in range(len(row), 0, -1) if row[end - 1].strip()), 0)


def usual_width(rows: Sequence[Row]) -> tuple[int, int]:
    """How many rows have the commonest number of cells, and that number; the larger one in a tie."""
    widths = Counter(map(len, rows))
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def header_position(rows: Sequence[Row]) -> int:
    """The first row that is neither a title (one cell) nor an export detail (a label and its value)."""
    margin = min(len(row) - extent(row[::-1]) for row in rows)  # a sheet's table may start at any column
    rows = [row[margin:] for row in rows]
    _, width = usual_width(rows)
    least = min(3, width, max(map(extent, rows)))
    position = next(position for position, row in enumerate(rows) if extent(row) >= least)
    # Two names above rows of data are a header that is too short.
    return position - bool(position and extent(rows[position - 1]) > 1 and looks_like_data(rows[position]))


def wanted_names(row: Row, wanted: Sequence[str]) -> int:
    """How many of the wanted names the row holds, in any letter case."""
    return len({name.casefold() for name in wanted} & {tidy(cell).casefold() for cell in row})


def looks_like_data(header: Row) -> bool:
    """Whether a header has numbers for names, other than a run such as 0, 1, 2."""
    numbers = [float(cell.replace(",", ".")) for cell in header if _is_figure(cell)]
    run = len(numbers) > 2 and all(number == numbers[0] + step for step, number in enumerate(numbers))
    return bool(numbers) and not run


def check_single_header(names: Sequence[str], rows: Sequence[Row]) -> None:
    """Refuse a first row that has words, and no number, above the columns of numbers."""
    if len(rows) < 2:
        return
    worded = []
    for name, (first, *rest) in zip(names, zip(*rows, strict=False), strict=False):
        filled = [cell for cell in rest if cell.strip().lower() not in BLANK_WORDS]
        if filled and all(map(_is_figure, filled)):
            if _is_figure(first):
                return
            if first.strip().lower() not in BLANK_WORDS:
                worded.append(name)
    if worded:
        raise refusal(
            "The row has text where later rows have numbers, like a row of units, a second header, or a "
            "header below export details. Keep one header row, and only data below it.",
            worded[0],
            1,
        )


def _is_figure(cell: str) -> bool:
    return bool(_is_number(cell.strip().replace(",", ".")))
