"""The scorecard scale: points = base_points + pdo / ln 2 * ln(odds / base_odds), with odds of good to bad."""

import math
from dataclasses import dataclass

import numpy as np

from stolp_core.arrays import Indices, Vector

LEAST_PROBABILITY = 1e-6


def log_odds(probability: Vector) -> Vector:
    """ln(p / (1 - p)), with p kept `LEAST_PROBABILITY` short of 0 and 1."""
    clipped = np.minimum(np.maximum(probability, LEAST_PROBABILITY), 1 - LEAST_PROBABILITY)
    return np.asarray(np.log(clipped / (1 - clipped)))


@dataclass(frozen=True)
class PointsScale:
    """`base_points` at `base_goods_per_bad` goods to one bad; `pdo` more points double the odds."""

    base_points: float = 600.0
    base_goods_per_bad: float = 50.0
    pdo: float = 20.0

    def points(self, probability: Vector) -> Indices:
        """Whole points for the probability of the bad class. Higher is safer."""
        bad = probability.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
        return np.asarray(np.rint(self.unrounded(bad)), np.int64)

    def unrounded(self, probability: Vector) -> Vector:
        doublings = np.log((1 - probability) / probability / self.base_goods_per_bad) / math.log(2)
        return np.asarray(self.base_points + self.pdo * doublings)

    def probability(self, points: Vector) -> Vector:
        """The inverse of `unrounded`, kept short of 0 and 1."""
        doublings = (points - self.base_points) / self.pdo + math.log2(self.base_goods_per_bad)
        return np.asarray(1 / (1 + np.exp2(doublings.clip(-40, 1000))))


DEFAULT_POINTS = PointsScale()
