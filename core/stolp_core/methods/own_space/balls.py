"""Scoring: each ball covers a point to a degree from 0 to 1, and votes by that degree."""

from typing import NamedTuple

import numpy as np

from stolp_core.arrays import Matrix, Vector
from stolp_core.kernels import scoring_kernel, subroutine
from stolp_core.methods.tally import tally

BLOCK = 64  # rows that are measured together


class Balls(NamedTuple):
    """A ball covers a point at distance rho by `clip(1/2 + (radius - rho) / edge, 0, 1)`."""

    centres: Matrix  # (coordinates, balls)
    caps: Matrix  # (coordinates, balls) 0 outside a ball's own features, which then add nothing to rho
    radii: Vector
    edges: Vector  # the width over which the cover falls from 1 to 0


@subroutine
def cover(distance: float, radius: float, edge: float) -> float:
    return min(max(0.5 + (radius - distance) / edge, 0.0), 1.0)


@subroutine
def _measure(balls: Balls, point: Vector, out: Vector) -> None:
    for ball in range(len(out)):
        out[ball] = 0
    for j in range(len(point)):
        centres, caps, value = balls.centres[j], balls.caps[j], point[j]
        for ball in range(len(out)):
            out[ball] += min(abs(centres[ball] - value), caps[ball])


@subroutine
def _measure_block(balls: Balls, points: Matrix, out: Matrix) -> None:
    """The same sums for `BLOCK` points, as (balls, points), skipping what is outside a ball's features."""
    along = np.ascontiguousarray(points.T)
    for ball in range(len(out)):
        sums = out[ball]
        sums[:] = 0
        for j in range(len(along)):
            centre, cap, values = balls.centres[j, ball], balls.caps[j, ball], along[j]
            if cap > 0:
                for row in range(len(sums)):
                    sums[row] += min(abs(centre - values[row]), cap)


@subroutine
def _vote(distances: Vector, radii: Vector, edges: Vector, votes: Matrix, base: Vector, out: Vector) -> None:
    for ball in range(len(distances)):
        distances[ball] = cover(distances[ball], radii[ball], edges[ball])
    for label in range(len(base)):
        out[label] = base[label] + tally(votes[label], distances)


@scoring_kernel
def covers(points: Matrix, balls: Balls) -> Matrix:
    """How far each ball covers each point: (points, balls)."""
    table = np.empty((len(points), len(balls.radii)))
    for row in range(len(points)):
        out = table[row]
        _measure(balls, points[row], out)
        for ball in range(len(out)):
            out[ball] = cover(out[ball], balls.radii[ball], balls.edges[ball])
    return table


@scoring_kernel
def margins(
    points: Matrix, centres: Matrix, caps: Matrix, radii: Vector, edges: Vector, votes: Matrix, base: Vector
) -> Matrix:
    """`base + covers @ votes.T`, summed in one fixed order. `Balls` come unpacked, which calls faster."""
    balls, covered = Balls(centres, caps, radii, edges), np.empty(len(radii))
    out = np.empty((len(points), len(base)))
    in_blocks = len(points) // BLOCK * BLOCK
    block = np.empty((len(radii), min(in_blocks, BLOCK)))
    for row in range(len(points)):
        if row >= in_blocks:
            _measure(balls, points[row], covered)
        else:
            if row % BLOCK == 0:
                _measure_block(balls, points[row : row + BLOCK], block)
            for ball in range(len(covered)):
                covered[ball] = block[ball, row % BLOCK]
        _vote(covered, radii, edges, votes, base, out[row])
    return out


@scoring_kernel
def margins_at(distances: Matrix, radii: Vector, edges: Vector, votes: Matrix, base: Vector) -> Matrix:
    """The same from distances of shape (points, balls), which turn into covers."""
    out = np.empty((len(distances), len(base)))
    for row in range(len(distances)):
        _vote(distances[row], radii, edges, votes, base, out[row])
    return out
