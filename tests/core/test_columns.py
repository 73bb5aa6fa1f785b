import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stolp_core.columns import UNSEEN, Column, Columns
from stolp_core.errors import InputError
from stolp_core.identity import Identity
from tests.core.tables import table

INCOME = Column("income", "number")
HOME = Column("home", "category", ("caf\u00e9", "own", "rent"))
COLUMNS = Columns((INCOME, HOME))


def faults(encode, given):
    with pytest.raises(InputError) as caught:
        encode(given)
    return caught.value.faults


@pytest.mark.parametrize("value", [30, 30.0, "30", " 3e1 ", "+30.0"])
def test_every_spelling_of_a_number_is_one_cell(value):
    assert INCOME.encode(value) == 30.0


@pytest.mark.parametrize("value", [None, "", "NA", " n/a "])
def test_blank_words_among_numbers_are_blanks(value):
    assert math.isnan(INCOME.encode(value))


@pytest.mark.parametrize("value", [True, "abc", "1_000", "inf", "1e999", 10**400, math.inf, [1], {"a": 1}])
def test_what_is_no_number_is_refused_by_row_and_field(value):
    (fault,) = faults(
        COLUMNS.encode_records, [{"income": 1, "home": "own"}, {"income": value, "home": "own"}]
    )
    assert (fault.row, fault.field) == (2, "income")
    assert "abc" not in fault.message


def test_categories_match_exactly_first_and_then_in_any_case_if_unique():
    rating = Column("rating", "category", ("AAA", "Aaa", "Bb"))
    assert [rating.encode(text) for text in ("AAA", "Aaa", "aaa", "BB")] == [0, 1, UNSEEN, 2]


def test_spaces_and_unicode_form_never_matter():
    assert COLUMNS.encode_records([{" HOME ": " cafe\u0301", "Income": 5}]).tolist() == [[5, 0]]


def test_codes_that_look_like_numbers_stay_apart():
    postcode = Column("postcode", "category", ("01", "1", "1.0", "2", "NA"))
    assert [postcode.encode(value) for value in ("01", "1", "1.0", 1, "2.0", "02", "NA")] == [
        0,
        1,
        2,
        1,
        3,
        -1,
        4,
    ]


def test_a_boolean_column_knows_no_truthiness():
    insured = Column("insured", "category", ("false", "true"))
    assert [insured.encode(value) for value in (True, "FALSE", "maybe", 1)] == [1, 0, UNSEEN, UNSEEN]


def test_a_date_goes_in_and_comes_back():
    opened = Column("opened", "date")
    assert opened.encode("1970-01-11") == opened.encode("11 Jan 1970") == 10
    assert opened.decode(opened.encode("2024-02-29")) == "2024-02-29"


def test_an_absent_feature_names_its_near_miss():
    (fault,) = faults(COLUMNS.encode_records, [{"incmoe": 1, "home": "own", "extra": 3}])
    assert fault.field == "income"
    assert "'incmoe'" in fault.message


def test_a_table_is_asked_for_the_absent_column_and_a_record_for_null():
    (of_table,) = faults(COLUMNS.encode_table, table(home=["own"]))
    (of_record,) = faults(COLUMNS.encode_records, [{"home": "own"}])
    assert of_table.message == "This feature is absent; add its column, even if it is blank."
    assert of_record.message == "This feature is absent; send null for a blank."


def test_one_key_never_serves_two_features():
    twins = Columns((Column("a", "number"), Column("A", "number")))
    assert [fault.field for fault in faults(twins.encode_records, [{"a": 1}])] == ["A"]


def test_only_the_row_with_an_unseen_category_is_warned_about():
    cells = COLUMNS.encode_records([{"income": -1, "home": "own"}, {"income": 1, "home": "boat"}])
    assert list(COLUMNS.warnings(cells)) == [1]


def test_a_table_names_the_rows_of_its_bad_cells():
    found = faults(COLUMNS.encode_table, table(income=["1", "x", None, "x"], home=["own"] * 4))
    assert [(fault.row, fault.field) for fault in found] == [(2, "income"), (4, "income")]


@given(
    st.lists(
        st.tuples(st.none() | st.floats(-1e9, 1e9), st.sampled_from([None, "own", "RENT", "boat"])),
        min_size=1,
    )
)
def test_records_and_tables_give_the_same_cells(rows):
    incomes, homes = zip(*rows, strict=True)
    from_records = COLUMNS.encode_records([{"home": home, "income": income} for income, home in rows])
    np.testing.assert_array_equal(from_records, COLUMNS.encode_table(table(home=homes, income=incomes)))


def test_ids_are_echoed_alike_from_records_and_files():
    identity = Identity("id", numeric=True)
    assert identity.of_records([{"ID": 7}, {}, {"id": "007"}]) == [7, None, "007"]
    assert identity.of_table(table(Id=["7", None, "007"])) == [7, None, "007"]
