"""How a stored model of two classes will score new applicants, though it was fitted on every row there is.

Margins from other fits will not do: each fit spreads its scores in its own way, which would pass for drift.
So the model scores some *probe* rows itself, and its rehearsal, the same fit without the holdout, tells
where new rows rank among those.
"""

from dataclasses import replace

import numpy as np

from stolp_core.arrays import Indices, Matrix, Vector
from stolp_core.model import Model
from stolp_core.rows import Rows
from stolp_core.selection.held_out import HeldOut

PROBE_ROWS = 4000
KOLMOGOROV = 1.36  # the distance, times the root of the rows, that chance exceeds once in twenty


def forecast(
    model: Model, rehearsal: Model, known: Rows, unseen: HeldOut, seed: int
) -> tuple[Matrix, Vector]:
    """Margins of `model`, and their weights. `rehearsal` was fitted on `known`, and judged `unseen`.

    The training rows serve if the rehearsal scores them as it does unseen ones. If it remembers them, they
    are shuffled into new rows, and each unseen row is given the model's margin of the same rank.
    """
    random, probe = np.random.default_rng(seed), known.thin(PROBE_ROWS, seed)
    if _even(_ranks(unseen, rehearsal, probe, random), unseen.weights):
        return model.judge(probe.cells).margins, probe.weights
    probe = _shuffled(probe, random)
    margins = model.judge(probe.cells).margins
    order, shares = _ordered(_lead(margins), probe.weights)
    places = np.searchsorted(shares[1:-1], _ranks(unseen, rehearsal, probe, random))
    return margins[order[places]], unseen.weights


def _ranks(unseen: HeldOut, rehearsal: Model, probe: Rows, random: np.random.Generator) -> Vector:
    """The share of the probe that scores below each unseen row. Ties are broken at random."""
    scores = _lead(rehearsal.judge(probe.cells).margins)
    order, shares = _ordered(scores, probe.weights)
    below = shares[np.searchsorted(scores[order], _lead(unseen.margins), "left")]
    up_to = shares[np.searchsorted(scores[order], _lead(unseen.margins), "right")]
    return np.asarray(random.uniform(below, up_to))


def _even(ranks: Vector, weights: Vector) -> bool:
    order, shares = _ordered(ranks, weights)
    return bool(np.abs(shares[1:] - ranks[order]).max() * np.sqrt(len(ranks)) < KOLMOGOROV)


def _shuffled(rows: Rows, random: np.random.Generator) -> Rows:
    """Each column is shuffled on its own, within each class."""
    cells = rows.cells.copy()
    for label in np.unique(rows.labels):
        own = rows.labels == label
        cells[own] = random.permuted(cells[own], axis=0)
    return replace(rows, cells=cells)


def _ordered(values: Vector, weights: Vector) -> tuple[Indices, Vector]:
    """The rising order, and the share of the weight before each place in it, and after the last."""
    order = np.argsort(values, kind="stable")
    return order, np.append(0, np.cumsum(weights[order])) / weights.sum()


def _lead(margins: Matrix) -> Vector:
    return margins[:, 1] - margins[:, 0]
