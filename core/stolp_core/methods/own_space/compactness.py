"""The compactness of one object on one set of features: the paper's formula (1)."""

from typing import NamedTuple

import numpy as np

from stolp_core.arrays import Indices, Mask, Matrix, Vector
from stolp_core.kernels import inlined, subroutine
from stolp_core.methods.own_space.metric import (
    Sides,
    Trail,
    bits_of,
    from_bits,
    least,
    nearest,
    recall,
    weight_within,
)

INDEX_BITS = 2**32 - 1


class Step(NamedTuple):
    """A row of an object's table. Counts are weights; a criterion leaves at 0 those it has no use for."""

    value: float
    radius: float
    ball: float  # friends in the ball
    enemies: float  # enemies in the ball
    shell: float
    connected: float
    noise: float  # the row of the enemy dropped as noise, from 1


class Trails(NamedTuple):
    """What one search remembers from step to step."""

    to_friends: Trail
    to_enemies: Trail
    clearances: Vector  # (friends,) no enemy is nearer than this, as a further feature shortens no distance
    rivals: Mask  # (enemies,) those that challenged a friend at the last step, and likely will again

    @classmethod
    def of(cls, sides: Sides) -> Trails:
        friends, size = sides.friends, len(sides.rows)
        rivals = np.zeros(size - friends, np.bool_)
        return cls(Trail.of(sides, 0, friends), Trail.of(sides, friends, size), np.zeros(friends), rivals)


@subroutine
def forget(trails: Trails) -> None:
    trails.to_friends.slots.fill(-1)
    trails.to_enemies.slots.fill(-1)
    trails.clearances.fill(0)
    trails.rivals.fill(False)


@subroutine
def compactness(sides: Sides, trails: Trails, features: Indices, to_centre: Vector) -> Step:
    """The share of the centre's class that is connected to the shell of its ball, or 0 on overlap.

    `to_centre` is used up.
    """
    friends, size, weights, trail = sides.friends, len(to_centre), sides.weights, trails.to_friends
    bounds, edge, noise, sums = np.empty(friends), nearest(to_centre, friends, size), -1, trail.sums
    slot = recall(trail, features, edge)
    for i in range(friends):
        bounds[i] = np.rint(sums[slot, i])
    overlap = least(bounds, 0, friends) == 0
    if not overlap and size - friends > 1 and _is_noise(sides, trails, features, edge, bounds):
        noise, to_centre[edge] = edge, np.inf
        edge = nearest(to_centre, friends, size)
    radius, shell = to_centre[edge], 0.0
    to_edge = sums[recall(trail, features, edge)].copy()
    for i in range(friends):
        bounds[i] = np.inf
    for friend in range(friends):
        if to_centre[friend] < radius and np.rint(to_edge[friend]) <= radius:
            shell, slot = shell + weights[friend], recall(trail, features, friend)
            for i in range(friends):
                bounds[i] = min(bounds[i], sums[slot, i])
    for i in range(friends):
        bounds[i] = np.rint(bounds[i]) + 1
    # A friend is connected unless an enemy, at a distance above 0, is as near to it as the shell is.
    rivals = trails.rivals
    rivals[edge - friends] = True
    for enemy in range(len(rivals) if shell else 0):
        if rivals[enemy] and friends + enemy != noise:
            rivals[enemy] = _challenge(sums, recall(trail, features, friends + enemy), bounds, 1.0) > 0
    connected = _unchallenged(weights, trails, features, bounds, 1.0, noise, np.inf)
    value, ball = connected / sides.friend_weight, weight_within(weights, to_centre, 0, friends, radius)
    dropped = sides.rows[noise] + 1.0 if noise >= 0 else 0.0
    return Step(0.0 if overlap else value, radius, ball, 0.0, shell, connected, dropped)


@subroutine
def _is_noise(sides: Sides, trails: Trails, features: Indices, enemy: int, to_friends: Vector) -> bool:
    """Whether a boundary enemy is the nearest one of a larger share of friends than it has company."""
    sums = trails.to_enemies.sums[recall(trails.to_enemies, features, enemy)]
    clearance = least(to_friends, 0, sides.friends) - 0.5  # the sums are not rounded
    company = weight_within(sides.weights[sides.friends :], sums, 0, len(sums), clearance)
    enough = company * sides.friend_weight / sides.enemy_weight
    return _unchallenged(sides.weights, trails, features, to_friends, 0.0, -1, enough) > enough


@subroutine
def _unchallenged(
    weights: Indices,
    trails: Trails,
    features: Indices,
    bounds: Vector,
    floor: float,
    noise: int,
    enough: float,
) -> float:
    """The weight of the friends that have no enemy at a distance in [floor, their bound).

    A settled friend's bound becomes infinite. Counting stops once it passes `enough`, so then the likeliest
    friends go first. An enemy that challenges one friend is tried on all, which spares most their own scan.
    """
    to_friends, to_enemies, clearances, rivals = trails
    friends, total, friend = len(bounds), 0.0, 0
    while total <= enough:
        if enough < np.inf:
            friend = nearest(bounds, 0, friends)
        while friend < friends and bounds[np.uint64(friend)] == np.inf:
            friend += 1
        if friend == friends:
            break
        bound, bounds[friend] = bounds[friend], np.inf
        if bound > max(floor, clearances[friend]):
            slot = recall(to_enemies, features, friend)
            rival, clearances[friend] = _scan(to_enemies.sums, slot, floor, bound, noise - friends)
            if rival >= 0:
                _challenge(to_friends.sums, recall(to_friends, features, friends + rival), bounds, floor)
                rivals[rival] = True
                continue
        total += weights[friend]
    return total


@inlined
def _scan(sums: Matrix, slot: int, floor: float, bound: float, noise: int) -> tuple[int, float]:
    """About the nearest enemy at a distance in [floor, bound), or -1, and the distance to any enemy."""
    closest = found = none = bits_of(np.inf)
    for i in range(sums.shape[1]):
        closest = min(closest, bits_of(sums[slot, i]))
    clearance = np.rint(from_bits(closest))
    for i in range(sums.shape[1] if clearance < bound else 0):  # the index rides in the distance's last bits
        distance = np.rint(sums[slot, i])
        within = (distance >= floor) & (distance < bound) & (i != noise)
        found = min(found, (bits_of(distance) & ~INDEX_BITS) | i if within else none)
    return -1 if found == none else found & INDEX_BITS, clearance


@inlined
def _challenge(sums: Matrix, slot: int, bounds: Vector, floor: float) -> int:
    """Settle the friends that one enemy challenges, and count them."""
    count = 0
    for i in range(len(bounds)):
        distance, bound = np.rint(sums[slot, i]), bounds[i]
        settled = (distance >= floor) & (distance < bound) & (bound < np.inf)
        bounds[i], count = np.inf if settled else bound, count + settled
    return count
