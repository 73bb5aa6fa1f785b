"""From a file's bytes to a table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from stolp_core.cells import Lookup
from stolp_core.errors import refusal
from stolp_core.sheets import Inferred, Sheet
from stolp_core.table import Table
from stolp_service.tables.records import is_json
from stolp_service.tables.sheet import WAYS_OUT

if TYPE_CHECKING:
    from stolp_core.model import Model

_UNREAD_FORMATS = {
    b"PAR1": "a Parquet file",
    b"PK\x03\x04": "an xlsx workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an xls workbook",
    b"\x1f\x8b": "a gzip archive",
}


def read_table(body: bytes, media_type: str | None = None) -> tuple[Inferred, list[str]]:
    """A data set, with each column's type inferred from its cells, and the warnings."""
    from stolp_core.sheets.series import infer_table

    table, warnings = infer_table(_sheet(body, media_type, ()))
    spoiling = {faults[0] for faults in table.faults.values()}
    return table, [f"{one} {WAYS_OUT}" if one in spoiling else str(one) for one in warnings]


def read_rows(body: bytes, media_type: str | None, model: Model) -> Table:
    """Rows to score, read by the model's column types, so that a row is read alike in any batch."""
    from stolp_core.sheets.series import read_for

    return read_for(_sheet(body, media_type, [column.name for column in model.columns.all]), model)


def read_texts(body: bytes, media_type: str | None, wanted: Sequence[str]) -> Table:
    """Those of the wanted columns that the file has, as texts, so that an id stays as it was written."""
    from stolp_core.sheets.series import read_series

    sheet = _sheet(body, media_type, wanted)
    names = Lookup((name, name) for name in sheet.names)
    return Table({name: read_series(sheet, name, "category") for name in map(names.get, wanted) if name})


def _sheet(body: bytes, media_type: str | None, wanted: Sequence[str]) -> Sheet:
    from stolp_service.tables import delimited, structured

    for signature, what in _UNREAD_FORMATS.items():
        if body.startswith(signature) and b"\0" in body:
            raise refusal(f"The file is {what}, which is not read. Save the table as CSV or JSON records.")
    # A header may start with a bracket too, so text/csv settles a body that does not end with one.
    as_json = is_json(body) and not (media_type == "text/csv" and body.rstrip()[-1:] not in b"]}")
    return structured.read(body, wanted) if as_json else delimited.read(body, wanted)
