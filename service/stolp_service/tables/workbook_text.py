"""A workbook's sheets as CSV, with each value in full. `workbook` runs this module as a program.

openpyxl streams a sheet, and keeps error cells and every digit. Readers built on calamine make a blank of
`#DIV/0!`, and allocate the whole rectangle up to the furthest cell.
"""

import csv
import io
import re
import resource
import sys
from collections.abc import Iterator
from datetime import date, time, timedelta
from functools import cached_property
from itertools import islice
from typing import Any
from zipfile import ZipFile

import msgspec
import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils.escape import unescape

from stolp_core.cells import to_text
from stolp_core.errors import InputError, refusal
from stolp_service.tables.header import Row, extent
from stolp_service.tables.sheet import LONG_CELL, MAX_CELL_CHARACTERS, check_size, check_unpacked

MAX_SHEET_ROWS = 2**20  # Excel's own limit

_pads_with_zeros = re.compile("0{2,32}").fullmatch


def sheets(body: bytes) -> dict[str, bytes]:
    """The visible sheets that hold values, by title."""
    with ZipFile(io.BytesIO(body)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise refusal(
                "The file is a zip archive, or a document other than xlsx, such as ods, xlsb or Numbers. "
                "Unpack it, or save the table as CSV or xlsx."
            )
        check_unpacked(sum(part.file_size for part in archive.infolist()))  # zipfile unpacks no more
    book = _Book(body)
    return {title: text for title in book.titles if (text := _as_csv(book.rows(title)))}


class _Book:
    """A workbook that counts its cells and their texts as they are read."""

    def __init__(self, body: bytes) -> None:
        self._body = body
        self._written = self._load(data_only=False)
        self.titles = [sheet.title for sheet in self._written.worksheets if sheet.sheet_state == "visible"]
        self._cells = self._characters = 0

    def rows(self, title: str) -> list[Row]:
        """The sheet's rows up to the last filled one, each up to its last filled cell."""
        rows: list[Row] = []
        for number, cells in self._calculated(title):
            row = ["" if cell is EMPTY_CELL else _text(cell) for cell in cells]
            self._count(row)
            if any(row):
                rows += [[]] * (number - 1 - len(rows))
                rows.append(row[: extent(row)])
        return rows

    def _count(self, row: Row) -> None:
        lengths = list(map(len, row))
        self._cells += len(row)
        self._characters += sum(lengths)
        check_size(cells=self._cells)
        check_unpacked(self._characters)
        if max(lengths) > MAX_CELL_CHARACTERS:
            raise refusal(LONG_CELL)

    def _calculated(self, title: str) -> Iterator[tuple[int, Any]]:
        """Numbered rows with each formula's saved result. Those take a second reading, begun at need."""
        results, taken = None, 0
        for number, cells in enumerate(_stream(self._written[title]), 1):
            if number > MAX_SHEET_ROWS:
                raise refusal(f"A sheet has more than {MAX_SHEET_ROWS:,} rows, which is the limit.")
            if not cells:
                continue
            formulas = [place for place, cell in enumerate(cells) if cell.data_type == "f"]
            if formulas:
                results = results or _stream(self._results[title])
                cells, taken = next(islice(results, number - taken - 1, None)), number
            for cell in map(cells.__getitem__, formulas):
                if cell.value is None and cell.data_type == "n":
                    raise refusal(
                        f"The formula in cell {cell.coordinate} of the sheet '{title}' has no saved result. "
                        "Open the workbook in a spreadsheet program and save it again."
                    )
            yield number, cells

    @cached_property
    def _results(self) -> openpyxl.Workbook:
        return self._load(data_only=True)

    def _load(self, data_only: bool) -> openpyxl.Workbook:
        file = io.BytesIO(self._body)
        return openpyxl.load_workbook(file, read_only=True, data_only=data_only, keep_links=False)


def _stream(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # stated too small, they would hide rows; too large, invent them
    yield from sheet.rows


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, date | time):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, timedelta):
        return str(value)
    text = to_text(value)
    if text.isdigit() and _pads_with_zeros(cell.number_format):  # a postcode, shown as 01234
        return text.zfill(len(cell.number_format))
    return text


def _as_csv(rows: list[Row]) -> bytes:
    width = max(map(len, rows), default=0)
    check_size(len(rows), width)
    with io.TextIOWrapper(output := io.BytesIO(), "utf-8", newline="") as text:
        csv.writer(text).writerows(row and row + [""] * (width - len(row)) for row in rows)
        text.flush()
        return output.getvalue()


def main(memory_bytes: int, seconds: int) -> None:
    """Answer the workbook on standard input with its `sheets`, or with the cause of a refusal."""
    for what, cap in {resource.RLIMIT_DATA: memory_bytes, resource.RLIMIT_CPU: seconds}.items():
        inherited, _ = resource.getrlimit(what)
        least = cap if inherited == resource.RLIM_INFINITY else min(cap, inherited)
        resource.setrlimit(what, (least, least))
    answer: dict[str, bytes] | str
    try:
        answer = sheets(sys.stdin.buffer.read())
    except InputError as error:
        answer = str(error)
    except MemoryError:
        raise
    except Exception:  # openpyxl has no error of its own for a malformed part
        answer = "The workbook is damaged or cut short. Open it in a spreadsheet program and save it again."
    sys.stdout.buffer.write(msgspec.msgpack.encode(answer))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
