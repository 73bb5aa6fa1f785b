"""The fuzzy tree as Samko, Bobrova and German published it: each node eliminates residuals."""

from collections import deque
from dataclasses import dataclass
from typing import Literal

import numpy as np

from stolp_core.methods.fuzzy_tree.elimination import FuzzyRows, Rules, eliminate
from stolp_core.methods.fuzzy_tree.tableau import TOLERANCE
from stolp_core.methods.hard_trees import admit_rows, pruned, share_leaf, subjects
from stolp_core.methods.params import param
from stolp_core.methods.protocol import Sample, Shape
from stolp_core.methods.trees.fitted import LARGEST_COEFFICIENT, Trees
from stolp_core.methods.trees.nodes import ACCEPT, REJECT, Node
from stolp_core.methods.trees.params import TreeParams

MAX_WORK = 10**9  # trees x rows x (ROW_WORK + coordinates^2)
ROW_WORK = 4000


@dataclass(frozen=True, kw_only=True)
class FuzzyTreeParams(TreeParams):
    """The parameters of every tree, and those of residual elimination."""

    significance: float = param(0.05, "`published`: the level of the chi-square gate.", within=(1e-9, 0.999))
    start: Literal["largest", "violated", "table_order"] = param(
        "largest",
        "`published`: the row on which stage 1 pivots each coefficient out: the one with the largest entry, "
        "the first violated one, or simply the first, so that the table's top rows are the start.",
    )
    pivot: Literal["worst", "least_index"] = param(
        "worst", "`published`: stage 2 takes the worst residual and its largest entry, or the first of each."
    )
    margins: Literal["symmetric", "paper"] = param(
        "symmetric", "`published`: the classes ask for f >= 1/2 and f <= -1/2, or for f >= 0 and f <= -1."
    )
    max_steps: int = param(2000, "`published`: the most pivots and swaps at one node.", within=(1, 20_000))
    max_depth: int = param(30, "`published`: the most discriminants on one path.", within=(1, 100))
    min_leaf: float = param(
        0.0, "`published`: the least weight of rows on each side of a discriminant.", within=(0, 1e18)
    )


def admit(shape: Shape, params: FuzzyTreeParams) -> None:
    """Refuse a table that residual elimination would take too long over."""
    trees = len(subjects(len(shape.class_rows)))
    admit_rows(shape.rows, MAX_WORK // (trees * (ROW_WORK + shape.coordinates**2)))


def fit(sample: Sample, params: FuzzyTreeParams, seed: int) -> Trees:
    """One tree, whose class A is the first of two classes, or one for each class against the rest."""
    random = np.random.default_rng(seed)
    trees, cut_short, notes = {}, 0, []
    for subject in subjects(sample.classes):
        rows = _against_rest(sample, subject)
        trees[subject] = tree = _grow(rows, params, random)
        cut_short += sum("unfinished" in node.figures for node in tree)
        if params.pruning:
            trees[subject] = pruned(tree, rows.points, rows.in_a, rows.weights, params.pruning, TOLERANCE)
    if cut_short:
        notes.append(f"Nodes that reached `max_steps` and dropped their last residuals: {cut_short:,}.")
    if any(tree[0].kind == "leaf" for tree in trees.values()):
        notes.append("A tree has no discriminant, so it answers every row alike.")
    return Trees.of(trees, sample.points.shape[1], tolerance=TOLERANCE, notes=notes)


def _against_rest(sample: Sample, subject: int) -> FuzzyRows:
    """A row that is less than half on its own side counts for the other. Other classes share its doubt."""
    own = sample.labels == subject
    doubts = np.zeros(len(own)) if sample.memberships is None else 1 - sample.memberships
    doubts = np.where(own, doubts, doubts / (sample.classes - 1))
    return FuzzyRows(sample.points, own ^ (doubts > 0.5), np.maximum(doubts, 1 - doubts), sample.weights)


def _grow(everything: FuzzyRows, params: FuzzyTreeParams, random: np.random.Generator) -> list[Node]:
    """Breadth first. A side gets a child if a dropped row lies wrongly there; the gate excused any others."""
    margin = 0.5 if params.margins == "symmetric" else 0.0
    rules = Rules(params.start, params.pivot == "worst", margin, params.significance, params.max_steps)
    tree: list[Node] = []
    waiting = deque([(everything, 0)])
    while waiting:
        rows, depth = waiting.popleft()
        node = share_leaf(rows.weights[rows.in_a].sum(), rows.weights[~rows.in_a].sum())
        tree.append(node)
        if depth == params.max_depth or rows.in_a.all() or not rows.in_a.any():
            continue
        found = eliminate(rows, rules, random)
        node.figures = {**node.figures, **found.figures()}
        if not (np.abs(found.plane) <= LARGEST_COEFFICIENT).all():
            continue
        says_a = found.plane[0] + rows.points @ found.plane[1:] >= -TOLERANCE
        lighter = min(rows.weights[says_a].sum(), rows.weights[~says_a].sum())
        if lighter == 0 or lighter < params.min_leaf:
            continue
        exits = [ACCEPT, REJECT]
        for place, side in enumerate((says_a, ~says_a)):
            if (side & found.dropped & (says_a != rows.in_a)).any():
                exits[place] = len(tree) + len(waiting)
                waiting.append((rows.take(side), depth + 1))
        tree[-1] = Node("discriminant", [found.plane], exits, figures=node.figures)
    return tree
