"""Cutting one column into a few named bins, for drift and for the groups of a protected column."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from stolp_core.arrays import Indices, Vector
from stolp_core.columns import UNSEEN

MOST_LEVELS = 20

Spell = Callable[[float], object]


@dataclass(frozen=True)
class Binning:
    """The bins are the ranges between `edges`, each with its lower end, then `singles`, then the blanks."""

    names: tuple[str, ...]
    edges: Vector
    singles: Vector

    def __len__(self) -> int:
        return len(self.edges) + len(self.singles) + 2

    def place(self, cells: Vector) -> Indices:
        """Each cell's bin."""
        cells = np.ascontiguousarray(cells)
        bins = np.zeros(len(cells), np.int64)
        for edge in self.edges.tolist():  # so few that this beats a binary search
            bins += cells >= edge
        for place, single in enumerate(self.singles.tolist(), len(self.edges) + 1):
            bins[cells == single] = place
        bins[np.isnan(cells)] = len(self) - 1
        return bins


def even_starts(weights: Vector, parts: int) -> Indices:
    """Where each of up to `parts` runs of even weight starts. An item goes where its middle falls."""
    middles = (np.cumsum(weights) - weights / 2) / weights.sum()
    return np.flatnonzero(np.diff((middles * parts).astype(np.int64).clip(max=parts - 1), prepend=-1))


def bin_numbers(
    cells: Vector, weights: Vector, parts: int, spell: Spell, special: Sequence[float] = ()
) -> Binning:
    """Up to `parts` ranges of even weight, or one for each value if they are as few, and the special ones."""
    ordinary = ~(np.isnan(cells) | np.isin(cells, special))
    values, totals = _totals(cells[ordinary], weights[ordinary])
    edges = (values if len(values) <= parts else values[even_starts(totals, parts)])[1:]
    names = (*range_names(edges, spell), *(f"special {spell(value)}" for value in special), "(blank)")
    return Binning(names, edges, np.array(special, np.float64))


def bin_levels(cells: Vector, weights: Vector, spell: Spell) -> Binning:
    """The `MOST_LEVELS` heaviest levels, with one bin for the others and one for those never seen."""
    filled = ~np.isnan(cells)
    levels, totals = _totals(cells[filled], weights[filled])
    kept = levels[np.sort(np.argsort(-totals, kind="stable")[:MOST_LEVELS])]
    names = ("(other)", *(str(spell(level)) for level in kept.tolist()), "(unseen)", "(blank)")
    return Binning(names, np.empty(0), np.append(kept, UNSEEN))


def range_names(edges: Vector, spell: Spell) -> list[str]:
    ends = [spell(edge) for edge in edges.tolist()]
    if not ends:
        return ["any value"]
    return [f"under {ends[0]}", *(f"{a} to under {b}" for a, b in pairwise(ends)), f"{ends[-1]} and over"]


def _totals(cells: Vector, weights: Vector) -> tuple[Vector, Vector]:
    values, places = np.unique(cells, return_inverse=True)
    return values, np.bincount(places, weights).astype(np.float64)
