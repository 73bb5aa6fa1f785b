"""Newton's method with step halving, for the small convex fits that training makes by the hundred."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from stolp_core.arrays import Matrix, Vector

MAX_STEPS = 50
MAX_HALVINGS = 30


class Minimum(NamedTuple):
    """`log_determinant` is the Hessian's, for a Laplace approximation."""

    point: Vector
    value: float
    log_determinant: float


def minimise(
    objective: Callable[[Vector], tuple[float, Vector]],
    hessian: Callable[[Vector], Matrix],
    start: Vector,
    tolerance: float,
) -> Minimum:
    """Descend until a step promises less than `tolerance`. `objective` gives the value and the gradient.

    The Hessian is the costly part, so its factor is kept for as long as the steps shrink quickly.
    """
    from scipy.linalg.lapack import dpotrf, dpotrs  # scoring processes never load SciPy's LAPACK

    point = start
    value, gradient = objective(point)
    factor = dpotrf(hessian(point), lower=True)[0]
    step = dpotrs(factor, gradient, lower=True)[0]
    for _ in range(MAX_STEPS):
        promise = gradient @ step
        if not promise > 2 * tolerance:
            break
        for _ in range(MAX_HALVINGS):
            new_value, new_gradient = objective(point - step)
            if new_value < value:
                break
            step = step / 2
        else:
            break
        point, value, gradient = point - step, new_value, new_gradient
        step = dpotrs(factor, gradient, lower=True)[0]
        if gradient @ step > max(0.05 * promise, 2 * tolerance):
            factor = dpotrf(hessian(point), lower=True)[0]
            step = dpotrs(factor, gradient, lower=True)[0]
    return Minimum(point, value, 2 * float(np.log(np.diag(factor)).sum()))
