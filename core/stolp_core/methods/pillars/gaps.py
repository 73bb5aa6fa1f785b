"""Whether clusters are real: whether the rows thin out between them. This is our extension.

The height of G cannot tell. Each further column widens a cluster, so G falls however clear the gaps are.
Along any one line, though, a single blob has a single hump, in any number of columns.
"""

import numpy as np

from stolp_core.arrays import Indices, Vector
from stolp_core.methods.distances import Frame
from stolp_core.methods.protocol import Sample

STANDARD_ERRORS = 2


def are_parted(sample: Sample, pillars: Indices, nearest: Indices) -> bool:
    """Whether a gap parts the clusters of most rows from the next cluster.

    `pillars` are places in the sample, and `nearest` gives each row's pillar. The pillars themselves are
    not counted, as they lie at the ends of every line that is drawn.
    """
    frame = Frame.around(sample, "euclidean")
    centres = frame.place(sample.points[pillars])
    between = frame.targets(centres).distances(centres)
    np.fill_diagonal(between, np.inf)
    nearest = nearest.copy()
    nearest[pillars] = -1

    def along(pair: list[int], cluster: int) -> Vector:
        """A difference of squared distances is a position on the line through the two pillars."""
        distances = frame.targets(centres[pair]).distances(frame.place(sample.points[nearest == cluster]))
        positions: Vector = distances.astype(np.float64) ** 2 @ np.array([1.0, -1.0])
        return positions

    parted = 0
    for own, rival in enumerate(between.argmin(axis=1).tolist()):
        near, far = along([own, rival], own), along([own, rival], rival)
        if len(near) and len(far) and _thin_out(near, far):
            parted += len(near)
    return 2 * parted > len(nearest) - len(pillars)


def _thin_out(near: Vector, far: Vector) -> bool:
    """Whether the middle third between two medians holds at most half as many rows as lie around each."""
    both, ends = np.concatenate([near, far]), np.array([np.median(near), np.median(far)])
    reach = abs(ends[1] - ends[0]) / 6
    middle, *around = (int((np.abs(both - centre) <= reach).sum()) for centre in (ends.mean(), *ends))
    hump = min(around)
    return 2 * middle <= hump and (hump - middle) ** 2 >= STANDARD_ERRORS**2 * max(hump + middle, 1)
