"""The drawing of a set of pillars: their map, one pillar's profile, the list of them and their growth."""

import numpy as np

from stolp_core.arrays import Indices, Matrix, Vector
from stolp_core.methods.pillars.fitted import Pillars
from stolp_core.methods.protocol import UNLABELLED, Page
from stolp_core.model import Model
from stolp_service.console import charts
from stolp_service.console.pages import paged, url_with
from stolp_service.console.versions import axes, regions
from stolp_service.console.versions.objects import Objects, moments
from stolp_service.console.versions.projection import project
from stolp_service.console.versions.report import GUIDE
from stolp_service.database import Listing
from stolp_service.errors import NotFound
from stolp_service.schema import Json

MOST_NUMBERED = 24
MOST_CLUSTERS_NAMED = 12
TRAITS = 3


def told(model: Model, pillars: Pillars, objects: Objects, number: int | None) -> Json:
    """What the page shows. `number` chooses a pillar, from 1; the first in the list serves otherwise."""
    order = np.lexsort((-pillars.members, ~pillars.new_class))
    if number is not None and not 1 <= number <= len(order):
        raise NotFound(f"This version's pillars are numbered from 1 to {len(order):,}.")
    chosen = int(order[0]) if number is None else number - 1
    points = model.scale.apply(objects.cells)
    clusters, centre = pillars.nearest(points), moments(model)[0]

    def tell(pillar: int) -> Json:
        columns = _most_unusual(model, pillars, pillar, centre)
        values = [(model.columns.all[one], pillars.cells[pillar, one]) for one in columns[:TRAITS]]
        traits = [(column.name, axes.spelled(column, cell)) for column, cell in values]
        return pillars.tell(pillar, model.legend) | {"traits": traits, "columns": columns}

    def listed(limit: int, offset: int) -> Listing[Json]:
        return Listing(list(map(tell, order[offset:][:limit].tolist())), len(order))

    pillar, members = tell(chosen), clusters == chosen
    return {
        "map": _map(model, pillars, objects, points, clusters, chosen),
        "pillar": pillar,
        "profile": [
            _compared(model, column, pillars.cells[chosen], objects.cells[members], objects.cells)
            for column in pillar["columns"]
        ],
        "sampled": int(members.sum()),
        "classes": [int((objects.labels[members] == label).sum()) for label in range(len(model.classes))],
        "pillars": paged(listed, 15),
        "growth": _growth(model.structure(Page(limit=0))),
    }


def _most_unusual(model: Model, pillars: Pillars, pillar: int, centre: Vector) -> list[int]:
    """The columns, by how far the pillar lies from the mean row along each."""
    gaps = np.abs(pillars.points[pillar] - centre)
    for place in np.flatnonzero(np.isfinite(model.scale.caps)).tolist():
        # A level is a cap away from every row that does not share it.
        column = model.scale.curves[place].source
        histogram = model.drift.histograms[1 + column]
        (own,) = histogram.binning.place(pillars.cells[pillar, [column]])
        gaps[place] = model.scale.caps[place] * (1 - histogram.counts[own] / histogram.counts.sum()) / 2
    return [*np.argsort(-np.bincount(model.scale.packed.sources, gaps), kind="stable").tolist()]


