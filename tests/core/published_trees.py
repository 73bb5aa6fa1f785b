"""Samples for the published trees, among them the awkward ones that every fit must survive."""

import numpy as np

from stolp_core.methods.protocol import Sample


def sample(points, labels, weights=None, memberships=None):
    points, labels = np.array(points, float, order="C"), np.array(labels, np.int64)
    rows, coordinates = points.shape
    return Sample(
        points=points,
        caps=np.full(coordinates, np.inf),
        sources=np.arange(coordinates),
        labels=labels,
        classes=int(labels.max()) + 1,
        weights=np.ones(rows) if weights is None else np.array(weights, float),
        rows=np.arange(rows),
        cells=points,
        memberships=None if memberships is None else np.array(memberships, float),
    )


def noisy(rows=120, coordinates=3, classes=2, seed=0):
    """Points and labels of overlapping blobs."""
    labels = np.arange(rows) % classes
    return np.random.default_rng(seed).normal(size=(rows, coordinates)) + labels[:, None], labels


def root(trees):
    """The root's figures by name, and the first plane if there is one."""
    return dict(zip(trees.figure_names, trees.figures[0], strict=True)), trees.nodes.planes[:1].ravel()


_POINTS, _LABELS = noisy(40)
SEPARABLE = {
    "one coordinate": sample([[0], [1], [5], [6]], [0, 0, 1, 1]),
    "one row in a class": sample([[0, 0], [1, 0], [0, 1], [4, 4]], [0, 0, 0, 1]),
    "constant and collinear": sample([[x, 2 * x, 7] for x in range(6)], [0, 0, 0, 1, 1, 1]),
    "more coordinates than rows": sample(*noisy(6, 30)),
    "three classes": sample([[0, 0], [0, 1], [9, 0], [9, 1], [4, 9], [5, 9]], [0, 0, 1, 1, 2, 2]),
    "tiny": sample(np.array([[0, 1], [1, 3], [5, 2], [6, 0]]) * 1e-150, [0, 0, 1, 1]),
    "huge": sample(np.array([[0, 1], [1, 3], [5, 2], [6, 0]]) * 1e17, [0, 0, 1, 1]),
}
INSEPARABLE = {
    "one point": sample([[1, 1]] * 4, [0, 1, 0, 1]),
    "every row in both classes": sample([*_POINTS, *_POINTS], [*_LABELS, *(1 - _LABELS)]),
    "mixed magnitudes": sample(_POINTS * [1e-150, 1, 1e17], _LABELS),
    "neighbouring doubles": sample(1e18 + 128 * _POINTS.round(), _LABELS),
}
