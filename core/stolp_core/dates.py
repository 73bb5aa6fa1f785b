"""Dates as people spell them, respelled in ISO 8601."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, time
from itertools import filterfalse
from typing import Literal

Order = Literal["day first", "month first"]

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?)(?P<clock>:\d\d[:.\d]*)\s?(?P<half>[ap]m)? ?(?P<zone>Z|UTC|[+-][\d:]+)?)?"
)
_SPELLINGS = [
    re.compile(spelling + _TIME, re.IGNORECASE).fullmatch
    for spelling in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
        rf"(?P<left>\d\d?)[-/.](?P<right>\d\d?)[-/.]{_YEAR}",
        rf"{_DAY}[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
        rf"{_NAME} {_DAY},? {_YEAR}",
    )
]
_is_iso = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d)?", re.ASCII).fullmatch
_is_serial = re.compile(r"\d{5}(?:\.\d+)?").fullmatch
_ADVICE = "Write dates as year-month-day, such as 2024-01-31."


def _parts(text: str) -> dict[str, str] | None:
    return next((found.groupdict() for spelling in _SPELLINGS if (found := spelling(text))), None)


def is_spelled_as_date(text: str) -> bool:
    """Whether the text has the shape of a date, be it ambiguous or impossible."""
    return _parts(text) is not None


def evident_order(texts: Iterable[str]) -> Order | None:
    """The order that dates such as 31/01/2024 prove, unless others contradict it."""
    orders: set[Order] = set()
    for parts in filter(None, map(_parts, filterfalse(_is_iso, texts))):
        if int(parts.get("left", 0)) > 12:
            orders.add("day first")
        if int(parts.get("right", 0)) > 12:
            orders.add("month first")
    return orders.pop() if len(orders) == 1 else None


def to_iso(text: str, order: Order | None = None) -> str:
    """The date, with its time unless that is midnight, in UTC if it has a zone. `ValueError` says why not."""
    if _is_iso(text):  # timestamps come by the million, each distinct
        with suppress(ValueError):
            return datetime.fromisoformat(text).isoformat().removesuffix("T00:00:00")
    parts = _parts(text)
    if parts is None:
        serial = ", not a spreadsheet's count of days" if _is_serial(text) else ""
        raise ValueError(f"Expected a date{serial}. {_ADVICE}")
    if len(parts["year"]) < 4:
        raise ValueError(f"The date's year has only two digits. {_ADVICE}")
    day, month = _day_and_month(parts, order)
    try:
        moment = datetime.combine(datetime(int(parts["year"]), month, day), _time(parts))
        if moment.tzinfo:
            moment = moment.astimezone(UTC).replace(tzinfo=None)
    except ValueError, OverflowError:
        raise ValueError(f"There is no such date or time. {_ADVICE}") from None
    return moment.isoformat().removesuffix("T00:00:00")


def _day_and_month(parts: dict[str, str], order: Order | None) -> tuple[int, int]:
    if "day" in parts:
        month = parts["month"].casefold()
        return int(parts["day"]), _MONTHS.index(month) + 1 if month in _MONTHS else int(month)
    left, right = int(parts["left"]), int(parts["right"])
    if left != right and max(left, right) <= 12 and order is None:
        raise ValueError(f"The date may have either its day or its month first. {_ADVICE}")
    return (left, right) if left > 12 or (right <= 12 and order == "day first") else (right, left)


def _time(parts: dict[str, str]) -> time:
    if not parts["hour"]:
        return time()
    hour = int(parts["hour"])
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    zone = (parts["zone"] or "").upper().replace("UTC", "Z")
    return time.fromisoformat(f"{hour:02}{parts['clock']}{zone}")
