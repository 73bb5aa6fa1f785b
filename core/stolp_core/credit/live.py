"""Outcomes as tallies that add up, so that live figures cost the same however many decisions are logged."""

import numpy as np

from stolp_core.arrays import Mask, Matrix, Vector
from stolp_core.credit.points import LEAST_PROBABILITY, log_odds
from stolp_core.credit.ranking import Ranking, calibration_curve
from stolp_core.methods.protocol import Json

WIDEST_LOG_ODDS = 14.0  # past those of `LEAST_PROBABILITY`
BINS = 700  # each 0.04 wide in log-odds, or about one point on the default scale


def tally(probability: Vector, bad: Mask) -> Matrix:
    """Shape (BINS, 5): rows, bad rows, and the sums of probability, squared error and log loss."""
    probability = probability.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    bins = ((log_odds(probability) / WIDEST_LOG_ODDS + 1) * (BINS / 2)).astype(np.int64)
    own = np.where(bad, probability, 1 - probability)
    sums = (None, bad, probability, (1 - own) ** 2, -np.log(own))
    return np.column_stack([np.bincount(bins, values, BINS) for values in sums]).astype(np.float64)


def summary(tallies: Matrix) -> Json:
    """The figures for a sum of tallies, under the names that the validation report gives them."""
    rows, bad, expected, squares, losses = tallies[tallies[:, 0] > 0].T
    total = int(rows.sum())
    means = {"bad_rate": bad, "predicted": expected, "brier": squares, "log_loss": losses}
    ranking = Ranking(expected / rows, rows, rows - bad, bad)
    figures = {
        "rows": total,
        **{name: float(sums.sum() / total) if total else None for name, sums in means.items()},
        **ranking.discrimination(),
        "calibration": calibration_curve(ranking.bands()) if total else [],
    }
    return figures if total else figures | {"note": "No outcome is known yet."}
