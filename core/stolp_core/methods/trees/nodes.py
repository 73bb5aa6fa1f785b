"""Trees as flat arrays, and a plain way to write one down node by node.

A tree tells one class, its *subject*, from the rest. An inner node has one or two planes and one exit more:
a point leaves by the exit of the first plane that is at least 0 there, or else by the last exit. An exit is a
later node of the same tree, or a decision. A leaf has no exit, and answers with log-odds of the subject: its
plane's value if it has one, else a constant.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

import numpy as np

from stolp_core.arrays import IndexMatrix, Indices, Matrix, Vector

Kind = Literal["leaf", "discriminant", "cut", "split", "ball", "normal"]
KINDS: tuple[Kind, ...] = get_args(Kind)

NO_EXIT = -1
ACCEPT = -2  # the point is of the tree's subject
REJECT = -3
MAX_EXITS = 3


class Nodes(NamedTuple):
    """Trees laid end to end; every node comes after its parent."""

    roots: Indices  # (trees,) ascending
    kinds: Indices  # (nodes,) places in KINDS
    exits: IndexMatrix  # (nodes, MAX_EXITS) padded with NO_EXIT
    plane_starts: Indices  # (nodes + 1,) a node's planes run from its entry to the next
    planes: Matrix  # (planes, 1 + coordinates) the intercept comes first
    log_odds: Vector  # (nodes,) the answer of a leaf that has no plane


@dataclass
class Node:
    """One node of a tree under construction. A tree is a list of them, the root first."""

    kind: Kind
    planes: Sequence[Vector] = ()
    exits: Sequence[int] = ()  # places in the tree's list, ACCEPT or REJECT
    log_odds: float = 0.0
    figures: Mapping[str, float] = field(default_factory=dict)  # for the reader: rows, statistic, critical...


def flatten(trees: Sequence[Sequence[Node]], coordinates: int) -> Nodes:
    """The arrays of some trees."""
    nodes = [node for tree in trees for node in tree]
    sizes = [len(tree) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    exits = np.array([[*node.exits, *[NO_EXIT] * (MAX_EXITS - len(node.exits))] for node in nodes], np.int64)
    planes = np.array([plane for node in nodes for plane in node.planes], np.float64)
    return Nodes(
        roots=roots,
        kinds=np.array([KINDS.index(node.kind) for node in nodes], np.int64),
        exits=np.where(exits < 0, exits, exits + np.repeat(roots, sizes)[:, None]),
        plane_starts=np.cumsum([0, *(len(node.planes) for node in nodes)]),
        planes=planes.reshape(-1, 1 + coordinates),
        log_odds=np.array([node.log_odds for node in nodes], np.float64),
    )
