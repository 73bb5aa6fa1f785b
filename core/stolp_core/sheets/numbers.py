"""Numbers in a column of text: `cells.to_number` in bulk, and the decimal comma."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from stolp_core.arrays import Mask, Vector
from stolp_core.cells import BLANK_WORDS, LARGEST_NUMBER, NUMBER, WIDE_FIGURES, to_number
from stolp_core.errors import Fault
from stolp_core.sheets import Sheet

LARGEST_EXACT = 2**53
ERROR_CELL = "The cell holds a spreadsheet's error. Correct its formula, or leave it blank."

_COMMA_NUMBER = "^" + NUMBER.replace(r"\.", ",") + "$"
# Digits as a spreadsheet displays them: grouped, or with a currency, a percentage or an accountant's minus.
_DIGITS = r"(?:[0-9]{1,3}(?:[,.'\u2019\s][0-9]{3})+|[0-9]+)(?:[.,][0-9]+)?"
_FORMATTED = rf"^[-+(]?\p{{Sc}}?\s?-?{_DIGITS}\s?[\p{{Sc}}%]?[-)]?$"
_ERROR = r"^#(?:DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!|#{2,})$"


def _thousands(mark: str) -> str:
    """The pattern of a number whose mark might as well separate thousands, such as 1.234."""
    return rf"^[+-]?[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}$"


def usual_mark(sheet: Sheet) -> str | None:
    """The decimal mark that goes with the file's separator; None where a comma cannot be one."""
    return {";": ",", "\t": ".", "|": "."}.get(sheet.separator or "")


def evident_mark(sheet: Sheet) -> str | None:
    """The usual mark, unless the file's unmistakable decimals all have the other one."""

    def shown(mark: str) -> bool:
        columns = (sheet.column(name).str.strip_chars() for name in sheet.names)
        decimals = (cells.filter(cells.str.contains(rf"^[+-]?[0-9]*[{mark}][0-9]+$")) for cells in columns)
        return any(not cells.str.contains(_thousands(mark)).all() for cells in decimals)

    usual = usual_mark(sheet)
    return _other(usual) if usual and not shown(usual) and shown(_other(usual)) else usual


def _other(mark: str) -> str:
    return "," if mark == "." else "."


def narrowed(cells: pl.Series) -> pl.Series:
    """The cells with ASCII in place of `WIDE_FIGURES`."""
    if cells.dtype == pl.String and cells.str.contains_any(list(WIDE_FIGURES)).any():
        return cells.str.replace_many(WIDE_FIGURES)
    return cells


def parse(cells: pl.Series, mark: str | None) -> tuple[Vector, Mask]:
    """The cells' numbers, NaN where there is none, and which cells are neither a number nor a blank.

    With a decimal `mark`, the other mark is read too wherever it cannot be a thousands separator.
    """
    if cells.dtype != pl.String:
        values = cells.to_numpy(writable=True)
        return values, np.abs(values) > LARGEST_NUMBER
    pointed = cells.str.replace(",", ".", literal=True) if mark else cells
    values = pointed.cast(pl.Float64, strict=False).to_numpy(writable=True)
    strays = ~(np.abs(values) <= LARGEST_NUMBER)
    if mark:
        strays |= cells.str.contains(_thousands(_other(mark))).to_numpy()
    if strays.any():
        values[strays] = np.nan
        rest = cells.filter(strays).str.to_lowercase()
        strays[strays] = ~rest.is_in(list(BLANK_WORDS)).to_numpy()
    return values, strays


def formatted(cells: pl.Series) -> pl.Series:
    """Which cells are numbers to a person, though perhaps not to `parse`."""
    return cells.str.contains(f"{_FORMATTED}|{_COMMA_NUMBER}|^{NUMBER}$")


def errors(cells: pl.Series) -> pl.Series:
    """Which cells are a spreadsheet's errors, such as #DIV/0!."""
    return cells.str.contains(_ERROR)


def faults(cells: pl.Series, strays: Mask, name: str) -> Iterator[Fault]:
    """Why each stray cell is no number."""
    for position in np.flatnonzero(strays).tolist():
        yield Fault(_cause(cells.slice(position, 1)), name, position + 1)


def _cause(cell: pl.Series) -> str:
    text = cell.cast(pl.String)
    if errors(text)[0]:
        return ERROR_CELL
    try:
        to_number(cell[0])
    except ValueError as error:
        if not text.str.contains(_FORMATTED)[0] or text.str.contains(f"^{NUMBER}$")[0]:
            return str(error)
    if text.str.contains(_thousands(".,"))[0]:
        return (
            "The number's point or comma may mark either decimals or thousands. Write no thousands "
            "separators, and decimals with a comma in a semicolon file, with a point in any other."
        )
    return (
        "The number has a thousands separator, a decimal comma, or a currency, percent or accountant's minus "
        "sign. Save it as a plain number, such as -1200.5."
    )
