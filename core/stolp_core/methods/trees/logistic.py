"""The penalised fit of one plane to the rows at a node.

Row i asks for t_i a.z_i > 0, with t_i = +1 or -1, and its *residual* is log(1 + exp(-t_i a.z_i)). The plane
minimises sum_i w_i residual_i + sum_j l_j (a_j - b_j)^2 / 2, for an anchor b and positive penalties l.
"""

import numpy as np

from stolp_core.arrays import Mask, Matrix, Vector
from stolp_core.kernels import fitting_kernel, subroutine

MAX_PASSES = 40
TOLERANCE = 0.02  # a step that promises less is not worth taking: a real effect gains 2 or more
BLOCK = 256  # rows to a matrix product, so that they stay in the cache


@subroutine
def cross_products(design: Matrix, weights: Vector) -> Matrix:
    """The sum over rows of weight * z z'."""
    rows, width = design.shape
    total, weighted = np.zeros((width, width)), np.empty((min(rows, BLOCK), width))
    for start in range(0, rows, BLOCK):
        count = min(BLOCK, rows - start)
        for row in range(count):
            for j in range(width):
                weighted[row, j] = weights[start + row] * design[start + row, j]
        part = np.dot(weighted[:count].T, design[start : start + count])
        for j in range(width):
            for k in range(width):
                total[j, k] += part[j, k]
    return total


@subroutine
def _residuals(
    design: Matrix, targets: Mask, weights: Vector, plane: Vector, slopes: Vector, curvatures: Vector
) -> float:
    """The weighted sum of residuals. Fills each row's first and second derivative by the plane's value."""
    values, total = np.dot(design, plane), 0.0
    for row in range(len(design)):
        sign = 1.0 if targets[row] else -1.0
        margin = sign * values[row]
        tail = np.exp(-abs(margin))
        total += weights[row] * (np.log(1.0 + tail) + max(-margin, 0.0))
        wrong = (tail if margin > 0 else 1.0) / (1.0 + tail)
        slopes[row] = -sign * weights[row] * wrong
        curvatures[row] = weights[row] * wrong * (1.0 - wrong)
    return total


@fitting_kernel
def fit_plane(
    design: Matrix, targets: Mask, weights: Vector, anchor: Vector, penalties: Vector
) -> tuple[Vector, float, Vector]:
    """The plane, its weighted residuals, and the degrees of freedom that each coefficient has used.

    Newton's method with step halving. Coefficient j uses 1 - l_j (H^-1)_jj, for the penalised Hessian H.
    """
    rows, width = design.shape
    plane, step, freedom = anchor.copy(), np.zeros(width), np.zeros(width)
    slopes, curvatures = np.empty(rows), np.empty(rows)
    best, loss = np.inf, 0.0
    for _ in range(MAX_PASSES):
        value = loss = _residuals(design, targets, weights, plane, slopes, curvatures)
        gradient = np.dot(slopes, design)
        for j in range(width):
            value += penalties[j] * (plane[j] - anchor[j]) ** 2 / 2
            gradient[j] += penalties[j] * (plane[j] - anchor[j])
        if value > best:
            for j in range(width):
                step[j] /= 2
                plane[j] += step[j]
            continue
        best = value
        hessian = cross_products(design, curvatures)
        for j in range(width):
            hessian[j, j] += penalties[j]
        inverse = np.linalg.inv(hessian)
        step, promise = np.dot(inverse, gradient), 0.0
        for j in range(width):
            freedom[j] = 1.0 - penalties[j] * inverse[j, j]
            promise += gradient[j] * step[j] / 2
        if promise < TOLERANCE:
            break
        for j in range(width):
            plane[j] -= step[j]
    return plane, loss, freedom
