"""The quick reader of records, against the general one."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stolp_core.columns import Column, Columns
from stolp_core.records import RecordReader

COLUMNS = Columns(
    (
        Column("income", "number"),
        Column("home town", "category", ("AAA", "Aaa", "12", "007", "true", "é")),
        Column("branch", "category", ("0", "1", "2.5"), coded=True),
        Column("opened", "date"),
    )
)
READER = RecordReader(COLUMNS, "id")
PLAIN = {"income": 1200.5, "home town": "AAA", "branch": 1, "opened": "2024-02-29", "id": "A-17"}

NUMBERS = st.integers(-(10**18), 10**18) | st.floats(-1e18, 1e18) | st.sampled_from([0, 1, 1.0, 2.5, 12])
TEXTS = st.sampled_from(["AAA", "aaa", " Aaa ", "12.0", "7", "007", "TRUE", "e\u0301", "1", "", "NA", "new"])
USUAL = st.fixed_dictionaries(
    {
        "income": NUMBERS | st.none(),
        "home town": TEXTS | st.booleans() | st.none(),
        "branch": NUMBERS | TEXTS | st.none(),
        "opened": st.dates().map(str) | st.none(),
        "id": NUMBERS | TEXTS | st.none(),
    }
)
ANYTHING = NUMBERS | TEXTS | st.sampled_from([None, True, False, 10**18 + 1, 1e19, "1:2", [1], {"a": 1}])
CHANGES = st.dictionaries(st.sampled_from([*PLAIN, "INCOME", "other"]), ANYTHING, max_size=2)
COPIES = st.sampled_from([1, 100])


def body(records):
    return json.dumps({"records": records}).encode()


def check(rows, records):
    np.testing.assert_array_equal(rows.cells, COLUMNS.encode_records(records), strict=True)
    sent = [[record[column.name] for column in COLUMNS.all] for record in records]
    assert json.dumps(rows.values_by_row()) == json.dumps(sent)


@settings(derandomize=True, deadline=None)
@given(st.lists(USUAL, min_size=1, max_size=3), COPIES)
def test_usual_records_are_read_quickly_into_the_same_cells(records, copies):
    records *= copies
    check(rows := READER.of_json(body(records)), records)
    assert json.dumps(rows.ids) == json.dumps([record["id"] for record in records])
    check(READER.of_records([record | {"other": 1} for record in records]), records)
    check(READER.of_values([json.dumps(rows.values_by_row()).encode()]), records)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(CHANGES, COPIES)
def test_any_other_record_is_declined_or_read_into_the_same_cells(changes, copies):
    records = [PLAIN | changes] * copies
    values = [[record[column.name] for column in COLUMNS.all] for record in records]
    logged = [json.dumps(values).encode()]
    found = READER.of_json(body(records)), READER.of_records(records), READER.of_values(logged)
    for rows in filter(None, found):
        check(rows, records)


@pytest.mark.parametrize(
    ("usual", "other"),
    [
        (b'"id"', b'"income": 1, "id"'),
        (b'{"records"', b'{"records": [], "records"'),
        (b'"income"', b'"Income"'),
        (b"1200.5", b'"1200.5"'),
        (b"1200.5", b"1e999"),
        (b"02-29", b"02-30"),
        (b"AAA", b"\xff"),
    ],
)
def test_what_needs_judgement_is_left_to_the_general_reader(usual, other):
    assert READER.of_json(body([PLAIN]).replace(usual, other)) is None
