"""The `robust` fuzzy tree: a discriminant at every node, fitted to all residuals instead of dropping rows."""

import numpy as np

from stolp_core.arrays import Vector
from stolp_core.methods.trees.growth import Division, Group, Recipe, Score
from stolp_core.methods.trees.logistic import fit_plane

INTERCEPT_PENALTY = 1.0
ROUTING_CARE = 10.0  # a routing plane that fits noise hands both children a difference that is not there


def score(group: Group, parent: Vector, stiffness: float) -> Score:
    """The discriminant with the least residuals, every coefficient drawn towards the parent's."""
    penalties = np.full(len(parent), stiffness)
    penalties[0] = INTERCEPT_PENALTY
    plane, loss, freedom = fit_plane(*group, parent, penalties)
    return Score(plane, loss, float(freedom.sum()))


def divide(group: Group, stiffness: float) -> Division:
    """The discriminant between the classes at equal weight: a rare class would leave one side empty."""
    design, targets, weights = group
    totals = np.bincount(targets, weights)
    balanced = weights * (totals.mean() / totals).take(targets)
    routing = score(Group(design, targets, balanced), np.zeros(design.shape[1]), ROUTING_CARE * stiffness)
    return Division("discriminant", [routing.plane], routing.freedom)


RECIPE = Recipe(score, divide)
