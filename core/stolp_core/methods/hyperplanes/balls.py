"""Sets of points as balls, and BinClast2Set, which divides one ball into the two that stand most apart."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from scipy.spatial import KDTree  # scoring processes never load SciPy

from stolp_core.arrays import Indices, Mask, Matrix, Vector
from stolp_core.kernels import fitting_kernel, subroutine

EXACT_PAIR = 64  # the farthest pair of more points than this is approximated
THRESHOLDS = 16
PROBES = 256


class Space(NamedTuple):
    """The distinct points of each class, the weight of the rows at each, and the paper's RMIN."""

    points: Matrix
    weights: Vector
    least_gap: float


@dataclass(frozen=True, eq=False)
class Ball:
    """A non-empty set of points, with their mean and their largest distance from it."""

    space: Space
    members: Indices
    centre: Vector
    radius: float
    weight: float

    @classmethod
    def around(cls, space: Space, members: Indices) -> Ball:
        centre = np.empty(space.points.shape[1])
        return cls(space, members, centre, *_enclose(space, members, centre))

    def part(self, which: Mask) -> Ball:
        return self if which.all() else Ball.around(self.space, self.members[which])

    def along(self, direction: Vector) -> Vector:
        """`direction @ x` for each point."""
        return _project(self.space.points, self.members, direction)

    def is_above(self, plane: Vector) -> Mask:
        """Whether `plane[0] + plane[1:] @ x >= 0`, for each point."""
        above: Mask = plane[0] + self.along(plane[1:]) >= 0
        return above

    @cached_property
    def halves(self) -> tuple[Vector, Ball, Ball] | None:
        """BinClast2Set: a plane and the parts above and below it, or None for one point.

        It is cached because both children of a split share the other class's ball, and divide it alike.
        """
        if len(self.members) == 1:
            return None
        axis = _farthest_axis(self.space.points, self.members, self.centre)
        positions = self.along(axis)
        steps = np.unique(positions)
        if len(steps) == 1:
            return None
        ranks = np.arange(1, len(steps))
        if len(ranks) > THRESHOLDS:
            ranks = np.arange(1, THRESHOLDS + 1) * len(steps) // (THRESHOLDS + 1)
        rank = ranks[_best_threshold(self.space, self.members, positions, steps[ranks])]
        near = positions < steps[rank]
        by_balls = ball_plane(self.part(near), self.part(~near))
        for plane in (by_balls, normal_plane(axis, (steps[rank - 1] + steps[rank]) / 2)):
            above = self.is_above(plane)
            if above.any() and not above.all():
                return plane, self.part(above), self.part(~above)
        return None


def separability(first: Ball, second: Ball) -> float:
    """lambda, equation (8): the distance between the centres over the sum of the radii."""
    return float(np.linalg.norm(second.centre - first.centre)) / (first.radius + second.radius)


def between(first: Ball, second: Ball, start: float, end: float) -> float:
    """The position that divides an interval in proportion to the radii."""
    return start + (end - start) * (first.radius / (first.radius + second.radius))


def normal_plane(direction: Vector, position: float) -> Vector:
    """The plane `position - direction @ x`: its intercept, then its coefficients."""
    return np.concatenate([[position], -direction])


def ball_plane(first: Ball, second: Ball) -> Vector:
    """The plane that divides the inter-centre vector in proportion to the radii, positive on `first`."""
    direction = second.centre - first.centre
    start, end = float(direction @ first.centre), float(direction @ second.centre)
    return normal_plane(direction, between(first, second, start, end))


def least_gap(points: Matrix) -> float:
    """RMIN: the smallest distance between distinct points, or 1 if there is none."""
    distinct = np.unique(points, axis=0)
    tree, gap = KDTree(distinct), np.inf
    for probes in (distinct[:: 1 + len(distinct) // PROBES], distinct):  # a first bound speeds the search
        gaps = tree.query(probes, k=[2], distance_upper_bound=gap)[0]
        gap = gaps[gaps > 0].min(initial=gap)
    return float(gap) if gap < np.inf else 1.0


@fitting_kernel
def _project(points: Matrix, members: Indices, direction: Vector) -> Vector:
    positions = np.empty(len(members))
    for place, member in enumerate(members):
        position = 0.0
        for coordinate in range(len(direction)):
            position += direction[coordinate] * points[member, coordinate]
        positions[place] = position
    return positions


@fitting_kernel
def _enclose(space: Space, members: Indices, centre: Vector) -> tuple[float, float]:
    """Write the centre, and return the radius and the weight. A radius under RMIN / 1000 is RMIN / 2."""
    weight = 0.0
    for member in members:
        weight += space.weights[member]
    centre[:] = 0.0
    for member in members:
        share = space.weights[member] / weight
        for coordinate in range(len(centre)):
            centre[coordinate] += share * space.points[member, coordinate]
    radius = np.sqrt(_farthest(space.points, members, centre)[1])
    return (radius if radius >= 0.001 * space.least_gap else 0.5 * space.least_gap), weight


@fitting_kernel
def _farthest_axis(points: Matrix, members: Indices, centre: Vector) -> Vector:
    """The vector between the farthest pair; of a large set, from the outermost point to its farthest."""
    starts = members
    if len(members) > EXACT_PAIR:
        starts = np.full(1, _farthest(points, members, centre)[0])
    axis, longest = np.zeros(len(centre)), 0.0
    for start in starts:
        end, length = _farthest(points, members, points[start])
        if length > longest:
            longest = length
            for coordinate in range(len(axis)):
                axis[coordinate] = points[end, coordinate] - points[start, coordinate]
    return axis


@fitting_kernel
def _best_threshold(space: Space, members: Indices, positions: Vector, thresholds: Vector) -> int:
    """Which threshold leaves the largest lambda between the points before it and the rest; first on a tie."""
    parts, centres = np.empty((2, len(members)), np.int64), np.empty((2, space.points.shape[1]))
    chosen, best = 0, -1.0
    for index, threshold in enumerate(thresholds):
        near, far = 0, 0
        for place, member in enumerate(members):
            if positions[place] < threshold:
                parts[0, near], near = member, near + 1
            else:
                parts[1, far], far = member, far + 1
        radii = (
            _enclose(space, parts[0, :near], centres[0])[0] + _enclose(space, parts[1, :far], centres[1])[0]
        )
        apart = np.sqrt(_squared_distance(centres, 0, centres[1])) / radii
        if apart > best:
            chosen, best = index, apart
    return chosen


@subroutine
def _farthest(points: Matrix, members: Indices, origin: Vector) -> tuple[int, float]:
    """The first of the members farthest from the origin, and its squared distance."""
    chosen, best = members[0], 0.0
    for member in members:
        distance = _squared_distance(points, int(member), origin)
        if distance > best:
            chosen, best = member, distance
    return chosen, best


@subroutine
def _squared_distance(points: Matrix, member: int, origin: Vector) -> float:
    total = 0.0
    for coordinate in range(len(origin)):
        total += (points[member, coordinate] - origin[coordinate]) ** 2
    return total
