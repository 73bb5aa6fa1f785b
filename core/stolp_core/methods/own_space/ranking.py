"""The two scores that rank all objects by their distance from a centre: b (3)-(5) and stability (6).

Neither needs the whole order. Objects are dealt into buckets by distance, and a bucket is sorted only if
its totals leave room for the answer inside it.
"""

from typing import NamedTuple

import numpy as np

from stolp_core.arrays import Indices, Vector
from stolp_core.kernels import inlined, subroutine
from stolp_core.methods.own_space.metric import Sides


class Buckets(NamedTuple):
    """Objects by distance from a centre, as linked lists that end in -1."""

    distances: Vector  # (objects,)
    links: Indices  # (objects,) the next object of the same bucket
    opened: Indices  # (objects,) begins with the bucket that was sorted last
    heads: Indices  # (buckets,)
    friends: Indices  # (buckets,) their weight
    enemies: Indices


@subroutine
def empty_buckets(size: int) -> Buckets:
    count = size // 2 + 1
    links, opened, heads = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(count, np.int64)
    return Buckets(np.empty(size), links, opened, heads, np.empty_like(heads), np.empty_like(heads))


@subroutine
def deal(sides: Sides, buckets: Buckets, farthest: float) -> None:
    """Fill the buckets from their `distances`, none of which is more than a grain beyond `farthest`."""
    to_objects, links, _, heads, friends, enemies = buckets
    for bucket in range(len(heads)):
        heads[bucket], friends[bucket], enemies[bucket] = -1, 0, 0
    per_grain = len(heads) / (farthest + 2)
    for i in range(len(to_objects)):
        place = np.uint64(int(to_objects[i] * per_grain))
        links[i], heads[place] = heads[place], i
        if i < sides.friends:
            friends[place] += sides.weights[i]
        else:
            enemies[place] += sides.weights[i]


@subroutine
def friends_in_first_places(sides: Sides, buckets: Buckets) -> float:
    """The paper's eta: how many of the first |T| places friends hold. Equal distances keep row order."""
    left, held = int(sides.friend_weight), 0
    for bucket in range(len(buckets.heads)):
        if buckets.friends[bucket] + buckets.enemies[bucket] > left:
            for i in buckets.opened[: _open(sides, buckets, bucket, True)]:
                taken = min(sides.weights[i], left)
                held, left = held + (taken if i < sides.friends else 0), left - taken
            break
        held += buckets.friends[bucket]
        left -= buckets.friends[bucket] + buckets.enemies[bucket]
    return float(held)


@subroutine
def best_lead(
    sides: Sides, buckets: Buckets, reward: float, cost: float, limit: float
) -> tuple[float, float, float]:
    """The greatest `reward * friends - cost * enemies` of a closed ball that holds at most `limit` objects.

    Returns it with the weight and the radius of the smallest such ball, or minus infinity if none fits.
    """
    to_objects, _, opened, heads, friends, enemies = buckets
    assured, lead, held = -np.inf, 0.0, 0.0
    for bucket in range(len(friends)):
        lead += reward * friends[bucket] - cost * enemies[bucket]
        held += friends[bucket] + enemies[bucket]
        if held > limit:
            break
        if lead > assured and heads[bucket] >= 0:
            assured = lead
    best, lead, held = (-np.inf, 1.0, 0.0), 0.0, 0.0
    for bucket in range(len(friends)):
        if lead + reward * friends[bucket] >= assured and heads[bucket] >= 0:
            count, inner_lead, inner_held = _open(sides, buckets, bucket, False), lead, held
            for place in range(count):
                i = opened[place]
                inner_lead += sides.weights[i] * (reward if i < sides.friends else -cost)
                inner_held += sides.weights[i]
                closes = place == count - 1 or to_objects[opened[place + 1]] > to_objects[i]
                if closes and inner_held <= limit and inner_lead > best[0]:
                    best = (inner_lead, inner_held, to_objects[i])
        lead += reward * friends[bucket] - cost * enemies[bucket]
        held += friends[bucket] + enemies[bucket]
        if held > limit:
            break
    return best


@inlined
def _open(sides: Sides, buckets: Buckets, bucket: int, by_row: bool) -> int:
    """Shell-sort one bucket into `opened`, by distance and perhaps then by row, and give its length."""
    to_objects, opened, rows = buckets.distances, buckets.opened, sides.rows
    count, i, mixed = 0, buckets.heads[bucket], by_row
    while i >= 0:
        opened[count] = i
        mixed |= to_objects[i] != to_objects[opened[0]]
        count, i = count + 1, buckets.links[i]
    stride = count
    while mixed and stride > 1:
        stride = max(stride // 3, 1)
        for start in range(stride, count):
            moved, place = opened[start], start
            while place >= stride:
                other = opened[place - stride]
                gap = to_objects[moved] - to_objects[other]
                if gap > 0 or (gap == 0 and (not by_row or rows[moved] > rows[other])):
                    break
                opened[place], place = other, place - stride
            opened[place] = moved
    return count
