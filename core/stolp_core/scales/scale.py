"""A frozen scale: from a row's cells to the coordinates that a method sees.

Whatever its name, a scale is a list of curves, one a coordinate, and so one kernel applies them all.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from stolp_core.arrays import Indices, Matrix, Vector
from stolp_core.checks import moderate
from stolp_core.columns import Column, Columns
from stolp_core.errors import require
from stolp_core.kernels import inlined, scoring_kernel
from stolp_core.methods.params import ScaleName

# A cell's state is its place in `Curve.states`: blank, then a number's special values in order,
# or a category's unseen state and its levels.
BLANK_STATE = 0
UNSEEN_STATE = 1
FIRST_LEVEL_STATE = 2
ORDINARY = -1
BLOCK = 64  # rows that go through each curve together
LARGEST_COORDINATE = 1e18
NARROWEST = 1e-150  # values that differ by less are one value: dividing by the gap would overflow


@dataclass(frozen=True)
class Curve:
    """One coordinate as a function of one column.

    An ordinary number is interpolated between `knots`, and goes on at `slope` beyond the ends. Any other cell
    takes its entry in `states`. `kind` says how to read the coordinate; `subject` is the state that an
    indicator marks, or the class that evidence is for when there are more than two.
    """

    source: int
    kind: Literal["linear", "rank", "evidence", "indicator", "code"]
    states: Vector
    knots: Vector
    heights: Vector
    slope: float = 0.0
    cap: float | None = None  # the distance between two different codes
    subject: int | None = None

    @cached_property
    def line(self) -> tuple[float, float]:
        """The offset and the unit for which coordinate = offset + unit * term, as `legend` tells terms."""
        if self.kind != "linear":
            return 0.0, float(self.states[self.subject or BLANK_STATE]) if self.kind == "indicator" else 1.0
        knots, heights = self.knots.tolist(), self.heights.tolist()
        unit = (heights[-1] - heights[0]) / (knots[-1] - knots[0]) if len(knots) > 1 else self.slope
        return heights[0] - unit * knots[0], unit


class Packed(NamedTuple):
    """Curves laid end to end. Each `*_starts` has one entry more than there are owners."""

    categorical: Indices
    special_starts: Indices
    specials: Vector
    sources: Indices
    slopes: Vector
    knot_starts: Indices
    knots: Vector
    heights: Vector
    state_starts: Indices
    states: Vector


@dataclass(frozen=True)
class Scale:
    """Curves in the order of their columns."""

    name: ScaleName
    columns: Columns
    curves: tuple[Curve, ...]

    def apply(self, cells: Matrix) -> Matrix:
        """Coordinates of shape (rows, curves), for cells of shape (rows, columns)."""
        return _apply(cells, *self.packed)

    @cached_property
    def caps(self) -> Vector:
        return np.array([np.inf if curve.cap is None else curve.cap for curve in self.curves])

    @cached_property
    def packed(self) -> Packed:
        special_starts, specials = _joined([np.array(column.special_values) for column in self.columns.all])
        knot_starts, knots = _joined([curve.knots for curve in self.curves])
        state_starts, states = _joined([curve.states for curve in self.curves])
        return Packed(
            categorical=np.array([column.type == "category" for column in self.columns.all], dtype=np.int64),
            special_starts=special_starts,
            specials=specials,
            sources=np.array([curve.source for curve in self.curves], dtype=np.int64),
            slopes=np.array([curve.slope for curve in self.curves], dtype=np.float64),
            knot_starts=knot_starts,
            knots=knots,
            heights=np.concatenate([curve.heights for curve in self.curves]),
            state_starts=state_starts,
            states=states,
        )

    def check(self, classes: int) -> None:
        """Refuse curves that would send the kernel outside its arrays."""
        require(self.curves, "scale's curves")
        for curve in self.curves:
            require(0 <= curve.source < len(self.columns), "scale's columns")
            require(len(curve.states) == count_states(self.columns.all[curve.source]), "scale's states")
            require(len(curve.knots) == len(curve.heights) > 0, "scale's knots")
            subjects = len(curve.states) if curve.kind == "indicator" else classes
            require(curve.subject is None or 0 <= curve.subject < subjects, "scale's terms")
        packed = self.packed
        require((np.diff(packed.sources) >= 0).all(), "scale's columns")
        require(moderate(packed.states, packed.knots, packed.heights, most=1e30), "scale's values")
        require(np.delete(np.diff(packed.knots) > 0, packed.knot_starts[1:-1] - 1).all(), "scale's knots")
        slopes = np.abs([*packed.slopes, *(curve.line[1] for curve in self.curves)])
        require(((slopes == 0) | ((slopes >= NARROWEST) & (slopes <= 1 / NARROWEST))).all(), "scale's slopes")


def count_states(column: Column) -> int:
    return (
        FIRST_LEVEL_STATE + len(column.levels)
        if column.type == "category"
        else 1 + len(column.special_values)
    )


def states_of(column: Column, cells: Vector) -> Indices:
    """The state of each of a column's cells, or `ORDINARY`."""
    if column.type == "category":
        return np.where(np.isnan(cells), BLANK_STATE, cells + FIRST_LEVEL_STATE).astype(np.int64)
    states = np.where(np.isnan(cells), BLANK_STATE, ORDINARY)
    for state, value in enumerate(column.special_values, 1):
        states[cells == value] = state
    return states


