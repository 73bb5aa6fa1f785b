"""One node of the published tree: a fuzzy system of inequalities, solved until the chi-square gate passes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
lazy from scipy.special import chdtri  # scoring processes never load SciPy

from stolp_core.arrays import Mask, Matrix, Vector
from stolp_core.methods.fuzzy_tree.tableau import TOLERANCE, Tableau, stage_one, stage_two

COPIES = 5
JITTER = 0.05
NARROWEST = 1e-150  # a coordinate that varies by less is constant: its coefficient could overflow


class FuzzyRows(NamedTuple):
    """Rows of class A or B, each with a membership in its own class. A membership of 1 is *crisp*."""

    points: Matrix
    in_a: Mask
    memberships: Vector
    weights: Vector

    def take(self, which: Mask) -> FuzzyRows:
        return FuzzyRows(self.points[which], self.in_a[which], self.memberships[which], self.weights[which])


@dataclass(frozen=True)
class Rules:
    """How to eliminate. Class A asks for `f >= margin`, and class B for `f <= margin - 1`."""

    start: str
    worst_first: bool
    margin: float
    alpha: float
    steps: int  # the most pivots and swaps


class Discriminant(NamedTuple):
    """`f(x) = plane[0] + plane[1:] @ x` says class A where `f >= 0`."""

    plane: Vector
    dropped: Mask  # (rows,) the stop-residuals
    statistic: float
    critical: float
    swaps: int
    finished: bool  # False if the steps ran out

    def figures(self) -> dict[str, float]:
        """What a node tells of its elimination."""
        gate = {"statistic": self.statistic, "critical": self.critical}
        counts = {"dropped": int(self.dropped.sum()), "swaps": self.swaps}
        return {**gate, **counts} if self.finished else {**gate, **counts, "unfinished": 1}


def eliminate(rows: FuzzyRows, rules: Rules, random: np.random.Generator) -> Discriminant:
    """Stage 1, then stage 2: crisp residuals first, and fuzzy ones only while the gate fails."""
    system = _System(rows, rules)
    steps, swaps = rules.steps, 0
    while steps:
        steps -= stage_two(system.tableau, system.crisp, rules.worst_first, steps)
        if not steps or system.statistic() < system.critical():
            break
        if system.residuals().any():
            steps -= stage_two(system.tableau, ~system.crisp, rules.worst_first, 1)
        else:
            system.swap(random)
            steps, swaps = steps - 1, swaps + 1
    if not steps:
        system.tableau.live[system.residuals()] = False
    return Discriminant(
        system.plane(), system.dropped(), system.statistic(), system.critical(), swaps, finished=steps > 0
    )


class _System:
    """The inequalities of a node's rows. Pivoting sees each varying coordinate stretched to [0, 1]."""

    def __init__(self, rows: FuzzyRows, rules: Rules) -> None:
        self.rows, self.rules = rows, rules
        low, width = rows.points.min(axis=0), np.ptp(rows.points, axis=0)
        self.varying = width > NARROWEST
        self.low, self.width = low[self.varying], width[self.varying]
        self.size = 1 + len(self.low)
        self.tableau = Tableau.empty(self.size)
        self.crisp = np.concatenate([np.ones(self.size, np.bool_), rows.memberships == 1])
        self.fuzzy = np.flatnonzero(rows.memberships < 1)  # the rows not yet swapped
        self.weight = float(rows.weights.sum())
        self._add(rows.points, rows.in_a)

    def residuals(self) -> Mask:
        return self.tableau.live & (self.tableau.constants < -TOLERANCE)

    def statistic(self) -> float:
        """The sum over fuzzy rows of `(mu - q)^2 / mu`, where q is 1 if the row lands in its own class."""
        slacks, margin = self.tableau.constants[self.size + self.fuzzy], self.rules.margin
        placed = np.where(
            self.rows.in_a[self.fuzzy], slacks + margin > -TOLERANCE, slacks + 1 - margin > TOLERANCE
        )
        memberships = self.rows.memberships[self.fuzzy]
        return float(self.rows.weights[self.fuzzy] @ ((memberships - placed) ** 2 / memberships))

    def critical(self) -> float:
        """The chi-square quantile for as many degrees of freedom as rows less coefficients, at least 1."""
        return float(chdtri(max(1.0, self.weight - len(self.varying) - 1), self.rules.alpha))

    def swap(self, random: np.random.Generator) -> None:
        """Replace the next fuzzy row by five crisp ones near it, `round(5 mu)` of them of its class."""
        row, self.fuzzy = self.fuzzy[0], self.fuzzy[1:]
        point = self.rows.points[row]
        kept = np.arange(COPIES) < int(COPIES * self.rows.memberships[row] + 0.5)
        self.tableau.withdraw(self.size + row)
        self.crisp = np.concatenate([self.crisp, np.ones(COPIES, np.bool_)])
        self.weight += (COPIES - 1) * self.rows.weights[row]
        self._add(
            point * random.uniform(1 - JITTER, 1 + JITTER, (COPIES, len(point))), kept == self.rows.in_a[row]
        )

    def dropped(self) -> Mask:
        """The rows that left the system as stop-residuals, not by a swap."""
        unswapped = self.rows.memberships == 1
        unswapped[self.fuzzy] = True
        dropped: Mask = unswapped & ~self.tableau.live[self.size : self.size + len(unswapped)]
        return dropped

    def plane(self) -> Vector:
        """The current solution, in the rows' own coordinates."""
        intercept, slopes = self.tableau.constants[0], self.tableau.constants[1 : self.size] / self.width
        plane = np.zeros(1 + len(self.varying))
        plane[0] = intercept - slopes @ self.low
        plane[1:][self.varying] = slopes
        return plane

    def _add(self, points: Matrix, in_a: Mask) -> None:
        normals = np.column_stack([np.ones(len(points)), (points[:, self.varying] - self.low) / self.width])
        normals[~in_a] *= -1
        self.tableau = self.tableau.extended(
            normals, np.where(in_a, self.rules.margin, 1 - self.rules.margin)
        )
        stage_one(self.tableau, self.rules.start == "largest", self.rules.start == "violated")
