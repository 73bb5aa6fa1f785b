"""Zhuravlev's metric, seen from one class. A feature is a column, with all of its coordinates.

Ties decide much in this method, so distances are counted in *grains*, 1e-10 of the widest coordinate, and
rounded to whole numbers before they are compared.
"""

from typing import NamedTuple

import numpy as np

from stolp_core.arrays import IndexMatrix, Indices, Matrix, Vector
from stolp_core.kernels import inlined
from stolp_core.methods.protocol import Sample

GRAIN = 1e-10
TRAIL_CELLS = 2**21


class Sides(NamedTuple):
    """The objects of one class, the *friends*, and then all others, the *enemies*, each in row order."""

    coordinates: Matrix  # (coordinates, objects), in grains
    caps: Vector
    starts: Indices  # (features + 1,) where each feature's coordinates begin
    weights: Indices  # in multiples of `weight_unit`
    rows: Indices  # each object's place in the sample
    friends: int
    friend_weight: float  # |T|
    enemy_weight: float  # |E|

    @classmethod
    def of(cls, sample: Sample, label: int) -> Sides:
        rows = np.argsort(sample.labels != label, kind="stable")
        friends, grain = int((sample.labels == label).sum()), grain_of(sample)
        weights = np.ceil(sample.weights[rows] / weight_unit(sample)).astype(np.int64)
        return cls(
            np.ascontiguousarray((sample.points[rows] - sample.points.min(axis=0)).T / grain),
            sample.caps / grain,
            feature_starts(sample),
            weights,
            rows,
            friends,
            float(weights[:friends].sum()),
            float(weights[friends:].sum()),
        )


def grain_of(sample: Sample) -> float:
    """The distance below which two points count as one, in the scale's units."""
    widest = float(np.minimum(np.ptp(sample.points, axis=0), sample.caps).max())
    return GRAIN * (widest if widest > 1e-200 else 1.0)


def weight_unit(sample: Sample) -> float:
    """A power of two near 1e-15 of the total. In whole multiples of it, sums are exact in any order."""
    return 2.0 ** (int(np.frexp(sample.weights.sum())[1]) - 50)


def feature_starts(sample: Sample) -> Indices:
    """Where the coordinates of each column that has any begin, and then their number."""
    return np.append(np.unique(sample.sources, return_index=True)[1], len(sample.sources))


class Trail(NamedTuple):
    """Unrounded distances from recently used objects to one side, friends or enemies, along one search.

    A search only ever adds features, and keeps meeting the same objects, so most sums need one more term.
    """

    coordinates: Matrix  # of `Sides`, as are the next two
    caps: Vector
    starts: Indices
    first: int  # the first object of the side
    sums: Matrix  # (slots, objects of the side)
    slots: IndexMatrix  # (slots, 2) whose distances each holds, or -1, and over how many features

    @classmethod
    def of(cls, sides: Sides, first: int, end: int) -> Trail:
        count = min(len(sides.rows), TRAIL_CELLS // len(sides.rows) + 1)
        sums, slots = np.empty((count, end - first)), np.full((count, 2), -1)
        return cls(sides.coordinates, sides.caps, sides.starts, first, sums, slots)


@inlined
def recall(trail: Trail, features: Indices, origin: int) -> int:
    """Bring an object's distances on `features` up to date, and give their row of `sums`."""
    coordinates, caps, starts, first, sums, slots = trail
    slot = origin % len(slots)
    if slots[slot, 0] != origin:
        slots[slot, 0], slots[slot, 1] = origin, 0
        for i in range(sums.shape[1]):
            sums[slot, i] = 0
    for place in range(slots[slot, 1], len(features)):
        for j in range(starts[features[place]], starts[features[place] + 1]):
            own, cap = coordinates[j, origin], caps[j]
            for i in range(sums.shape[1]):
                sums[slot, i] += min(abs(coordinates[j, np.uint64(first + i)] - own), cap)
    slots[slot, 1] = len(features)
    return slot


@inlined
def bits_of(distance: float) -> int:
    """Distances are in the same order as their bits, and only a minimum of integers is vectorised."""
    return np.float64(distance).view(np.int64)  # type: ignore[return-value]


@inlined
def from_bits(bits: int) -> float:
    return np.int64(bits).view(np.float64)


@inlined
def least(to_objects: Vector, first: int, end: int) -> float:
    """The least distance from `first` up to `end`."""
    bits = bits_of(np.inf)
    for i in range(end - first):
        bits = min(bits, bits_of(to_objects[np.uint64(first + i)]))
    return from_bits(bits)


@inlined
def nearest(to_objects: Vector, first: int, end: int) -> int:
    """The nearest of the objects from `first` up to `end`; of several, the first."""
    distance, found = least(to_objects, first, end), end
    for i in range(end - first):
        found = min(found, first + i if to_objects[np.uint64(first + i)] == distance else end)
    return found


@inlined
def weight_within(weights: Indices, to_objects: Vector, first: int, end: int, radius: float) -> float:
    """The weight of the objects from `first` up to `end` that are strictly nearer than `radius`."""
    total = 0
    for i in range(end - first):
        total += weights[np.uint64(first + i)] & -int(to_objects[np.uint64(first + i)] < radius)
    return float(total)
