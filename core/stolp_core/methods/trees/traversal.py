"""Sending points down trees, by one path or by all."""

import numpy as np

from stolp_core.arrays import IndexMatrix, Indices, Matrix, Vector
from stolp_core.kernels import inlined, scoring_kernel
from stolp_core.methods.trees.nodes import ACCEPT, NO_EXIT

DECIDED = 4.0  # the log-odds that ACCEPT stands for
SUREST = 100.0  # log-odds are clipped here, so that neither class's share rounds to 0
# No branch gets less of a point than this, so a point is on at most 1 / LEAST_SHARE branches at once.
LEAST_SHARE = 1 / 256
MOST_BRANCHES = 260


@inlined
def _value(planes: Matrix, plane: int, points: Matrix, row: int, summed: bool) -> float:
    """A plane's value at a point."""
    total = planes[plane, 0]
    if summed:
        return float(total + points[row, plane])
    for j in range(points.shape[1]):
        total += planes[plane, j + 1] * points[row, j]
    return float(total)


@inlined
def taken(weight: float, value: float, least: float) -> float:
    """How much of `weight` passes a plane: sigmoid(value) of it, unless a part would be below `least`."""
    part = weight / (1.0 + np.exp(-value))
    if min(part, weight - part) >= least:
        return float(part)
    return weight if value >= 0 else 0.0


@scoring_kernel
def traverse(
    points: Matrix,
    roots: Indices,
    exits: IndexMatrix,
    plane_starts: Indices,
    planes: Matrix,
    log_odds: Vector,
    soft: bool,
    tolerance: float,
    summed: bool,
) -> Matrix:
    """Each tree's log-odds of its subject, shape (rows, trees).

    Hard routing follows one path, a plane counting as reached from `-tolerance`. Soft routing shares a point
    between both sides of a plane, and averages the leaves' probabilities by the shares that reach them.
    If `summed`, a row of `points` holds instead each plane's value, less its intercept.
    """
    answers = np.empty((len(points), len(roots)))
    waiting, shares = np.empty(MOST_BRANCHES, np.int64), np.empty(MOST_BRANCHES)
    for tree in range(len(roots)):
        for row in range(len(points)):
            waiting[0], shares[0], count = roots[tree], 1.0, 1
            for_subject = against = 0.0
            while count:
                count -= 1
                node, share = waiting[count], shares[count]
                if node < 0:
                    answer = DECIDED if node == ACCEPT else -DECIDED
                else:
                    first, gates = plane_starts[node], plane_starts[node + 1] - plane_starts[node]
                    if exits[node, 0] != NO_EXIT:
                        for gate in range(gates + 1):
                            part = share
                            if gate < gates and share > 0:
                                value = _value(planes, first + gate, points, row, summed)
                                part = taken(share, value + tolerance, LEAST_SHARE if soft else np.inf)
                            if part > 0:
                                waiting[count], shares[count] = exits[node, gate], part
                                count += 1
                                share -= part
                        continue
                    answer = _value(planes, first, points, row, summed) if gates else log_odds[node]
                odds = np.exp(min(max(answer, -SUREST), SUREST))
                for_subject += share * odds / (1.0 + odds)
                against += share / (1.0 + odds)
            answers[row, tree] = np.log(for_subject / against)
    return answers
