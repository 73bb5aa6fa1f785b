import json

import numpy as np
import pytest

from stolp_core.columns import Column
from stolp_service.tables import read_rows, read_some, write_csv
from tests.service.tables.samples import MODEL, first_fault, rows_to_score, values

RECORDS = [
    {"income": 30, "city": "01", "opened": "2024-01-31"},
    {"income": "007", "city": 1, "opened": None},
    {"income": "NA", "city": "NA", "opened": "2024-02-01T10:30:00+01:00"},
    {"income": 1e-7, "city": False, "opened": "2024-02-02"},
    {"income": None, "city": " BERN ", "opened": None},
]


def as_csv(records):
    return write_csv({name: [record[name] for record in records] for name in records[0]})


def as_json(records):
    return json.dumps(records).encode()


def cells(body):
    return MODEL.columns.encode_table(rows_to_score(body))


@pytest.mark.parametrize("write", [as_csv, as_json])
def test_a_row_is_read_alike_alone_in_a_batch_and_as_a_record(write):
    expected = MODEL.columns.encode_records(RECORDS)
    np.testing.assert_array_equal(cells(write(RECORDS)), expected)
    np.testing.assert_array_equal(np.vstack([cells(write([record])) for record in RECORDS]), expected)


def test_names_match_in_any_case_and_order_and_other_columns_are_not_read():
    table = rows_to_score(b"OPENED,fee,City,Income,ID\n,$5,Bern,12,007\n")
    assert values(table) == {"OPENED": [None], "fee": [None], "City": ["Bern"], "Income": [12], "ID": ["007"]}


def test_each_record_may_spell_its_keys_in_its_own_case():
    records = [RECORDS[0], {name.upper(): value for name, value in RECORDS[1].items()}]
    np.testing.assert_array_equal(cells(as_json(records)), MODEL.columns.encode_records(records))


@pytest.mark.parametrize(
    ("body", "row", "field", "cause"),
    [
        (b"income,city,opened\n1,Bern,\nabc,Bern,\n", 2, "income", "Expected a number"),
        (b"income;city;opened\n0.5;Bern;\n1.234;Bern;\n", 2, "income", "decimals or thousands"),
        (b"income,city,opened\n1,Bern,31/01/2024\n1,Bern,01/02/2024\n", 2, "opened", "day or its month"),
        (b"id,income,city,opened\nA,1,Bern,\nTotal,1,,\n", 2, "id", "totals"),
        (b"income,city,opened\n1,Bern,45322\n", 1, "opened", "count of days"),
        (b"income,city,opened\n#REF!,Bern,\n", 1, "income", "spreadsheet's error"),
        (b"incmoe,city,opened\n1,Bern,\n", None, "income", "'incmoe'"),
        (as_json([RECORDS[0], RECORDS[0] | {"income": True}]), 2, "income", "Expected a number"),
        (as_json([RECORDS[0], {"income": 1, "opened": None}]), 2, "city", "lacks this key"),
    ],
)
def test_other_rows_never_excuse_an_unclear_one(body, row, field, cause):
    fault = first_fault(cells, body)
    assert (fault.row, fault.field) == (row, field)
    assert cause in fault.message


def test_written_text_stays_text_in_a_spreadsheet():
    written = write_csv({"=id": ["=1+1", " @x", "-5", "a,b"], "value": [-0.5, True, None, 12.0]})
    assert written.decode().splitlines() == ["'=id,value", "'=1+1,-0.5", "' @x,true", "-5,", '"a,b",12']


def test_rows_without_a_header_are_refused_as_such_and_never_quoted():
    fault = first_fault(rows_to_score, b"SECRET,1200,Bern\nTotal,900,Bern\n")
    assert "no header row" in fault.message
    assert "SECRET" not in str(fault)


@pytest.mark.parametrize(
    ("written", "read"),
    [("12.0", "12"), ("12,0", "12"), ("1,2E+01", "12"), ("\uff11\uff12", "12"), ("-1,50", "-1.5")]
    + [(same, same) for same in ("012", "A-1", "9007199254740993", "1,23457E+17")],
)
def test_an_id_or_category_that_was_a_number_has_one_spelling(written, read):
    columns = [Column("coded", "category", coded=True), Column("worded", "category")]
    table, _ = read_some(f"coded;worded\n{written};{written}\n7;7\n".encode(), None, columns)
    assert values(table) == {"coded": [read, "7"], "worded": [written, "7"]}


@pytest.mark.parametrize(("name", "said"), [("I_D", True), ("ID", False), ("branch", False)])
def test_a_misspelt_id_column_is_pointed_out(name, said):
    _, warnings = read_rows(f"{name},income,city,opened\nA,1,Bern,\n".encode(), None, MODEL)
    assert [f"'{name}'" in warning for warning in warnings] == [True] * said
