"""The parts of a report that speak in points. Each keeps its probabilities, so that it can be restated."""

import math
from dataclasses import asdict

import numpy as np

from stolp_core.arrays import Indices, Vector
from stolp_core.credit.points import PointsScale
from stolp_core.credit.ranking import Ranking, records
from stolp_core.methods.protocol import Json

MOST_STEPS = 60
TAIL = 0.005  # the share of rows at either end that does not stretch the table


def choose_cutoffs(ranking: Ranking, scale: PointsScale, approve_at: float | None) -> Indices:
    """Round numbers of points across the scores, ascending, and the policy's own cut-off."""
    reached = np.cumsum(ranking.weights)
    ends = np.searchsorted(reached, reached[-1] * np.array([TAIL, 1 - TAIL]))
    high, low = scale.points(ranking.probability[ends]).tolist()
    least = max((high - low) / MOST_STEPS, 1)
    unit = 10 ** int(math.log10(least))
    step = next(unit * digit for digit in (1, 2, 5, 10) if unit * digit >= least)
    cutoffs = np.arange(low // step * step, high + 1, step)
    return cutoffs if approve_at is None else np.union1d(cutoffs, [math.ceil(approve_at)])


def approved(ranking: Ranking, values: Vector, scale: PointsScale, cutoffs: Indices) -> Vector:
    """For each cut-off, the sum of `values` over the scores that reach it."""
    reaching = np.searchsorted(-scale.points(ranking.probability), -cutoffs, "right")
    return np.append(0.0, np.cumsum(values))[reaching]


def approval_rates(ranking: Ranking, scale: PointsScale, cutoffs: Indices) -> Vector:
    rates: Vector = (approved(ranking, ranking.weights, scale, cutoffs) / ranking.weights.sum()).clip(max=1)
    return rates


def cutoff_table(ranking: Ranking, scale: PointsScale, cutoffs: Indices) -> list[Json]:
    weights, bad = (approved(ranking, values, scale, cutoffs) for values in (ranking.weights, ranking.bad))
    return records(
        points=cutoffs,
        max_probability=scale.probability(cutoffs.astype(np.float64) - 0.5),  # this still rounds up to it
        approval_rate=approval_rates(ranking, scale, cutoffs),
        bad_rate=np.where(weights > 0, bad / np.where(weights > 0, weights, 1), np.array(None)),
    )


def restate(metrics: Json, scale: PointsScale, approve_at: float | None = None) -> Json:
    """A report in the points of another scale, with its groups read at the cut-off nearest `approve_at`.

    Without `approve_at`, that is the cut-off which declines about as many rows as are bad.
    """
    if not metrics.get("cutoffs"):
        return metrics
    limits = np.array([row["max_probability"] for row in metrics["cutoffs"]])
    points = np.rint(scale.unrounded(limits) + 0.5).astype(np.int64)
    if approve_at is None:
        gaps = np.array([row["approval_rate"] for row in metrics["cutoffs"]]) - (1 - metrics["bad_rate"])
    else:
        gaps = points - math.ceil(approve_at)
    chosen = int(np.abs(gaps).argmin())
    return metrics | {
        "points_scale": asdict(scale),
        "bands": [band | _point_range(band, scale) for band in metrics["bands"]],
        "cutoffs": [
            row | {"points": at} for row, at in zip(metrics["cutoffs"], points.tolist(), strict=True)
        ],
        "protected": [
            column | {"cutoff": int(points[chosen]), "groups": _groups_at(column["groups"], chosen)}
            for column in metrics["protected"]
        ],
    }


def _point_range(band: Json, scale: PointsScale) -> Json:
    low, high = scale.points(np.array([band["max_probability"], band["min_probability"]])).tolist()
    return {"min_points": low, "max_points": high}


def _groups_at(groups: list[Json], cutoff: int) -> list[Json]:
    return [group | {"approval_rate": group["approval_rates"][cutoff]} for group in groups]
