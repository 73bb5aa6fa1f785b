"""Delimited text: comma, semicolon, tab or pipe.

The standard library splits the cells, because polars pads a short row in silence and cannot say
which row is malformed.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

import polars as pl

from stolp_core.cells import tidy
from stolp_core.errors import Fault, refusal
from stolp_service.tables import header as headers
from stolp_service.tables.header import Row, extent, is_empty
from stolp_service.tables.sheet import NOT_UTF8, Sheet, check_distinct, check_size

SEPARATORS = "\t;|,"  # In order of preference: cells often hold commas, and seldom tabs.
SAMPLE_ROWS = 50
SAMPLE_CHARACTERS = 1 << 20
BATCH_CELLS = 1 << 16

_declared_separator = re.compile(r'"?sep=([\t;|,])', re.IGNORECASE).match
_is_total = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE).fullmatch


def read(body: bytes, wanted: Sequence[str]) -> Sheet:
    """The file's cells. If names are `wanted`, they alone locate the header, whatever rows follow it."""
    try:
        separator, sample, position = _layout(_text(body).read(SAMPLE_CHARACTERS), wanted)
        header = sample[position]
        check_size(0, len(header))
        rows = _Rows(_unpadded(body, separator), separator, header, position)
        cells = pl.concat([pl.Series(batch, dtype=pl.String) for batch in rows.batches()])
    except UnicodeDecodeError:
        raise refusal(NOT_UTF8) from None

    def column(place: int) -> pl.Series:
        return cells.gather_every(rows.width, place)

    warnings = []
    places = []
    for place, name in enumerate(map(tidy, header[: rows.width])):
        if not name and (column(place).str.strip_chars() != "").any():
            name = f"column_{place + 1}"
            warnings.append(Fault("The column has no name in the header, and was given this one.", name))
        if name:
            places.append((name, place))
    names = [name for name, _ in places]
    check_distinct(names)
    if not wanted:
        headers.check_single_header([tidy(cell) for cell in header], sample[position + 1 :])
        _check_no_totals(column(0), names[0])
    titles = position - bool(position and _declared_separator(separator.join(sample[0])))
    if titles:
        warnings.append(Fault(f"Lines above the header were left out: {titles}."))
    if rows.empty:
        warnings.append(Fault(f"Empty rows were left out: {rows.empty}."))
    if headers.looks_like_data(header):
        warnings.append(Fault("The header has numbers for names. If it is a row of data, add a header."))
    place_of = dict(places)
    return Sheet(names, len(cells) // rows.width, lambda name: column(place_of[name]), separator, warnings)


def _text(body: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(body), encoding="utf-8-sig")


def _layout(start: str, wanted: Sequence[str]) -> tuple[str, list[Row], int]:
    """The separator, the first filled rows, and the header's position among them."""
    if "\0" in start:
        raise refusal(NOT_UTF8)
    declared = _declared_separator(start)
    candidates = declared[1] if declared else [mark for mark in SEPARATORS if mark in start]
    samples = {mark: _sample(start, mark) for mark in candidates}
    samples = {mark: rows for mark, rows in samples.items() if rows}
    if wanted:
        found = [
            (headers.wanted_names(row, wanted), -position, len(row), mark)
            for mark, rows in samples.items()
            for position, row in enumerate(rows)
        ]
        names, position, width, mark = max(found, default=(0, 0, 0, ","))
        if names and width > 1:
            return mark, samples[mark], -position
    widths = {mark: headers.usual_width(rows) for mark, rows in samples.items()}
    separator = max((mark for mark in widths if widths[mark][1] > 1), key=widths.__getitem__, default=",")
    sample = samples.get(separator) or _sample(start, separator)
    if not sample:
        raise refusal("The file has no header row. It must start with the columns' names.")
    return separator, sample, headers.header_position(sample)


def _sample(start: str, separator: str) -> list[Row]:
    rows: list[Row] = []
    reader = csv.reader(io.StringIO(start), delimiter=separator, skipinitialspace=True)
    with suppress(csv.Error):  # A wrong separator may fail; the right one is reported in the full reading.
        rows.extend(islice((row for row in reader if not is_empty(row)), SAMPLE_ROWS))
    return rows


def _unpadded(body: bytes, separator: str) -> bytes:
    """The file without spaces after closing quotes, which a strict reading would refuse."""
    ends = re.escape(separator) + r"\r\n"
    if not re.search(rf'" ++(?![^{ends}])'.encode(), body):
        return body
    return re.sub(rf'(?:^\xef\xbb\xbf|(?<![^{ends}])) *+("(?:[^"]++|"")*+") *'.encode(), rb"\1", body)


class _Rows:
    """The rows below the header, each checked to have `width` cells. `empty` counts those left out."""

    def __init__(self, body: bytes, separator: str, header: Row, position: int) -> None:
        self._reader = csv.reader(_text(body), delimiter=separator, skipinitialspace=True, strict=True)
        self._header = header
        self._above = position + 1
        self._named = extent(header)
        self._count = 0
        self._first_width = len(header)
        self.width = len(header)
        self.empty = 0

    def batches(self) -> Iterator[Row]:
        """The cells, row after row, in flat lists."""
        batch: Row = []
        try:
            for row in self._reader:
                if is_empty(row):
                    self.empty += not self._above
                elif self._above:
                    self._above -= 1
                else:
                    self._count += 1
                    batch += row if len(row) == self.width and row != self._header else self._fitted(row)
                    if len(batch) >= BATCH_CELLS:
                        check_size(self._count, self.width)
                        yield batch
                        batch = []
        except csv.Error:
            raise refusal(
                f"A quote is not closed, text follows a closing quote, or a cell has more than "
                f"{csv.field_size_limit():,} characters. Write a quote inside a quoted cell twice.",
                row=None if self._above else self._count + 1,
            ) from None
        if not self._count:
            raise refusal("The file has a header but no rows.")
        check_size(self._count, self.width)
        yield batch

    def _fitted(self, row: Row) -> Row:
        """A row that differs from the header only by a trailing separator, at the header's width."""
        line = f"Line {self._reader.line_num} of the file"
        if row == self._header:
            raise refusal(f"{line} repeats the header. Remove it.", row=self._count)
        if self._count == 1:
            self._first_width = len(row)
        # One row with a spare empty cell is more likely shifted, by a separator inside a value.
        if len(row) == self._first_width and extent(row) <= self._named <= len(row):
            return (row + [""] * self.width)[: self.width]
        advice = (
            "Put quotes around a value that holds the separator."
            if len(row) > self.width
            else "Give every row all its cells, and remove any notes below the table."
        )
        raise refusal(
            f"{line} has {len(row)} cells, but the header has {self.width}. {advice}", row=self._count
        )


def _check_no_totals(first_column: pl.Series, name: str) -> None:
    last = first_column[-1]
    if _is_total(last.strip()) and (first_column == last).sum() == 1:
        raise refusal("The last row looks like a row of totals. Remove it.", name, len(first_column))
