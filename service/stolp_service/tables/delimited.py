"""Delimited text: comma, semicolon, tab or pipe.

The standard library splits the cells, because polars pads a short row in silence and cannot say
which row is malformed.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

import polars as pl

from stolp_core.cells import tidy
from stolp_core.errors import Fault, refusal
from stolp_core.sheets import Sheet
from stolp_service.tables import header as headers
from stolp_service.tables.header import Row, extent, is_empty
from stolp_service.tables.limits import LONG_CELL, NO_ROWS, NOT_UTF8, check_size

SEPARATORS = "\t;|,"  # In order of preference: cells often hold commas, and seldom tabs.
SAMPLE_ROWS = 50
MOST_DETAIL_LINES = 10
SAMPLE_CHARACTERS = 1 << 20
BATCH_CELLS = 1 << 18
MAX_LINE_CHARACTERS = 1 << 24

_BAD_QUOTE = (
    "A quote is not closed, or text follows a closing quote. Write a quote inside a quoted cell twice."
)
_ONE_COLUMN = (
    "The file has only one column. Separate cells with commas, semicolons, tabs or pipes, and do not quote "
    "whole lines."
)
_looks_joined = re.compile(f"[ {SEPARATORS}]").search
_declared_separator = re.compile(r'"?sep=([\t;|,])', re.IGNORECASE).match
_is_total = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE).fullmatch


def read(body: bytes, wanted: Sequence[str], separators: str = SEPARATORS) -> Sheet:
    """The file's cells. If names are `wanted`, they alone locate the header, whatever rows follow it."""
    if b"\0" in body:
        raise refusal(f"{NOT_UTF8} It has NUL characters, as UTF-16 and padded exports do.")
    try:
        separator, sample, position = _layout(_text(body).read(SAMPLE_CHARACTERS), wanted, separators)
        cells = _Cells(sample[position])
        cells.load(_unpadded(body, separator), separator, skip=position + 1)
    except UnicodeDecodeError:
        raise refusal(NOT_UTF8) from None
    header = list(map(tidy, sample[position]))
    if wanted and not headers.wanted_names(header, wanted) and headers.looks_like_data(header):
        raise refusal("The file has no header row: no line names any of the model's columns.")
    places, warnings = _places(header, cells)
    if not wanted:
        headers.check_single_header(header, sample[position + 1 :])
    name, place = next(iter(places.items()))
    if name not in wanted:
        _check_last_row(cells.last_row, cells.column(place), name)
    titles = position - bool(position and _declared_separator(separator.join(sample[0])))
    if titles:
        warnings.append(Fault(f"Lines above the header were left out: {titles}."))
    if cells.empty_rows:
        where = f"The first is line {cells.first_empty_line} of the file."
        warnings.append(Fault(f"Empty rows were left out: {cells.empty_rows}. {where}"))
    if not wanted and headers.looks_like_data(header):
        warnings.append(Fault("The header has numbers for names. If it is a row of data, add a header."))
    if not wanted and len(places) == 1 and _looks_joined(name):
        warnings.append(Fault(_ONE_COLUMN))
    return Sheet(list(places), cells.rows, lambda name: cells.column(places[name]), separator, warnings)


def names_found(body: bytes, wanted: Sequence[str]) -> int:
    """The most wanted names that any of the first rows holds, in UTF-8 text separated by commas."""
    rows = _sample(_text(body).read(SAMPLE_CHARACTERS), ",")
    return max((headers.wanted_names(row, wanted) for row in rows), default=0)


def _lines(body: bytes) -> Iterator[str]:
    """The csv module would make a list of any line, however long, before its cells could be counted."""
    for line in iter(partial(_text(body).readline, MAX_LINE_CHARACTERS + 1), ""):
        if len(line) > MAX_LINE_CHARACTERS:
            raise refusal(f"A line has more than {MAX_LINE_CHARACTERS:,} characters, which is the limit.")
        yield line


def _text(body: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(body), encoding="utf-8-sig")


def _layout(start: str, wanted: Sequence[str], separators: str) -> tuple[str, list[Row], int]:
    """The separator, the first filled rows, and the header's position among them."""
    declared = _declared_separator(start)
    candidates = declared[1] if declared else [mark for mark in separators if mark in start] or ","
    samples = {mark: _sample(start, mark) for mark in candidates}
    samples = {mark: rows for mark, rows in samples.items() if rows}
    if wanted:
        found = [
            (headers.wanted_names(row, wanted), -position, len(row), mark)
            for mark, rows in samples.items()
            for position, row in enumerate(rows)
        ]
        names, position, width, mark = max(found, default=(0, 0, 0, ","))
        if names:
            return mark if width > 1 else ",", samples[mark], -position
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


