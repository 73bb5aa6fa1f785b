"""Tells what a method has learned in the user's names and units."""

from dataclasses import dataclass

from stolp_core.arrays import Vector
from stolp_core.cells import Cell, Label
from stolp_core.scales.scale import Scale


@dataclass(frozen=True)
class Legend:
    """The `protocol.Legend` of one model."""

    scale: Scale
    classes: tuple[Label, ...]

    def label(self, index: int) -> Label:
        return self.classes[index]

    def values(self, cells: Vector) -> dict[str, Cell]:
        return self.scale.columns.values(cells)
