"""Many coordinates on a sheet: the two directions along which the points spread most."""

from typing import NamedTuple

import numpy as np

from stolp_core.arrays import Indices, Matrix
from stolp_core.scales.scale import Scale

FITTED_ROWS = 400
MOST_LEVELS = 20


class Projection(NamedTuple):
    """Principal components: places on them, and the share of the variance and the leading columns of each."""

    places: Matrix  # (points, 2)
    shares: list[float]
    leading: list[list[str]]


def project(scale: Scale, points: Matrix) -> Projection:
    """Of points of shape (rows, coordinates). The directions come from `FITTED_ROWS` of them."""
    spread, sources = _unfolded(scale, points)
    spread -= spread.mean(axis=0)
    _, sizes, directions = np.linalg.svd(spread[:: 1 + len(spread) // FITTED_ROWS], full_matrices=False)
    both, variances = np.zeros((2, spread.shape[1])), np.append(sizes**2, 0.0)
    both[: len(directions)] = directions[:2]
    leading = []
    for direction in both:
        direction *= np.sign(direction[np.abs(direction).argmax()])  # its sign is arbitrary otherwise
        weights = np.bincount(sources, direction**2)
        columns = np.argsort(-weights, kind="stable")[:2]
        leading.append([scale.columns.all[one].name for one in columns if weights[one] > weights.max() / 4])
    return Projection(spread @ both.T, (variances[:2] / (variances.sum() or 1)).tolist(), leading)


def _unfolded(scale: Scale, points: Matrix) -> tuple[Matrix, Indices]:
    """The points with each code as indicators that keep two levels a cap apart, and each one's column."""
    parts = []
    for curve, values in zip(scale.curves, points.T, strict=True):
        if curve.cap is None:
            parts.append(values[:, None])
        else:
            codes, counts = np.unique(values, return_counts=True)
            common = codes[np.argsort(-counts, kind="stable")[:MOST_LEVELS]]
            parts.append((values[:, None] == common) * curve.cap / np.sqrt(2))
    return np.hstack(parts), np.repeat(scale.packed.sources, [part.shape[1] for part in parts])
