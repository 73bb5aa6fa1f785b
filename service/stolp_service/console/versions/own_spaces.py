"""The drawing of own spaces: the features that recur in each class, the objects, and one object's search."""

import numpy as np

from stolp_core.cells import to_text
from stolp_core.errors import InputError
from stolp_core.methods.own_space.fitted import NO_ANCHOR, OwnSpaces
from stolp_core.methods.protocol import Page
from stolp_core.model import Model
from stolp_service.console import charts
from stolp_service.console.pages import paged
from stolp_service.console.versions import axes
from stolp_service.database import Listing
from stolp_service.schema import Json

MOST_FEATURES = 20
MOST_BALLS = 5


def told(model: Model, spaces: OwnSpaces, row: int | None) -> Json:
    """What the page shows. `row` chooses an object, from 1; the first in the list serves otherwise."""
    anchored = spaces.anchors != NO_ANCHOR
    order = np.lexsort((-np.ptp(spaces.votes, axis=0), anchored)).tolist()
    row = int(spaces.rows[order[0]]) + 1 if row is None else row

    def listed(limit: int, offset: int) -> Listing[Json]:
        return Listing([spaces.tell(place, model.legend) for place in order[offset:][:limit]], len(order))

    try:
        balls = model.structure(Page(row=row))["objects"]
    except InputError:
        balls = []
    balls = sorted(balls, key=lambda ball: ball.get("anchor", False))[:MOST_BALLS]
    return {
        "recurring": _recurring(model.structure(Page(limit=0))["classes"]),
        "objects": paged(listed, 15),
        "row": row,
        "balls": [ball | {"figure": _search(ball["steps"])} for ball in balls],
    }


def _recurring(classes: list[Json]) -> Json | None:
    """The share of each class's own spaces that hold a feature, for the features held most."""
    classes = [one for one in classes if one["objects"]]
    if not classes:
        return None
    shares = [{feature["feature"]: feature["share"] for feature in one["features"]} for one in classes]
    names = dict.fromkeys(name for own in shares for name in own)
    features = sorted(names, key=lambda name: -max(own.get(name, 0) for own in shares))[:MOST_FEATURES]
    grid = {
        "type": "heatmap",
        "z": [[own.get(name, 0) for own in shares] for name in features],
        "zmin": 0,
        "colorscale": [[0, "#f5f9fc"], [1, charts.SKY]],
        "showscale": False,
        "texttemplate": "%{z:.0%}",
        "textfont": {"size": 12},
        "hoverinfo": "skip",
        "xgap": 2,
        "ygap": 2,
    }
    heads = [f"{axes.tick(to_text(one['class']))}<br>{one['objects']:,} spaces" for one in classes]
    return charts.figure(
        [grid],
        60 + 24 * len(features),
        xaxis=_named(heads) | {"side": "top"},
        yaxis=_named(list(map(axes.tick, features))) | {"autorange": "reversed"},
    )


def _named(names: list[str]) -> Json:
    bare = {"showgrid": False, "zeroline": False, "ticks": "", "ticklabelstandoff": 6, "fixedrange": True}
    return bare | {"tickvals": list(range(len(names))), "ticktext": names}


def _search(steps: list[Json]) -> Json | None:
    """The criterion after each step, if there were several."""
    if len(steps) < 2:
        return None
    values = [step["value"] for step in steps]
    kept = next((place for place, step in enumerate(steps) if step["selected"]), 0)
    return charts.figure(
        [
            {"x0": 1, "y": values, "name": "After the step", "mode": "lines+markers", "line": charts.line(0)},
            {"x": [kept + 1], "y": [values[kept]], "name": "Kept", "mode": "markers"}
            | {"marker": charts.marker(1, size=13)},
        ],
        220,
        dragmode=False,
        xaxis=charts.axis("Step", dtick=1 + len(steps) // 12),
        yaxis=charts.axis("Value", rangemode="tozero", hoverformat=".3f"),
    )
