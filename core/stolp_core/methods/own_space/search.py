"""The paper's stepwise selection: the best pair of features, then the best next feature, again and again."""

from typing import NamedTuple

import numpy as np

from stolp_core.arrays import IndexMatrix, Indices, Matrix, Vector
from stolp_core.kernels import fitting_kernel, subroutine
from stolp_core.methods.own_space.compactness import Step, compactness
from stolp_core.methods.own_space.metric import (
    Sides,
    distances,
    feature_starts,
    grain_of,
    least,
    measure,
    weight_unit,
    weight_within,
)
from stolp_core.methods.own_space.params import Criterion
from stolp_core.methods.own_space.ranking import (
    Buckets,
    best_lead,
    deal,
    empty_buckets,
    friends_in_first_places,
)
from stolp_core.methods.protocol import Sample
from stolp_core.parallel import spread

FIGURES = len(Step._fields)
VALUE, RADIUS, NOISE = (Step._fields.index(name) for name in ("value", "radius", "noise"))
BATCH = 64  # objects that a thread searches at a time


class Path(NamedTuple):
    """One object's search. `steps[i]` describes `columns[: i + 1]`, and is 0 for half of the first pair."""

    columns: Indices  # in order of entry
    steps: Matrix  # (len(columns), FIGURES) rows of `Step`
    size: int  # how many of the columns are the object's own


def search(sample: Sample, centres: Indices, criterion: Criterion) -> list[Path]:
    """The own space of each of these rows. Radii are in the scale's units, and counts in the sample's."""
    columns, weight = sample.sources[feature_starts(sample)[:-1]], weight_unit(sample)
    units = np.array(Step(1.0, grain_of(sample), weight, weight, weight, weight, 1.0))
    found: dict[int, Path] = {}
    for label in np.unique(sample.labels[centres]).tolist():
        sides, rows = Sides.of(sample, label), centres[sample.labels[centres] == label]

        def search_batch(batch: Indices, sides: Sides = sides) -> None:
            for row in batch.tolist():
                centre = int(np.searchsorted(sides.rows[: sides.friends], row))
                features, steps, size = _search(sides, centre, criterion == "stability")
                dropped = steps[:, NOISE].astype(np.int64)
                steps[:, NOISE] = np.where(dropped > 0, sample.rows[dropped - 1] + 1, 0)
                found[row] = Path(columns[features], steps * units, size)

        spread(search_batch, np.split(rows, range(BATCH, len(rows), BATCH)))
    return [found[row] for row in centres.tolist()]


@fitting_kernel
def _search(sides: Sides, centre: int, stable: bool) -> tuple[Indices, Matrix, int]:
    """The features in order of entry, a `Step` for each, and how many of them to keep."""
    count, size = len(sides.starts) - 1, len(sides.rows)
    # The last row of gaps is for the features taken so far.
    gaps, farthest, path = np.zeros((count + 1, size)), np.zeros(count + 1), np.arange(count)
    for feature in range(count):
        measure(sides, path[feature : feature + 1], centre, 0, gaps[feature])
        farthest[feature] = gaps[feature].max()
    buckets, steps = empty_buckets(size), np.zeros((count, FIGURES))
    taken, kept, best = 0, 0, -np.inf
    while taken < count and best < 1:
        pairs = _candidates(path, taken)
        chosen, score, radius = _best(sides, buckets, gaps, farthest, pairs, stable)
        if stable and score <= best:
            break
        for feature in pairs[chosen]:
            if feature < count:
                _take(path, taken, feature)
                taken, farthest[count] = taken + 1, farthest[count] + farthest[feature]
        measure(sides, path[:taken], centre, 0, gaps[count])
        distances(sides, path[:taken], centre, 0, buckets.distances)
        if stable:
            ball = weight_within(sides.weights, buckets.distances, 0, sides.friends, radius + 1)
            enemies = weight_within(sides.weights, buckets.distances, sides.friends, size, radius + 1)
            step = Step(score, radius, ball, enemies, 0.0, 0.0, 0.0)
        else:
            step = compactness(sides, path[:taken], buckets.distances)
        for figure in range(FIGURES):
            steps[taken - 1, figure] = step[figure]
        if step.value > best:
            kept, best = taken, step.value
    return path[:taken], steps[:taken], kept


@subroutine
def _candidates(path: Indices, taken: int) -> IndexMatrix:
    """Pairs of rows of the gaps, in the order that breaks ties: two features, or those taken and one more."""
    count = len(path)
    if taken or count == 1:
        pairs = np.empty((count - taken, 2), np.int64)
        for place in range(len(pairs)):
            pairs[place, 0], pairs[place, 1] = count, path[taken + place]
        return pairs
    pairs, place = np.empty((count * (count - 1) // 2, 2), np.int64), 0
    for first in range(count):
        for second in range(first + 1, count):
            pairs[place, 0], pairs[place, 1], place = first, second, place + 1
    return pairs


@subroutine
def _take(path: Indices, taken: int, feature: int) -> None:
    """Move a feature to place `taken` of the path. Those not taken stay in ascending order behind it."""
    for place in range(len(path) - 1, taken, -1):
        if path[place] <= feature:
            path[place] = path[place - 1]
    path[taken] = feature


@subroutine
def _best(
    sides: Sides, buckets: Buckets, gaps: Matrix, farthest: Vector, pairs: IndexMatrix, stable: bool
) -> tuple[int, float, float]:
    """The first candidate with the greatest stability or b, that score, and the radius of its stability."""
    to_objects, friends = buckets.distances, sides.friends
    reward, cost = (sides.enemy_weight, sides.friend_weight) if stable else (1.0, 1.0)
    best = (0, -np.inf if stable else 0.0, 0.0)
    for place in range(len(pairs)):
        first, second = gaps[pairs[place, 0]], gaps[pairs[place, 1]]
        for i in range(len(to_objects)):
            to_objects[i] = np.rint(first[i] + second[i])
        pure = 0.0  # the paper's k, which b never exceeds
        if not stable:
            edge = least(to_objects, friends, len(to_objects))
            pure = weight_within(sides.weights, to_objects, 0, friends, edge)
            if pure <= best[1]:
                continue
        deal(sides, buckets, farthest[pairs[place, 0]] + farthest[pairs[place, 1]])
        limit = np.inf if stable else friends_in_first_places(sides, buckets)
        lead, held, radius = best_lead(sides, buckets, reward, cost, limit)
        score = lead / (reward * cost) if stable else pure * lead / held
        if score > best[1]:
            best = (place, score, radius)
    return best
