"""Shapley values of the columns, between a reference point and an applicant's.

A *blend* takes some columns from the applicant and the others from the reference. A column's value is its
mean effect on the score when it joins the blend, over all orders of joining (Shapley, 1953).

Every method scores from sums over the coordinates: distances, or the values of planes. So a blend's sums are
those of a smaller blend plus one column's shift, and no blend is measured from scratch. Shifts are never
taken back, so an extreme value leaves no rounding error in the blends that lack it.
"""

from collections.abc import Callable
from functools import lru_cache
from math import comb
from typing import NamedTuple

import numpy as np

from stolp_core.arrays import Indices, Matrix, Vector
from stolp_core.kernels import scoring_kernel

EXACT_COLUMNS = 8
PAIRS = 8  # of permutations, each with its reverse
MOST_SUMS = 2**20  # blends times sums; a large model gets fewer pairs, down to one
NOISE = 1e-9  # a smaller value is rounding error


class Plan(NamedTuple):
    """Which blends to score, and how to weigh them. Blend 0 is the reference; the last is the applicant."""

    parents: Indices  # (blends - 1,) each later blend is an earlier one...
    joiners: Indices  # ...and one more player
    players: Indices  # (effects,) each effect is a player's, from one blend to another, and has a weight
    before: Indices
    after: Indices
    weights: Vector


def shapley_values(
    reference: Matrix,
    applicant: Matrix,
    sources: Indices,
    columns: int,
    score: Callable[[Matrix], Vector],
    gap: float,
) -> Vector:
    """Split `gap`, the applicant's score less the reference's, among the columns.

    The first two are `Fitted.addends`, and `score` takes sums of shape (blends, sums). The *players* are the
    columns that move some sum; the others get exactly 0.
    """
    values = np.zeros(columns)
    movers, start, shifts = _shifts(reference, applicant, sources)
    if len(movers):
        plan = plan_for(len(movers), len(start))
        scores = score(_blend(start, shifts, plan.parents, plan.joiners))
        shares = np.bincount(plan.players, plan.weights * (scores[plan.after] - scores[plan.before]))
        _settle(np.asarray(shares, np.float64), gap, movers, values)
    return values


@lru_cache(256)
def plan_for(players: int, sums: int) -> Plan:
    """All blends where they are few, else as many pairs of permutations as the model's size allows."""
    pairs = min(max(MOST_SUMS // (2 * players * sums), 1), PAIRS)
    if players <= 2 or (players <= EXACT_COLUMNS and 2**players * sums <= MOST_SUMS):
        return _all_blends(players)
    return _permutations(players, pairs)


def _all_blends(players: int) -> Plan:
    """Blend b holds the players whose bits are set in b."""
    blends = np.arange(2**players)
    held = blends[:, None] >> np.arange(players) & 1
    first = held[1:].argmax(axis=1)
    before, joining = (places.copy() for places in np.nonzero(held == 0))
    by_size = np.array([1 / (players * comb(players - 1, size)) for size in range(players)])
    weights = by_size[held.sum(axis=1)[before]]
    return Plan(blends[1:] - (1 << first), first, joining, before, before + (1 << joining), weights)


def _permutations(players: int, pairs: int) -> Plan:
    """An order and its reverse together are exact for any interaction of two columns."""
    random = np.random.RandomState(0)  # its stream is frozen, so an old decision replays under a new NumPy
    orders = np.array([random.permutation(players) for _ in range(pairs)], np.int64)
    joiners = np.hstack([orders, orders[:, ::-1]]).ravel()
    steps = np.arange(len(joiners))
    parents = np.where(steps % players, steps, 0)
    return Plan(parents, joiners, joiners, parents, steps + 1, np.full(len(steps), 0.5 / pairs))


@scoring_kernel
def _shifts(reference: Matrix, applicant: Matrix, sources: Indices) -> tuple[Indices, Vector, Matrix]:
    """The columns that move some sum, the reference's sums, and in its first rows each mover's shift."""
    coordinates, sums = reference.shape
    movers, start, shifts = np.empty(coordinates, np.int64), np.zeros(sums), np.zeros((coordinates, sums))
    count = 0
    for j in range(coordinates):
        moved = False
        for i in range(sums):
            start[i] += reference[j, i]
            moved |= applicant[j, i] != reference[j, i]
        if moved:
            if not count or movers[count - 1] != sources[j]:
                movers[count] = sources[j]
                count += 1
            for i in range(sums):
                shifts[count - 1, i] += applicant[j, i] - reference[j, i]
    return movers[:count], start, shifts


@scoring_kernel
def _blend(start: Vector, shifts: Matrix, parents: Indices, joiners: Indices) -> Matrix:
    sums = np.empty((len(parents) + 1, len(start)))
    for i in range(len(start)):
        sums[0, i] = start[i]
    for step in range(len(parents)):
        blend, parent, shift = sums[step + 1], sums[parents[step]], shifts[joiners[step]]
        for i in range(len(start)):
            blend[i] = parent[i] + shift[i]
    return sums


@scoring_kernel
def _settle(shares: Vector, gap: float, movers: Indices, values: Vector) -> None:
    """Write the movers' values. Scoring rounds otherwise than blending: they share the rest by their size."""
    size = 0.0
    for player in range(len(shares)):
        if abs(shares[player]) < NOISE:
            shares[player] = 0.0
        gap -= shares[player]
        size += abs(shares[player])
    for player in range(len(shares)):
        part = abs(shares[player]) / size if size else (abs(gap) >= NOISE) / len(shares)
        values[movers[player]] = shares[player] + gap * part
