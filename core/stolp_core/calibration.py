"""From a method's margins to probabilities: softmax(slope * margins + offsets).

With two classes this is Platt scaling, his smoothed targets included, which keep the slope finite when the
classes separate. It must be fitted on margins of rows that the method has not seen.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from stolp_core.arrays import Indices, Matrix, Vector
from stolp_core.kernels import fitting_kernel, inlined, scoring_kernel
from stolp_core.newton import minimise

RIDGE = 1e-6
# Margins that rank held-out rows backwards are noise; they keep their order but barely move a probability.
LEAST_SLOPE = 1e-3


@dataclass(frozen=True)
class Calibration:
    slope: float
    offsets: Vector  # (classes,)

    def probabilities(self, margins: Matrix) -> Matrix:
        """Shape (rows, classes); each row sums to 1."""
        return _probabilities(margins, self.slope, self.offsets)


def uncalibrated(classes: int) -> Calibration:
    """Margins taken as log-odds, for when there are no rows to learn better from."""
    return Calibration(1.0, np.zeros(classes))


def calibrate(margins: Matrix, labels: Indices, weights: Vector) -> Calibration:
    """Minimise the weighted log loss of held-out margins, shape (rows, classes)."""
    classes = margins.shape[1]
    totals = np.bincount(labels, weights, classes)
    certainty = (totals + 1) / (totals + 2)
    targets = np.repeat((1 - certainty)[:, None] / (classes - 1), classes, axis=1)
    np.fill_diagonal(targets, certainty)

    # Centred and of unit spread, the margins of every method make the same well-conditioned problem.
    means = weights @ margins / weights.sum()
    centred = margins - means
    spread = float(centred.std()) or 1.0
    centred /= spread
    prior = np.append(np.log(totals + 1), 0.0)
    point = minimise(partial(_loss, centred, labels, weights, targets), prior, tolerance=1e-4)
    offsets, slope = (point[:-1], point[-1]) if point[-1] > LEAST_SLOPE else (prior[:-1], LEAST_SLOPE)
    return Calibration(float(slope / spread), offsets - slope / spread * means)


@inlined
def _softmax(margins: Vector, slope: float, offsets: Vector, out: Vector) -> None:
    highest = -np.inf
    for k in range(len(out)):
        out[k] = slope * margins[k] + offsets[k]
        highest = max(highest, out[k])
    total = 0.0
    for k in range(len(out)):
        out[k] = 1.0 if out[k] == highest else np.exp(out[k] - highest)
        total += out[k]
    for k in range(len(out)):
        out[k] /= total


@scoring_kernel
def _probabilities(margins: Matrix, slope: float, offsets: Vector) -> Matrix:
    out = np.empty(margins.shape)
    for row in range(len(margins)):
        _softmax(margins[row], slope, offsets, out[row])
    return out


@fitting_kernel
def _loss(
    margins: Matrix, labels: Indices, weights: Vector, targets: Matrix, point: Vector
) -> tuple[float, Vector, Matrix]:
    """The loss, its gradient and its Hessian's lower half at `point`, the offsets and then the slope."""
    classes = margins.shape[1]
    loss, gradient, shares = 0.0, np.zeros(classes + 1), np.empty(classes)
    hessian = np.zeros((classes + 1, classes + 1))
    for row in range(len(margins)):
        _softmax(margins[row], point[classes], point, shares)
        weight, mean = weights[row], 0.0
        for k in range(classes):
            mean += shares[k] * margins[row, k]
        for k in range(classes):
            target, share, gap = targets[labels[row], k], shares[k], margins[row, k] - mean
            loss -= weight * target * np.log(max(share, 1e-300))
            gradient[k] += weight * (share - target)
            gradient[classes] += weight * (share - target) * margins[row, k]
            hessian[k, k] += weight * share
            for other in range(k + 1):
                hessian[k, other] -= weight * share * shares[other]
            hessian[classes, k] += weight * share * gap
            hessian[classes, classes] += weight * share * gap * gap
    for k in range(classes + 1):
        hessian[k, k] += RIDGE * len(margins)
    return loss, gradient, hessian
