"""Residual elimination: the paper's two stages of pivoting on a system of linear inequalities."""

from typing import NamedTuple

import numpy as np

from stolp_core.arrays import Indices, Mask, Matrix, Vector
from stolp_core.kernels import fitting_kernel, subroutine

TOLERANCE = 1e-7  # smaller entries count as zero, so coordinates must be of the order of 1
FREE = -1
NONE = -1


class Tableau(NamedTuple):
    """Lines `constants[i] + sum over q of entries[q, i] * v[q]`; the current solution is v = 0.

    The first r lines track the r coefficients. Each later line is the slack of an inequality, `slack >= 0`.
    A live line with a negative constant is a *residual*; one with no positive entry, a *stop-residual*.
    """

    entries: Matrix  # (r, lines)
    constants: Vector  # (lines,)
    owners: Indices  # (r,) the line whose slack is variable q, or FREE
    live: Mask  # (lines,) still in the system; never so for the first r

    @classmethod
    def empty(cls, size: int) -> Tableau:
        """No inequality yet on `size` coefficients, which are the variables themselves."""
        return cls(np.eye(size), np.zeros(size), np.full(size, FREE), np.zeros(size, np.bool_))

    def extended(self, normals: Matrix, margins: Vector) -> Tableau:
        """With the inequalities `normals @ coefficients >= margins` added, in the current variables."""
        size = len(self.owners)
        return Tableau(
            np.ascontiguousarray(np.hstack([self.entries, self.entries[:, :size] @ normals.T])),
            np.concatenate([self.constants, normals @ self.constants[:size] - margins]),
            self.owners,
            np.concatenate([self.live, np.ones(len(margins), np.bool_)]),
        )

    def withdraw(self, line: int) -> None:
        """Take an inequality out. If its slack is a variable, that is free again and needs stage 1."""
        self.live[line] = False
        self.owners[self.owners == line] = FREE


@fitting_kernel
def stage_one(tableau: Tableau, largest: bool, violated_first: bool) -> None:
    """Pivot out each free variable, on the `largest` entry or else on the first line that has one.

    A variable that no live line depends on, as with collinear coordinates, stays at zero.
    """
    for column in range(len(tableau.owners)):
        if tableau.owners[column] != FREE:
            continue
        chosen, best = NONE, 0.0
        for line in range(len(tableau.live)):
            entry = abs(tableau.entries[column, line])
            if tableau.live[line] and entry > TOLERANCE:
                merit = entry if largest else 1.0 + (violated_first and tableau.constants[line] < -TOLERANCE)
                if merit > best + TOLERANCE:
                    chosen, best = line, merit
        if chosen != NONE:
            _pivot(tableau, chosen, column)


@fitting_kernel
def stage_two(tableau: Tableau, among: Mask, worst_first: bool, limit: int) -> int:
    """Pivot on the residuals `among` the lines, dropping stop-residuals, until none is left or `limit` is.

    Returns the number of pivots. The least-index rule takes the first residual and the variable of the
    earliest line, and cannot cycle. `worst_first` takes the lowest residual and its largest entry; that
    could cycle, so it yields to least index after 20 r pivots without a drop.
    """
    size, last_drop = len(tableau.owners), 0
    for pivots in range(limit):
        greedy = worst_first and pivots - last_drop < 20 * size
        line, column = _next_pivot(tableau, among, greedy)
        if _drop_ahead(tableau, among, greedy, line):
            last_drop = pivots
        if line == NONE:
            return pivots
        _pivot(tableau, line, column)
    return limit


@subroutine
def _next_pivot(tableau: Tableau, among: Mask, greedy: bool) -> tuple[int, int]:
    """The line and column of the next residual that is not a stop-residual."""
    chosen_line, chosen_column, bar = NONE, NONE, -TOLERANCE
    for line in range(len(among)):
        if tableau.constants[line] < bar and tableau.live[line] and among[line]:
            column = _entering(tableau, line, greedy)
            if column != NONE:
                chosen_line, chosen_column, bar = line, column, tableau.constants[line] - TOLERANCE
                if not greedy:
                    break
    return chosen_line, chosen_column


@subroutine
def _entering(tableau: Tableau, line: int, greedy: bool) -> int:
    """The column of the positive entry to pivot on, or NONE for a stop-residual."""
    chosen, best = NONE, -np.inf
    for column in range(len(tableau.owners)):
        entry, owner = tableau.entries[column, line], tableau.owners[column]
        merit = entry if greedy else -float(owner)
        if owner != FREE and entry > TOLERANCE and merit > best + TOLERANCE:
            chosen, best = column, merit
    return chosen


@subroutine
def _drop_ahead(tableau: Tableau, among: Mask, greedy: bool, chosen: int) -> bool:
    """Drop every residual whose turn comes before the chosen line's: they are all stop-residuals.

    A drop leaves the tableau as it is, so one pass equals dropping them one by one.
    """
    end = len(among) if greedy or chosen == NONE else chosen
    bar = (tableau.constants[chosen] if greedy and chosen != NONE else 0.0) - TOLERANCE
    dropped = False
    for line in range(end):
        if tableau.constants[line] < bar and tableau.live[line] and among[line]:
            tableau.live[line], dropped = False, True
    return dropped


@subroutine
def _pivot(tableau: Tableau, line: int, column: int) -> None:
    """Make the line's slack the variable of the column."""
    ratios, pivot = tableau.entries[column], tableau.entries[column, line]
    for other in range(len(ratios)):
        ratios[other] /= pivot
    for other in range(len(tableau.owners)):
        if other != column:
            _clear(tableau.entries[other], ratios, line)
    _clear(tableau.constants, ratios, line)
    tableau.owners[column] = line


@subroutine
def _clear(values: Vector, ratios: Vector, line: int) -> None:
    factor = values[line]
    if factor != 0:
        for other in range(len(values)):
            values[other] -= ratios[other] * factor
