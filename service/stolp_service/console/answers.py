"""One row's answer with its charts, as the macro `answer` shows it: just given, or read from the log."""

import math

import msgspec
import numpy as np

from stolp_core.cells import Label, to_text
from stolp_core.credit.points import PointsScale
from stolp_service import policies
from stolp_service.api.context import database
from stolp_service.console import charts
from stolp_service.schema import Json

MOST_BARS = 12
BAR_HEIGHT = 36


def shown(scored: Json, row: int = 0) -> Json:
    """A row of a reply or a logged entry, with its `records`, `predictions`, `classes` and `policy`."""
    prediction: Json = scored["predictions"][row]
    policy = policies.numbered(database(), scored["model"], scored.get("policy"))
    answer = prediction | {"label": to_text(prediction["label"]), "cut_offs": policy.cut_offs}
    scale = policy.points if "points" in prediction else None
    if scale and "baseline" in prediction:
        answer["reference"] = int(scale.points(1 / (1 + np.exp([-prediction["baseline"]])))[0])
    if not scale and "probabilities" in prediction:
        answer["class_chart"] = _class_chart(scored["classes"], prediction["probabilities"])
    if any(one["contribution"] for one in prediction.get("contributions", ())):
        answer["chart"] = _contribution_chart(prediction["contributions"], scored["records"][row], scale)
    if "evidence" in prediction:
        answer["evidence_text"] = msgspec.json.format(msgspec.json.encode(prediction["evidence"])).decode()
    return answer


def _contribution_chart(contributions: list[Json], record: Json, scale: PointsScale | None) -> Json:
    """The largest first and the rest as one bar: in points if there is a scale, or else in log-odds."""
    unit, digits = (-scale.pdo / math.log(2), 1) if scale else (1.0, 2)
    moved = [(one["feature"], one["contribution"] * unit) for one in contributions if one["contribution"]]
    moved.sort(key=lambda bar: -abs(bar[1]))
    bars = [(f"{name}\n= {to_text(record[name]) or '(blank)'}", value) for name, value in moved[:MOST_BARS]]
    if rest := moved[MOST_BARS:]:
        bars.append((f"the other {len(rest):,}", sum(value for _, value in rest)))
    values = [value for _, value in bars]
    reach = 0.1 * (max(0, *values) - min(0, *values))  # room for the figures beyond the bars
    return _bars(
        bars,
        [f"{value:+.{digits}f}" for value in values],
        [charts.BLUE if value > 0 else charts.VERMILION for value in values],
        charts.axis(
            "Points" if scale else "Log-odds", range=[min(0, *values) - reach, max(0, *values) + reach]
        ),
    )


def _class_chart(classes: list[Label], probabilities: list[float]) -> Json:
    bars = sorted(zip(map(to_text, classes), probabilities, strict=True), key=lambda bar: -bar[1])[:MOST_BARS]
    texts = [f"{share:.1%}" for _, share in bars]
    axis = charts.axis("Probability", range=[0, 1], tickformat=".0%")
    return _bars(bars, texts, [charts.BLUE] * len(bars), axis)


def _bars(bars: list[tuple[str, float]], texts: list[str], colours: list[str], axis: Json) -> Json:
    names = [name for name, _ in bars]
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": [value for _, value in bars],
        "text": texts,
        "textposition": "auto",
        "textangle": 0,
        "cliponaxis": False,
        "width": 0.6,
        "marker": {"color": colours},
        "hovertext": [*map(charts.label, names)],
        "hoverinfo": "text",
    }
    return charts.figure([trace], 64 + BAR_HEIGHT * len(bars), xaxis=axis, yaxis=charts.rows(names))
