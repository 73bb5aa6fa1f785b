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
NARROW = 256  # up to this width, a system is solved by its columns however few its rows are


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
def is_wide(design: Matrix) -> bool:
    """Whether to solve by the rows. By the columns, the time grows with the cube of their number."""
    return design.shape[1] > max(len(design), NARROW)


@subroutine
def solve_by_rows(design: Matrix, weights: Vector, penalties: Vector, right: Vector) -> tuple[Vector, Vector]:
    """H^-1 right, and each 1 - l_j (H^-1)_jj, for H = `cross_products` + diag(l). Linear in the width.

    Woodbury's identity: with A the design scaled so that H = A'A + I, H^-1 = I - A'(AA' + I)^-1 A.
    """
    rows, width = design.shape
    scaled, roots = np.empty((rows, width)), np.sqrt(penalties)
    for row in range(rows):
        for j in range(width):
            scaled[row, j] = np.sqrt(weights[row]) * design[row, j] / roots[j]
    gram = np.dot(scaled, scaled.T)
    for row in range(rows):
        gram[row, row] += 1.0
    solved = np.dot(np.linalg.inv(gram), scaled)
    solution, freedom = np.empty(width), np.zeros(width)
    for j in range(width):
        solution[j] = right[j] / roots[j]
    explained = np.dot(np.dot(solved, solution), scaled)
    for j in range(width):
        solution[j] = (solution[j] - explained[j]) / roots[j]
    for row in range(rows):
        for j in range(width):
            freedom[j] += scaled[row, j] * solved[row, j]
    return solution, freedom


@subroutine
def _solve(design: Matrix, weights: Vector, penalties: Vector, right: Vector) -> tuple[Vector, Vector]:
    """The same by the shorter side of the design."""
    if is_wide(design):
        return solve_by_rows(design, weights, penalties, right)
    hessian, freedom = cross_products(design, weights), np.empty(len(right))
    for j in range(len(right)):
        hessian[j, j] += penalties[j]
    inverse = np.linalg.inv(hessian)
    for j in range(len(right)):
        freedom[j] = 1.0 - penalties[j] * inverse[j, j]
    return np.dot(inverse, right), freedom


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
        step, freedom = _solve(design, curvatures, penalties, gradient)
        promise = 0.0
        for j in range(width):
            promise += gradient[j] * step[j] / 2
        if promise < TOLERANCE:
            break
        for j in range(width):
            plane[j] -= step[j]
    return plane, loss, freedom
