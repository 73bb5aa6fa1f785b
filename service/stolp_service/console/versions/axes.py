"""A column's cells as the reader knows them: in a table, and along a chart's axis."""

import numpy as np

from stolp_core.arrays import Vector
from stolp_core.cells import to_text
from stolp_core.columns import Column
from stolp_service.console import charts, formats
from stolp_service.schema import Json

LONGEST_TICK = 26
MOST_TICKS = 20


def spelled(column: Column, cell: float) -> str:
    """A value as text. A number loses only the digits that nobody reads."""
    if np.isnan(cell):
        return "(blank)"
    return formats.number(cell) if column.type == "number" else to_text(column.decode(cell))


def tick(text: str) -> str:
    """Users' text, short enough to leave room for the chart. Like names often differ at the end."""
    half = LONGEST_TICK // 2
    return charts.label(text if len(text) <= LONGEST_TICK else f"{text[:half]}…{text[1 - half :]}")


def ticks(column: Column, cells: Vector) -> Json:
    """The settings of an axis that spans these cells, on which levels and dates have their names."""
    if column.type == "number":
        return {}
    places = np.unique(
        np.linspace(cells.min(), cells.max(), 3 if column.type == "date" else MOST_TICKS).round()
    )
    return {"tickvals": places.tolist(), "ticktext": [tick(spelled(column, place)) for place in places]}