class _Cells:
    """The cells below a header. A column is kept as runs of cells joined by NUL, at the size of its text."""

    def __init__(self, header: Row) -> None:
        check_size(columns=len(header))
        self._header = header
        self._named = extent(header)
        self._first_width = len(header)
        self._runs: list[list[str]] = [[] for _ in header]
        self.rows = 0
        self.empty_rows = self.first_empty_line = 0
        self.last_row: Row = []

    def column(self, place: int) -> pl.Series:
        return pl.Series(self._runs[place], dtype=pl.String).str.split("\0").explode()

    def load(self, body: bytes, separator: str, skip: int) -> None:
        """Take the file's rows, but for the first `skip` filled ones."""
        reader = csv.reader(_lines(body), delimiter=separator, skipinitialspace=True, strict=True)
        width = len(self._header)
        batch: Row = []
        try:
            for row in reader:
                content = "".join(row).strip()
                if not content:
                    self.empty_rows += 1
                    self.first_empty_line = self.first_empty_line or reader.line_num
                    check_size(rows=self.empty_rows)
                elif skip:
                    skip -= 1
                else:
                    self.rows += 1
                    usual = len(row) == width and row != self._header and content.strip("- ")
                    batch += row if usual else self._fitted(row, reader.line_num)
                    if len(batch) >= BATCH_CELLS:
                        self._keep(batch)
        except csv.Error as error:
            cause = f"{LONG_CELL} Is a quote not closed?" if "field limit" in str(error) else _BAD_QUOTE
            raise refusal(cause, row=None if skip else self.rows + 1) from None
        if not self.rows:
            raise refusal(NO_ROWS)
        if batch:
            self._keep(batch)

    def _keep(self, batch: Row) -> None:
        width = len(self._header)
        check_size(self.rows, width)
        for place, runs in enumerate(self._runs):
            runs.append("\0".join(batch[place::width]))
        self.last_row = batch[-width:]
        batch.clear()

    def _fitted(self, row: Row, line: int) -> Row:
        """An unusual row at the header's width, if only a trailing separator sets them apart."""
        width = len(self._header)
        if self.rows == 1:
            self._first_width = len(row)
        if row == self._header:
            cause = "repeats the header. Remove it."
        elif not "".join(row).strip().strip("- "):
            cause = "holds only dashes, like a rule or a row of units. Remove it."
        # A spare empty cell in only some rows is more likely a shift, from a separator inside a value.
        elif len(row) == self._first_width and extent(row) <= self._named <= len(row):
            return (row + [""] * width)[:width]
        elif len(row) > width:
            cause = f"has {len(row)} cells, the header {width}. Quote any value that holds the separator."
            if self.rows <= MOST_DETAIL_LINES:
                cause += " Remove any export details above the header."
        else:
            cause = (
                f"has {len(row)} of the header's {width} cells. Complete it, or remove it if it is a note."
            )
        raise refusal(f"Line {line} of the file {cause}", row=self.rows)


def _places(header: Row, cells: _Cells) -> tuple[dict[str, int], list[Fault]]:
    """Each column's place by its name, and warnings. A column with neither name nor values is no column."""
    warnings = []
    places: dict[str, int] = {}
    for place, written in enumerate(header):
        name = written
        if not name and (cells.column(place).str.strip_chars() != "").any():
            name = f"column_{place + 1}"
            warnings.append(Fault("The column has no name in the header, and was given this one.", name))
        # The name is not repeated: if the header is missing, it is an applicant's value.
        if name and places.setdefault(name, place) != place:
            raise refusal(
                f"Columns {places[name] + 1} and {place + 1} have the same name. "
                "Rename or remove one, or add the header if it is missing."
            )
    return places, warnings


def _check_last_row(row: Row, first_column: pl.Series, name: str) -> None:
    """Refuse totals, and words alone in a wide row: a spreadsheet pads a note to the table's width."""
    label = first_column[-1].strip()
    is_note = " " in label and len(row) > 2 and "".join(row).strip() == label
    if (is_note or _is_total(label)) and (first_column == first_column[-1]).sum() == 1:
        what = "a note" if is_note else "a row of totals"
        raise refusal(f"The last row looks like {what}. Remove it.", name, len(first_column))
