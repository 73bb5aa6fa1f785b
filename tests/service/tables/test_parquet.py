import io
import random
import uuid
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from stolp_core.errors import InputError
from stolp_service.tables import read_table
from tests.service.tables.formats import as_parquet
from tests.service.tables.samples import VALUES, first_fault, rows_to_score, values

UUID = uuid.UUID(int=7)
TYPES = {
    "integers": (pa.array([1, None], pa.int8()), "number", [1, None]),
    "long ids": (pa.array([2**53 + 1, 7], pa.uint64()), "category", ["9007199254740993", "7"]),
    "single floats": (pa.array([0.1, float("nan")], pa.float32()), "number", [0.1, None]),
    "half floats": (pa.array([0.5, None], pa.float16()), "number", [0.5, None]),
    "decimals": (pa.array([Decimal("1200.10"), None]), "number", [1200.1, None]),
    "narrow decimals": (pa.array([Decimal("1200.10"), None], pa.decimal32(6, 2)), "number", [1200.1, None]),
    "wide decimals": (pa.array([Decimal("1200.10"), 0], pa.decimal256(76, 38)), "number", [1200.1, 0]),
    "long decimal ids": (
        pa.array([2**53 + 1, 7], pa.decimal128(38, 9)),
        "category",
        ["9007199254740993", "7"],
    ),
    "booleans": (pa.array([True, None]), "category", ["true", None]),
    "codes": (pa.array(["01", "1"]), "category", ["01", "1"]),
    "numbers as text": (pa.array(["1.5", "NA"]), "number", [1.5, None]),
    "a dictionary": (pa.array(["NA", None]).dictionary_encode(), "category", ["NA", None]),
    "a dictionary of numbers": (pa.array([3, None]).dictionary_encode(), "number", [3, None]),
    "uuids": (pa.array([UUID.bytes, None], pa.uuid()), "category", [str(UUID), None]),
    "dates": (pa.array([date(2024, 1, 31), None]), "date", ["2024-01-31", None]),
    "timestamps": (
        pa.array([datetime(2024, 1, 31), datetime(2024, 1, 31, 9, 30)], pa.timestamp("ns")),
        "date",
        ["2024-01-31", "2024-01-31T09:30:00"],
    ),
    "a time zone": (
        pa.array([datetime(2024, 1, 31, 9, tzinfo=ZoneInfo("Asia/Tokyo")), None]),
        "date",
        ["2024-01-31", None],
    ),
    "times": (pa.array([time(9, 30), None]), "category", ["09:30:00", None]),
    "nulls": (pa.nulls(2), "number", [None, None]),
}


@pytest.mark.parametrize(("array", "kind", "expected"), TYPES.values(), ids=TYPES)
def test_each_type_reads_as_its_text_would(array, kind, expected):
    table, _ = read_table(as_parquet({"x": array}))
    assert (table.series["x"].type, values(table)["x"]) == (kind, expected)


@pytest.mark.parametrize(
    "options",
    [
        {"row_group_size": 2},
        {"compression": "zstd", "data_page_version": "2.0"},
        {"store_schema": False},
        {"use_dictionary": False, "column_encoding": {"id": "DELTA_BYTE_ARRAY"}},
        {"use_dictionary": False, "column_encoding": {"city": "DELTA_LENGTH_BYTE_ARRAY"}},
    ],
)
def test_how_the_pages_are_written_makes_no_difference(options):
    table, warnings = read_table(as_parquet(VALUES, **options))
    assert (values(table), warnings) == (VALUES, [])


@pytest.mark.parametrize(("kind", "far"), [(pa.date32(), -(2**31)), (pa.timestamp("us"), 2**63 - 1)])
def test_a_databases_infinite_date_is_no_date(kind, far):
    body = as_parquet(VALUES | {"opened": pa.array([0, far, None], kind)})
    assert values(read_table(body)[0])["opened"] == ["1970-01-01", "out of range", None]
    fault = first_fault(rows_to_score, body)
    assert (fault.row, fault.field) == (2, "opened")


def test_a_file_from_polars_is_read():
    pl.DataFrame(VALUES).cast({"city": pl.Categorical}).write_parquet(file := io.BytesIO())
    assert values(read_table(file.getvalue())[0]) == VALUES


def test_a_pandas_index_is_a_column_only_if_it_has_a_name():
    frame = pd.DataFrame(VALUES, index=[7, 3, 5])
    table, (warning,) = read_table(frame.to_parquet())
    assert values(table) == VALUES
    assert "pandas index" in warning
    assert values(read_table(frame.set_index("id").to_parquet())[0]) == VALUES


@pytest.mark.parametrize(
    ("cell", "cause"),
    [([1], "lists or records"), ({"a": 1}, "lists or records"), (b"x", "binary"), (timedelta(1), "duration")],
)
def test_a_column_that_is_no_cells_stops_only_a_model_that_needs_it(cell, cause):
    spare = as_parquet({"extra": [cell] * 3} | VALUES)
    table, (warning,) = read_table(spare)
    assert values(table) == values(rows_to_score(spare)) == VALUES
    assert warning.startswith("extra: ")
    fault = first_fault(rows_to_score, as_parquet(VALUES | {"income": [cell] * 3}))
    assert fault.field == "income"
    assert cause in fault.message


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (as_parquet(VALUES)[:-20], "cut short"),
        (as_parquet({"a": pa.array([], pa.int8())}), "no rows"),
        (as_parquet(pa.table([[1], [2]], names=["a", "a "])), "Two columns"),
    ],
    ids=["cut", "empty", "twins"],
)
def test_an_unusable_file_is_refused_with_the_cause(body, cause):
    assert cause in first_fault(read_table, body).message


def test_a_damaged_file_is_refused_or_has_columns_of_one_length():
    whole = as_parquet({name: array for name, (array, _, _) in TYPES.items()}, compression="none")
    chance = random.Random(0)
    for _ in range(100):
        body = bytearray(whole)
        body[chance.randrange(4, len(body))] = chance.randrange(256)
        with suppress(InputError):
            table, _ = read_table(bytes(body))
            assert len(set(map(len, table.series.values()))) == 1
