"""Tells what a method has learned in the user's names and units.

Each coordinate is told as a *term*: a number by its column's name and in its own unit, anything else by a
name such as `evidence(income)` or `home = rent`, whose values `terms` spells out.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stolp_core.arrays import Vector
from stolp_core.cells import Cell, Label, plain, to_text
from stolp_core.columns import Column
from stolp_core.methods.protocol import Json
from stolp_core.scales.scale import BLANK_STATE, FIRST_LEVEL_STATE, UNSEEN_STATE, Curve, Scale


@dataclass(frozen=True)
class Legend:
    """The `protocol.Legend` of one model."""

    scale: Scale
    classes: tuple[Label, ...]

    def label(self, index: int) -> Label:
        return self.classes[index]

    def feature(self, column: int) -> str:
        return self.scale.columns.all[column].name

    def values(self, cells: Vector) -> dict[str, Cell]:
        return self.scale.columns.values(cells)

    def value(self, column: int, cell: float) -> Cell:
        return self.scale.columns.all[column].decode(cell)

    def plane(self, intercept: float, coefficients: Vector) -> Json:
        offsets, units = self._lines
        return {
            "intercept": float(intercept + coefficients @ offsets),
            "coefficients": dict(zip(self._names, (coefficients * units).tolist(), strict=True)),
        }

    def terms(self) -> list[Json]:
        return [self._term(name, curve) for name, curve in zip(self._names, self.scale.curves, strict=True)]

    @cached_property
    def _lines(self) -> tuple[Vector, Vector]:
        offsets, units = np.array([curve.line for curve in self.scale.curves]).T
        return offsets, units

    @cached_property
    def _names(self) -> list[str]:
        names = [self._name(curve) for curve in self.scale.curves]
        uses = Counter(names)  # a user's column may happen to bear a term's name
        return [name if uses[name] == 1 else f"{name} #{place}" for place, name in enumerate(names, 1)]

    def _name(self, curve: Curve) -> str:
        column = self.scale.columns.all[curve.source]
        if curve.kind == "indicator":
            value = _state_value(column, curve.subject or BLANK_STATE)
            return f"{column.name} is blank" if value is None else f"{column.name} = {to_text(value)}"
        if curve.kind == "linear":
            return column.name
        subject = "" if curve.subject is None else f" for {to_text(self.label(curve.subject))}"
        return f"{curve.kind}({column.name}){subject}"

    def _term(self, name: str, curve: Curve) -> Json:
        column = self.scale.columns.all[curve.source]
        term: Json = {"name": name, "column": column.name, "kind": curve.kind}
        if curve.kind == "indicator":
            return term | {"value": _state_value(column, curve.subject or BLANK_STATE)}
        offset, unit = curve.line
        heights = ((curve.states - offset) / (unit or 1.0)).tolist()
        if column.type == "category":
            term["unseen"] = heights[UNSEEN_STATE]
        elif curve.kind != "linear":
            term["curve"] = np.column_stack([curve.knots, curve.heights]).tolist()
        elif len(curve.knots) > 1:
            term["clipped_to"] = curve.knots.tolist()
        return term | {
            "states": [
                [_state_value(column, state), height]
                for state, height in enumerate(heights)
                if column.type != "category" or state != UNSEEN_STATE
            ]
        }


def _state_value(column: Column, state: int) -> Cell:
    if state == BLANK_STATE:
        return None
    if column.type == "category":
        return column.decode(state - FIRST_LEVEL_STATE)
    return plain(column.special_values[state - 1])
