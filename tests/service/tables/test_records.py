import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stolp_core.errors import InputError
from stolp_service.tables import is_json, json_records, read_table
from stolp_service.tables.records import json_parts
from tests.service.tables.samples import VALUES, first_fault, values

RECORDS = [dict(zip(VALUES, row, strict=True)) for row in zip(*VALUES.values(), strict=True)]


@pytest.mark.parametrize("document", [RECORDS, {"records": RECORDS}])
@pytest.mark.parametrize("media_type", [None, "text/csv", "application/x-www-form-urlencoded"])
def test_records_read_like_the_csv_whatever_the_media_type(document, media_type):
    table, warnings = read_table(("\ufeff\n" + json.dumps(document)).encode(), media_type)
    assert (values(table), warnings) == (VALUES, [])


def test_a_header_in_brackets_is_not_json():
    assert not is_json(b"[id],[income]\n1,2\n")
    assert list(read_table(b"{id},income\n1,2\n", "text/csv")[0].series) == ["{id}", "income"]


def test_values_keep_their_json_type():
    table, _ = read_table(b'[{"a": 1, "b": "1", "c": true, "d": 9007199254740993}]')
    assert values(table) == {"a": [1], "b": [1], "c": ["true"], "d": ["9007199254740993"]}
    assert [table.series[name].quoted for name in "ab"] == [False, True]


def test_a_number_past_the_limit_spoils_its_column():
    table, _ = read_table(b'[{"a": null}, {"a": 1e30}]')
    (fault,) = table.faults["a"]
    assert fault.row == 2
    assert "no larger than" in fault.message


def test_an_absent_key_in_a_data_set_is_a_blank_with_a_warning():
    table, (warning,) = read_table(b'[{"a": 1, "b": 2}, {" a": 3}]')
    assert values(table) == {"a": [1, 3], "b": [2, None]}
    assert warning.startswith("row 2, b: ")


@pytest.mark.parametrize(
    ("body", "row", "field", "cause"),
    [
        (b'{"a": 1}', None, "records", "one or more records"),
        (b"[]", None, "records", "one or more records"),
        (b"[{}]", None, None, "needs a name"),
        (b'[{"a": 1}, 2]', 2, None, "Expected an object"),
        (b'[{"a": NaN}]', None, None, "not valid JSON"),
        (b'// exported today\n[{"a": 1}]', None, None, "no comments"),
        (b'/* exported\ntoday */ {"records": [{"a": 1}]}', None, None, "no comments"),
        (b'{"a": 1}\n{"a": 2}\n', None, None, "not one on each line"),
        (b'[{"a": 1e999}]', None, None, "not valid JSON"),
        (b'[{"a": "\\ud800"}]', None, None, "not valid JSON"),
        (b'[{"a": 1}, {"a": [2]}]', 2, "a", "Expected text, a number"),
        (b'[{"a": 1, "a": 2}]', None, "a", "Two columns"),
        (b'{"records": [{"a": 1}], "records": [{"a": 2}]}', None, "records", "Two columns"),
        (b'[{"a": 1, "a ": 2}]', 1, "a", "Two columns"),
    ],
)
def test_unusable_json_is_refused_with_its_place_and_cause(body, row, field, cause):
    fault = first_fault(read_table, body)
    assert (fault.row, fault.field) == (row, field)
    assert cause in fault.message


def nested(depth):
    return b'[{"a": ' + b"[" * (depth - 2) + b"]" * (depth - 2) + b"}]"


@pytest.mark.parametrize("depth", [33, 100_000])
def test_nesting_is_limited(depth):
    assert len(json_records(nested(32))) == 1
    assert "32 levels" in first_fault(json_records, nested(depth)).message


def outcome(body):
    try:
        table, warnings = read_table(body)
    except InputError as error:
        return error.faults
    return values(table), warnings


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.dictionaries(st.sampled_from("abc"), st.sampled_from([None, 1, 2.5, "01", "x]", True, 2**60])),
        min_size=1,
        max_size=6,
    ),
    st.sampled_from(["%s", '{"records": %s}', '{"records": %s, "more": []}']),
)
def test_records_read_in_parts_as_they_do_whole(records, shape):
    body = (shape % json.dumps(records)).encode()
    whole = outcome(body)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("stolp_service.tables.records.PART_ROWS", 2)
        assert outcome(body) == whole


def test_a_fault_in_a_later_part_has_its_row_in_the_file():
    body = json.dumps({"records": [{"a": 1}] * 2500 + [{"a": []}]}).encode()
    assert len(list(json_parts(body))) == 2
    assert first_fault(read_table, body).row == 2501
