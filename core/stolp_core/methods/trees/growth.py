"""Growing a softly routed tree, worst leaf first, so that a small tree is the start of a larger one.

Every node has a *score*, a plane of log-odds that is drawn towards its parent's. A method's `Recipe` says how
to fit a score and how to divide a node; all else is shared.
"""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from stolp_core.arrays import Indices, Mask, Matrix, Vector
from stolp_core.kernels import fitting_kernel
from stolp_core.methods.trees.design import Basis
from stolp_core.methods.trees.nodes import Kind
from stolp_core.methods.trees.traversal import taken

LEAST_WEIGHT = 3.0  # of a node
LEAST_MINORITY = 1.0  # a node with less weight in either class is not divided
LEAST_SHARE = 0.05  # of a row in a node; it rises to a half, hard routing, at HARD_ROWS
HARD_ROWS = 200_000
DIVIDING_ROWS = 4096  # enough to place a dividing plane, if they hold DIVIDING_MINORITY of the rarer class
DIVIDING_MINORITY = 200
STIFFNESS_ROWS = 20_000
BRANCH_COORDINATES = 40  # below the root, only this many are looked at
FLAT = 1e-9  # a variance this small beside the mean square is round-off
OPEN_GATE = 1e3


class Group(NamedTuple):
    """The rows at a node. The first column of `design` is 1, so a plane's value is a plain product."""

    design: Matrix  # (rows, width)
    targets: Mask  # the row is of the tree's subject
    weights: Vector


class Score(NamedTuple):
    plane: Vector  # (width,)
    loss: float  # the weighted sum of residuals
    freedom: float  # effective degrees of freedom


class Division(NamedTuple):
    kind: Kind
    planes: Sequence[Vector]  # one or two, of any length
    freedom: float = 0.0  # the degrees of freedom that placing them has used


class Recipe(NamedTuple):
    """`score(group, parent's plane, stiffness)` fits log-odds; the stiffer, the nearer to the parent's.

    `divide(group, stiffness)` is asked only of a group that holds both classes.
    """

    score: Callable[[Group, Vector, float], Score]
    divide: Callable[[Group, float], Division]


class Manner(NamedTuple):
    """How boldly a tree grows."""

    root_stiffness: float | None  # None leaves it to the data
    stiffness: float
    softness: float
    max_leaves: int


@dataclass
class Grown:
    """A node. Planes are over the sample's own coordinates, with the intercept first."""

    score: Score
    weight: float
    subject_weight: float
    kind: Kind = "leaf"
    gates: Sequence[Vector] = ()
    gate_freedom: float = 0.0
    children: list[int] = field(default_factory=list)


class _Bud(NamedTuple):
    """A leaf that may yet be divided. Buds sort by falling loss, then oldest first."""

    fitness: float
    node: int
    rows: Indices
    shares: Vector
    plane: Vector


class Growth:
    """One tree.

    `prior` stands in for the root's parent. The group's rows must be in random order: a large node's
    dividing plane is placed by its first rows.
    """

    def __init__(self, group: Group, basis: Basis, prior: Vector, recipe: Recipe, manner: Manner) -> None:
        self._recipe, self._manner = recipe, manner
        rows = len(group.design)
        self._least_share = min(max(LEAST_SHARE, 0.5 * rows / HARD_ROWS), 0.5)
        root = _root(group, prior, recipe, manner.root_stiffness)
        self._group, self._basis, plane = _narrowed(group, basis, root.plane)
        self.nodes: list[Grown] = []
        self._buds: list[_Bud] = []
        self._leaves = 1
        self._add(root._replace(plane=plane), group, np.arange(rows), np.ones(rows))

    def grow(self, leaves: int) -> None:
        """Go on until there are this many leaves, or none can be divided."""
        while self._buds and self._leaves < min(leaves, self._manner.max_leaves):
            self._divide(heapq.heappop(self._buds))

    def _divide(self, bud: _Bud) -> None:
        node = self.nodes[bud.node]
        minority = min(node.subject_weight, node.weight - node.subject_weight)
        count = int(max(DIVIDING_ROWS, len(bud.rows) * DIVIDING_MINORITY / minority))
        seen = Group(*_gather(*self._group, bud.rows[:count], bud.shares[:count]))
        if seen.targets.all() or not seen.targets.any():
            return
        kind, planes, freedom = self._recipe.divide(seen, self._manner.stiffness)
        gates, parts = [], []
        rows, shares = bud.rows, bud.shares
        for plane in planes[: self._manner.max_leaves - self._leaves]:
            gate = _sharpened(seen.design, seen.weights, plane, self._manner.softness)
            passed, passed_shares, rows, shares = _route(
                self._group.design, rows, shares, gate, self._least_share
            )
            gates.append(self._basis @ gate)
            parts.append((passed, passed_shares))
        parts.append((rows, shares))
        if min(self._group.weights[rows] @ shares for rows, shares in parts) < LEAST_WEIGHT:
            return
        node.kind, node.gates, node.gate_freedom = kind, gates, freedom
        self._leaves += len(gates)
        for part in parts:
            group = Group(*_gather(*self._group, *part))
            node.children.append(len(self.nodes))
            self._add(self._recipe.score(group, bud.plane, self._manner.stiffness), group, *part)

    def _add(self, score: Score, group: Group, rows: Indices, shares: Vector) -> None:
        weight, subject = float(group.weights.sum()), float(group.weights @ group.targets)
        if weight >= 2 * LEAST_WEIGHT and min(subject, weight - subject) >= LEAST_MINORITY:
            heapq.heappush(self._buds, _Bud(-score.loss, len(self.nodes), rows, shares, score.plane))
        self.nodes.append(Grown(Score(self._basis @ score.plane, score.loss, score.freedom), weight, subject))


