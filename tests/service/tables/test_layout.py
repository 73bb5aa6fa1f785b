import gzip
import io
import subprocess
import sys
import unicodedata
import zipfile

import pytest

from stolp_service.tables import delimited, read_table
from tests.service.tables.samples import CLEAN, VALUES, first_fault, rows_to_score, values

HEADER, *ROWS = CLEAN.splitlines()
SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "spaces": CLEAN.replace(",", " ,\u00a0"),
    "quotes": "\n".join('"' + line.replace(",", '","') + '"' for line in CLEAN.splitlines()),
    "padded quotes": "\n".join(' "' + line.replace(",", '" , "') + '" ' for line in CLEAN.splitlines()),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separator in the header only": CLEAN.replace("\n", ",\n", 1),
    "trailing separators in the rows only": HEADER + "\n" + ",\n".join(ROWS) + ",",
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n \n"),
    "title": "Loans; first quarter\n\n" + CLEAN,
    "padded title": "Loans,,,\n" + CLEAN,
    "export details": "Report,Loans\nExported,2024-03-01\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "exponents": CLEAN.replace("1200.5", "1.2005E+03").replace("-12", "-12.0"),
    "full-width digits": CLEAN.replace("1200.5", "\uff11\uff12\uff10\uff10\uff0e5").replace(
        "-12", "\u221212"
    ),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "dotted dates": CLEAN.replace("2024-01-31", "31.01.2024").replace("2024-02-01", "1.2.2024"),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_a_file_as_people_save_it_reads_like_the_clean_one(text):
    assert values(read_table(text.encode())[0]) == VALUES
    assert values(rows_to_score(text.encode())) == VALUES


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("Loans\n" + CLEAN, "Lines above the header were left out: 1."),
        (CLEAN + ",,,\n\n", "Empty rows were left out: 2. The first is line 5 of the file."),
        (",a\n0,x\n1,y\n", "column_1: The column has no name in the header, and was given this one."),
        ("7,x\n3,y\n", "The header has numbers for names. If it is a row of data, add a header."),
    ],
)
def test_what_is_left_out_or_assumed_is_said(text, warning):
    assert read_table(text.encode())[1] == [warning]


@pytest.mark.parametrize(
    ("text", "row", "field", "cause"),
    [
        ("", None, None, "no header"),
        ("a,b\n", None, None, "no rows"),
        ("a,b, a\n1,2,3\n", None, None, "Columns 1 and 3 have the same name"),
        ("SECRET,7,SECRET\n1,2,3\n", None, None, "add the header"),
        ("a,b,c\n1,2,3\n\nSECRET,2\n4,5,6\n", 2, None, "Line 4 of the file has 2 of"),
        ("a,b,c\n1,2,3\n1,200,SECRET,\n4,5,6\n", 2, None, "has 4 cells"),
        ("a,b\nr1,1,2\nr2,3,4\n", 1, None, "has 3 cells"),
        ('a,b\n1,x\n2,"SECRET\n3,y\n', 2, None, "quote is not closed"),
        ("a,b\nx,SECRET\ny,1\nz,2\n", 1, "b", "units"),
        ("Applicant,,Loan\nage,sex,amount\n30,f,900\n", 1, "Applicant", "second header"),
        ("Report,Loans,May\na,b,c,d\n1,2,3,4\n5,6,7,8\n", 1, None, "export details"),
        ("Report,Loans,May,\na,b,c,d\n1,2,3,4\n5,6,7,8\n", 1, "Report", "export details"),
        ("a,b\n---,---\n1,2\n", 1, None, "only dashes"),
        ("a,b\n1,2\na,b\n3,4\n", 2, None, "repeats the header"),
        ("a,b\nx,2\ny,3\nTotal,5\n", 3, "a", "totals"),
        ("a,b,c\nx,2,3\ny,3,4\n,,\nSource: SECRET,,\n", 3, "a", "a note"),
        (",a,b\n,x,2\n,y,3\n,Total,5\n", 3, "a", "totals"),
    ],
)
def test_an_unclear_layout_is_refused_with_its_place_and_cause(text, row, field, cause):
    fault = first_fault(read_table, text.encode())
    assert (fault.row, fault.field) == (row, field)
    assert cause in fault.message
    assert "SECRET" not in fault.message


@pytest.mark.parametrize("text", ["a b\n1 2\n", '"a,b"\n"x,2"\n'])
def test_cells_that_no_separator_divides_are_pointed_out(text):
    (warning,) = read_table(text.encode())[1]
    assert "only one column" in warning


def zipped(text):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("loans.csv", text)
    return file.getvalue()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (CLEAN.encode("cp1252"), "Save it as UTF-8"),
        (CLEAN.encode("utf-16"), "Save it as UTF-8"),
        ('[{"city": "Köln"}]'.encode("cp1252"), "Save it as UTF-8"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old xls"),
        (gzip.compress(CLEAN.encode(), mtime=0), "archive"),
        pytest.param(zipped(CLEAN), "zip archive", id="zip"),
        (b"\x89PNG\r\n\x1a\n", "picture"),
        (b"\xff\xd8\xff\xe0", "picture"),
        (b"```json\n[]\n```", "Markdown"),
        (b"a,b\nx\0,1\n", "NUL"),
        (b"%PDF-1.7", "PDF"),
        (b"<html><table><tr><td>1</td></tr></table></html>", "HTML"),
    ],
)
def test_other_encodings_and_formats_are_told_how_to_save(body, cause):
    assert cause in first_fault(read_table, body).message


def test_quoted_cells_keep_their_separators_quotes_and_line_breaks():
    table, _ = read_table(b'a,b\n"x ""y"" , z" ,"1\n2"\n5" disk,w\n')
    assert values(table) == {"a": ['x "y" , z', '5" disk'], "b": ["1\n2", "w"]}


def test_rows_keep_their_order_across_batches(monkeypatch):
    monkeypatch.setattr(delimited, "BATCH_CELLS", 4)
    assert values(read_table(CLEAN.encode())[0]) == VALUES


def test_importing_the_reader_does_not_load_polars():
    code = "import sys, stolp_service.tables; sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
