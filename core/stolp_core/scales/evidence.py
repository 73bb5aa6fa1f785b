"""The `evidence` scale: each column's contribution to one penalised additive logistic model.

A number gets hat functions on quantile knots and an indicator for each state; a category gets an indicator
for each level. So a row has at most two non-zero terms a column, and the design matrix is never formed: a
cell is a `slot` among the coefficients, and the `share` of it that goes to the next slot. Time
and memory are linear in the rows and in the columns.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
lazy from scipy.optimize import minimize  # scoring processes never load it
lazy from scipy.sparse import block_diag, coo_array
lazy from scipy.special import ndtri  # scoring processes never load it

from stolp_core.arrays import IndexMatrix, Indices, Matrix, Vector
from stolp_core.kernels import fitting_kernel
from stolp_core.methods.protocol import UNLABELLED
from stolp_core.rows import Rows
from stolp_core.scales.plain import contrasts
from stolp_core.scales.profile import Profile
from stolp_core.scales.scale import ORDINARY, Curve

MAX_LEVELS = 200  # rarer levels share one coefficient
FIRST_STRENGTH = 4.0
ROUNDS = 4
SOLIDARITY = 6.0  # degrees of freedom that draw a column's penalty strength towards the common one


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

    @cached_property
    def penalty(self) -> Matrix:
        """The inverse of the coefficients' prior covariance, which for a number allows a trend besides."""
        penalty, count = np.eye(len(self)) * (1.0 if self.profile.categorical else 0.3), len(self.knots)
        penalty[:count, :count] = _roughness(count)
        if count > 2:
            trend = ndtri(self.profile.ranks(self.knots).clip(0.01, 0.99))
            pulled = _roughness(count) @ trend
            penalty[:count, :count] -= np.outer(pulled, pulled) / (1 + trend @ pulled)
        return penalty

    def moments(self, weights: Vector) -> tuple[Vector, Matrix]:
        """The terms' weighted means, and their scatter about those."""
        products = _products(self.slots, self.shares, weights, len(self))
        means = products.sum(axis=0) / weights.sum()  # a row's terms add up to 1
        return means, products - np.outer(means, means) * weights.sum()

    def curve(self, coefficients: Vector, weights: Vector, subject: int | None) -> Curve:
        """The centred contribution. A state that no row had is neutral."""
        centred = coefficients - self.moments(weights)[0] @ coefficients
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
        for basis, coefficients in zip(bases, _fit(bases, hits, weights), strict=True):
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
    return 0.02 * identity + (knots - 1) * (0.3 * first.T @ first + second.T @ second)


def _fit(bases: list[Basis], hits: Vector, weights: Vector) -> list[Vector]:
    """Each column's coefficients, alternating between them and the columns' penalty strengths."""
    model = _Additive(bases, hits, weights)
    strengths = np.full(len(bases), FIRST_STRENGTH)
    for _ in range(ROUNDS - 1):
        model.descend(strengths, tolerance=0.03)
        strengths = model.likelier(strengths)
    model.descend(strengths, tolerance=0.003)
    return model.coefficients()


class _Additive:
    """The model as it is fitted. `point` is the columns' coefficients, then the intercept and its spare."""

    def __init__(self, bases: list[Basis], hits: Vector, weights: Vector) -> None:
        self.bases, self.hits, self.weights = bases, hits, weights
        self.starts = np.cumsum([0, *map(len, bases)])
        self.slots = np.column_stack([*(basis.slots for basis in bases), np.zeros(len(hits), np.int64)])
        self.slots += self.starts
        self.shares = np.column_stack([*(basis.shares for basis in bases), np.zeros(len(hits))])
        rate = float(weights @ hits / weights.sum())
        self.point = np.zeros(self.starts[-1] + 2)
        self.point[-2] = np.log(weights @ hits) - np.log(weights @ (1 - hits))
        self.curvatures = weights * max(rate * (1 - rate), 1e-12)
        self._measure()

    def coefficients(self) -> list[Vector]:
        return np.split(self.point[:-2], self.starts[1:-1])

    def descend(self, strengths: Vector, tolerance: float) -> None:
        """L-BFGS until a step gains less than `tolerance`, in coordinates that whiten each column."""
        penalties = [strength * basis.penalty for strength, basis in zip(strengths, self.bases, strict=True)]
        roots = [
            np.linalg.inv(np.linalg.cholesky(scatter + penalty)).T
            for scatter, penalty in zip(self.scatters, penalties, strict=True)
        ]
        prior = block_diag([*penalties, coo_array((2, 2))], "csr")
        whitener = block_diag([*roots, coo_array(np.diag([self.curvatures.sum() ** -0.5, 0.0]))], "csr")
        transposed, means = whitener.T, np.concatenate([*self.means, np.zeros(2)])

        def moved(step: Vector) -> Vector:
            change: Vector = whitener @ step
            change[-2] -= means @ change  # so that no column's move shifts the mean
            return self.point + change

        def objective(step: Vector) -> tuple[float, Vector]:
            point = moved(step)
            loss, gradient = _loss(self.slots, self.shares, self.hits, self.weights, point, self.curvatures)
            pull = prior @ point
            return loss + point @ pull / 2, transposed @ (gradient + pull - means * gradient[-2])

        start = np.zeros(len(self.point))
        options = {"ftol": tolerance / max(objective(start)[0], 1.0), "maxiter": 100}
        self.point = moved(minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x)

    def likelier(self, strengths: Vector) -> Vector:
        """MacKay's update towards the peak of the marginal likelihood: degrees of freedom over roughness.

        Each column is taken on its own, with the others' contributions as they stand.
        """
        self._measure()
        freedom, roughness = np.empty((2, len(self.bases)))
        for place, (basis, coefficients) in enumerate(zip(self.bases, self.coefficients(), strict=True)):
            scatter = self.scatters[place]
            freedom[place] = np.trace(np.linalg.solve(scatter + strengths[place] * basis.penalty, scatter))
            roughness[place] = coefficients @ basis.penalty @ coefficients
        freedom, roughness = freedom.clip(1e-6), roughness.clip(1e-9)
        common = np.exp(np.average(np.log(freedom / roughness), weights=freedom))
        likelier: Vector = (freedom + SOLIDARITY) / (roughness + SOLIDARITY / common)
        return likelier.clip(0.05)

    def _measure(self) -> None:
        self.means, self.scatters = zip(
            *(basis.moments(self.curvatures) for basis in self.bases), strict=True
        )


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
        curvatures[row] = weights[row] * max(probability * (1 - probability), 1e-12)
        residual = weights[row] * (probability - hits[row])
        for column in range(slots.shape[1]):
            moved = residual * shares[row, column]
            gradient[slots[row, column]] += residual - moved
            gradient[slots[row, column] + 1] += moved
    return loss, gradient


@fitting_kernel
def _products(slots: Indices, shares: Vector, weights: Vector, size: int) -> Matrix:
    """The weighted sums of products of one column's terms: only neighbours meet."""
    own, beside = np.zeros(size + 1), np.zeros(size)
    for row in range(len(slots)):
        far = weights[row] * shares[row]
        near = weights[row] - far
        own[slots[row]] += near * (1 - shares[row])
        own[slots[row] + 1] += far * shares[row]
        beside[slots[row]] += near * shares[row]
    products = np.zeros((size, size))
    for slot in range(size):
        products[slot, slot] = own[slot]
        if slot:
            products[slot, slot - 1] = products[slot - 1, slot] = beside[slot - 1]
    return products