def _joined(parts: list[Vector]) -> tuple[Indices, Vector]:
    return np.cumsum([0, *map(len, parts)]), np.concatenate(parts, dtype=np.float64)


@inlined
def _find_knots(knots: Vector, first: int, count: int, values: Vector, rows: int, out: Indices) -> None:
    """For each value, the last of `count` knots from `first` that is at most it, or `first`.

    The searches halve in step, so that none waits for its own last read and none branches.
    """
    for row in range(rows):
        out[row] = first
    while count > 1:
        half = count >> 1
        for row in range(rows):
            out[row] += half * (knots[np.uint64(out[row] + half)] <= values[row])
        count -= half


@inlined
def _height(knots: Vector, heights: Vector, below: int, last: int, slope: float, value: float) -> float:
    knot, following = np.uint64(below), np.uint64(below + 1)
    past = value - knots[knot]
    if past < 0 or below == last:
        rise = min(max(past * slope, -LARGEST_COORDINATE), LARGEST_COORDINATE)
    else:
        rise = past / (knots[following] - knots[knot]) * (heights[following] - heights[knot])
    return float(heights[knot] + rise)


@scoring_kernel
def _apply(
    cells: Matrix,
    categorical: Indices,
    special_starts: Indices,
    specials: Vector,
    sources: Indices,
    slopes: Vector,
    knot_starts: Indices,
    knots: Vector,
    heights: Vector,
    state_starts: Indices,
    states: Vector,
) -> Matrix:
    """Indices are made unsigned so that numba does not check each for a sign."""
    points, values, below = np.empty((len(cells), len(sources))), np.empty(BLOCK), np.empty(BLOCK, np.int64)
    for start in range(0, len(cells), BLOCK):
        rows = min(BLOCK, len(cells) - start)
        for curve in range(len(sources)):
            column, first, end = sources[curve], knot_starts[curve], knot_starts[curve + 1]
            first_special, end_special = special_starts[column], special_starts[column + 1]
            is_category, first_state, slope = categorical[column], state_starts[curve], slopes[curve]
            for row in range(rows):
                values[row] = cells[np.uint64(start + row), np.uint64(column)]
            if not is_category:
                _find_knots(knots, first, end - first, values, rows, below)
            for row in range(rows):
                cell, state = values[row], ORDINARY
                if np.isnan(cell):
                    state = BLANK_STATE
                elif is_category:
                    state = int(cell) + FIRST_LEVEL_STATE
                else:
                    for special in range(first_special, end_special):
                        if specials[special] == cell:
                            state = 1 + special - first_special
                if state == ORDINARY:
                    point = _height(knots, heights, below[row], end - 1, slope, cell)
                else:
                    point = states[np.uint64(first_state + state)]
                points[np.uint64(start + row), curve] = point
    return points
