"""Scoring: each ball covers a point to a degree from 0 to 1, and votes by that degree."""

from typing import NamedTuple

import numpy as np

from stolp_core.arrays import Indices, Matrix, Vector
from stolp_core.kernels import inlined, scoring_kernel, subroutine
from stolp_core.methods.tally import tally, tally_columns

BLOCK = 64  # rows that are scored together
FEW = 12  # rows that cost less one by one than as a padded block


class Balls(NamedTuple):
    """A ball covers a point at distance rho by `clip(1/2 + (radius - rho) / edge, 0, 1)`.

    Rho has a *term* for each of the ball's own coordinates. Terms are in order of coordinate, then of ball.
    """

    owners: Indices  # (terms,) the ball
    coordinates: Indices  # (terms,)
    centres: Vector  # (terms,)
    caps: Vector  # (coordinates,)
    radii: Vector
    edges: Vector  # the width over which the cover falls from 1 to 0


@inlined
def cover(distance: float, radius: float, edge: float) -> float:
    return min(max(0.5 + (radius - distance) / edge, 0.0), 1.0)


@inlined
def _measure(balls: Balls, point: Vector, out: Vector) -> None:
    for ball in range(len(out)):
        out[ball] = 0
    for term in range(len(balls.owners)):
        j = np.uint64(balls.coordinates[term])  # unsigned, so that no index is checked for a sign
        out[np.uint64(balls.owners[term])] += min(abs(balls.centres[term] - point[j]), balls.caps[j])


@inlined
def _vote(distances: Vector, radii: Vector, edges: Vector, votes: Matrix, base: Vector, out: Vector) -> None:
    for ball in range(len(distances)):
        distances[ball] = cover(distances[ball], radii[ball], edges[ball])
    for label in range(len(base)):
        out[label] = base[label] + tally(votes[label], distances)


@subroutine
def _cover_block(balls: Balls, along: Matrix, out: Matrix) -> None:
    """The covers of `BLOCK` points, given as (coordinates, points), as (balls, points)."""
    owners, coordinates, centres, caps, radii, edges = balls
    out.fill(0)
    for term in range(len(owners)):
        ball, j = np.uint64(owners[term]), np.uint64(coordinates[term])
        centre, cap = centres[term], caps[j]
        for row in range(BLOCK):
            out[ball, row] += min(abs(centre - along[j, row]), cap)
    for place in range(len(radii)):
        radius, edge = radii[place], edges[place]
        for row in range(BLOCK):
            out[place, row] = cover(out[place, row], radius, edge)


@subroutine
def _vote_in_blocks(balls: Balls, points: Matrix, votes: Matrix, base: Vector, out: Matrix) -> None:
    """The arithmetic of `_measure` and `_vote` in the same order, vectorised across the points."""
    along, covered = np.zeros((points.shape[1], BLOCK)), np.empty((len(balls.radii), BLOCK))
    sums = np.empty((4, BLOCK))
    for first in range(0, len(points), BLOCK):
        count = min(BLOCK, len(points) - first)
        for row in range(count):
            for j in range(len(along)):
                along[j, row] = points[np.uint64(first + row), j]
        _cover_block(balls, along, covered)
        for label in range(len(base)):
            tally_columns(votes[label], covered, sums)
            for row in range(count):
                out[first + row, label] = base[label] + sums[0, row]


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
    points: Matrix,
    owners: Indices,
    coordinates: Indices,
    centres: Vector,
    caps: Vector,
    radii: Vector,
    edges: Vector,
    votes: Matrix,
    base: Vector,
) -> Matrix:
    """`base + covers @ votes.T`, summed in one fixed order. `Balls` come unpacked, which calls faster."""
    balls, covered = Balls(owners, coordinates, centres, caps, radii, edges), np.empty(len(radii))
    out = np.empty((len(points), len(base)))
    in_blocks = len(points) - (len(points) % BLOCK if len(points) % BLOCK < FEW else 0)
    if in_blocks:
        _vote_in_blocks(balls, points[:in_blocks], votes, base, out)
    for row in range(in_blocks, len(points)):
        _measure(balls, points[row], covered)
        _vote(covered, radii, edges, votes, base, out[row])
    return out


@scoring_kernel
def addends(point: Vector, balls: Balls, votes: Matrix, slots: Indices, searched: int) -> Matrix:
    """Each coordinate's part in the distances of the `searched` balls, and then in each class's margin.

    `slots` numbers the searched balls, and is -1 for an anchor. An anchor has one coordinate, so its vote is
    a part of the margin already, and a wide table's anchors need no sums of their own.
    """
    out = np.zeros((len(point), searched + len(votes)))
    for term in range(len(balls.owners)):
        ball, j = balls.owners[term], balls.coordinates[term]
        distance = min(abs(balls.centres[term] - point[j]), balls.caps[j])
        if slots[ball] >= 0:
            out[j, slots[ball]] = distance
        else:
            covered = cover(distance, balls.radii[ball], balls.edges[ball])
            for label in range(len(votes)):
                out[j, searched + label] += votes[label, ball] * covered
    return out


@scoring_kernel
def margins_at(sums: Matrix, radii: Vector, edges: Vector, votes: Matrix, base: Vector) -> Matrix:
    """The margins from sums of `addends`, given the searched balls. Their distances turn into covers."""
    out, searched = np.empty((len(sums), len(base))), len(radii)
    for row in range(len(sums)):
        _vote(sums[row, :searched], radii, edges, votes, base, out[row])
        for label in range(len(base)):
            out[row, label] += sums[row, searched + label]
    return out
