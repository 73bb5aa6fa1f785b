"""What a single cell means. Files, JSON records and data frames all follow these rules."""

import math
import re
import unicodedata
from collections.abc import Iterable

Label = bool | int | float | str
Cell = Label | None

NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
# Among numbers these mean a blank, in any letter case. Among texts they are categories like any other.
BLANK_WORDS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?", "."})
# Beyond this, squares and sums overflow the float32 arithmetic of the searches.
LARGEST_NUMBER = 1e18
# The digits and signs of an East Asian keyboard, and the typographer's minus.
WIDE_FIGURES = {chr(ord(figure) + 0xFEE0): figure for figure in "0123456789+-."} | {"\u2212": "-"}

_NARROWING = str.maketrans(WIDE_FIGURES)
_is_number = re.compile(NUMBER).fullmatch


def tidy(text: str) -> str:
    """The text without surrounding spaces, in one Unicode form."""
    return unicodedata.normalize("NFC", text.strip())


def to_number(cell: object) -> float:
    """A cell of a numeric column, NaN if blank. The `ValueError` says why it is no number."""
    if cell is None:
        return math.nan
    if isinstance(cell, str):
        text = cell.strip().translate(_NARROWING)
        if text.lower() in BLANK_WORDS:
            return math.nan
        if not _is_number(text):
            raise ValueError("Expected a number, such as 1200.5, but got text that is not one.")
        cell = float(text)
    if isinstance(cell, bool) or not isinstance(cell, int | float):
        raise ValueError("Expected a number or null.")
    if abs(cell) > LARGEST_NUMBER:
        raise ValueError(f"Expected a number no larger than {LARGEST_NUMBER:g}.")
    return float(cell)


def plain(number: float) -> int | float:
    """A whole number as an integer, so that 12.0 is shown and matched as 12."""
    return int(number) if number.is_integer() else number


def to_text(cell: object) -> str:
    """A cell of a categorical column, empty if blank. The `ValueError` says why it is no category."""
    if isinstance(cell, str):
        return tidy(cell)
    if cell is None:
        return ""
    if isinstance(cell, int):
        return str(cell).lower()
    if isinstance(cell, float):
        return "" if math.isnan(cell) else str(plain(cell))
    raise ValueError("Expected text, a number, true, false or null.")


class Lookup[Value]:
    """Finds a name or a category: exactly first, then in any letter case if that is unique."""

    def __init__(self, entries: Iterable[tuple[str, Value]]) -> None:
        self.exact = dict(entries)
        self._caseless: dict[str, Value | None] = {}
        for text, value in self.exact.items():
            folded = text.casefold()
            self._caseless[folded] = None if folded in self._caseless else value

    def get(self, text: str) -> Value | None:
        """The value for a tidy text, or None."""
        found = self.exact.get(text)
        return self._caseless.get(text.casefold()) if found is None else found
