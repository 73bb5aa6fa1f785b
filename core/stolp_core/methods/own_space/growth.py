"""The robust variant: own spaces found one after another, each on what the earlier ones left unexplained.

Stability adds up, over a ball, 1 / |T| for a friend and -1 / |E| for an enemy. Those are the residuals of a
model that knows only the class shares. Here they are the residuals of the vote so far.
"""

from typing import NamedTuple

import numpy as np

from stolp_core.arrays import Indices, Matrix32, Vector, Vector32
from stolp_core.kernels import fitting_kernel, subroutine
from stolp_core.methods.own_space.balls import cover

MAX_FEATURES = 5
BUCKETS = 32
REACH = 0.6  # radii are tried up to this multiple of the mean distance
SOFTNESS = 1.2  # a ball's edge, as a multiple of its radius
# The share of its Newton step that a vote takes. On few rows, much of what a ball explains is chance.
LEAST_RATE, MOST_RATE, RATE_PER_RESIDUAL = 0.12, 0.6, 1.5e-4
PENALTY = 0.3  # the ridge on a vote, in rows
LEAST_CHANCE = 1e-7

Terms = np.ndarray[tuple[int], np.dtype[np.complex64]]
Places = np.ndarray[tuple[int], np.dtype[np.uint32]]


class Field(NamedTuple):
    """Training rows in a random order, so that any run of them is a fair sample, and the vote so far."""

    coordinates: Matrix32  # (coordinates, rows)
    caps: Vector32
    starts: Indices  # (features + 1,) where each feature's coordinates begin
    labels: Indices
    weights: Vector32  # with a mean of 1
    chances: Matrix32  # (classes, rows) the vote's probabilities


class Grown(NamedTuple):
    """One ball. `values[i]` and `radii[i]` describe `features[: i + 1]`."""

    centre: int
    features: Indices
    values: Vector
    radii: Vector
    votes: Vector  # (classes,)
    shifts: Vector  # (classes,) what it adds to the intercepts


@fitting_kernel
def grow(field: Field, suitors: Indices, features: Indices, first: int, size: int) -> Grown:
    """Add the ball of the worst explained suitor, searching these features on `size` rows from `first`."""
    label, centre = field.labels[suitors[0]], suitors[0]
    for row in suitors:
        if field.chances[label, row] < field.chances[label, centre]:
            centre = row
    path, values, radii = _select(field, centre, features, first, size)
    covered = np.zeros(len(field.labels), np.float32)
    for place in range(len(path)):
        _add_gaps(field, path[place], centre, 0, covered)
    for i in range(len(covered)):
        covered[i] = cover(covered[i], radii[-1], SOFTNESS * radii[-1])
    votes, shifts = _vote(field, covered)
    _update(field.chances, covered, votes, shifts)
    return Grown(centre, path, values, radii, votes, shifts)


@subroutine
def _add_gaps(field: Field, feature: int, centre: int, first: int, out: Vector32) -> None:
    for j in range(field.starts[feature], field.starts[feature + 1]):
        values, own, cap = field.coordinates[j, first:], field.coordinates[j, centre], field.caps[j]
        for i in range(len(out)):
            out[i] += min(abs(values[i] - own), cap)


