"""Figures for plotly.js, as plain JSON. The macro `chart` places one, and console.js draws it."""

import html
from collections.abc import Sequence

from stolp_service.schema import Json

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, VERMILION, GREEN, ORANGE = "#0072b2", "#d55e00", "#009e73", "#e69f00"
PURPLE, SKY, YELLOW, GREY = "#cc79a7", "#56b4e9", "#f0e442", "#6b7480"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, GREY, YELLOW)
SYMBOLS = ("circle", "diamond", "square", "triangle-up", "cross", "x", "star")
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")

_AXIS = {"automargin": True, "gridcolor": "#eceff2", "linecolor": "#c9d0d8", "zerolinecolor": "#c9d0d8"}
_LAYOUT = {
    "font": {"family": "system-ui, sans-serif", "size": 12, "color": "#1c2530"},
    "colorway": PALETTE,
    "margin": {"l": 8, "r": 12, "t": 12, "b": 8},
    "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
    "hovermode": "closest",
    "hoverlabel": {"namelength": -1},
    "xaxis": _AXIS,
    "yaxis": _AXIS,
}


def label(text: object) -> str:
    """Users' text for any name, tick, title or hover text, where plotly would read tags and `%{fields}`."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;")


def marker(index: int, **more: object) -> Json:
    """The look of a chart's series number `index`: a shape as well as a colour."""
    return {"color": PALETTE[index % len(PALETTE)], "symbol": SYMBOLS[index % len(SYMBOLS)], **more}


def line(index: int, **more: object) -> Json:
    """The same for a line: a pattern as well as a colour."""
    return {"color": PALETTE[index % len(PALETTE)], "dash": DASHES[index % len(DASHES)], "width": 2, **more}


def axis(title: object, **more: object) -> Json:
    """An axis with a title, which may be users' text."""
    return {"title": {"text": label(title), "standoff": 8}, **more}


def rows(names: Sequence[str], longest: int = 26) -> Json:
    """The axis of horizontal bars that have no `y`, the first on top. Names may repeat, or have two lines."""

    def clipped(line: str) -> str:
        return label(line if len(line) <= longest else f"{line[: longest - 1]}…")

    ticks = ["<br>".join(map(clipped, name.splitlines()[:2])) for name in names]
    return {
        "tickvals": [*range(len(names))],
        "ticktext": ticks,
        "range": [len(names) - 0.5, -0.5],
        "showgrid": False,
        "zeroline": False,
        "ticklabelstandoff": 4,
    }


def figure(traces: Sequence[Json], height: int = 300, **layout: object) -> Json:
    """A figure in the console's style. Arrays must be lists, with None for what is not finite."""
    return {"data": list(traces), "layout": {"template": {"layout": _LAYOUT}, "height": height, **layout}}
