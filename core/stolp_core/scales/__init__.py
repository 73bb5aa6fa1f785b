"""Scales: how columns become coordinates. `scale` applies one; `survey` learns them."""

from stolp_core.columns import Columns
from stolp_core.errors import refusal
from stolp_core.methods.params import ScaleName
from stolp_core.scales.plain import MAX_INDICATORS


def admit_scale(name: ScaleName | None, columns: Columns, classes: int) -> None:
    """Refuse a scale that these columns or labels cannot have."""
    if name in ("evidence", "blend") and classes < 2:
        raise refusal(f"The `{name}` scale is learned from labels of two classes or more.", "params.scale")
    if name == "raw":
        for column in columns.all:
            if column.type == "category":
                raise refusal(
                    f"The `raw` scale takes numbers only, and '{column.name}' is a category.", "params.scale"
                )


def count_coordinates(columns: Columns, linear: bool) -> int:
    """About how many coordinates the `range` scale gives; a number with blanks has one more."""
    return sum(
        max(1, min(len(column.levels), MAX_INDICATORS))
        if linear and column.levels
        else 1 + len(column.special_values)
        for column in columns.all
    )
