"""Files past the limits. The large ones are read in a process with little memory and time."""

import io
import subprocess
import sys
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pyarrow as pa
import pytest

from stolp_service.tables import limits, read_table, workbook_text
from tests.service.tables.formats import FORMATS, SHEET, as_parquet, as_xlsx, edited, saved, workbook
from tests.service.tables.samples import first_fault

CAPPED_READING = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from stolp_core.errors import InputError
from stolp_service.tables import read_table
try:
    read_table(sys.stdin.buffer.read())
except InputError as error:
    print(error)
"""
MEBIBYTE = b" " * 2**20
SMALL = {"a": [1, 3], "b": [2, 4]}


@pytest.mark.parametrize("name", ["csv", "json", "parquet"])
@pytest.mark.parametrize(("what", "size"), [("rows", 2), ("columns", 2), ("cells", 4)])
def test_a_table_is_read_at_a_limit_and_refused_past_it(monkeypatch, name, what, size):
    body = FORMATS[name](SMALL)
    monkeypatch.setattr(limits, f"MAX_{what.upper()}", size)
    assert len(read_table(body)[0]) == 2
    monkeypatch.setattr(limits, f"MAX_{what.upper()}", size - 1)
    assert f"more than {size - 1} {what}" in first_fault(read_table, body).message


@pytest.mark.parametrize("name", ["csv", "json", "parquet"])
def test_a_cell_is_read_at_its_limit_and_refused_past_it(name):
    assert len(read_table(FORMATS[name](SMALL | {"a": ["x", "é" * 131_072]}))[0]) == 2
    fault = first_fault(read_table, FORMATS[name](SMALL | {"a": ["x", "é" * 131_073]}))
    assert "131,072 characters" in fault.message


def test_a_workbooks_cell_has_the_same_limit():
    body = edited(as_xlsx({"a": ["long"]}), (SHEET, b"long", b"x" * 131_073))
    assert "131,072 characters" in first_fault(workbook_text.sheets, body).message


def repeated(text, rows):
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int8), [text])


def packed_pages():
    texts = pa.chunked_array([pa.array([MEBIBYTE.decode()] * 16)] * 65)
    return as_parquet({"a": texts}, compression="zstd", use_dictionary=False, row_group_size=16)


def packed_part():
    file = io.BytesIO(as_xlsx(SMALL))
    with (
        ZipFile(file, "a", ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/big.xml", "w") as part,
    ):
        for _ in range(1025):
            part.write(MEBIBYTE)
    return file.getvalue()


def with_rows(rows, *changes):
    return edited(as_xlsx(SMALL), (SHEET, b"</sheetData>", rows + b"</sheetData>"), *changes)


def shared_text():
    kind = b"application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    listed = b'<Override PartName="/xl/texts.xml" ContentType="%b"/></Types>' % kind
    texts = b'<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><si><t>%b</t></si></sst>'
    return with_rows(
        b'<row><c t="s"><v>0</v></c></row>' * 100_000,
        ("[Content_Types].xml", b"</Types>", listed),
        ("xl/texts.xml", b"", texts % (b"x" * 100_000)),
    )


def far_cell(place):
    book = workbook(Data=[["a"]])
    book["Data"][place] = 1
    return saved(book)


LARGE = {
    "csv rows": (lambda: b"a\n" + b"1\n" * 5_300_000, "5,000,000 rows"),
    "csv columns": (lambda: b"a," * 50_000_000, "10,000 columns"),
    "csv line": (lambda: b"a,b\n" + b"1,2\n" * 99 + b"12," * 50_000_000, "A line has more than"),
    "json rows": (lambda: b"[" + b"{}," * 30_000_000 + b"{}]", "5,000,000 rows"),
    "json cells": (lambda: b'[{"a": [' + b"1," * 101_000_000 + b"1]}]", "100,000,000 cells"),
    "json nesting": (lambda: b"[" * 1_000_000, "32 levels"),
    "parquet rows": (lambda: as_parquet({"a": pa.nulls(50_000_000)}), "5,000,000 rows"),
    "parquet pages": (packed_pages, "unpacks to more than"),
    "parquet repeated text": (
        lambda: as_parquet({"a": repeated("x" * 100_000, 1_000_000)}, store_schema=False),
        "unpacks to more than",
    ),
    "xlsx part": (packed_part, "unpacks to more than"),
    "xlsx repeated text": (shared_text, "unpacks to more than"),
    "xlsx far column": (lambda: far_cell("XFD9"), "10,000 columns"),
    "xlsx far corner": (lambda: far_cell("ZZ1000000"), "100,000,000 cells"),
    "xlsx far row": (lambda: with_rows(b'<row r="4000000000"/>'), "1,048,576 rows"),
}


@pytest.mark.slow
@pytest.mark.parametrize(("make", "cause"), LARGE.values(), ids=LARGE)
def test_a_file_far_past_a_limit_is_refused_in_little_memory_and_time(monkeypatch, make, cause):
    for pool in ("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"):  # the cap counts each thread's stack
        monkeypatch.setenv(pool, "1")
    command = [sys.executable, "-c", CAPPED_READING]
    assert cause in subprocess.check_output(command, input=make(), timeout=300).decode()


@pytest.mark.slow
@pytest.mark.parametrize(("cap", "size"), [("MAX_MEMORY_BYTES", 2**27), ("MAX_SECONDS", 1)])
def test_a_workbook_that_hides_its_cost_is_stopped_by_the_readers_own_caps(monkeypatch, cap, size):
    monkeypatch.setattr(f"stolp_service.tables.workbook.{cap}", size)
    endless_row = with_rows(b"<row>" + b"<c/>" * 10_000_000 + b"</row>")
    assert "could not be read in" in first_fault(read_table, endless_row).message
