"""The paper's stepwise selection: the best pair of features, then the best next feature, again and again."""

from functools import partial
from typing import NamedTuple

import numpy as np

from stolp_core.arrays import IndexMatrix, Indices, Matrix, Vector
from stolp_core.kernels import fitting_kernel, inlined, subroutine
from stolp_core.methods.own_space.compactness import Step, Trails, compactness, forget
from stolp_core.methods.own_space.metric import (
    Sides,
    Trail,
    bits_of,
    feature_starts,
    from_bits,
    grain_of,
    recall,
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
from stolp_core.parallel import cores, spread

FIGURES = len(Step._fields)
VALUE, RADIUS, NOISE = (Step._fields.index(name) for name in ("value", "radius", "noise"))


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
        batches = np.array_split(np.searchsorted(sides.rows[: sides.friends], rows), cores())
        parts = spread(partial(_search_batch, sides, criterion == "stability"), batches)
        features, steps, sizes = (np.concatenate(part) for part in zip(*parts, strict=True))
        dropped = steps[:, NOISE].astype(np.int64)
        steps[:, NOISE] = np.where(dropped > 0, sample.rows[dropped - 1] + 1, 0)
        steps = (steps * units).reshape(len(rows), len(columns), FIGURES)
        for row, path, table, (taken, kept) in zip(
            rows.tolist(), features, steps, sizes.tolist(), strict=True
        ):
            found[row] = Path(columns[path[:taken]], table[:taken], kept)
    return [found[row] for row in centres.tolist()]


def _search_batch(sides: Sides, stable: bool, centres: Indices) -> tuple[IndexMatrix, Matrix, IndexMatrix]:
    count = len(sides.starts) - 1
    paths, steps = np.tile(np.arange(count), (len(centres), 1)), np.zeros((len(centres) * count, FIGURES))
    return paths, steps, _search_each(sides, Trails.of(sides), centres, stable, paths, steps)


@fitting_kernel
def _search_each(
    sides: Sides, trails: Trails, centres: Indices, stable: bool, paths: IndexMatrix, steps: Matrix
) -> IndexMatrix:
    """Put each centre's features in order of entry, with a `Step` each. Gives how many entered and stay."""
    sizes, count = np.empty((len(centres), 2), np.int64), paths.shape[1]
    for place in range(len(centres)):
        forget(trails)
        sizes[place, 0], sizes[place, 1] = _search(
            sides, trails, centres[place], stable, paths[place], steps[place * count :]
        )
    return sizes


@subroutine
def _search(
    sides: Sides, trails: Trails, centre: int, stable: bool, path: Indices, steps: Matrix
) -> tuple[int, int]:
    count, size = len(sides.starts) - 1, len(sides.rows)
    gaps, farthest = np.empty((count + 1, size)), np.empty(count + 1)
    for row in range(count + 1):  # a row of gaps for each feature, and the last for those taken so far
        trail = Trail(sides.coordinates, sides.caps, sides.starts, 0, gaps[row:], np.full((1, 2), -1))
        recall(trail, path[row : row + 1], centre)
        farthest[row] = _greatest(gaps[row])
    buckets, taken, kept, best = empty_buckets(size), 0, 0, -np.inf
    while taken < count and best < 1:
        pairs = _candidates(path, taken)
        chosen, score, radius = _best(sides, buckets, gaps, farthest, pairs, stable)
        if stable and score <= best:
            break
        for feature in pairs[chosen]:
            if feature < count:
                _take(path, taken, feature)
                taken, farthest[count] = taken + 1, farthest[count] + farthest[feature]
        recall(trail, path[:taken], centre)
        for i in range(size):
            buckets.distances[i] = np.rint(gaps[count, i])
        if stable:
            ball = weight_within(sides.weights, buckets.distances, 0, sides.friends, radius + 1)
            enemies = weight_within(sides.weights, buckets.distances, sides.friends, size, radius + 1)
            step = Step(score, radius, ball, enemies, 0.0, 0.0, 0.0)
        else:
            step = compactness(sides, trails, path[:taken], buckets.distances)
        for figure in range(FIGURES):
            steps[taken - 1, figure] = step[figure]
        if step.value > best:
            kept, best = taken, step.value
    return taken, kept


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
    to_objects = buckets.distances
    reward, cost = (sides.enemy_weight, sides.friend_weight) if stable else (1.0, 1.0)
    ceilings = np.ones(len(pairs))
    if not stable and len(pairs) == 1:
        return 0, 0.0, 0.0
    if not stable:  # the paper's k, which b never exceeds, needs no ranking
        for place in range(len(pairs)):
            ceilings[place] = _pure(gaps, pairs[place, 0], pairs[place, 1], sides.weights, sides.friends)
    best = (0, -np.inf if stable else 0.0, 0.0)
    for turn in range(len(pairs)):
        place = turn if stable else int(ceilings.argmax())
        ceiling, ceilings[place] = ceilings[place], 0
        if ceiling == 0 or ceiling < best[1]:
            break
        first, second = pairs[place, 0], pairs[place, 1]
        for i in range(len(to_objects)):
            to_objects[i] = np.rint(gaps[first, i] + gaps[second, i])
        deal(sides, buckets, farthest[first] + farthest[second])
        limit = np.inf if stable else friends_in_first_places(sides, buckets)
        lead, held, radius = best_lead(sides, buckets, reward, cost, limit)
        score = lead / (reward * cost) if stable else ceiling * lead / held
        if score > best[1] or (score == best[1] and place < best[0]):
            best = (place, score, radius)
    return best


@inlined
def _pure(gaps: Matrix, first: int, second: int, weights: Indices, friends: int) -> float:
    """The weight of the friends that are nearer than every enemy, on the sum of two rows of gaps."""
    bits, total = bits_of(np.inf), 0
    for enemy in range(len(weights) - friends):
        place = np.uint64(friends + enemy)
        bits = min(bits, bits_of(gaps[first, place] + gaps[second, place]))
    edge = np.rint(from_bits(bits))
    for i in range(friends if edge else 0):
        total += weights[i] & -int(np.rint(gaps[first, i] + gaps[second, i]) < edge)
    return float(total)


@inlined
def _greatest(gaps: Vector) -> float:
    bits = 0
    for i in range(len(gaps)):
        bits = max(bits, bits_of(gaps[i]))
    return from_bits(bits)
