"""The scales that look at one column at a time: `raw`, `range`, `rank` and `standard`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from stolp_core.arrays import Vector
from stolp_core.methods.protocol import UNLABELLED
from stolp_core.rows import Rows
from stolp_core.scales.profile import Profile
from stolp_core.scales.scale import NARROWEST, UNSEEN_STATE, Curve

RANK_KNOTS = 128
MAX_INDICATORS = 100
PRIOR_ROWS = 10.0  # how strongly a level's weight of evidence is drawn to the base rate


def raw_curves(profile: Profile) -> Iterator[Curve]:
    yield from _number(profile, "linear", np.zeros(1), np.zeros(1), slope=1.0)


def range_curves(profile: Profile) -> Iterator[Curve]:
    """Min-max to [0, 1], and on at the same slope for a value outside the training range."""
    width = float(np.ptp(profile.values))
    yield from _number(
        profile, "linear", profile.values[:1], np.zeros(1), 1 / width if width > NARROWEST else 0.0
    )


def rank_curves(profile: Profile) -> Iterator[Curve]:
    """The mid-rank in [0, 1]."""
    knots = profile.knots(RANK_KNOTS)
    yield from _number(profile, "rank", knots, profile.ranks(knots))


def standard_curves(profile: Profile) -> Iterator[Curve]:
    """Clipped at 1% and 99%, unless that leaves one value, then standardised."""
    ends = np.unique(profile.quantiles(np.array([0.01, 0.99])))
    if len(ends) == 1:
        ends = np.unique(profile.values[[0, -1]])
    mean, deviation = _moments(profile.values.clip(ends[0], ends[-1]), profile.value_weights)
    yield from _number(profile, "linear", ends, (ends - mean) / deviation)


def nominal_curves(profile: Profile, linear: bool) -> Iterator[Curve]:
    """A category under which two rows are 0 apart if equal and 1 apart if not."""
    if not linear:
        yield state_curve(profile, "code", np.arange(len(profile.state_weights), dtype=np.float64), cap=1.0)
        return
    shares = profile.state_weights / profile.state_weights.sum()
    for state in profile.commonest_states(MAX_INDICATORS).tolist():
        curve = _indicator(profile, state)
        curve.states[UNSEEN_STATE] = shares[state]  # the mean row, so that an unseen level is neutral
        yield curve


def weight_of_evidence_curves(profile: Profile, rows: Rows) -> Iterator[Curve]:
    """A category's smoothed weight of evidence for each class, standardised; 0 if unseen."""
    count = len(profile.state_weights)
    weights = rows.weights * (rows.labels != UNLABELLED)
    totals = np.bincount(profile.states, weights, count).astype(np.float64)
    for label, subject in contrasts(rows.classes):
        hits = np.bincount(profile.states, weights * (rows.labels == label), count)
        base = hits.sum() / totals.sum()
        odds = (hits + PRIOR_ROWS * base) / (totals - hits + PRIOR_ROWS * (1 - base))
        evidence = np.log(odds * (1 - base) / base)
        yield state_curve(profile, "evidence", evidence / _moments(evidence, totals)[1], subject=subject)


def contrasts(classes: int) -> list[tuple[int, int | None]]:
    """Each class to set against the rest, with the `Curve.subject` that says so. Two classes need one."""
    return [(1, None)] if classes == 2 else [(label, label) for label in range(classes)]


def state_curve(
    profile: Profile,
    kind: Literal["evidence", "indicator", "code"],
    states: Vector,
    cap: float | None = None,
    subject: int | None = None,
) -> Curve:
    """A curve that is 0 for every ordinary number."""
    return Curve(profile.source, kind, states, np.zeros(1), np.zeros(1), cap=cap, subject=subject)


def stretched(curve: Curve, factor: float) -> Curve:
    """The same curve with every distance along it multiplied by `factor`."""
    if curve.cap is not None:
        return replace(curve, states=curve.states * factor, cap=curve.cap * factor)
    return replace(
        curve, states=curve.states * factor, heights=curve.heights * factor, slope=curve.slope * factor
    )


def _number(
    profile: Profile, kind: Literal["linear", "rank"], knots: Vector, heights: Vector, slope: float = 0.0
) -> Iterator[Curve]:
    """The number's own curve, on which every state sits at the median, and an indicator for each state."""
    median = profile.quantiles(np.array([0.5]))[0]
    ceiling = heights[np.searchsorted(knots[:-1], median)]  # a tiny gap between knots overflows `interp`
    middle = min(np.interp(median, knots, heights), ceiling) + slope * (median - knots[0])
    yield Curve(profile.source, kind, np.full(len(profile.state_weights), middle), knots, heights, slope)
    for state in np.flatnonzero(profile.state_weights).tolist():
        yield _indicator(profile, state)


def _indicator(profile: Profile, state: int) -> Curve:
    states = np.zeros(len(profile.state_weights))
    states[state] = 1.0
    return state_curve(profile, "indicator", states, subject=state)


def _moments(values: Vector, weights: Vector) -> tuple[float, float]:
    """The mean and the standard deviation, which is given as 1 if the values differ only by rounding."""
    mean = float(weights @ values / weights.sum())
    deviation = float(np.sqrt(weights @ (values - mean) ** 2 / weights.sum()))
    return mean, deviation if deviation > 1e-13 * max(abs(mean), 1.0) else 1.0
