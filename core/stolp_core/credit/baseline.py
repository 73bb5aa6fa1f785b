"""The yardstick for a model of two classes: a ridge logistic regression on the `standard` scale."""

from dataclasses import dataclass

import numpy as np

from stolp_core.arrays import Matrix, Vector
from stolp_core.calibration import uncalibrated
from stolp_core.checks import moderate
from stolp_core.columns import Columns
from stolp_core.errors import require
from stolp_core.methods.protocol import UNLABELLED
from stolp_core.methods.trees.logistic import fit_plane
from stolp_core.rows import Rows
from stolp_core.scales.scale import Curve, Scale
from stolp_core.scales.survey import Survey

MOST_TERMS = 200  # Newton's method takes the cube of this
INTERCEPT_PENALTY = 1e-6


@dataclass(frozen=True)
class Baseline:
    """The log-odds of the second class."""

    curves: tuple[Curve, ...]
    coefficients: Vector
    intercept: float

    def probabilities(self, columns: Columns, cells: Matrix) -> Matrix:
        """Shape (rows, 2)."""
        margins = np.zeros((len(cells), 2))
        points = Scale("standard", columns, self.curves).apply(cells)
        margins[:, 1] = points @ self.coefficients + self.intercept
        return uncalibrated(2).probabilities(margins)

    def check(self, columns: Columns, classes: int) -> None:
        Scale("standard", columns, self.curves).check(classes)
        require(classes == 2 and len(self.coefficients) == len(self.curves), "baseline's terms")
        require(moderate(self.coefficients, self.intercept), "baseline's terms")


def fit_baseline(rows: Rows, seed: int) -> Baseline:
    """With a penalty of 1 on each coefficient. Of too many terms, those most related to the class stay."""
    rows = rows.take(rows.labels != UNLABELLED)
    scale = Survey(rows, seed).scale("standard", linear=True)
    points, second = scale.apply(rows.cells), rows.labels == 1
    covariances = (rows.weights * (second - np.average(second, weights=rows.weights))) @ points
    kept = np.sort(np.argsort(-np.abs(covariances), kind="stable")[:MOST_TERMS])
    design = np.ones((len(rows), len(kept) + 1))
    design[:, :-1] = points[:, kept]
    penalties = np.append(np.ones(len(kept)), INTERCEPT_PENALTY)
    plane = fit_plane(design, second, rows.weights, np.zeros(len(penalties)), penalties)[0]
    return Baseline(tuple(scale.curves[place] for place in kept), plane[:-1], float(plane[-1]))
