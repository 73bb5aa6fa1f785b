"""Inner folds, and the margins of rows that their fit had not seen."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stolp_core.arrays import Indices, Matrix, Vector
from stolp_core.calibration import Calibration, calibrate
from stolp_core.rows import Rows
from stolp_core.scales.survey import Survey

FOLDS = 4
MOST_ROWS = 40_000
MOST_CELLS = 4_000_000
MOST_HELD_ROWS = 6_000


class Fold(NamedTuple):
    survey: Survey  # of the training rows
    held: Rows


@dataclass(frozen=True)
class HeldOut:
    margins: Matrix
    labels: Indices
    weights: Vector

    def __add__(self, other: HeldOut) -> HeldOut:
        return HeldOut(
            np.concatenate([self.margins, other.margins]),
            np.concatenate([self.labels, other.labels]),
            np.concatenate([self.weights, other.weights]),
        )

    def calibration(self) -> Calibration:
        return calibrate(self.margins, self.labels, self.weights)


def inner_folds(rows: Rows, wanted: int, seed: int) -> list[Fold]:
    """Only as many folds as it takes to hold out `wanted` rows beyond those of the largest class."""
    rows = rows.thin(min(MOST_ROWS, MOST_CELLS // len(rows.columns)), seed)
    fold_of, folds = rows.deal(FOLDS, seed), []
    for fold in range(FOLDS):
        held = rows.take(fold_of == fold).thin(MOST_HELD_ROWS, seed)
        folds.append(Fold(Survey(rows.take(fold_of != fold), seed), held))
        wanted -= len(held) - int(held.class_rows().max())
        if wanted <= 0:
            break
    return folds