def _root(group: Group, prior: Vector, recipe: Recipe, stiffness: float | None) -> Score:
    """The root's score. MacKay's updates find its stiffness: high among many weak coordinates, else low."""
    if stiffness is None:
        stiffness, part = 10.0, Group._make(array[:STIFFNESS_ROWS] for array in group)
        for _ in range(2 if part.targets.any() and not part.targets.all() else 0):
            plane, _, freedom = recipe.score(part, prior, stiffness)
            stiffness = float(np.clip((freedom - 1) / max(np.sum((plane - prior)[1:] ** 2), 1e-9), 0.1, 1e3))
    return recipe.score(group, prior, stiffness)


def _narrowed(group: Group, basis: Basis, root: Vector) -> tuple[Group, Matrix, Vector]:
    """The design for the branches, its basis as a matrix, and the root's plane in it.

    Of a wide design they keep the coordinates that weigh most in the root's score, and that score itself.
    """
    if len(root) - 1 <= BRANCH_COORDINATES:
        return group, basis.times(np.eye(len(root))), root
    effects = np.abs(root[1:]) * group.design[:DIVIDING_ROWS, 1:].std(axis=0)
    kept = np.append(0, 1 + np.sort(np.argsort(-effects, kind="stable")[:BRANCH_COORDINATES]))
    design = np.ascontiguousarray(np.column_stack([group.design[:, kept], group.design @ root]))
    planes = np.column_stack([np.arange(len(root))[:, None] == kept, root])
    return group._replace(design=design), basis.times(planes), np.append(np.zeros(len(kept)), 1.0)


@fitting_kernel
def _gather(
    design: Matrix, targets: Mask, weights: Vector, rows: Indices, shares: Vector
) -> tuple[Matrix, Mask, Vector]:
    """The `Group` of some rows, each weighing its share."""
    count, width = len(rows), design.shape[1]
    own_design = np.empty((count, width))
    own_targets, own_weights = np.empty(count, np.bool_), np.empty(count)
    for place in range(count):
        row = rows[place]
        own_targets[place], own_weights[place] = targets[row], weights[row] * shares[place]
        for j in range(width):
            own_design[place, j] = design[row, j]
    return own_design, own_targets, own_weights


@fitting_kernel
def _sharpened(design: Matrix, weights: Vector, plane: Vector, softness: float) -> Vector:
    """The plane scaled so that its values have a deviation of 1 / softness; everything passes a flat one."""
    values = np.dot(design, plane)
    weight = total = squares = 0.0
    for row in range(len(values)):
        weight += weights[row]
        total += weights[row] * values[row]
        squares += weights[row] * values[row] ** 2
    variance = squares / weight - (total / weight) ** 2
    gate = np.zeros(len(plane))
    if variance <= FLAT * squares / weight:
        gate[0] = OPEN_GATE
        return gate
    for j in range(len(plane)):
        gate[j] = plane[j] / (softness * np.sqrt(variance))
    return gate


@fitting_kernel
def _route(
    design: Matrix, rows: Indices, shares: Vector, gate: Vector, least: float
) -> tuple[Indices, Vector, Indices, Vector]:
    """The rows and shares that pass a gate, then those that are left."""
    count = len(rows)
    passed, passed_shares = np.empty(count, np.int64), np.empty(count)
    left, left_shares = np.empty(count, np.int64), np.empty(count)
    passing = leaving = 0
    for place in range(count):
        value = 0.0
        for j in range(len(gate)):
            value += gate[j] * design[rows[place], j]
        part = taken(shares[place], value, least)
        passed[passing], passed_shares[passing] = rows[place], part
        left[leaving], left_shares[leaving] = rows[place], shares[place] - part
        passing += part > 0
        leaving += part < shares[place]
    return passed[:passing], passed_shares[:passing], left[:leaving], left_shares[:leaving]
