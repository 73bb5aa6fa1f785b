"""Which rows are held out to measure a model."""

import numpy as np

from stolp_core.arrays import Mask, Vector
from stolp_core.methods.protocol import UNLABELLED
from stolp_core.rows import Rows

HOLDOUT_PARTS = 5
LEAST_CLASS_ROWS = 10
LEAST_ROWS = 40


def hold_out(rows: Rows, times: Vector | None, seed: int) -> tuple[Mask | None, str]:
    """A fifth of the labelled rows, or None if they are too few, and the kind of split.

    Given times, it is the latest fifth, with no moment on both sides, unless that would leave a class
    out of training. Otherwise it is stratified.
    """
    if rows.class_rows().sum() < LEAST_ROWS or not rows.has_two_classes_of(LEAST_CLASS_ROWS):
        return None, "none"
    if times is not None:
        labelled = rows.labels != UNLABELLED
        moments, counts = np.unique(times[labelled & ~np.isnan(times)], return_counts=True)
        if len(moments) > 1:
            from_here_on = counts[::-1].cumsum()[::-1]
            start = 1 + np.abs(from_here_on[1:] - counts.sum() / HOLDOUT_PARTS).argmin()
            held = labelled & (times >= moments[start])
            if rows.take(~held).class_rows().all():
                return held, "time"
    return rows.deal(HOLDOUT_PARTS, seed) == 0, "stratified"
