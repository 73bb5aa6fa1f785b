"""Rows as marks on a sheet and, for a model of two columns, the regions that lie under them."""

import numpy as np

from stolp_core.arrays import Indices, Matrix, Vector
from stolp_core.cells import to_text
from stolp_core.methods.protocol import UNLABELLED
from stolp_core.model import Model
from stolp_service.console import charts
from stolp_service.console.versions import axes
from stolp_service.console.versions.objects import Objects, bin_cells
from stolp_service.schema import Json

STEPS = 160
HEIGHT = 520
LEGEND = {"showlegend": True, "legend": {"itemsizing": "constant"}}


def figure(model: Model, objects: Objects) -> Json:
    """The regions of a model of two columns, under its objects."""
    ground, layout = background(model, objects.cells)
    traces = marks(
        ordinary(model, objects.cells), in_order(model, objects.labels), class_names(model), objects.rows
    )
    return charts.figure([ground, *traces], HEIGHT, **LEGEND, **layout)


def in_order(model: Model, labels: Indices) -> Indices:
    """Classes as groups of marks. The adverse one comes second, so that it has one colour in every model."""
    return np.where(labels == UNLABELLED, labels, 1 - labels) if model.target.positive == 0 else labels


def class_names(model: Model) -> list[str]:
    """Those groups' names, for a chart's legend."""
    order = in_order(model, np.arange(len(model.classes))).tolist()
    return [axes.tick(f"{model.target.name} = {to_text(model.classes[place])}") for place in order]


def marks(places: Matrix, groups: Indices, names: list[str], rows: Indices) -> list[Json]:
    """A trace for each named group of objects, after one for those in none. `places` is (objects, 2)."""
    return [
        xy(places[groups == group])
        | {
            "name": "No label" if group == UNLABELLED else names[group],
            "mode": "markers",
            "marker": look(group) | {"size": 5, "opacity": 0.55},
            "text": (rows[groups == group] + 1).tolist(),
            "hovertemplate": "Row %{text}",
        }
        for group in range(UNLABELLED, len(names))
        if group != UNLABELLED or group in groups
    ]


def look(group: int) -> Json:
    """A group's colour and shape."""
    return {"color": charts.GREY, "symbol": "circle-open"} if group == UNLABELLED else charts.marker(group)


def xy(places: Matrix) -> Json:
    """Places of shape (marks, 2) for a trace. One with a NaN is not drawn, but stays in the legend."""
    x, y = np.where(np.isnan(places), np.array(None), places).T.tolist()
    return {"x": x or [None], "y": y or [None]}


def ordinary(model: Model, cells: Matrix) -> Matrix:
    """The cells with NaN for special values, which have no place on an axis."""
    special = [np.isin(own, one.special_values) for own, one in zip(cells.T, model.columns.all, strict=True)]
    return np.where(np.column_stack(special), np.nan, cells)


def background(model: Model, cells: Matrix) -> tuple[Json, Json]:
    """A trace of the label that the model gives each point of a grid around these cells, and its axes."""
    across, up = (_grid(model, column, own) for column, own in enumerate(ordinary(model, cells).T))
    grid = np.column_stack([part.ravel() for part in np.meshgrid(across, up)])
    found = model.predict(grid)
    places = (
        in_order(model, found.places(model.classes))
        if model.classes
        else np.array(found.labels, np.int64) - 1
    )
    colours = len(charts.PALETTE)
    ground = {
        "type": "heatmap",
        "x": across.tolist(),
        "y": up.tolist(),
        "z": (places % colours).reshape(len(up), len(across)).tolist(),
        "zmin": 0,
        "zmax": colours - 1,
        "colorscale": [[place / (colours - 1), colour] for place, colour in enumerate(charts.PALETTE)],
        "opacity": 0.2,
        "showscale": False,
        "hoverinfo": "skip",
    }
    return ground, {
        name: charts.axis(column.name, showgrid=False, zeroline=False, **axes.ticks(column, steps))
        | ({} if column.type == "category" else {"range": [float(steps[0]), float(steps[-1])]})
        for name, column, steps in zip(("xaxis", "yaxis"), model.columns.all, (across, up), strict=True)
    }


def _grid(model: Model, place: int, cells: Vector) -> Vector:
    """Steps along a column: its first levels, or a little past the cells and the stored bins."""
    column = model.columns.all[place]
    if column.type == "category":
        return np.arange(min(len(column.levels), STEPS), dtype=np.float64)
    known = np.append(cells, bin_cells(model, place))
    known = known[~np.isin(known, column.special_values) & ~np.isnan(known)]
    low, high = (known.min(), known.max()) if len(known) else (0.0, 0.0)
    margin = (high - low) * (0.04 if len(cells) else 0.25) or 1.0
    return np.linspace(low - margin, high + margin, STEPS)
