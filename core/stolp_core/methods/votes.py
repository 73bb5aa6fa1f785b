"""Weights for the votes of stored objects: penalised logistic regression over a dense design."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
lazy from scipy.linalg.lapack import dtrtri  # scoring processes never load SciPy's LAPACK

from stolp_core.arrays import Indices, Mask, Matrix, Matrix32, Vector

JITTER = 1e-4  # above the rounding noise of a single-precision penalty matrix
STRENGTHS = np.geomspace(1e-7, 1e2, 73)  # values of lambda, relative to the design's weighted sum of squares
IMITATION_RIDGE = 1e-6
FEW_VOTERS = 128  # for so few, pricing every lambda costs less than the rest of a step
MAX_STEPS = 10
MAX_HALVINGS = 10
SETTLED = 5e-3  # a step that saves less than this share of the loss is the last


class Votes(NamedTuple):
    """Log-odds are `design @ weights.T + intercepts`.

    Two classes take one row, for the second against the first; more take one each, against the rest.
    """

    weights: Matrix  # (1 or classes, voters)
    intercepts: Vector  # (1 or classes,)


def fit_votes(
    design: Matrix32,
    penalty: Matrix,
    labels: Indices,
    weights: Vector,
    classes: int,
    known: Matrix | None = None,
) -> Votes:
    """Minimise the weighted logistic loss plus `lambda * w' penalty w / 2`, choosing lambda.

    `design` is (rows, voters), `penalty` is positive semi-definite with entries of about 1, and every
    class has a row. The intercept is free. Given log-odds that are `known` beforehand, a row for each row
    of votes, the penalty is on the departure from the votes that imitate them best.
    """
    whitener = _inverse_root(penalty + JITTER * np.eye(len(penalty))).T
    centre = design.mean(axis=0)
    whitened = (design - centre) @ whitener.astype(np.float32)
    subjects = [1] if classes == 2 else range(classes)
    anchors = np.zeros((len(subjects), len(penalty))) if known is None else _imitate(whitened, known)
    offsets = (anchors.astype(np.float32) @ whitened.T).astype(np.float64)
    points = np.array(
        [
            _ridge(whitened, offset, labels == label, weights)
            for offset, label in zip(offsets, subjects, strict=True)
        ]
    )
    votes = (anchors + points[:, :-1]) @ whitener.T
    return Votes(votes, points[:, -1] - votes @ centre)


def _imitate(design: Matrix32, odds: Matrix) -> Matrix:
    """Least-squares slopes of a centred design, for each row of `odds`."""
    gram = (design.T @ design).astype(np.float64)
    gram[np.diag_indices_from(gram)] += IMITATION_RIDGE * np.trace(gram) + JITTER
    root = _inverse_root(gram)
    slopes: Matrix = (odds - odds.mean(axis=1, keepdims=True)).astype(np.float32) @ design @ root.T @ root
    return slopes


def _ridge(design: Matrix32, offset: Vector, outcome: Mask, weights: Vector) -> Vector:
    """Slopes, then the intercept, under the penalty `lambda * |slopes|^2 / 2`.

    The whitener is triangular, so the first voters alone are a smaller model of the same kind. It is fitted
    first, and gives the whole its start.
    """
    few = np.ascontiguousarray(design[:, :FEW_VOTERS])
    point = np.zeros(few.shape[1] + 1)
    point[-1] = np.log(weights[outcome].sum()) - np.log(weights[~outcome].sum())
    strengths = STRENGTHS * max(weights @ np.einsum("ij,ij->i", few, few), JITTER)
    point, strength = _descend(few, offset, outcome, weights, point, partial(_price_all, strengths))
    if design.shape[1] == few.shape[1]:
        return point

    def solve(hessian: Matrix, score: Vector) -> tuple[Vector, float]:
        nonlocal strength
        used = strength
        slopes, freedom = _solve_one(hessian, score, used)
        likelier = freedom / max(float(slopes @ slopes), 1e-300)  # MacKay's update
        strength = float(np.clip(likelier, strengths[0], strengths[-1]))
        return slopes, used

    point = np.insert(point, few.shape[1], np.zeros(design.shape[1] - few.shape[1]))
    return _descend(design, offset, outcome, weights, point, solve)[0]


def _descend(
    design: Matrix32,
    offset: Vector,
    outcome: Mask,
    weights: Vector,
    point: Vector,
    solve: Callable[[Matrix, Vector], tuple[Vector, float]],
) -> tuple[Vector, float]:
    """Damped Newton steps. `solve(hessian, score)` gives the quadratic model's slopes, and their lambda."""
    signs = np.where(outcome, 1.0, -1.0)

    def odds_at(point: Vector) -> Vector:
        odds: Vector = (design @ point[:-1].astype(np.float32)).astype(np.float64) + point[-1] + offset
        return odds

    def loss(point: Vector, odds: Vector, strength: float) -> float:
        return float(weights @ np.logaddexp(0, -signs * odds) + strength * (point[:-1] @ point[:-1]) / 2)

    odds = odds_at(point)
    for _ in range(MAX_STEPS):
        chance = (1 + np.tanh(odds / 2)) / 2
        curvature = weights * np.maximum(chance * (1 - chance), 1e-6)
        pull = curvature * (odds - offset) + weights * (outcome - chance)
        centre = (curvature / curvature.sum()).astype(np.float32) @ design
        rooted = design - centre
        score = pull.astype(np.float32) @ rooted
        rooted *= np.sqrt(curvature).astype(np.float32)[:, None]
        slopes, strength = solve((rooted.T @ rooted).astype(np.float64), score.astype(np.float64))
        aim = np.append(slopes, pull.sum() / curvature.sum() - centre @ slopes)
        aim_odds, before = odds_at(aim), loss(point, odds, strength)
        for _ in range(MAX_HALVINGS):
            if (after := loss(aim, aim_odds, strength)) <= before:
                point, odds = aim, aim_odds
                break
            aim, aim_odds = (aim + point) / 2, (aim_odds + odds) / 2
        if before - after <= SETTLED * before:
            break
    return point, strength


def _price_all(strengths: Vector, hessian: Matrix, score: Vector) -> tuple[Vector, float]:
    """The slopes under the likeliest of the lambdas.

    With the Hessian's eigenvalues h and the score u in its eigenbasis, Laplace's log marginal likelihood
    is `sum(u^2 / (h + lambda) - log(1 + h / lambda)) / 2` plus a constant.
    """
    spectrum, basis = np.linalg.eigh(hessian)
    spectrum, score = np.maximum(spectrum, 0), score @ basis
    grid = strengths[:, None]
    strength = strengths[(score**2 / (spectrum + grid) - np.log1p(spectrum / grid)).sum(axis=1).argmax()]
    return basis @ (score / (spectrum + strength)), strength


def _solve_one(hessian: Matrix, score: Vector, strength: float) -> tuple[Vector, float]:
    """The slopes under one lambda, and their effective degrees of freedom."""
    hessian[np.diag_indices_from(hessian)] += strength
    root = _inverse_root(hessian)
    return root @ score @ root, len(score) - strength * float(np.vdot(root, root))


def _inverse_root(matrix: Matrix) -> Matrix:
    """The lower triangular R for which R' R is the matrix's inverse."""
    root: Matrix = dtrtri(np.linalg.cholesky(matrix).T)[0].T
    return root
