"""How figures and times read on every page, as template filters. What is absent shows as a dash."""

from datetime import datetime

from stolp_core.cells import to_text

ABSENT = "\N{EN DASH}"


def number(value: float | None, decimals: int | None = None) -> str:
    """With `decimals` places; or else a large number whole, and a small one to four significant digits."""
    if value is None:
        return ABSENT
    if decimals is not None:
        return f"{value:z,.{decimals}f}"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:z.4g}"


def percent(share: float | None, decimals: int = 1) -> str:
    """0.123 reads 12.3%."""
    return ABSENT if share is None else f"{share:z.{decimals}%}"


def moment(time: datetime | None) -> str:
    """To the minute. Every stored time is in UTC."""
    return ABSENT if time is None else f"{time:%Y-%m-%d %H:%M} UTC"


FILTERS = {"cell": to_text, "number": number, "percent": percent, "moment": moment}
