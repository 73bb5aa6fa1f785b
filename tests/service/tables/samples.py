"""Small tables and plain views of them."""

import math
from types import SimpleNamespace

import pytest

from stolp_core.columns import Column, Columns
from stolp_core.errors import InputError
from stolp_core.identity import Identity
from stolp_core.table import Numbers
from stolp_service.tables import read_rows, read_table

CLEAN = "id,income,city,opened\nA-1,1200.5,Köln,2024-01-31\nA-2,,NA,2024-02-01\nA-3,-12,Bern,\n"
VALUES = {
    "id": ["A-1", "A-2", "A-3"],
    "income": [1200.5, None, -12],
    "city": ["Köln", "NA", "Bern"],
    "opened": ["2024-01-31", "2024-02-01", None],
}
# Reading needs no more of a model than its columns.
MODEL = SimpleNamespace(
    id_column="id",
    identity=Identity("id", numeric=False),
    columns=Columns(
        (
            Column("income", "number"),
            Column("city", "category", ("01", "1", "Bern", "False", "Köln", "NA")),
            Column("opened", "date"),
        )
    ),
)


def rows_to_score(body):
    return read_rows(body, None, MODEL)[0]


def values(table):
    return {name: _values(series) for name, series in table.series.items()}


def _values(series):
    if isinstance(series, Numbers):
        return [None if math.isnan(value) else value for value in series.values]
    return [series.levels[code] if code >= 0 else None for code in series.codes]


def column_file(cells, separator=","):
    """A file whose column `x` holds the cells."""
    return "\n".join(
        [f"n{separator}x", *(f'{n}{separator}"{cell}"' for n, cell in enumerate(cells))]
    ).encode()


def read_column(cells, separator=","):
    """The type and values of a column, and the warnings."""
    table, warnings = read_table(column_file(cells, separator))
    return table.series["x"].type, values(table)["x"], warnings


def column_fault(cells, separator=","):
    """The first fault of a spoiled column of numbers, which must be kept as written, with a warning."""
    table, (warning,) = read_table(column_file(cells, separator))
    fault = table.faults["x"][0]
    assert values(table)["x"] == cells
    assert warning.startswith(str(fault))
    return fault


def first_fault(read, *arguments):
    with pytest.raises(InputError) as caught:
        read(*arguments)
    return caught.value.faults[0]
