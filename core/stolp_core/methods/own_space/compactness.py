"""The compactness of one object on one set of features: the paper's formula (1)."""

from typing import NamedTuple

import numpy as np

from stolp_core.arrays import Indices, Vector
from stolp_core.kernels import subroutine
from stolp_core.methods.own_space.metric import Sides, distances, least, nearest, weight_within


class Step(NamedTuple):
    """A row of an object's table. Counts are weights; a criterion leaves at 0 those it has no use for."""

    value: float
    radius: float
    ball: float  # friends in the ball
    enemies: float  # enemies in the ball
    shell: float
    connected: float
    noise: float  # the row of the enemy dropped as noise, from 1


@subroutine
def compactness(sides: Sides, features: Indices, to_centre: Vector) -> Step:
    """The share of the centre's class that is connected to the shell of its ball, or 0 on overlap.

    `to_centre` is used up.
    """
    friends, size = sides.friends, len(to_centre)
    to_edge, to_shell, spare = np.empty(size), np.full(friends, np.inf), np.empty(friends)
    edge, noise = nearest(to_centre, friends, size), -1
    distances(sides, features, edge, 0, to_edge)
    clearance = least(to_edge, 0, friends)
    if clearance > 0 and size - friends > 1 and _is_noise(sides, features, to_edge, clearance):
        noise, to_centre[edge] = edge, np.inf
        edge = nearest(to_centre, friends, size)
        distances(sides, features, edge, 0, to_edge)
    radius, ball, shell = to_centre[edge], 0.0, 0.0
    for friend in range(friends):
        if to_centre[friend] < radius:
            ball += sides.weights[friend]
            if to_edge[friend] <= radius:
                shell += sides.weights[friend]
                distances(sides, features, friend, 0, spare)
                for i in range(friends):
                    to_shell[i] = min(to_shell[i], spare[i] + 1)
    # A friend is connected unless an enemy, at a distance above 0, is as near to it as the shell is.
    connected = _unchallenged(sides, features, to_shell, 1.0, noise, np.inf) if shell else 0.0
    value = connected / sides.friend_weight if clearance > 0 else 0.0
    return Step(value, radius, ball, 0.0, shell, connected, sides.rows[noise] + 1.0 if noise >= 0 else 0.0)


@subroutine
def _is_noise(sides: Sides, features: Indices, to_enemy: Vector, clearance: float) -> bool:
    """Whether a boundary enemy is the nearest one of a larger share of friends than it has company."""
    company = weight_within(sides.weights, to_enemy, sides.friends, len(to_enemy), clearance)
    enough = company * sides.friend_weight / sides.enemy_weight
    return _unchallenged(sides, features, to_enemy[: sides.friends].copy(), 0.0, -1, enough) > enough


@subroutine
def _unchallenged(
    sides: Sides, features: Indices, bounds: Vector, floor: float, noise: int, enough: float
) -> float:
    """The weight of the friends that have no enemy at a distance in [floor, their bound). Uses up `bounds`.

    Counting stops once it passes `enough`. An enemy that challenges one friend is tried on all the others,
    which settles most of them without a scan of their own.
    """
    friends, total = sides.friends, 0.0
    to_enemies, to_friends = np.empty(len(sides.rows) - friends), np.empty(friends)
    for friend in range(friends):
        if bounds[friend] < 0:
            continue
        distances(sides, features, friend, friends, to_enemies)
        for i in range(len(to_enemies)):
            to_enemies[i] = to_enemies[i] if to_enemies[i] >= floor else np.inf
        if noise >= 0:
            to_enemies[noise - friends] = np.inf
        rival = nearest(to_enemies, 0, len(to_enemies))
        if to_enemies[rival] >= bounds[friend]:
            total += sides.weights[friend]
            if total > enough:
                break
        else:
            distances(sides, features, friends + rival, 0, to_friends)
            for i in range(friends):
                bounds[i] = -1.0 if (to_friends[i] >= floor) & (to_friends[i] < bounds[i]) else bounds[i]
    return total