@subroutine
def _select(
    field: Field, centre: int, features: Indices, first: int, size: int
) -> tuple[Indices, Vector, Vector]:
    """Keep adding the feature whose best ball explains most, until none gains."""
    label, terms = field.labels[centre], np.empty(size, np.complex64)
    total, spread = 0j, 1e-30
    for i in range(size):  # a residual and its variance travel as one number, so that one addition sums both
        chance, weight = field.chances[label, first + i], field.weights[first + i]
        terms[i] = weight * complex((field.labels[first + i] == label) - chance, chance * (1 - chance))
        total, spread = total + terms[i], spread + abs(terms[i].real)
    gaps, means = np.zeros((len(features), size), np.float32), np.zeros(len(features))
    for place in range(len(features)):
        _add_gaps(field, features[place], centre, first, gaps[place])
        for i in range(0, size, 1 + size // 128):
            means[place] += gaps[place, i] * (1 + size // 128) / size
    path, values, radii = np.empty(MAX_FEATURES, np.int64), np.empty(MAX_FEATURES), np.empty(MAX_FEATURES)
    so_far, mean, best, taken = np.zeros(size, np.float32), 0.0, -np.inf, 0
    places, sums = np.empty(size, np.uint32), np.empty(BUCKETS + 1, np.complex64)
    while taken < MAX_FEATURES:
        chosen = -1
        for place in range(len(features)):
            if means[place] > 0 or not taken:
                width = max(REACH * (mean + means[place]) / BUCKETS, 1e-30)
                _tally(so_far, gaps[place], width, terms, places, sums)
                score, lead, buckets = _best_ball(sums, total)
                if score > best:
                    chosen, best = place, score
                    values[taken], radii[taken] = 2 * lead / spread, buckets * width
        if chosen < 0:
            break
        _add_gaps(field, features[chosen], centre, first, so_far)
        path[taken], mean, means[chosen], taken = features[chosen], mean + means[chosen], 0, taken + 1
    return path[:taken], values[:taken], radii[:taken]


@subroutine
def _tally(so_far: Vector32, gaps: Vector32, width: float, terms: Terms, places: Places, sums: Terms) -> None:
    """Sum the terms by bucket of distance. The last bucket takes all that is beyond reach."""
    per_unit = np.float32(1 / width)
    for i in range(len(terms)):
        places[i] = min((so_far[i] + gaps[i]) * per_unit, np.float32(BUCKETS))
    for bucket in range(len(sums)):
        sums[bucket] = 0
    for i in range(len(terms)):
        sums[places[i]] += terms[i]


@subroutine
def _best_ball(sums: Terms, total: complex) -> tuple[float, float, int]:
    """The greatest sum of residuals in standard errors, that sum, and the ball's number of buckets."""
    best, inside = (-np.inf, 0.0, BUCKETS), 0j
    for bucket in range(BUCKETS):
        inside += sums[bucket]
        share = min(inside.imag / (total.imag + 1e-30), 1.0)
        lead = inside.real - share * total.real
        score = lead * abs(lead) / (inside.imag * (1 - share) + PENALTY)
        if score > best[0]:
            best = (score, lead, bucket + 1)
    return best


@subroutine
def _vote(field: Field, covered: Vector32) -> tuple[Vector, Vector]:
    """A damped Newton step of the penalised logistic loss in each class's vote and intercept."""
    classes = len(field.chances)
    votes, shifts = np.empty(classes), np.empty(classes)
    residuals = len(covered) * (classes - 1)
    rate = min(max(RATE_PER_RESIDUAL * residuals, LEAST_RATE), MOST_RATE) * (classes - 1) / classes
    for label in range(classes):
        pull, pull_inside, mass, mass_inside, mass_squared = 0.0, 0.0, PENALTY, 0.0, PENALTY
        for i in range(len(covered)):
            chance, weight = field.chances[label, i], field.weights[i]
            residual, variance = (
                weight * ((field.labels[i] == label) - chance),
                weight * chance * (1 - chance),
            )
            pull, pull_inside = pull + residual, pull_inside + residual * covered[i]
            mass, mass_inside = mass + variance, mass_inside + variance * covered[i]
            mass_squared += variance * covered[i] * covered[i]
        mean = mass_inside / mass
        vote = rate * (pull_inside - mean * pull) / (mass_squared - mean * mass_inside)
        votes[label] = min(max(vote, -1.0), 1.0)
        shifts[label] = min(max(rate * pull / mass - mean * votes[label], -1.0), 1.0)
    return votes, shifts


@subroutine
def _update(chances: Matrix32, covered: Vector32, votes: Vector, shifts: Vector) -> None:
    """Multiply the chances by exp(vote * covered + shift), by a series that vectorises, and normalise."""
    totals = np.zeros(len(covered), np.float32)
    for label in range(len(chances)):
        own, vote, shift = chances[label], votes[label] / 8, shifts[label] / 8
        for i in range(len(own)):
            x = vote * covered[i] + shift
            own[i] *= (1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x / 24)))) ** 8
            totals[i] += own[i]
    for label in range(len(chances)):
        own = chances[label]
        for i in range(len(own)):
            own[i] = max(own[i] / totals[i], np.float32(LEAST_CHANCE))
