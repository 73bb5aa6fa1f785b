"""Each column's part in a version's scale: how much evidence it carries, and its curve."""

from typing import NamedTuple

import numpy as np

from stolp_core.arrays import Vector
from stolp_core.cells import to_text
from stolp_core.columns import Column
from stolp_core.model import Model
from stolp_core.scales.scale import Curve, states_of
from stolp_service.console import charts
from stolp_service.console.versions import axes
from stolp_service.console.versions.objects import bin_cells, moments
from stolp_service.schema import Json

MOST_STATES = 10
MOST_CLASSES = len(charts.PALETTE)
HEIGHT = 190


class Scaled(NamedTuple):
    """One column. `figure` is None for a category whose levels are only equal or not."""

    column: Column
    blank: float  # the share of training rows
    strength: float | None  # the deviation of its evidence, as a share of the strongest column's
    kind: str
    figure: Json | None


def told(model: Model) -> list[Scaled]:
    """The columns, the strongest first on a scale that weighs them, and otherwise in their own order."""
    weighs = model.scale.name in ("evidence", "blend")
    variances = moments(model)[1] ** 2 * [weighs and curve.kind == "evidence" for curve in model.scale.curves]
    spreads = np.sqrt(np.bincount(model.scale.packed.sources, variances, len(model.columns)))
    own: list[list[Curve]] = [[] for _ in model.columns.all]
    for curve in model.scale.curves:
        if curve.kind not in ("indicator", "code"):
            own[curve.source].append(curve)
    # Under `blend`, the evidence says more than the rank beside it.
    own = [([one for one in curves if one.kind == "evidence"] or curves)[:MOST_CLASSES] for curves in own]
    span = _span([curve for curves in own for curve in curves])
    columns = []
    for place in np.argsort(-spreads, kind="stable").tolist():
        curves, counts = own[place], model.drift.histograms[1 + place].counts
        columns.append(
            Scaled(
                model.columns.all[place],
                blank=float(counts[-1] / counts.sum()),
                strength=float(spreads[place] / (spreads.max() or 1)) if weighs else None,
                kind=curves[0].kind if curves else "equal or not",
                figure=_figure(model, curves, span) if curves else None,
            )
        )
    return columns


def _span(curves: list[Curve]) -> Json:
    """One range for all the evidence, so that a weak column looks flat."""
    heights = [np.append(curve.heights, curve.states) for curve in curves if curve.kind == "evidence"]
    if not heights:
        return {}
    low, high = min(map(np.min, heights)), max(map(np.max, heights))
    return {"range": [float(low - (high - low) / 12), float(high + (high - low) / 12)]}


def _figure(model: Model, curves: list[Curve], span: Json) -> Json:
    """Numbers run along a line, with a panel of marks beside it for levels, codes and blanks."""
    source, evidence = curves[0].source, curves[0].kind == "evidence"
    column, cells = model.columns.all[source], _commonest_states(model, source) if evidence else np.empty(0)
    marks = {"tickvals": list(range(len(cells))), "range": [-0.6, len(cells) - 0.4], "showgrid": False}
    marks |= {"ticktext": [axes.tick(axes.spelled(column, cell)) for cell in cells], "zeroline": False}
    marks |= {"ticklabeloverflow": "allow", "autotickangles": [0, -45, -90]}
    ordered = column.type != "category"
    traces = []
    for place, curve in enumerate(curves):
        name = "" if curve.subject is None else axes.tick(to_text(model.classes[curve.subject]))
        look = {"name": name, "legendgroup": place, "marker": charts.marker(place, size=7)}
        if ordered:
            knots, heights = _line(model, curve)
            traces.append(look | {"x": knots, "y": heights, "mode": "lines", "line": charts.line(place)})
        if len(cells):
            heights = curve.states[states_of(column, cells)].tolist()
            panel = {"xaxis": "x2", "showlegend": False} if ordered else {}
            traces.append(look | panel | {"x": marks["tickvals"], "y": heights, "mode": "markers"})
    layout: Json = {"xaxis": marks}
    if ordered:
        split = 1 - min(0.11 * len(cells) + 0.06, 0.4) if len(cells) else 1
        along = axes.ticks(column, np.array(traces[0]["x"])) | {"domain": [0, split], "zeroline": False}
        layout = {"xaxis": along, "xaxis2": marks | {"domain": [min(split + 0.05, 0.99), 1], "anchor": "y"}}
    several = len(curves) > 1
    heights_axis = (span if evidence else {}) | {"hoverformat": ".3f"}
    return charts.figure(
        traces, HEIGHT + 70 * several, showlegend=several, dragmode=False, yaxis=heights_axis, **layout
    )


def _commonest_states(model: Model, column: int) -> Vector:
    """The cells of the levels, special values and blanks that training met most, in their own order."""
    histogram = model.drift.histograms[1 + column]
    first = 1 + len(histogram.binning.edges)
    cells, counts = bin_cells(model, column)[first:], histogram.counts[first:]
    common = np.sort(np.argsort(-counts, kind="stable")[:MOST_STATES])
    return cells[common[counts[common] > 0]]


def _line(model: Model, curve: Curve) -> tuple[list[float], list[float]]:
    """A curve's knots and heights. A straight one has no end, so it is drawn over the stored bins."""
    if len(curve.knots) > 1:
        return curve.knots.tolist(), curve.heights.tolist()
    cells = bin_cells(model, curve.source)[: 1 + len(model.drift.histograms[1 + curve.source].binning.edges)]
    return cells.tolist(), (curve.heights[0] + curve.slope * (cells - curve.knots[0])).tolist()
