"""Spotting a column that gives the target away, such as one filled in after the outcome was known."""

import numpy as np

from stolp_core.methods.protocol import UNLABELLED
from stolp_core.rows import Rows
from stolp_core.scales.profile import profile
from stolp_core.scales.scale import ORDINARY

SUSPECT = 0.95
LOOKED_AT = 5_000
LEAST_CLASS_ROWS = 10


def leak_warnings(rows: Rows, seed: int) -> list[str]:
    """A warning for each column that alone recognises `SUSPECT` of the rows, every class counting equally."""
    if not rows.has_two_classes_of(LEAST_CLASS_ROWS):
        return []
    rows = rows.thin(LOOKED_AT, seed)
    rows = rows.take(rows.labels != UNLABELLED)
    return [
        f"'{column.name}' alone predicts the target almost perfectly. "
        "If it is only known after the outcome, name it in `ignore`."
        for source, column in enumerate(rows.columns.all)
        if _recognised(rows, source) >= SUSPECT
    ]


def _recognised(rows: Rows, source: int) -> float:
    """The balanced accuracy of guessing each row's class from the other rows in its bin."""
    column = profile(rows, source)
    edges = column.knots(min(100, max(len(rows) // 6, 2)))
    numbers = len(column.state_weights) + np.searchsorted(edges, rows.cells[:, source], "right")
    bins = np.where(column.states == ORDINARY, numbers, column.states)
    counts = np.bincount(bins * rows.classes + rows.labels, minlength=(bins.max() + 1) * rows.classes)
    sizes = rows.class_rows()
    shares = counts.reshape(-1, rows.classes) / sizes
    runner_up, leader = np.sort(shares, axis=1)[:, -2:].T
    stays_ahead = leader - 1 / sizes[shares.argmax(axis=1)] > runner_up + 1e-12
    return float(leader[stays_ahead].sum() / rows.classes)
