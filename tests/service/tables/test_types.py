import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stolp_core.cells import to_number
from stolp_core.sheets import numbers
from stolp_service.tables import read_table
from tests.service.tables.samples import column_fault, read_column, values

AMOUNTS = [str(37 * n) for n in range(100)]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("019.+-eE_x,infaNA/?\uff11", max_size=5), min_size=20))
def test_numbers_in_bulk_follow_the_rule_for_one_cell(cells):
    found, strays = numbers.parse(numbers.narrowed(pl.Series(cells)), None)
    for cell, number, stray in zip(cells, found, strays, strict=True):
        if stray:
            with pytest.raises(ValueError, match="Expected a number"):
                to_number(cell)
        else:
            np.testing.assert_equal(number, to_number(cell))


def test_na_is_a_blank_among_numbers_and_a_category_among_texts():
    assert read_column(["1", "NA", "n/a", ""]) == ("number", [1, None, None, None], [])
    assert read_column(["NA", "None", "nan", ""]) == ("category", ["NA", "None", "nan", None], [])


@pytest.mark.parametrize(
    "cells",
    [
        ["01", "1", "1.0", "2024-01"],
        ["01", "1"],
        ["\uff10\uff11", "\uff11"],
        ["9007199254740993", "9007199254740992"],
        ["1" * 30, "2"],
        ["0", "1", "2", "3+"],
        [f"{n:05}" for n in range(9999, 10100)],
    ],
)
def test_codes_stay_as_written_with_a_warning(cells):
    kind, found, warnings = read_column(cells)
    assert (kind, found, len(warnings)) == ("category", cells, 1)


@pytest.mark.parametrize("dirt", ["SECRET", "#DIV/0!", "inf", "1e30", "1,200", "0500"])
def test_a_dirty_cell_among_amounts_is_reported_by_row_and_field(dirt):
    fault = column_fault([*AMOUNTS, dirt, *AMOUNTS])
    assert (fault.row, fault.field) == (101, "x")
    assert dirt not in fault.message


def test_a_word_among_formatted_amounts_does_not_make_them_categories():
    assert "plain number" in column_fault([*(f"${amount}" for amount in AMOUNTS), "unknown"]).message


@pytest.mark.parametrize("cell", ["1,200.50", "1 200", "1.200,5", "$12", "12%", "(12)", "1,5"])
def test_a_formatted_number_is_reported_with_the_cause(cell):
    assert "plain number" in column_fault(["7", cell]).message


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1,234", "7"], ";", [1.234, 7]),
        (["1.234", "0.5"], ";", [1.234, 0.5]),
        (["1,234", "0,5"], "\t", [1.234, 0.5]),
        (["1.234", "7"], "\t", [1.234, 7]),
    ],
)
def test_the_decimal_mark_follows_the_separator_unless_the_file_shows_another(cells, separator, expected):
    assert read_column(cells, separator) == ("number", expected, [])


@pytest.mark.parametrize(
    ("cells", "separator"),
    [(["1.234", "7"], ";"), (["1.234", "0,5"], ";"), (["1,234", "0.5"], ";"), (["1,234", "7"], "\t")],
)
def test_a_mark_that_may_separate_thousands_is_reported(cells, separator):
    assert "either decimals or thousands" in column_fault(cells, separator).message


def test_a_spreadsheets_error_spoils_even_a_few_numbers_and_is_reported_among_texts():
    assert "spreadsheet's error" in column_fault(["0", "1", "#DIV/0!"]).message
    kind, _, (warning,) = read_column(["own", "#REF!"])
    assert kind == "category"
    assert warning.startswith("row 2, x: The cell holds a spreadsheet's error.")


def test_booleans_are_read_in_any_letter_case():
    table, _ = read_table(b"paid\nTRUE\nfalse\nTrue\n")
    assert (table.series["paid"].kind, values(table)["paid"]) == ("boolean", ["true", "false", "true"])


@pytest.mark.parametrize(
    "cells",
    [
        ["2024/1/31", "2024/2/1"],
        ["31/01/2024", "01/02/2024"],
        ["1/31/2024", "2/1/2024"],
        ["31-Jan-2024", "1 February 2024"],
        ["January 31, 2024", "Feb 1st 2024"],
        ["2024-01-31 00:00:00", "2024-02-01T02:00+02:00"],
        ["1/31/2024 12:00 AM", "2024-02-01T00:00:00.000Z"],
    ],
)
def test_dates_are_respelled_in_iso(cells):
    assert read_column([*cells, "NA"]) == ("date", ["2024-01-31", "2024-02-01", None], [])


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["01/02/2024", "03/04/2024"], "day or its month"),
        (["01/02/2024", "13/01/2024", "01/13/2024"], "day or its month"),
        (["31/01/24"], "two digits"),
        (["2024-02-30", "2024-02-01"], "no such date"),
        (["soon", "2024-02-01", "2024-02-02"], "Expected a date"),
    ],
)
def test_unclear_dates_stay_categories_with_a_warning(cells, cause):
    kind, found, (warning,) = read_column(cells)
    assert (kind, found) == ("category", cells)
    assert warning.startswith("row 1, x: ")
    assert cause in warning


@pytest.mark.parametrize(
    ("numbers", "said"),
    [
        ([*range(45300, 45330)] * 2, True),
        (range(45300, 45360), False),
        ([*range(20000, 60000, 999)] * 2, False),
    ],
    ids=["days", "ids", "amounts"],
)
def test_a_spreadsheets_counts_of_days_stay_numbers_with_a_warning(numbers, said):
    kind, _, warnings = read_column([*numbers, ""])
    assert (kind, ["count of days" in warning for warning in warnings]) == ("number", [True] * said)


def test_public_data_is_read_without_a_warning(data_dir):
    table, warnings = read_table((data_dir / "hmeq.csv").read_bytes())
    expected = pl.read_csv(data_dir / "hmeq.csv", infer_schema_length=None).to_dict(as_series=False)
    assert (values(table), warnings) == (expected, [])
