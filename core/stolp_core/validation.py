"""Held-out rows, and how well a model does on them."""

import numpy as np
from sklearn import metrics

from stolp_core.arrays import Mask, Vector
from stolp_core.methods.protocol import UNLABELLED, Json
from stolp_core.model import Model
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


def measure(model: Model, rows: Rows) -> Json:
    """Weighted metrics on labelled rows. Those that rank two classes are None if one is missing."""
    answers = model.predict(rows.cells)
    assert answers.probabilities is not None
    place_of = {label: place for place, label in enumerate(model.classes)}
    predicted = np.array([place_of[label] for label in answers.labels])
    own = answers.probabilities[np.arange(len(rows)), rows.labels]
    measured: Json = {
        "rows": len(rows),
        "accuracy": float(np.average(predicted == rows.labels, weights=rows.weights)),
        "log_loss": float(np.average(-np.log(own.clip(1e-15)), weights=rows.weights)),
    }
    if rows.classes != 2:
        return measured
    measured["brier"] = float(np.average((1 - own) ** 2, weights=rows.weights))
    if not rows.class_rows().all():
        return measured | {"auc": None, "gini": None, "ks": None, "note": "These rows are all of one class."}
    false, true, _ = metrics.roc_curve(rows.labels, answers.probabilities[:, 1], sample_weight=rows.weights)
    auc = float(np.trapezoid(true, false))
    return measured | {"auc": auc, "gini": 2 * auc - 1, "ks": float(np.abs(true - false).max())}
