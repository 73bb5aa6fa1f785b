"""The `evidence` scale: each column's contribution to one penalised additive logistic model.

A number gets hat functions on quantile knots and an indicator for each state; a category gets an indicator
for each level. So a row has at most two non-zero terms a column, and the design matrix is never formed: a
cell is a `slot` among the coefficients, and the `share` of it that goes to the next slot.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from stolp_core.arrays import IndexMatrix, Indices, Matrix, Vector
from stolp_core.kernels import fitting_kernel
from stolp_core.methods.protocol import UNLABELLED
from stolp_core.newton import minimise
from stolp_core.rows import Rows
from stolp_core.scales.plain import contrasts
from stolp_core.scales.profile import Profile
from stolp_core.scales.scale import ORDINARY, Curve

STRENGTHS = (16.0, 6.0, 2.0, 0.7, 0.2, 0.05)
MAX_LEVELS = 200  # rarer levels stay neutral
MAX_COEFFICIENTS = 1500  # beyond this, the columns that say least on their own stay neutral
FREE = 1e-6  # the intercept's penalty


@dataclass(frozen=True)
class Basis:
    """One column's coefficients: one for each knot, one for each state in `states`, and a spare.

    The spare takes the states without a coefficient of their own, and the zero share past the last slot.
    """

    profile: Profile
    knots: Vector
    states: Indices
    slots: Indices  # (rows,)
    shares: Vector  # (rows,)

    def __len__(self) -> int:
        return len(self.knots) + len(self.states) + 1

    def penalty(self) -> Matrix:
        penalty = np.eye(len(self)) * (1.0 if self.profile.categorical else 0.3)
        penalty[: len(self.knots), : len(self.knots)] = _roughness(len(self.knots))
        return penalty

    def masses(self, weights: Vector) -> Vector:
        """The weight that falls on each coefficient."""
        moved = weights * self.shares
        masses = np.bincount(self.slots, weights - moved, len(self) + 1).astype(np.float64)
        masses += np.bincount(self.slots + 1, moved, len(self) + 1)
        return masses[:-1]

    def curve(self, coefficients: Vector, weights: Vector, subject: int | None) -> Curve:
        """The centred contribution. A state that no row had is neutral."""
        centred = coefficients - self.masses(weights) @ coefficients / weights.sum()
        states = np.where(self.profile.state_weights > 0, centred[-1], 0.0)
        states[self.states] = centred[len(self.knots) : -1]
        knots, heights = (self.knots, centred[: len(self.knots)]) if len(self.knots) else (np.zeros(1),) * 2
        return Curve(self.profile.source, "evidence", states, knots, heights, subject=subject)


def evidence_curves(profiles: list[Profile], rows: Rows) -> Iterator[Curve]:
    """One curve a column; with more than two classes, one for each class against the rest."""
    weights = rows.weights * (rows.labels != UNLABELLED)
    knots = 20 if rows.class_rows().sum() >= 2000 else 12
    bases = [_basis(profile, rows.cells[:, profile.source], knots) for profile in profiles]
    for label, subject in contrasts(rows.classes):
        hits = (rows.labels == label).astype(np.float64)
        kept = _strongest(bases, hits, weights)
        for basis, coefficients in zip(kept, _fit(kept, hits, weights), strict=True):
            yield basis.curve(coefficients, weights, subject)


def _basis(profile: Profile, cells: Vector, most_knots: int) -> Basis:
    knots = np.empty(0) if profile.categorical else profile.knots(most_knots)
    states = profile.commonest_states(MAX_LEVELS)
    slot_of_state = np.full(len(profile.state_weights), len(knots) + len(states))
    slot_of_state[states] = len(knots) + np.arange(len(states))
    position = slot_of_state[profile.states].astype(np.float64)
    if len(knots):
        ordinary = profile.states == ORDINARY
        position[ordinary] = np.interp(cells[ordinary], knots, np.arange(len(knots))).clip(0, len(knots) - 1)
    slots = position.astype(np.int64)
    return Basis(profile, knots, states, slots, position - slots)


@cache
def _roughness(knots: int) -> Matrix:
    identity = np.eye(knots)
    first, second = np.diff(identity, 1, axis=0), np.diff(identity, 2, axis=0)
    return 0.02 * identity + (knots - 1) * (0.3 * first.T @ first + 0.5 * second.T @ second)


def _strongest(bases: list[Basis], hits: Vector, weights: Vector) -> list[Basis]:
    """The columns that fit in `MAX_COEFFICIENTS`, by how far their chi-square exceeds chance."""
    if sum(map(len, bases)) <= MAX_COEFFICIENTS:
        return bases
    rate = weights @ hits / weights.sum()

    def excess(basis: Basis) -> float:
        masses = np.bincount(basis.slots, weights)
        gaps = np.bincount(basis.slots, weights * (hits - rate))[masses > 0]
        return float(
            ((gaps**2 / masses[masses > 0]).sum() / (rate * (1 - rate)) - len(gaps)) / len(gaps) ** 0.5
        )

    ranked = sorted(bases, key=excess, reverse=True)
    return ranked[: np.searchsorted(np.cumsum([len(basis) for basis in ranked]), MAX_COEFFICIENTS, "right")]


def _fit(bases: list[Basis], hits: Vector, weights: Vector) -> list[Vector]:
    """Each column's coefficients, at the penalty strength where the Laplace marginal likelihood peaks."""
    starts = np.cumsum([0, *map(len, bases)])
    size = int(starts[-1])
    slots = np.column_stack([*(basis.slots for basis in bases), np.zeros(len(hits), np.int64)]) + starts
    shares = np.column_stack([*(basis.shares for basis in bases), np.zeros(len(hits))])
    penalty = np.zeros((size + 2, size + 2))  # the intercept comes last, with a spare of its own
    for basis, start in zip(bases, starts, strict=False):
        penalty[start : start + len(basis), start : start + len(basis)] = basis.penalty()

    point = np.zeros(size + 2)
    point[size] = np.log((weights @ hits) / (weights @ (1 - hits)))
    curvatures = np.empty(len(hits))
    best = np.inf
    for strength in STRENGTHS:
        prior = strength * penalty + FREE * np.eye(size + 2)

        def objective(point: Vector, prior: Matrix = prior) -> tuple[float, Vector]:
            loss, gradient = _loss(slots, shares, hits, weights, point, curvatures)
            pull = prior @ point
            return loss + float(point @ pull) / 2, gradient + pull

        def hessian(point: Vector, prior: Matrix = prior) -> Matrix:
            return _hessian(slots, shares, curvatures, size + 2).T + prior

        found = minimise(objective, hessian, point, tolerance=0.01)
        surprise = found.value + (found.log_determinant - size * np.log(strength)) / 2
        if surprise >= best:
            break
        best, point = surprise, found.point
    return np.split(point[:size], starts[1:-1])


