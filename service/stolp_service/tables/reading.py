"""From a file's bytes to a table."""

import re
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from stolp_core.cells import Lookup
from stolp_core.columns import Column, near_miss
from stolp_core.errors import refusal
from stolp_core.sheets import Inferred, Sheet
from stolp_core.table import Table
from stolp_service.tables.limits import WAYS_OUT, check_size
from stolp_service.tables.records import is_json
lazy from stolp_core.sheets.series import infer_table, read_columns, read_for

if TYPE_CHECKING:
    from stolp_core.model import Model

RowCheck = Callable[[int], None]  # refuses too many rows before their cells, which cost far more, are read

# By a file's first bytes. None of them can start a header.
_UNREAD_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old xls workbook, or a workbook with a password",
    rb"\x1f\x8b|BZh\d1AY&SY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar[ \0]+\0": (
        "a compressed file or an archive"
    ),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF(?s:....)WEBP|\0\0\0.ftyp": "a picture",
    rb"%PDF-": "a PDF document",
    rb"ARROW1\0": "an Arrow or Feather file",
    rb"SQLite format 3\0": "a SQLite database",
    rb"(?:\xef\xbb\xbf)?\s*+<(?i:\?xml|!doctype|html|table)": "HTML or XML",
    rb"(?:\xef\xbb\xbf)?\s*+```": "Markdown, with ``` around the table",
}


def read_table(body: bytes, media_type: str | None = None) -> tuple[Inferred, list[str]]:
    """A data set, with each column's type inferred from its cells, and the warnings."""
    table, warnings = infer_table(_sheet(body, media_type, ()))
    spoiling = {faults[0] for faults in table.faults.values()}
    return table, [f"{one} {WAYS_OUT}" if one in spoiling else str(one) for one in warnings]


def read_rows(
    body: bytes, media_type: str | None, model: Model, check: RowCheck = check_size
) -> tuple[Table, list[str]]:
    """Rows to score, read by the model's column types so that a batch changes none, and the warnings."""
    features = [column.name for column in model.columns.all]
    sheet = _sheet(body, media_type, features)
    check(sheet.rows)
    warnings = _left_out(sheet)
    spare = set(sheet.names).difference(features)
    lacks_id = model.id_column and not Lookup((name, name) for name in sheet.names).get(model.id_column)
    if lacks_id and (hint := near_miss(model.id_column or "", sorted(spare))):
        warnings.append(f"The id column is absent, so the answers have no ids.{hint}")
    return read_for(sheet, model), warnings


def read_some(
    body: bytes, media_type: str | None, columns: Sequence[Column], check: RowCheck = check_size
) -> tuple[Table, list[str]]:
    """Those of the columns that the file has, and the warnings."""
    sheet = _sheet(body, media_type, [column.name for column in columns])
    check(sheet.rows)
    return Table(read_columns(sheet, columns)), _left_out(sheet)


def _left_out(sheet: Sheet) -> list[str]:
    """The warnings about rows and sheets. Those about a column matter only to a data set."""
    return [warning.message for warning in sheet.warnings if warning.field is None]


def _sheet(body: bytes, media_type: str | None, wanted: Sequence[str]) -> Sheet:
    # Each format's library is loaded with the first file that needs it.
    sheet: Sheet = import_module(f"stolp_service.tables.{_format(body, media_type)}").read(body, wanted)
    return sheet


def _format(body: bytes, media_type: str | None) -> str:
    """The module that reads the file."""
    if body.startswith(b"PK\x03\x04"):
        return "workbook"
    if body.startswith((b"PAR1", b"PARE")) and b"\0" in body:
        return "parquet"
    for signature, what in _UNREAD_FORMATS.items():
        if re.match(signature, body):
            raise refusal(f"The file is {what}. Send the table itself as CSV, TSV, JSON, Parquet or xlsx.")
    return "structured" if is_json(body, media_type) else "delimited"
