"""What the published trees share: they route a row by one path, and a leaf answers with its class share."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from stolp_core.arrays import Indices, Mask, Matrix, Vector
from stolp_core.errors import refusal
from stolp_core.methods.trees.growth import Group, Grown, Score
from stolp_core.methods.trees.nodes import Node
from stolp_core.methods.trees.pruning import prune


def subjects(classes: int) -> range:
    """The classes that get a tree against the rest. Of two, the first is the papers' first class."""
    return range(classes if classes > 2 else 1)


def admit_rows(rows: int, most: int) -> None:
    """Refuse more rows than a published fit can take, with the way out."""
    if rows > most:
        raise refusal(
            f"With these columns and classes `published` takes at most {most:,} rows, not {rows:,}. "
            "Use the `robust` variant, or fewer rows or columns.",
            "params.variant",
        )


def share_leaf(subject: float, rest: float) -> Node:
    """From the weights of the tree's class and of the rest. Half a row more of each keeps the odds finite."""
    return Node("leaf", log_odds=math.log((subject + 0.5) / (rest + 0.5)), figures={"rows": subject + rest})


def pruned(
    tree: Sequence[Node], points: Matrix, targets: Mask, weights: Vector, level: float, tolerance: float = 0.0
) -> list[Node]:
    """The branches that pass the gate of `robust` on the training rows, each ending in a class share."""
    group = Group(np.column_stack([np.ones(len(points)), points]), targets, weights)
    grown: list[Grown] = []
    waiting = deque([(0, np.arange(len(group.targets)))])
    while waiting:
        place, rows = waiting.popleft()
        grown.append(_counted(group, rows))
        while place >= 0 and tree[place].exits:
            ways = _ways(tree[place], group.design, rows, tolerance)
            if len(ways) > 1:
                grown[-1].kind = tree[place].kind
                grown[-1].gates = [tree[place].planes[way] for way in list(ways)[:-1]]
                grown[-1].children = [len(grown) + len(waiting) + child for child in range(len(ways))]
                waiting.extend((tree[place].exits[way], part) for way, part in ways.items())
                break
            place = tree[place].exits[next(iter(ways))]  # a node that divides no rows is passed over
    return prune(grown, level)


def _ways(node: Node, design: Matrix, rows: Indices, tolerance: float) -> dict[int, Indices]:
    """The rows that leave by each exit that any row takes."""
    reached = design[rows] @ np.transpose(node.planes) >= -tolerance
    taken = np.where(reached.any(axis=1), reached.argmax(axis=1), len(node.planes))
    return {way: rows[taken == way] for way in np.unique(taken).tolist()}


def _counted(group: Group, rows: Indices) -> Grown:
    """A leaf with its log loss. Each leaf costs a plane, so it has a degree of freedom per coordinate."""
    rest, subject = np.bincount(group.targets[rows], group.weights[rows], 2).tolist()
    plane: Vector = np.zeros(group.design.shape[1])
    plane[0] = share_leaf(subject, rest).log_odds
    loss = -sum(part * math.log(part / (subject + rest)) for part in (subject, rest) if part)
    return Grown(Score(plane, loss, len(plane) - 1), subject + rest, subject)
