"""Plain, slow versions of the tree kernels, and small samples to try them on."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from stolp_core.methods.protocol import Sample
from stolp_core.methods.trees.growth import Group
from stolp_core.methods.trees.nodes import ACCEPT, REJECT
from stolp_core.methods.trees.traversal import DECIDED, LEAST_SHARE


def probability(tree, point, soft, place=0, share=1.0):
    """The probability of the tree's subject, times the share of the point that reaches a node."""
    if place in (ACCEPT, REJECT):
        return share * expit(DECIDED if place == ACCEPT else -DECIDED)
    node = tree[place]
    values = [plane[0] + plane[1:] @ point for plane in node.planes]
    if not node.exits:
        return share * expit(values[0] if values else node.log_odds)
    total = 0.0
    for value, child in zip(values, node.exits, strict=False):
        part = share * expit(value)
        if not soft or min(part, share - part) < LEAST_SHARE:
            part = share * (value >= 0)
        total += probability(tree, point, soft, child, part)
        share -= part
    return total + probability(tree, point, soft, node.exits[-1], share)


def residuals(group, plane):
    return group.weights @ np.logaddexp(0, np.where(group.targets, -1, 1) * (group.design @ plane))


def best_plane(group, anchor, penalties):
    return minimize(lambda plane: residuals(group, plane) + penalties @ (plane - anchor) ** 2 / 2, anchor).x


def group(rows=300, coordinates=4, seed=0, gap=1.0):
    random = np.random.default_rng(seed)
    targets = random.random(rows) < 0.4
    points = random.normal(size=(rows, coordinates)) @ random.normal(size=(coordinates, coordinates))
    points += gap * targets[:, None]
    return Group(np.column_stack([np.ones(rows), points]), targets, random.uniform(0.5, 2, rows))


def sample(points, labels, weights=None, **extra):
    points, labels = np.array(points, dtype=float), np.array(labels, dtype=np.int64)
    rows, width = points.shape
    weights = np.ones(rows) if weights is None else np.array(weights, dtype=float)
    caps, classes = np.full(width, np.inf), int(labels.max()) + 1
    return Sample(points, caps, np.arange(width), labels, classes, weights, np.arange(rows), points, **extra)
