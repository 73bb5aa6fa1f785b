import io
from datetime import date, datetime, time

import pandas as pd
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from stolp_service.tables import read_table, workbook_text
from tests.service.tables.formats import SHEET, as_xlsx, edited, rows_of, saved, workbook
from tests.service.tables.samples import CLEAN, VALUES, first_fault, rows_to_score, values

ROWS = rows_of(VALUES)


def lines(body):
    (text,) = workbook_text.sheets(body).values()
    return text.decode().splitlines()


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.123456789012345, "0.00", "0.123456789012345"),
        (1200.0, "$#,##0.00", "1200"),
        (0.12, "0%", "0.12"),
        (1234, "00000", "01234"),
        ("01", "@", "01"),
        ("NA", "General", "NA"),
        ("a_x0009_b", "General", "a\tb"),
        (True, "General", "true"),
        ("#DIV/0!", "General", "#DIV/0!"),
        (date(2024, 2, 1), "dd/mm/yy", "2024-02-01"),
        (datetime(2024, 2, 1, 9, 30), "m/d/yy h:mm", "2024-02-01T09:30:00"),
        (time(9, 30), "h:mm", "09:30:00"),
    ],
)
def test_a_cell_gives_its_value_in_full_however_it_is_shown(value, number_format, text):
    book = workbook(Data=[[value]])
    book["Data"]["A1"].number_format = number_format
    assert lines(saved(book)) == [text]


def test_a_formula_gives_its_saved_result_and_is_refused_without_one():
    body = saved(workbook(Data=[["a", "b"], [1, "=A2*2"], [3, 4], [], [5, '=""']]))
    assert "cell B2 of the sheet 'Data'" in first_fault(workbook_text.sheets, body).message
    results = (SHEET, b"2</f><v />", b"2</f><v>2</v>"), (SHEET, b'r="B5"', b'r="B5" t="str"')
    assert lines(edited(body, *results)) == ["a,b", "1,2", "3,4", "", "5,"]


@pytest.mark.parametrize("stated", [b"A1:B2", b"A1:XFD1048576"])
def test_a_sheets_stated_size_neither_hides_nor_adds_cells(stated):
    assert lines(edited(as_xlsx(VALUES), (SHEET, b"A1:D4", stated))) == CLEAN.splitlines()


def test_formatted_empty_cells_and_hidden_sheets_are_no_part_of_the_table():
    book = workbook(Data=ROWS, Lists=ROWS, Sheet3=[])
    book["Data"]["XFD900"].number_format = "0.00"
    book["Lists"].sheet_state = "hidden"
    assert lines(saved(book)) == CLEAN.splitlines()


def test_the_table_is_found_behind_a_cover_sheet_a_title_and_a_margin():
    report = [[None, None, *row] for row in [["Loans; first quarter"], *ROWS]]
    book = workbook(Notes=[["Author", "Risk"]], Loans=report)
    book["Loans"].merge_cells("C1:F1")
    table, warnings = read_table(saved(book))
    assert values(table) == VALUES
    assert warnings == [
        "The sheet 'Loans' was read. Other sheets were left out: 'Notes'.",
        "Lines above the header were left out: 1.",
    ]


def test_rows_to_score_come_from_the_one_sheet_that_has_the_models_columns():
    assert values(rows_to_score(saved(workbook(Rates=[["x", "y"]] * 99, Loans=ROWS)))) == VALUES
    fault = first_fault(rows_to_score, saved(workbook(May=ROWS, June=ROWS)))
    assert "'May', 'June'" in fault.message


def test_merged_headings_above_the_header_are_refused_as_a_second_header():
    book = workbook(Data=[["Applicant", None, "Loan"], ["age", "sex", "amount"], [30, "f", 900]])
    book["Data"].merge_cells("A1:B1")
    assert "second header" in first_fault(read_table, saved(book)).message


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (as_xlsx(VALUES)[:-40], "cut short"),
        (saved(workbook(Data=[])), "no visible sheet"),
        (edited(as_xlsx(VALUES), (SHEET, b'<row r="3"', b'<row r="2"')), "damaged"),
    ],
    ids=["cut", "empty", "a row twice"],
)
def test_an_unusable_workbook_is_refused_with_the_cause(body, cause):
    assert cause in first_fault(read_table, body).message


def test_a_value_merged_over_several_rows_belongs_to_each():
    frame = pd.DataFrame({"region": ["N", "N", "S", "S"], "branch": ["a", "b", "a", "b"], "n": [1, 2, 3, 4]})
    frame.set_index(["region", "branch"]).to_excel(file := io.BytesIO())
    assert lines(file.getvalue()) == frame.to_csv(index=False).splitlines()


def test_a_header_merged_over_two_rows_is_one_header():
    book = workbook(Data=[["a", "b"], [], [1, 2]])
    book["Data"].merge_cells("A1:A2")
    book["Data"].merge_cells("B1:B2")
    assert lines(saved(book)) == ["a,b", "", "1,2"]


def test_dates_counted_from_1904_are_the_same_dates():
    book = workbook(Data=[[date(2024, 2, 1)]])
    book.epoch = CALENDAR_MAC_1904
    assert lines(saved(book)) == ["2024-02-01"]
