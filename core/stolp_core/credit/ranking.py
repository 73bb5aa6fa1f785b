"""Good and bad outcomes in order of score, ties together. Every figure of discrimination is read off this."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from stolp_core.arrays import Mask, Vector
from stolp_core.credit.binning import even_starts
from stolp_core.methods.protocol import Json

BANDS = 10
ROC_POINTS = 100
ONE_CLASS = "These rows are all of one class, so they have no AUC, Gini or KS."

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Ranking:
    """The distinct probabilities of bad, safest first, with the rows and the weight of each outcome."""

    probability: Vector
    rows: Vector
    good: Vector
    bad: Vector

    @property
    def weights(self) -> Vector:
        return self.good + self.bad

    def discrimination(self) -> Json:
        """AUC with its 95% interval, Gini and KS; None, with a `note`, for those that do not exist."""
        if not (self.good.any() and self.bad.any()):
            return {"auc": None, "auc_interval": None, "gini": None, "ks": None, "note": ONE_CLASS}
        good, bad = self.good / self.good.sum(), self.bad / self.bad.sum()
        goods_so_far, bads_so_far = np.cumsum(good), np.cumsum(bad)
        goods_below, bads_above = goods_so_far - good / 2, 1 - bads_so_far + bad / 2
        auc = min(float(bad @ goods_below), 1.0)
        ks = min(float(np.abs(goods_so_far - bads_so_far).max()), 1.0)
        figures: Json = {"auc": auc, "auc_interval": None, "gini": 2 * auc - 1, "ks": ks}
        if min(self.good.sum(), self.bad.sum()) < 2 or not 1e-12 < auc < 1 - 1e-12:
            return figures | {"note": "AUC has no interval: the classes do not overlap, or one has one row."}
        # DeLong's variance, carried to the log-odds of AUC so that the interval stays within 0 and 1.
        variance = bad @ (goods_below - auc) ** 2 / (self.bad.sum() - 1)
        variance += good @ (bads_above - auc) ** 2 / (self.good.sum() - 1)
        factor = math.exp(min(_Z * math.sqrt(variance) / (auc * (1 - auc)), 100))
        return figures | {"auc_interval": [auc / (auc + (1 - auc) * f) for f in (factor, 1 / factor)]}

    def roc(self) -> Json | None:
        """Points of the curve, at most `ROC_POINTS` steps evenly along it, declining the riskiest first."""
        if not (self.good.any() and self.bad.any()):
            return None
        false, true = (np.append(0, np.cumsum(side[::-1])) / side.sum() for side in (self.good, self.bad))
        along = (false + true).round(9)
        kept = np.unique(np.searchsorted(along, np.linspace(0, 2, ROC_POINTS + 1)))
        return {
            "false_positive_rate": false[kept].round(5).tolist(),
            "true_positive_rate": true[kept].round(5).tolist(),
        }

    def bands(self) -> list[Json]:
        """Up to `BANDS` bands of even weight, safest first."""
        weights = self.weights
        starts = even_starts(weights, BANDS)
        rows, totals, bad, expected = (
            np.add.reduceat(values, starts)
            for values in (self.rows, weights, self.bad, weights * self.probability)
        )
        return records(
            min_probability=self.probability[starts],
            max_probability=self.probability[np.append(starts[1:], 0) - 1],
            rows=rows.round().astype(np.int64),
            share=totals / totals.sum(),
            predicted=expected / totals,
            bad_rate=bad / totals,
        )


def rank(probability: Vector, bad: Mask, weights: Vector) -> Ranking:
    distinct, places = np.unique(probability, return_inverse=True)
    sides = (np.bincount(places, side).astype(np.float64) for side in (None, weights * ~bad, weights * bad))
    return Ranking(distinct, *sides)


def calibration_curve(bands: list[Json]) -> list[Json]:
    return [
        {"predicted": one["predicted"], "observed": one["bad_rate"], "rows": one["rows"]} for one in bands
    ]


def records(**columns: np.ndarray) -> list[Json]:
    """Arrays of one length as a table's rows."""
    rows = zip(*(values.tolist() for values in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]
