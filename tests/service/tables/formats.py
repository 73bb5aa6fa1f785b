"""One table, as each format holds it."""

import io
import json
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from stolp_service.tables import write_csv

SHEET = "xl/worksheets/sheet1.xml"


def rows_of(columns):
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def as_tsv(columns):
    return write_csv(columns).replace(b",", b"\t")


def as_json(columns):
    names, *rows = rows_of(columns)
    return json.dumps([dict(zip(names, row, strict=True)) for row in rows], default=str).encode()


def as_parquet(columns, **options):
    pq.write_table(pa.table(columns), file := io.BytesIO(), **options)
    return file.getvalue()


def as_xlsx(columns):
    return saved(workbook(Data=rows_of(columns)))


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def edited(body, *changes):
    """The workbook with texts replaced in its parts, for what openpyxl does not write."""
    output = io.BytesIO()
    with ZipFile(io.BytesIO(body)) as source, ZipFile(output, "w", ZIP_DEFLATED, compresslevel=1) as target:
        parts = {name: source.read(name) for name in source.namelist()}
        for name, old, new in changes:
            assert old in parts.setdefault(name, b"")
            parts[name] = parts[name].replace(old, new)
        for name, part in parts.items():
            target.writestr(name, part)
    return output.getvalue()


FORMATS = {"csv": write_csv, "tsv": as_tsv, "json": as_json, "parquet": as_parquet, "xlsx": as_xlsx}
