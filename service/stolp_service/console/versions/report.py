"""The charts of a validation report."""

from stolp_service.console import charts
from stolp_service.schema import Json

GUIDE = {"color": charts.GREY, "dash": "dot", "width": 1}


def figures(metrics: Json, cut_offs: list[int]) -> Json:
    """Those that the report has the figures for, by name. `cut_offs` are marked, in points."""
    found = {}
    if metrics.get("roc"):
        found["roc"] = _roc(metrics["roc"])
    if metrics.get("calibration"):
        found["calibration"] = _calibration(metrics["calibration"])
    if metrics.get("cutoffs"):
        found |= {"bands": _bands(metrics["bands"]), "cutoffs": _cutoffs(metrics["cutoffs"], cut_offs)}
    return found


def _percent_axis(title: str, **more: object) -> Json:
    return charts.axis(title, tickformat=".0%", hoverformat=".1%", fixedrange=True, **more)


def _diagonal(name: str, end: float) -> Json:
    return {"x": [0, end], "y": [0, end], "name": name, "mode": "lines", "line": GUIDE, "hoverinfo": "skip"}


def _roc(roc: Json) -> Json:
    curve = {
        "x": roc["false_positive_rate"],
        "y": roc["true_positive_rate"],
        "name": "This version",
        "mode": "lines",
        "line": charts.line(0),
    }
    return charts.figure(
        [curve, _diagonal("Chance", 1)],
        xaxis=_percent_axis("False positive rate", range=[0, 1.04]),
        yaxis=_percent_axis("True positive rate", range=[0, 1.02]),
    )


def _calibration(bands: list[Json]) -> Json:
    predicted, observed = ([band[name] for band in bands] for name in ("predicted", "observed"))
    marks = {"x": predicted, "y": observed, "name": "A band of rows", "mode": "markers"}
    return charts.figure(
        [marks | {"marker": charts.marker(0, size=8)}, _diagonal("Perfect", max(*predicted, *observed))],
        xaxis=_percent_axis("Predicted rate", rangemode="tozero"),
        yaxis=_percent_axis("Observed rate", rangemode="tozero"),
    )


def _bands(bands: list[Json]) -> Json:
    bands = bands[::-1]  # points rise to the right, as in the chart of cut-offs
    names = [f"{band['min_points']}\N{EN DASH}{band['max_points']}" for band in bands]
    places = list(range(len(bands)))  # two narrow bands may have one name
    observed, predicted = ([band[name] for band in bands] for name in ("bad_rate", "predicted"))
    marker = charts.marker(1, size=8, line={"color": "white", "width": 1})
    return charts.figure(
        [
            {"type": "bar", "x": places, "y": observed, "name": "Observed", "marker": {"color": charts.SKY}},
            {"x": places, "y": predicted, "name": "Predicted", "mode": "markers", "marker": marker},
        ],
        340,
        xaxis=charts.axis(
            "Points", tickvals=places, ticktext=names, tickangle=-45, fixedrange=True, zeroline=False
        ),
        yaxis=_percent_axis("Bad rate"),
    )


def _cutoffs(table: list[Json], cut_offs: list[int]) -> Json:
    points = [row["points"] for row in table]
    rates = {"approval_rate": "Approved", "bad_rate": "Bad among the approved"}
    return charts.figure(
        [
            {"x": points, "y": [row[rate] for row in table], "name": name, "line": charts.line(place)}
            | {"mode": "lines" if len(table) > 1 else "markers"}
            for place, (rate, name) in enumerate(rates.items())
        ],
        320,
        hovermode="x",
        xaxis=charts.axis("Cut-off, in points", fixedrange=True),
        yaxis=_percent_axis("Share of rows", range=[0, 1.02]),
        shapes=[
            {"type": "line", "x0": at, "x1": at, "yref": "paper", "y0": 0, "y1": 1, "line": GUIDE}
            | {
                "label": {
                    "text": str(at),
                    "textposition": "end",
                    "textangle": 0,
                    "xanchor": side,
                    "yanchor": "top",
                }
            }
            for at, side in zip(dict.fromkeys(cut_offs), ("left", "right"), strict=False)
        ],
    )
