"""Values that have types, from JSON, Parquet or a data frame, as a sheet's cells: floats, or else texts."""

import polars as pl

from stolp_core.cells import to_text
from stolp_core.errors import refusal
from stolp_core.sheets.numbers import LARGEST_EXACT

_TICKS_A_DAY = {"ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}
_MOST_DAYS = 3_000_000  # from 1970, to beyond the year 9999


def of_values(values: list[object], name: str) -> pl.Series:
    """Floats if the values are all JSON numbers that a float holds exactly, else texts."""
    types = set(map(type, values)) - {type(None)}
    if types <= {str}:
        texts = pl.Series(values, dtype=pl.String)
        return texts.fill_null("") if texts.has_nulls() else texts
    if types <= {int, float} and (int not in types or _are_exact(values)):
        return pl.Series(values, dtype=pl.Float64, strict=False)
    spelled = []
    for row, value in enumerate(values, 1):
        try:
            spelled.append(to_text(value))
        except ValueError as error:
            raise refusal(str(error), name, row) from None
    return pl.Series(spelled, dtype=pl.String)


def _are_exact(numbers: list[object]) -> bool:
    integers = [number for number in numbers if type(number) is int]
    return min(integers) >= -LARGEST_EXACT and max(integers) <= LARGEST_EXACT


def of_series(series: pl.Series) -> pl.Series:
    """The same for numbers, texts, booleans, dates and times. A timestamp must have no zone."""
    if series.dtype.is_numeric():
        # Through its digits, a decimal gets the very float that it would from a text file.
        floats = (series.cast(pl.String) if series.dtype.is_decimal() else series).cast(pl.Float64)
        if series.dtype.is_float() or not (floats.abs() >= LARGEST_EXACT).any():
            return floats
        return series.cast(pl.String).str.replace(r"\.0+$", "").fill_null("")
    if series.dtype in (pl.Date, pl.Datetime):
        series = _spelled_dates(series)
    return series.cast(pl.String).fill_null("")


def _spelled_dates(series: pl.Series) -> pl.Series:
    """Databases write `infinity` as their largest date, on which polars would panic."""
    ticks = _TICKS_A_DAY[series.dtype.time_unit] if isinstance(series.dtype, pl.Datetime) else 1
    far = ((series.to_physical() // ticks).cast(pl.Int64).abs() > _MOST_DAYS).arg_true()
    near = series.clone().scatter(far, None)
    if series.dtype == pl.Datetime:
        near = near.dt.to_string("%Y-%m-%dT%H:%M:%S%.f").str.strip_suffix("T00:00:00")
    return near.cast(pl.String).scatter(far, "out of range")
