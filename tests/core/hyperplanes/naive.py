"""Balls and BinClast2Set, slowly and plainly."""

from itertools import combinations

import numpy as np


def least_gap(points):
    return min((gap for a, b in combinations(points, 2) if (gap := np.linalg.norm(a - b))), default=1.0)


def ball(points, weights, gap):
    centre = np.average(points, axis=0, weights=weights)
    radius = max(np.linalg.norm(point - centre) for point in points)
    return centre, radius if radius >= gap / 1000 else gap / 2


def separability(points, weights, gap, part):
    (a, first), (b, second) = (ball(points[side], weights[side], gap) for side in (part, ~part))
    return np.linalg.norm(a - b) / (first + second)


def dividing_plane(points, weights, gap):
    start, end = max(combinations(points, 2), key=lambda pair: np.linalg.norm(pair[0] - pair[1]))
    positions = points @ (end - start)
    steps = np.unique(positions)
    parts = [positions < step for step in steps[1:]]
    near = max(parts, key=lambda part: separability(points, weights, gap, part))
    (a, first), (b, second) = (ball(points[side], weights[side], gap) for side in (near, ~near))
    return np.r_[(b - a) @ (a + first / (first + second) * (b - a)), a - b]
