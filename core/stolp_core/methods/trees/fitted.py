"""Fitted trees: what is stored, how they answer and how they are told."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stolp_core.arrays import Indices, Matrix, Vector
from stolp_core.cells import plain
from stolp_core.checks import moderate, within
from stolp_core.errors import refusal, require
from stolp_core.methods.protocol import Json, Legend, Page, Verdict
from stolp_core.methods.trees.nodes import ACCEPT, KINDS, MAX_EXITS, NO_EXIT, REJECT, Node, Nodes, flatten
from stolp_core.methods.trees.traversal import traverse

LARGEST_COEFFICIENT = 1e250  # times any coordinate, it is still finite
STEPS_SHOWN = 20
USUAL_FIGURES = ["rows", "statistic", "critical"]


@dataclass(frozen=True)
class Trees:
    """One tree for two classes, else one for each class against the rest."""

    subjects: Indices  # (trees,) the class that each tree tells from the rest
    nodes: Nodes
    soft: bool
    tolerance: float
    figure_names: list[str]
    figures: Matrix  # (nodes, names) NaN where a node has no such figure
    notes: list[str]

    @classmethod
    def of(
        cls,
        trees: Mapping[int, Sequence[Node]],
        coordinates: int,
        *,
        soft: bool = False,
        tolerance: float = 0.0,
        notes: Sequence[str] = (),
    ) -> Trees:
        """From trees by their subjects: either of two classes, or every class in order."""
        nodes = [node for tree in trees.values() for node in tree]
        own_names = (name for node in nodes for name in node.figures)
        names = list(dict.fromkeys([*USUAL_FIGURES, *own_names]))
        figures = np.array([[node.figures.get(name, np.nan) for name in names] for node in nodes], np.float64)
        flat = flatten(list(trees.values()), coordinates)
        return cls(np.array(list(trees), np.int64), flat, soft, tolerance, names, figures, list(notes))

    def judge(self, points: Matrix) -> Verdict:
        """The label is the class with the highest log-odds; a lone tree's subject wins a tie."""
        margins = self._margins(points, summed=False)
        if len(self.subjects) > 1:
            return Verdict(margins, margins.argmax(axis=1))
        subject = self.subjects[0]
        return Verdict(
            margins, None if self.soft else np.where(margins[:, subject] >= 0, subject, 1 - subject)
        )

    def _margins(self, rows: Matrix, *, summed: bool) -> Matrix:
        roots, _, exits, starts, planes, log_odds = self.nodes
        answers = traverse(rows, roots, exits, starts, planes, log_odds, self.soft, self.tolerance, summed)
        if len(roots) > 1:
            return answers
        margins = np.zeros((len(rows), 2))
        margins[:, self.subjects[0]] = answers[:, 0]
        return margins

    @cached_property
    def _slopes(self) -> Matrix:
        return np.ascontiguousarray(self.nodes.planes[:, 1:].T)

    def addends(self, point: Vector) -> Matrix:
        """Each coordinate's part in the value of each plane."""
        return self._slopes * point[:, None]

    def margins(self, sums: Matrix) -> Matrix:
        return self._margins(sums, summed=True)

    def evidence(self, point: Vector, legend: Legend, confidential: bool) -> Json:
        """The path by the likelier side of each plane, or its last steps if it is long.

        Of several trees, it is in the one that gives its class the highest log-odds.
        """
        tree = int(self._margins(point[None], summed=False).argmax()) if len(self.subjects) > 1 else 0
        steps, end = self._path(int(self.nodes.roots[tree]), point)
        path = []
        for node, values in steps[-STEPS_SHOWN:]:
            told: Json = {"id": node, "kind": KINDS[self.nodes.kinds[node]]}
            if not confidential:
                told["planes"] = [
                    legend.plane(plane[0], plane[1:]) | {"value": value}
                    for plane, value in zip(self.planes(node), values, strict=True)
                ]
            path.append(told)
        return {
            "class": legend.label(int(self.subjects[tree])),
            "steps": len(steps),
            "path": path,
            "end": {ACCEPT: "accept", REJECT: "reject", NO_EXIT: "leaf"}[end],
        }

    def _path(self, node: int, point: Vector) -> tuple[list[tuple[int, list[float]]], int]:
        """Each node on the way with its planes' values, and the exit that ends it."""
        steps, extended = [], np.concatenate([[1.0], point])
        while node >= 0:
            values = (self.planes(node) * extended).cumsum(axis=1)[:, -1].tolist()  # in scoring's order
            steps.append((node, values))
            reached = [value + self.tolerance >= 0 for value in values]
            node = int(self.nodes.exits[node, [*reached, True].index(True)])
        return steps, node

    def planes(self, node: int) -> Matrix:
        """A node's planes, shape (planes, 1 + coordinates), the intercept first."""
        return self.nodes.planes[self.nodes.plane_starts[node] : self.nodes.plane_starts[node + 1]]

    def summary(self) -> Json:
        exits = self.nodes.exits
        depths = [0] * len(exits)
        for parent, child in zip(np.nonzero(exits >= 0)[0].tolist(), exits[exits >= 0].tolist(), strict=True):
            depths[child] = depths[parent] + 1
        return {
            "trees": len(self.subjects),
            "nodes": len(exits),
            "leaves": int((exits[:, 0] == NO_EXIT).sum() + (exits < NO_EXIT).sum()),  # a decision is one too
            "depth": max(depths),
            "routing": "soft" if self.soft else "hard",
        }

    def warnings(self) -> list[str]:
        return list(self.notes)

    def structure(self, legend: Legend, page: Page) -> Json:
        if page.row is not None:
            raise refusal("A tree stores no rows. Predict with `explain=true` for a row's path.", "row")
        total = len(self.nodes.kinds)
        return {
            "total": total,
            "routing": "soft" if self.soft else "hard",
            "nodes": [self.tell(node, legend) for node in range(total)[page.offset :][: page.limit]],
            "terms": legend.terms(),
        }

    def tell(self, node: int, legend: Legend) -> Json:
        """One node, as the structure lists it."""
        roots, kinds, all_exits, _, _, log_odds = self.nodes
        planes = self.planes(node)
        exits = [one for one in all_exits[node].tolist() if one != NO_EXIT]
        told = {
            "id": node,
            "class": legend.label(int(self.subjects[np.searchsorted(roots, node, "right") - 1])),
            "kind": KINDS[kinds[node]],
            "planes": [legend.plane(plane[0], plane[1:]) for plane in planes],
            "children": [one for one in exits if one >= 0],
            "exits": [{ACCEPT: "accept", REJECT: "reject"}.get(one, one) for one in exits],
            "log_odds": None if len(planes) else float(log_odds[node]),
        }
        figures = zip(self.figure_names, self.figures[node].tolist(), strict=True)
        return {name: plain(value) if np.isfinite(value) else None for name, value in figures} | told

    def kept_cells(self) -> tuple[Vector, Indices]:
        return np.empty(0), np.empty(0, np.int64)

    def check(self, columns: int, coordinates: int, classes: int) -> None:
        roots, kinds, exits, plane_starts, planes, log_odds = self.nodes
        count = len(kinds)
        allowed = [[0], [1]] if classes == 2 else [list(range(classes))]
        require(classes >= 2 and self.subjects.tolist() in allowed, "classes")
        require(len(roots) == len(self.subjects) and roots[0] == 0, "trees")
        require(within(roots, 0, count) and (np.diff(roots) > 0).all(), "trees")
        require(
            exits.shape == (count, MAX_EXITS) and len(log_odds) == len(plane_starts) - 1 == count, "nodes"
        )
        require(within(kinds, 0, len(KINDS)) and (exits >= REJECT).all(), "nodes")
        require(self.figures.shape == (count, len(self.figure_names)), "figures")
        require(self.figure_names[: len(USUAL_FIGURES)] == USUAL_FIGURES, "figures")

        require(plane_starts.min() == 0, "planes")
        require(planes.shape == (int(plane_starts.max()), 1 + coordinates), "planes")
        gates, inner = np.diff(plane_starts), exits[:, 0] != NO_EXIT
        require(((gates >= inner) & (gates <= 1 + inner)).all(), "planes")
        used = np.arange(MAX_EXITS) < np.where(inner, gates + 1, 0)[:, None]
        require(((exits != NO_EXIT) == used).all(), "exits")

        # Each node but a root has one parent, and comes after it: so every walk ends.
        parents, children = np.nonzero(exits >= 0)[0], exits[exits >= 0]
        require((children > parents).all(), "exits")
        require(np.array_equal(np.sort(np.append(children, roots)), np.arange(count)), "exits")
        require(moderate(planes, log_odds, self.tolerance, most=LARGEST_COEFFICIENT), "numbers")
