"""The rows of a request to score: as a version's cells, and as they were sent."""

from collections.abc import Sequence
from typing import NamedTuple

from stolp_core.arrays import Matrix
from stolp_core.cells import Cell, plain
from stolp_core.model import Model
from stolp_core.table import Numbers, Series, Table
from stolp_service import tables


class Applicants(NamedTuple):
    cells: Matrix  # (rows, the model's columns)
    ids: list[Cell] | None  # None if the model has no id column
    sent: list[dict[str, object]] | Table

    def values(self, model: Model) -> Sequence[Sequence[object]]:
        """Each row's values in the model's columns and no others. Unlike cells, they keep a new category."""
        keys_in = model.columns.keys_in
        if isinstance(self.sent, Table):
            series = self.sent.series
            return list(zip(*(_values(series[key or ""]) for key in keys_in(series)), strict=True))
        return [[record[key or ""] for key in keys_in(record)] for record in self.sent]


def read(model: Model, body: bytes, media_type: str | None) -> Applicants:
    """The rows of JSON records or of a file."""
    if tables.is_json(body):
        records = tables.json_records(body)
        return Applicants(model.columns.encode_records(records), model.ids_of_records(records), records)
    table = tables.read_rows(body, media_type, model)
    return Applicants(model.columns.encode_table(table), model.ids_of_table(table), table)


def _values(series: Series) -> Sequence[Cell]:
    if isinstance(series, Numbers):
        return [*map(plain, series.values.tolist())]  # a blank is NaN, which is written as null
    levels = [*series.levels, None]
    return [levels[code] for code in series.codes.tolist()]
