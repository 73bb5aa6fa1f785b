"""Weights for the votes of stored objects: penalised logistic regression over a dense design."""

from typing import NamedTuple

import numpy as np

from stolp_core.arrays import Indices, Mask, Matrix, Matrix32, Vector

JITTER = 1e-4  # above the rounding noise of a single-precision penalty matrix
STRENGTHS = np.geomspace(1e-7, 1e2, 73)  # values of lambda, relative to the design's weighted sum of squares
MAX_STEPS = 10
MAX_HALVINGS = 10
SETTLED = 2e-3  # a step that saves less than this share of the loss is the last


class Votes(NamedTuple):
    """Log-odds are `design @ weights.T + intercepts`.

    Two classes take one row, for the second against the first; more take one each, against the rest.
    """

    weights: Matrix  # (1 or classes, voters)
    intercepts: Vector  # (1 or classes,)


def fit_votes(design: Matrix32, penalty: Matrix, labels: Indices, weights: Vector, classes: int) -> Votes:
    """Minimise the weighted logistic loss plus `lambda * w' penalty w / 2`, choosing lambda.

    `design` is (rows, voters), `penalty` is positive semi-definite with entries of about 1, and every
    class has a row. The intercept is free.
    """
    whitener = np.linalg.inv(np.linalg.cholesky(penalty + JITTER * np.eye(len(penalty)))).T
    centre = design.mean(axis=0)
    whitened = (design - centre) @ whitener.astype(np.float32)
    fits = [_ridge(whitened, labels == label, weights) for label in range(classes == 2, classes)]
    votes = np.array([whitener @ slopes for slopes, _ in fits])
    return Votes(votes, np.array([intercept for _, intercept in fits]) - votes @ centre)


def _ridge(design: Matrix32, outcome: Mask, weights: Vector) -> tuple[Vector, float]:
    """Slopes and intercept under the penalty `lambda * |slopes|^2 / 2`, by damped Newton steps."""
    total = weights.sum()
    shares = weights / total
    signs = np.where(outcome, 1.0, -1.0)
    strengths = STRENGTHS * max(shares @ np.einsum("ij,ij->i", design, design), JITTER)
    point = np.zeros(design.shape[1] + 1)
    point[-1] = np.log(weights[outcome].sum()) - np.log(weights[~outcome].sum())
    odds = np.full(len(design), point[-1])

    def loss(point: Vector, odds: Vector, strength: float) -> float:
        return float(shares @ np.logaddexp(0, -signs * odds) + strength * (point[:-1] @ point[:-1]) / 2)

    for _ in range(MAX_STEPS):
        aim, strength = _newton_step(design, outcome, shares, odds, strengths, total)
        aim_odds = (design @ aim[:-1].astype(np.float32)).astype(np.float64) + aim[-1]
        before = loss(point, odds, strength)
        for _ in range(MAX_HALVINGS):
            if (after := loss(aim, aim_odds, strength)) <= before:
                point, odds = aim, aim_odds
                break
            aim, aim_odds = (aim + point) / 2, (aim_odds + odds) / 2
        if before - after <= SETTLED * before:
            break
    return point[:-1], float(point[-1])


def _newton_step(
    design: Matrix32, outcome: Mask, shares: Vector, odds: Vector, strengths: Vector, total: float
) -> tuple[Vector, float]:
    """The minimum (slopes, then intercept) of the loss's quadratic model at `odds`, and its lambda.

    With the Hessian's eigenvalues h and the score u in its eigenbasis, Laplace's log marginal likelihood
    is `sum(total * u^2 / (h + lambda) - log(1 + h / lambda)) / 2` plus a constant, so one decomposition
    prices every lambda.
    """
    chance = (1 + np.tanh(odds / 2)) / 2
    curvature = shares * np.maximum(chance * (1 - chance), 1e-6)
    pull = curvature * odds + shares * (outcome - chance)
    centre = curvature.astype(np.float32) @ design / np.float32(curvature.sum())
    rooted = design - centre
    score = pull.astype(np.float32) @ rooted
    rooted *= np.sqrt(curvature).astype(np.float32)[:, None]
    spectrum, basis = np.linalg.eigh((rooted.T @ rooted).astype(np.float64))
    spectrum, score = np.maximum(spectrum, 0), score @ basis
    grid = strengths[:, None]
    evidence = (total * score**2 / (spectrum + grid) - np.log1p(spectrum / grid)).sum(axis=1)
    strength = strengths[evidence.argmax()]
    slopes = basis @ (score / (spectrum + strength))
    return np.append(slopes, pull.sum() / curvature.sum() - centre @ slopes), strength
