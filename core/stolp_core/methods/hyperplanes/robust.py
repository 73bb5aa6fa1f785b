"""The `robust` hyperplanes: separate, cut and split, with moments where the paper takes extremes.

Every plane is still normal to a vector between two centres, of the classes or of one class's two clusters.
"""

import numpy as np

from stolp_core.arrays import Mask, Matrix, Vector
from stolp_core.kernels import fitting_kernel, subroutine
from stolp_core.methods.trees.growth import LEAST_MINORITY, LEAST_WEIGHT, Division, Group, Recipe, Score
from stolp_core.methods.trees.logistic import cross_products, fit_plane, is_wide, solve_by_rows

WHITENING_WEIGHT = 10.0  # the weight of rows at which their covariance is half trusted
PARENT_PENALTY = 10.0
CUT_SEPARATION = 1.0
TAIL_IMPURITY = 0.05
POWER_STEPS = 8
MEANS_STEPS = 6
FLAT = 1e-9


def score(group: Group, parent: Vector, stiffness: float) -> Score:
    """Soft separation: log-odds b0 + b1 (the place along the normal) + b2 (the parent's log-odds)."""
    planes = np.zeros((3, len(parent)))
    planes[0, 0], planes[1], planes[2] = 1.0, normal(*group)[0], parent
    penalties = np.array([1.0, stiffness, PARENT_PENALTY * stiffness])
    mix, loss, freedom = fit_plane(
        group.design @ planes.T, group.targets, group.weights, np.array([0.0, 0.0, 1.0]), penalties
    )
    # The normal was fitted too, so its one coefficient stands for one along every coordinate.
    return Score(mix @ planes, loss, float(freedom[0] + (len(parent) - 1) * freedom[1] + freedom[2]))


def divide(group: Group, stiffness: float) -> Division:
    """Cut off the nearly pure ends of well separated classes, or else split the heavier class in two."""
    direction, separation = normal(*group)
    if separation > CUT_SEPARATION and (planes := _cuts(group, direction)):
        return Division("cut", planes)
    return Division("split", [bisector(*group)])


def _cuts(group: Group, direction: Vector) -> list[Vector]:
    """The planes that take the subject's end and the other end, where there is such an end."""
    places = group.design @ direction
    order = places.argsort()
    places, targets, weights = places[order], group.targets[order], group.weights[order]
    planes, remaining = [], weights.sum()
    for sign, wrong in ((1, ~targets), (-1, targets)):
        threshold, weight = tail(sign * places[::-sign], wrong[::-sign].copy(), weights[::-sign].copy())
        if weight and remaining - weight >= LEAST_WEIGHT:
            remaining -= weight
            planes.append(sign * direction)
            planes[-1][0] -= threshold
    return planes


@fitting_kernel
def tail(places: Vector, wrong: Mask, weights: Vector) -> tuple[float, float]:
    """The threshold and the weight of the longest nearly pure start of rows in falling order, or zeros.

    Its wrong rows weigh at most TAIL_IMPURITY of the tail, and at most that share of all wrong rows.
    """
    all_wrong = 0.0
    for row in range(len(places)):
        all_wrong += weights[row] * wrong[row]
    found, weight, mistaken = (0.0, 0.0), 0.0, 0.0
    for row in range(len(places) - 1):
        weight += weights[row]
        mistaken += weights[row] * wrong[row]
        pure = mistaken <= TAIL_IMPURITY * min(weight, all_wrong)
        if pure and weight >= LEAST_WEIGHT and places[row] > places[row + 1]:
            found = ((places[row] + places[row + 1]) / 2, weight)
    return found


@subroutine
def _ridge(trace: float, weight: float, width: int) -> float:
    """What to add to the diagonal of the scatter within the classes."""
    doubt = WHITENING_WEIGHT / (WHITENING_WEIGHT + weight)
    return (doubt * trace / (width - 1) + FLAT * weight) / (1 - doubt)


@subroutine
def _whitened_gap(design: Matrix, targets: Mask, weights: Vector, sums: Matrix) -> Vector:
    """The direction of `normal`, of any length."""
    rows, width = design.shape
    gap, weight, trace = np.empty(width), sums[0, 0] + sums[1, 0], 0.0
    for j in range(width):
        gap[j] = sums[1, j] / sums[1, 0] - sums[0, j] / sums[0, 0]
    if is_wide(design):
        centred = np.empty((rows, width))
        for row in range(rows):
            own = sums[int(targets[row])]
            for j in range(width):
                centred[row, j] = design[row, j] - own[j] / own[0]
                trace += weights[row] * centred[row, j] ** 2
        return solve_by_rows(centred, weights, np.full(width, _ridge(trace, weight, width)), gap)[0]
    within = cross_products(design, weights)
    for j in range(width):
        for k in range(width):
            within[j, k] -= sums[0, j] * sums[0, k] / sums[0, 0] + sums[1, j] * sums[1, k] / sums[1, 0]
        trace += max(within[j, j], 0.0)
    for j in range(width):
        within[j, j] += _ridge(trace, weight, width)
    direction: Vector = np.dot(np.linalg.inv(within), gap)
    return direction


