"""Separate2Set as published: separate two sets by a plane normal to their inter-centre vector, or else cut
off what can be separated, or else split one of them.

The paper builds a tree for each class. The two have the same links, so they are stored and walked as one.
"""

import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stolp_core.arrays import Vector
from stolp_core.methods.hard_trees import admit_rows, pruned, share_leaf, subjects
from stolp_core.methods.hyperplanes.balls import (
    Ball,
    Space,
    ball_plane,
    between,
    least_gap,
    normal_plane,
    separability,
)
from stolp_core.methods.params import param
from stolp_core.methods.protocol import Sample, Shape
from stolp_core.methods.trees.fitted import Trees
from stolp_core.methods.trees.nodes import ACCEPT, REJECT, Kind, Node
from stolp_core.methods.trees.params import TreeParams

MAX_WORK = 12 * 10**9  # trees x rows^2 x coordinates
LEAST_COORDINATES = 10  # fewer cost no less, as the work is then in the nodes
MAX_NODES = 100_000
MAX_COEFFICIENTS = 10**7  # nodes x coordinates


@dataclass(frozen=True, kw_only=True)
class HyperplanesParams(TreeParams):
    """The parameters of every tree, and those of Separate2Set."""

    nested: float = param(
        0.2, "`published`: the lambda up to which two sets count as nested, and one is split.", within=(0, 1)
    )
    route_both: bool = param(
        False, "`published`: a split divides both classes, instead of giving each child all of the other."
    )
    min_weight: float = param(
        0.0, "`published`: a pair of sets that weighs less becomes a leaf.", within=(0, 1e18)
    )
    max_nodes: int = param(MAX_NODES, "`published`: the most nodes, over all trees.", within=(1, MAX_NODES))


class Pair(NamedTuple):
    """What a node has to tell apart: points of the tree's class, and points of the rest."""

    first: Ball
    second: Ball


class Step(NamedTuple):
    """A node whose exits are decisions, or pairs that are still to be separated."""

    kind: Kind
    planes: list[Vector]
    exits: list[int | Pair]


def admit(shape: Shape, params: HyperplanesParams) -> None:
    """Refuse a table that would take too long: RMIN and the tree can both be quadratic in the rows."""
    trees = len(subjects(len(shape.class_rows)))
    admit_rows(shape.rows, math.isqrt(MAX_WORK // (trees * max(shape.coordinates, LEAST_COORDINATES))))


def fit(sample: Sample, params: HyperplanesParams, seed: int) -> Trees:
    """One tree, whose class 1 is the first of two classes, or one for each class. Nothing is random."""
    gap = least_gap(sample.points)
    nodes = min(params.max_nodes, MAX_COEFFICIENTS // sample.points.shape[1])
    limit = max(1, nodes // len(subjects(sample.classes)))
    trees, full, notes = {}, False, []
    for subject in subjects(sample.classes):
        trees[subject] = tree = _grow(_against_rest(sample, subject, gap), params, limit)
        full |= len(tree) >= limit - 1
        if params.pruning:
            targets = sample.labels == subject
            trees[subject] = pruned(tree, sample.points, targets, sample.weights, params.pruning)
    if full:
        notes.append(
            f"A tree reached its limit of {limit:,} nodes (see `max_nodes`), so some rows may stay mixed. "
            "`route_both`, `min_weight` or the `robust` variant gives smaller trees."
        )
    return Trees.of(trees, sample.points.shape[1], notes=notes)


def _against_rest(sample: Sample, subject: int, gap: float) -> Pair:
    """Repeated rows of a class become one heavier point."""
    marked = np.column_stack([sample.labels != subject, sample.points])
    distinct, places = np.unique(marked, axis=0, return_inverse=True)
    weights = np.bincount(places, sample.weights).astype(np.float64)
    space = Space(np.ascontiguousarray(distinct[:, 1:]), weights, gap)
    return Pair(*(Ball.around(space, np.flatnonzero(distinct[:, 0] == side)) for side in (0, 1)))


def _grow(everything: Pair, params: HyperplanesParams, limit: int) -> list[Node]:
    """Step 2 of the paper: pairs are taken breadth first, each by the first rule that applies."""
    tree: list[Node] = []
    waiting = deque([everything])
    while waiting:
        first, second = waiting.popleft()
        apart, step = separability(first, second), None
        if len(tree) + len(waiting) + 3 <= limit and first.weight + second.weight >= params.min_weight:
            step = _separate(first, second, apart, params.nested) or _split(first, second, params.route_both)
        node = share_leaf(first.weight, second.weight)
        node.figures = {**node.figures, "separability": apart}
        if step:
            exits = []
            for way in step.exits:
                if isinstance(way, Pair):
                    waiting.append(way)
                exits.append(len(tree) + len(waiting) if isinstance(way, Pair) else way)
            node = Node(step.kind, step.planes, exits, figures=node.figures)
        tree.append(node)
    return tree


def _separate(first: Ball, second: Ball, apart: float, nested: float) -> Step | None:
    """Ball separation, normal separation or a cut; None if the sets are nested or nothing can be cut off."""
    if apart < 1 and apart <= nested:
        return None
    direction = second.centre - first.centre
    ours, theirs = first.along(direction), second.along(direction)
    high, low = ours.max(), theirs.min()
    if high < low:
        plane = ball_plane(first, second)
        if apart >= 1 and high < plane[0] < low:
            return Step("ball", [plane], [ACCEPT, REJECT])
        return Step("normal", [normal_plane(direction, between(first, second, high, low))], [ACCEPT, REJECT])

    only_ours, only_theirs = ours < low, theirs > high
    cut = Step("cut", [], [])
    if only_ours.any():
        cut.planes.append(normal_plane(direction, between(first, second, ours[only_ours].max(), low)))
        cut.exits.append(ACCEPT)
    if only_theirs.any():
        cut.planes.append(-normal_plane(direction, between(first, second, high, theirs[only_theirs].min())))
        cut.exits.append(REJECT)
    cut.exits.append(Pair(first.part(~only_ours), second.part(~only_theirs)))
    return cut if cut.planes else None


def _split(first: Ball, second: Ball, route_both: bool) -> Step | None:
    """Divide the heavier set, or the other if that is one point; None if both are."""
    for ball, other in ((first, second), (second, first))[:: 1 if first.weight >= second.weight else -1]:
        if ball.halves is None:
            continue
        plane, *halves = ball.halves
        exits: list[int | Pair] = []
        for half, above in zip(halves, (True, False), strict=True):
            rival = other
            if route_both:
                here = other.is_above(plane) == above
                if not here.any():
                    exits.append(ACCEPT if ball is first else REJECT)
                    continue
                rival = other.part(here)
            exits.append(Pair(half, rival) if ball is first else Pair(rival, half))
        return Step("split", [plane], exits)
    return None
