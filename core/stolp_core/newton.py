"""Newton's method with step halving, for the small convex fits that training makes by the hundred."""

from collections.abc import Callable

lazy from scipy.linalg.lapack import dpotrf, dpotrs  # scoring processes never load SciPy's LAPACK

from stolp_core.arrays import Matrix, Vector

MAX_STEPS = 50
MAX_HALVINGS = 30


def minimise(
    objective: Callable[[Vector], tuple[float, Vector, Matrix]], start: Vector, tolerance: float
) -> Vector:
    """Descend until a step promises less than `tolerance`.

    `objective` gives the value, the gradient and the Hessian's lower half. The Hessian's factor is kept for
    as long as the steps shrink quickly.
    """
    point = start
    value, gradient, hessian = objective(point)
    factor = dpotrf(hessian, lower=True)[0]
    step = dpotrs(factor, gradient, lower=True)[0]
    for _ in range(MAX_STEPS):
        promise = gradient @ step
        if not promise > 2 * tolerance:
            break
        for _ in range(MAX_HALVINGS):
            new_value, new_gradient, hessian = objective(point - step)
            if new_value < value:
                break
            step = step / 2
        else:
            break
        point, value, gradient = point - step, new_value, new_gradient
        step = dpotrs(factor, gradient, lower=True)[0]
        if gradient @ step > max(0.05 * promise, 2 * tolerance):
            factor = dpotrf(hessian, lower=True)[0]
            step = dpotrs(factor, gradient, lower=True)[0]
    return point