def _compared(model: Model, place: int, pillar: Vector, cluster: Matrix, everyone: Matrix) -> list[str]:
    """A column's name, the pillar's value, and the typical one in its cluster and among all the objects."""
    column = model.columns.all[place]

    def typical(cells: Vector) -> str:
        if not len(cells):
            return ""
        numbers = np.sort(cells[~np.isnan(cells) & ~np.isin(cells, column.special_values)])
        if column.type != "category" and 2 * len(numbers) >= len(cells):
            return axes.spelled(column, numbers[len(numbers) // 2])
        values, counts = np.unique(cells, return_counts=True)
        return axes.spelled(column, values[counts.argmax()])

    own = axes.spelled(column, pillar[place])
    return [column.name, own, typical(cluster[:, place]), typical(everyone[:, place])]


def _map(
    model: Model, pillars: Pillars, objects: Objects, points: Matrix, clusters: Indices, chosen: int
) -> Json:
    count = len(pillars.rows)
    ground, places, layout = _sheet(model, np.vstack([pillars.cells, objects.cells]))
    own, others = places[:count], places[count:]
    if model.classes:
        groups, names = regions.in_order(model, pillars.labels), regions.class_names(model)
        marks = regions.marks(others, regions.in_order(model, objects.labels), names, objects.rows)
    else:
        groups, names = np.arange(count), [f"Cluster {one + 1}" for one in range(count)]
        marks = regions.marks(others, clusters, names, objects.rows)
        marks = [trace | {"showlegend": count <= MOST_CLUSTERS_NAMED} for trace in marks]
    spokes = np.full((int((clusters == chosen).sum()), 3, 2), np.nan)
    spokes[:, 0], spokes[:, 1] = own[chosen], others[clusters == chosen]
    ring = {"symbol": "circle-open", "size": 28, "color": "black", "line": {"width": 2}}
    quiet = {"showlegend": False, "hoverinfo": "skip"}
    traces = [
        *ground,
        regions.xy(spokes.reshape(-1, 2))
        | quiet
        | {"mode": "lines", "line": {"color": "#c9d0d8", "width": 0.5}},
        *marks,
        *_pillar_marks(pillars, own, np.where(pillars.new_class, UNLABELLED, groups)),
        regions.xy(own[[chosen]]) | quiet | {"mode": "markers", "marker": ring},
    ]
    return charts.figure(traces, regions.HEIGHT, **regions.LEGEND, **layout)


def _sheet(model: Model, cells: Matrix) -> tuple[list[Json], Matrix, Json]:
    """The map's ground, each row's place on it, and its axes. Two columns are their own map."""
    if len(model.columns) == 2:
        ground, layout = regions.background(model, cells)
        return [ground], regions.ordinary(model, cells), layout
    found = project(model.scale, model.scale.apply(cells))
    bare = {"showticklabels": False, "showgrid": False, "zeroline": False, "showline": True}
    across, up = (
        bare | {"title": {"text": f"{', '.join(map(axes.tick, names))} ({share:.0%})", "font": {"size": 10}}}
        for names, share in zip(found.leading, found.shares, strict=True)
    )
    return [], found.places.round(6), {"xaxis": across, "yaxis": up}


def _pillar_marks(pillars: Pillars, places: Matrix, groups: Indices) -> list[Json]:
    """Each is larger the more rows it holds, and leads to its profile."""
    few = len(places) <= MOST_NUMBERED
    sizes = (10 if few else 4) + 9 * np.sqrt(pillars.members / pillars.members.max(initial=1))
    traces = []
    for group in np.unique(groups).tolist():
        own = np.flatnonzero(groups == group)
        new = group == UNLABELLED
        look = {"color": charts.YELLOW, "symbol": "star"} if new else charts.marker(group)
        edge = {"color": "black", "width": 1.5 if few else 0.6}
        traces.append(
            regions.xy(places[own])
            | {
                "name": "Candidate new class",
                "showlegend": new,
                "mode": "markers+text" if few else "markers",
                "marker": look | {"size": sizes[own].round(1).tolist(), "opacity": 1, "line": edge},
                "text": (own + 1).tolist(),
                "textposition": "top right",
                "textfont": {"weight": 700, "size": 13, "shadow": "auto"},
                "hovertext": [f"Pillar {one + 1}: {pillars.members[one]:,} rows" for one in own.tolist()],
                "hoverinfo": "text",
                "customdata": [f"{url_with(pillar=one + 1)}#map" for one in own.tolist()],
            }
        )
    return traces


def _growth(structure: Json) -> Json | None:
    """Q and G by the number of pillars, if there was more than one number to try."""
    curve, kept = structure["curve"], structure["total"]
    if len(curve) < 2:
        return None
    sizes = [step["pillars"] for step in curve]
    traces = [
        {"x": sizes, "y": [step[figure] for step in curve], "name": name, "line": charts.line(place)}
        | {"mode": "lines"}
        for place, (figure, name) in enumerate(
            {"compactness": "Compactness G", "quality": "Quality Q"}.items()
        )
    ]
    if peaks := [step for step in curve if step["pillars"] in structure["peaks"]]:
        tops = np.array([[step["pillars"], step["compactness"]] for step in peaks])
        traces.append(
            regions.xy(tops) | {"name": "Peak of G", "mode": "markers", "marker": charts.marker(0, size=8)}
        )
    mark = {"type": "line", "x0": kept, "x1": kept, "yref": "paper", "y0": 0, "y1": 1, "line": GUIDE}
    return charts.figure(
        traces,
        hovermode="x",
        dragmode=False,
        xaxis=charts.axis("Pillars", **({"dtick": 1} if len(curve) < 10 else {})),
        yaxis=charts.axis("Mean rival similarity", hoverformat=".3f"),
        shapes=[mark | {"name": f"Kept: {kept:,}", "showlegend": True}],
    )
