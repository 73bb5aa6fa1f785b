"""A part of a tree that fits on a page, each plane told by the terms that move it most."""

import heapq
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stolp_core.arrays import Indices, Vector
from stolp_core.methods.trees.fitted import Trees
from stolp_core.model import Model
from stolp_service.console.versions.objects import moments
from stolp_service.schema import Json

MOST_NODES = 63
MOST_LEVELS = 6


class Term(NamedTuple):
    """`effect` is how far the plane's value moves when the term rises by one standard deviation."""

    name: str
    coefficient: float  # in the term's own unit
    effect: float


class Plane(NamedTuple):
    """An intercept, and the terms in use, the largest effect first."""

    intercept: float
    terms: list[Term]


@dataclass(frozen=True)
class Outline:
    """One model's trees, as a page reads them."""

    model: Model
    trees: Trees

    def branch(self, top: int) -> dict[int, Json]:
        """The heaviest nodes from `top` down, by id. One whose children are not among them is a stub."""
        shown = {top: self._node(top)}
        waiting = [(0.0, top, 1)]
        while waiting and len(shown) < MOST_NODES:
            _, parent, level = heapq.heappop(waiting)
            for child in shown[parent]["children"]:
                shown[child] = self._node(child)
                if level + 1 < MOST_LEVELS:
                    heapq.heappush(waiting, (-(shown[child]["rows"] or 0), child, level + 1))
        return shown

    def ancestors(self, node: int) -> list[int]:
        """From the root down to the node's parent."""
        line = []
        while (node := int(self._parents[node])) >= 0:
            line.append(node)
        return line[::-1]

    def _node(self, node: int) -> Json:
        told = self.trees.tell(node, self.model.legend)
        planes = zip(told["planes"], self.trees.planes(node), strict=True)
        return told | {"planes": [self._ranked(*plane) for plane in planes], "below": self._below[node]}

    def _ranked(self, told: Json, plane: Vector) -> Plane:
        effects = (plane[1:] * self._deviations).tolist()
        terms = [
            Term(f"[{name}]" if curve.kind == "indicator" else name, coefficient, effect)
            for (name, coefficient), effect, curve in zip(
                told["coefficients"].items(), effects, self.model.scale.curves, strict=True
            )
            if coefficient
        ]
        return Plane(told["intercept"], sorted(terms, key=lambda term: -abs(term.effect)))

    @cached_property
    def _deviations(self) -> Vector:
        return moments(self.model)[1]

    @cached_property
    def _parents(self) -> Indices:
        exits = self.trees.nodes.exits
        parents = np.full(len(exits), -1)
        parents[exits[exits >= 0]] = np.nonzero(exits >= 0)[0]
        return parents

    @cached_property
    def _below(self) -> list[int]:
        """How many nodes lie under each."""
        below = [0] * len(self._parents)
        for node, parent in reversed(list(enumerate(self._parents.tolist()))):
            if parent >= 0:
                below[parent] += 1 + below[node]
        return below
