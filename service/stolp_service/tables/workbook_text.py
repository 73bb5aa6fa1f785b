"""A workbook's sheets as CSV, with each value in full. `workbook` runs this module as a program.

openpyxl streams a sheet, and keeps error cells and every digit. Readers built on calamine make a blank of
`#DIV/0!`, and allocate the whole rectangle up to the furthest cell.
"""

import csv
import gc
import io
import re
import resource
import sys
from datetime import date, time, timedelta
from functools import cache
from typing import Any
from xml.etree.ElementTree import Element
from zipfile import ZipFile

import msgspec
import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils import column_index_from_string
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser

from stolp_core.cells import to_text
from stolp_core.errors import InputError, refusal
from stolp_service.tables.header import Row
from stolp_service.tables.limits import LONG_CELL, MAX_CELL_CHARACTERS, check_size, check_unpacked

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
    book = openpyxl.load_workbook(io.BytesIO(body), read_only=True, keep_links=False)
    budget = _Budget()
    visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
    return {sheet.title: text for sheet in visible if (text := _as_csv(_Parser(sheet, budget).rows()))}


class _Budget:
    """The cells and characters of all the sheets, counted as they are read."""

    cells = characters = 0

    def spend(self, texts: Row) -> None:
        lengths = list(map(len, texts))
        self.cells += len(texts)
        self.characters += sum(lengths)
        check_size(cells=self.cells)
        check_unpacked(self.characters)
        if max(lengths) > MAX_CELL_CHARACTERS:
            raise refusal(LONG_CELL)


class _Parser(WorkSheetParser):
    """openpyxl's own parser of a sheet, giving texts.

    The public `rows` above it hide merged cells, and show either a formula or its result, never both.
    """

    def __init__(self, sheet: Any, budget: _Budget) -> None:
        book = sheet.parent
        dated = {"date_formats": book._date_formats, "timedelta_formats": book._timedelta_formats}
        super().__init__(sheet._get_source(), sheet._shared_strings, True, book.epoch, **dated)
        self._sheet, self._budget = sheet, budget
        self._shared_text = cache(lambda place: unescape(sheet._shared_strings[int(place)]))
        self._digits = cache(self._digits_shown)

    def rows(self) -> dict[int, Row]:
        """The filled rows by number, each up to its last filled cell."""
        rows = {number: row for number, row in self.parse() if row}
        for merged in self.merged_cells.mergeCell if self.merged_cells else ():
            self._fill_down(rows, merged.min_col, merged.min_row, min(merged.max_row, MAX_SHEET_ROWS))
        return rows

    def _fill_down(self, rows: dict[int, Row], column: int, first: int, last: int) -> None:
        """A value merged over several rows is saved in the first alone, and belongs to each."""
        if text := "".join(rows.get(first, [])[column - 1 : column]):
            for row in filter(None, map(rows.get, range(first + 1, last + 1))):
                self._budget.spend([text] + [""] * (column - len(row)))
                _put(row, column, text)

    def parse_row(self, element: Element) -> tuple[int, Row]:  # type: ignore[override]
        above, self.row_counter = self.row_counter, int(float(element.get("r", self.row_counter + 1)))
        if self.row_counter <= above:
            raise ValueError("A row would replace another.")
        if self.row_counter > MAX_SHEET_ROWS:
            raise refusal(f"A sheet has more than {MAX_SHEET_ROWS:,} rows, which is the limit.")
        row: Row = []
        column = 0
        for cell in element:
            place = cell.get("r")
            column = column_index_from_string(place.rstrip("0123456789")) if place else column + 1
            if text := self._text(cell):
                _put(row, column, text)
        if row:
            self._budget.spend(row)
        return self.row_counter, row

    def _text(self, cell: Element) -> str:
        kind, saved = cell.get("t", "n"), cell.findtext(VALUE_TAG)
        if saved and kind == "s":
            return self._shared_text(saved)
        if saved and kind == "n" and (digits := self._digits(cell.get("s"))) is not None:
            text = saved if saved.isdigit() else to_text(float(saved))
            return text.zfill(digits) if digits and text.isdigit() else text
        if not saved and kind == "n" and cell.find(FORMULA_TAG) is not None:
            raise refusal(
                f"The formula in cell {cell.get('r')} of the sheet '{self._sheet.title}' has no saved "
                "result. Open the workbook in a spreadsheet program and save it again."
            )
        return _spelled(self.parse_cell(cell)["value"])

    def _digits_shown(self, style: str | None) -> int | None:
        """The width to which a style pads with zeros, as a postcode's does, or 0. None for a date's style."""
        if int(style or 0) in self.date_formats:
            return None
        shown = ReadOnlyCell(self._sheet, 1, 1, None, style_id=int(style or 0)).number_format
        return len(shown) if _pads_with_zeros(shown) else 0


def _put(row: Row, column: int, text: str) -> None:
    if column == len(row) + 1:
        row.append(text)
    else:
        row += [""] * (column - len(row))
        row[column - 1] = text


def _spelled(value: object) -> str:
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, date | time):
        return value.isoformat().removesuffix("T00:00:00")
    return str(value) if isinstance(value, timedelta) else to_text(value)


def _as_csv(filled: dict[int, Row]) -> bytes:
    width, height = max(map(len, filled.values()), default=0), max(filled, default=0)
    check_size(height, width)
    rows = (filled.get(number, []) for number in range(1, height + 1))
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
    gc.disable()  # nothing here makes cycles, and each collection would walk all the rows read so far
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
