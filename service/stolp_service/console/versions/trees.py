"""The drawing of a tree of planes: one branch of it, and the terms of that branch's top node."""

from stolp_core.methods.trees.fitted import Trees
from stolp_core.model import Model
from stolp_service.console import charts
from stolp_service.console.versions import axes
from stolp_service.console.versions.outline import Outline, Plane
from stolp_service.errors import NotFound
from stolp_service.schema import Json

MOST_BARS = 12


def told(model: Model, trees: Trees, node: int | None) -> Json:
    """What the page shows, from `node` down; the first root serves otherwise."""
    top, count = node or 0, len(trees.nodes.kinds)
    if not 0 <= top < count:
        raise NotFound(f"This version's nodes are numbered from 0 to {count - 1:,}.")
    outline = Outline(model, trees)
    nodes = outline.branch(top)
    roots = zip(trees.nodes.roots.tolist(), trees.subjects.tolist(), strict=True)
    return {
        "nodes": nodes,
        "top": nodes[top],
        "ancestors": outline.ancestors(top),
        "roots": {root: model.classes[subject] for root, subject in roots},
        "effects": [_effects(plane) for plane in nodes[top]["planes"]],
    }


def _effects(plane: Plane) -> Json:
    terms = plane.terms[:MOST_BARS]
    places = list(range(len(terms)))
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": [term.effect for term in terms],
        "y": places,
        "marker": {"color": [charts.BLUE if term.effect > 0 else charts.ORANGE for term in terms]},
        "hovertext": [charts.label(term.name) for term in terms],
        "hovertemplate": "%{hovertext}: %{x:+.3g}<extra></extra>",
    }
    names = [axes.tick(term.name) for term in terms]
    return charts.figure(
        [bars],
        70 + 24 * len(terms),
        dragmode=False,
        xaxis=charts.axis("Effect"),
        yaxis={
            "tickvals": places,
            "ticktext": names,
            "autorange": "reversed",
            "ticklabelstandoff": 6,
            "showgrid": False,
            "zeroline": False,
        },
    )