@fitting_kernel
def _loss(
    slots: IndexMatrix, shares: Matrix, hits: Vector, weights: Vector, point: Vector, curvatures: Vector
) -> tuple[float, Vector]:
    """The logistic loss and its gradient. Fills `curvatures` with each row's weighted p (1 - p)."""
    loss, gradient = 0.0, np.zeros(len(point))
    for row in range(len(hits)):
        odds = 0.0
        for column in range(slots.shape[1]):
            slot = slots[row, column]
            odds += point[slot] + shares[row, column] * (point[slot + 1] - point[slot])
        tail = np.exp(-abs(odds))
        probability = (1.0 if odds > 0 else tail) / (1 + tail)
        loss += weights[row] * (np.log1p(tail) + max(odds, 0.0) - hits[row] * odds)
        curvatures[row] = weights[row] * probability * (1 - probability)
        residual = weights[row] * (probability - hits[row])
        for column in range(slots.shape[1]):
            moved = residual * shares[row, column]
            gradient[slots[row, column]] += residual - moved
            gradient[slots[row, column] + 1] += moved
    return loss, gradient


@fitting_kernel
def _hessian(slots: IndexMatrix, shares: Matrix, curvatures: Vector, size: int) -> Matrix:
    """The upper half of the loss's Hessian."""
    hessian = np.zeros((size, size))
    for row in range(len(curvatures)):
        for column in range(slots.shape[1]):
            slot = slots[row, column]
            far = curvatures[row] * shares[row, column]
            near = curvatures[row] - far
            for other in range(column, slots.shape[1]):
                place, share = slots[row, other], shares[row, other]
                hessian[slot, place] += near * (1 - share)
                hessian[slot, place + 1] += near * share
                if far:
                    hessian[slot + 1, place] += far * (1 - share)
                    hessian[slot + 1, place + 1] += far * share
    return hessian