@fitting_kernel
def normal(design: Matrix, targets: Mask, weights: Vector) -> tuple[Vector, float]:
    """The plane along which the classes differ, with values of mean 0 and deviation 1, and their separation.

    Its normal is ((1 - g) S + g mean(diag S) I)^-1 (c1 - c0), for the centres c, the covariance S within the
    classes, and g = WHITENING_WEIGHT / (WHITENING_WEIGHT + weight). The separation is the gap between the
    centres over the sum of the classes' deviations. All is 0 if a class is too light or the centres coincide.
    """
    width = design.shape[1]
    sums = _sums(design, targets, weights)
    weight = sums[0, 0] + sums[1, 0]
    if min(sums[0, 0], sums[1, 0]) < LEAST_MINORITY:
        return np.zeros(width), 0.0
    plane = _whitened_gap(design, targets, weights, sums)

    values, moments = np.dot(design, plane), np.zeros((2, 2))
    for row in range(len(values)):
        side = int(targets[row])
        moments[side, 0] += weights[row] * values[row]
        moments[side, 1] += weights[row] * values[row] ** 2
    mean, square = (moments[0, 0] + moments[1, 0]) / weight, (moments[0, 1] + moments[1, 1]) / weight
    if square - mean**2 <= FLAT * square + FLAT**3:
        return np.zeros(width), 0.0
    deviations = 0.0
    for side in range(2):
        moments[side, 0] /= sums[side, 0]
        deviations += np.sqrt(max(moments[side, 1] / sums[side, 0] - moments[side, 0] ** 2, 0.0))
    plane[0] -= mean
    for j in range(width):
        plane[j] /= np.sqrt(square - mean**2)
    return plane, (moments[1, 0] - moments[0, 0]) / deviations


@fitting_kernel
def bisector(design: Matrix, targets: Mask, weights: Vector) -> Vector:
    """The plane midway between the two means of the heavier class, started across its principal axis."""
    rows, width = design.shape
    sums = _sums(design, targets, weights)
    heavier = int(sums[1, 0] >= sums[0, 0])
    own, centre = np.empty(rows), sums[heavier]
    for row in range(rows):
        own[row] = weights[row] * (targets[row] == heavier)
    scatter, widest = cross_products(design, own), 0
    for j in range(width):
        for k in range(width):
            scatter[j, k] -= centre[j] * centre[k] / centre[0]
        widest = j if scatter[j, j] > scatter[widest, widest] else widest
    plane = np.zeros(width)
    if scatter[widest, widest] <= FLAT * centre[0]:  # the class is one point, so part it from the other
        return _midway(sums)
    plane[widest] = 1.0
    for _ in range(POWER_STEPS):
        plane = np.dot(scatter, plane)
        for j in range(width):
            plane[j] /= scatter[widest, widest]
    plane[0] -= np.dot(plane, centre) / centre[0]

    sides = np.empty(rows, np.bool_)
    for _ in range(MEANS_STEPS):
        values = np.dot(design, plane)
        for row in range(rows):
            sides[row] = values[row] >= 0
        sums = _sums(design, sides, own)
        if min(sums[0, 0], sums[1, 0]) == 0:
            break
        plane = _midway(sums)
    return plane


@subroutine
def _sums(design: Matrix, sides: Mask, weights: Vector) -> Matrix:
    """The weighted sum of the rows of each side, shape (2, width). The first column is the side's weight."""
    sums = np.zeros((2, design.shape[1]))
    for row in range(len(design)):
        side, weight = int(sides[row]), weights[row]
        if weight > 0:
            for j in range(design.shape[1]):
                sums[side, j] += weight * design[row, j]
    return sums


@subroutine
def _midway(sums: Matrix) -> Vector:
    """The plane that bisects the centres of two sides, positive on side 1."""
    plane = np.zeros(sums.shape[1])
    for j in range(1, len(plane)):
        low, high = sums[0, j] / sums[0, 0], sums[1, j] / sums[1, 0]
        plane[j] = high - low
        plane[0] -= plane[j] * (high + low) / 2
    return plane


RECIPE = Recipe(score, divide)
