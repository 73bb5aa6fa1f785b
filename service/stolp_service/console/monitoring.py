"""Monitoring: a version's drift and live performance over time, and each feature's bins against training."""

from collections.abc import Sequence

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from stolp_core.credit.drift import MAJOR_FROM, STABLE_BELOW
from stolp_service import registry
from stolp_service.api.access import requires
from stolp_service.api.context import database, model_cache
from stolp_service.api.monitoring import MonitoringQuery
from stolp_service.console import charts, queries
from stolp_service.console.pages import paged
from stolp_service.database import Listing
from stolp_service.errors import NotFound
from stolp_service.keys import Role
from stolp_service.monitoring import reports
from stolp_service.schema import Json

blueprint = Blueprint("monitoring", __name__, url_prefix="/models/<name>/monitoring")

FEATURES_A_PAGE = 12
FEATURES_OVER_TIME = 3
MOST_TICKS = 5

_GUIDE = {"color": charts.GREY, "width": 1, "dash": "dot"}


@blueprint.get("")
@requires(Role.MODELLER)
def show(name: str) -> ResponseReturnValue:
    page = {
        "registered": registry.get_model(database(), name),
        "ref": request.args.get("version") or registry.CHAMPION,
        "periods": reports.PERIODS,
    }
    filters, faults = queries.read(MonitoringQuery())
    if faults:
        return render_template("monitoring/show.html", faults=faults, **page), 422
    try:
        report = reports.monitor(database(), model_cache(), name, reports.Query(**filters))
    except NotFound as error:
        return render_template("monitoring/show.html", unserved=error, **page)
    return render_template("monitoring/show.html", report=report, **page, **_views(report))


def _views(report: Json) -> Json:
    if not report["rows"]:
        return {}
    features, periods = report["features"], report["periods"]
    ranked = sorted(range(len(features)), key=lambda place: -features[place]["psi"])

    def charted(limit: int, offset: int) -> Listing[Json]:
        shown = [features[place] for place in ranked[offset : offset + limit]]
        return Listing([one | {"chart": _bins_chart(one["bins"])} for one in shown], len(ranked))

    views: Json = {
        "features": paged(charted, FEATURES_A_PAGE),
        "by_chance": _too_few(report),
        "drifting_lately": _drifting(periods[-1]) if len(periods) > 1 else [],
        "score_chart": _bins_chart(report["score"]["bins"]),
        "drift_chart": _drift_chart(periods, ranked[:FEATURES_OVER_TIME]),
    }
    if report["outcomes"] and report["outcomes"]["rows"]:
        version = registry.get_version(database(), report["model"], str(report["version"]))
        held_out = views["held_out"] = (version.details["metrics"] or {}).get("gini")
        views |= {"gini_chart": _gini_chart(periods, held_out), "rate_chart": _rate_chart(periods)}
    return views


def _too_few(figures: Json) -> bool:
    """Whether chance alone would take the score's index half the way to a moderate drift."""
    return bool(figures["score"]["noise"] >= STABLE_BELOW / 2)


def _drifting(period: Json) -> list[str]:
    """What drifts in one period, the most first. A long calm past would hide it in the whole span."""
    quantities = [] if _too_few(period) else [period["score"] | {"name": "the score"}, *period["features"]]
    drifting = [one for one in quantities if one["psi"] >= STABLE_BELOW]
    return [one["name"] for one in sorted(drifting, key=lambda one: -one["psi"])]


def _bins_chart(bins: Sequence[Json]) -> Json:
    """Training as an outline and traffic as a solid bar within it, so that colour need not tell them."""
    names = [one["bin"] for one in bins]
    outline = {"color": "#eceff2", "line": {"color": charts.GREY, "width": 1}}
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": [one[share] for one in bins],
            "width": width,
            "marker": marker,
            "customdata": [*map(charts.label, names)],
            "hovertemplate": "%{customdata}: %{x:.1%}",
        }
        for name, share, width, marker in (
            ("Training", "reference", 0.78, outline),
            ("Traffic", "current", 0.36, {"color": charts.BLUE}),
        )
    ]
    layout = {"barmode": "overlay", "xaxis": {"tickformat": ".0%"}, "yaxis": charts.rows(names)}
    return charts.figure(traces, 44 + 22 * len(bins), showlegend=False, **layout)


def _drift_chart(periods: Sequence[Json], places: Sequence[int]) -> Json:
    series = [("Score", [period["score"]["psi"] for period in periods])]
    for place in places:
        own = [period["features"][place] for period in periods]
        series.append((own[0]["name"], [one["psi"] for one in own]))
    traces = [_line(index, name, values, ".3f") for index, (name, values) in enumerate(series)]
    top = max(MAJOR_FROM, *(value or 0 for _, values in series for value in values))
    guides = {"moderate": STABLE_BELOW, "major": MAJOR_FROM}
    return _over_time(periods, traces, charts.axis("PSI", range=[0, 1.12 * top]), guides)


def _gini_chart(periods: Sequence[Json], held_out: float | None) -> Json:
    outcomes = [period["outcomes"] for period in periods]
    trace = _line(0, "Live Gini", [one["gini"] for one in outcomes], ".3f")
    below, above = (
        [2 * abs(one["auc_interval"][end] - one["auc"]) if one["auc_interval"] else None for one in outcomes]
        for end in (0, 1)
    )
    trace["error_y"] = {"array": above, "arrayminus": below, "thickness": 1, "color": charts.BLUE}
    guides = {} if held_out is None else {"held out": held_out}
    return _over_time(periods, [trace], charts.axis("Gini", rangemode="tozero"), guides)


def _rate_chart(periods: Sequence[Json]) -> Json:
    traces = [
        _line(index, name, [period["outcomes"][figure] for period in periods], ".1%")
        for index, (name, figure) in enumerate((("Predicted", "predicted"), ("Observed", "bad_rate")))
    ]
    return _over_time(periods, traces, charts.axis("Bad rate", tickformat=".0%", rangemode="tozero"), {})


def _line(index: int, name: str, values: list[float | None], number_format: str) -> Json:
    return {
        "mode": "lines+markers",
        "name": charts.label(name),
        "y": values,
        "line": charts.line(index),
        "marker": charts.marker(index, size=7),
        "hovertemplate": f"%{{x}}: %{{y:{number_format}}}",
    }


def _over_time(periods: Sequence[Json], traces: list[Json], axis: Json, guides: dict[str, float]) -> Json:
    """Lines by period, over level `guides` by name."""
    starts = [period["start"] for period in periods]
    ticks = starts[:: -(-len(starts) // MOST_TICKS)]
    span = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "line": _GUIDE}
    words = {"textposition": "end", "yanchor": "bottom", "font": {"size": 11, "color": charts.GREY}}
    return charts.figure(
        [trace | {"x": starts} for trace in traces],
        xaxis={"type": "date", "tickvals": ticks, "tickformat": "%-d %b<br>%Y", "hoverformat": "%Y-%m-%d"},
        yaxis=axis,
        shapes=[span | {"y0": y, "y1": y, "label": words | {"text": name}} for name, y in guides.items()],
    )
