"""The rows of a request to score: as a version's cells, and as they were sent."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

import msgspec

from stolp_core.cells import Cell, plain
from stolp_core.model import Model
from stolp_core.records import Applicants
from stolp_core.table import Numbers, Series, Table
from stolp_service import batch_limits, tables


def read(model: Model, body: bytes, media_type: str | None) -> Applicants:
    """The rows of JSON records or of a file."""
    if model.reader and (rows := model.reader.of_json(body)):
        return rows
    if tables.is_json(body, media_type):
        return _of_records(model, tables.json_records(body))
    return _of_table(model, *tables.read_rows(body, media_type, model, partial(batch_limits.check, model)))


def warnings(model: Model, body: bytes, media_type: str | None) -> Sequence[str]:
    """The warnings alone, for a body that has been answered before. JSON has none."""
    return () if tables.is_json(body, media_type) else tables.read_rows(body, media_type, model)[1]


def _of_records(model: Model, records: list[dict[str, object]]) -> Applicants:
    if model.reader and (rows := model.reader.of_records(records)):
        return msgspec.structs.replace(rows, ids=model.ids_of_records(records))
    cells = model.columns.encode_records(records)
    values = [record[key or ""] for record in records for key in model.columns.keys_in(record)]
    return Applicants(cells, model.ids_of_records(records), values)


def _of_table(model: Model, table: Table, warnings: list[str]) -> Applicants:
    cells = model.columns.encode_table(table)
    columns = (_values(table.series[key or ""]) for key in model.columns.keys_in(table.series))
    values = [*chain.from_iterable(zip(*columns, strict=True))]
    return Applicants(cells, model.ids_of_table(table), values, warnings)


def _values(series: Series) -> Sequence[Cell]:
    if isinstance(series, Numbers):
        return [*map(plain, series.values.tolist())]  # a blank is NaN, which is written as null
    levels = [*series.levels, None]
    return [levels[code] for code in series.codes.tolist()]
