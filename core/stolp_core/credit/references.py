"""The profiles that an applicant is measured against. They are put together column by column."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from stolp_core.arrays import Mask, Matrix, Vector
from stolp_core.checks import are_cells
from stolp_core.credit.shapley import shapley_values
from stolp_core.errors import require
from stolp_core.rows import Rows
from stolp_core.scales.profile import Profile, profile
from stolp_core.scales.scale import BLANK_STATE, FIRST_LEVEL_STATE, ORDINARY

if TYPE_CHECKING:
    from stolp_core.model import Model

TYPICAL, BEST = 0, 1

SAMPLE = 10_000
SHARED = 5  # a number that fewer rows hold is somebody's own, and is blurred
QUANTILES = np.array([0.02, 0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.9, 0.98])
MOST_LEVELS = 20
STARTS = 256
PASSES = 2
CLIMBED_COLUMNS = 100
TELLING_ROWS = 16


@dataclass(frozen=True)
class References:
    """Cells of the `TYPICAL` good applicant and the `BEST`-scoring profile.

    Without a positive class there is only the first, and it is typical of all rows.
    """

    cells: Matrix  # (1 or 2, columns)

    def check(self, model: Model) -> None:
        """Refuse cells that `Columns` could not have encoded."""
        shape = (1 if model.target.positive is None else 2, len(model.columns))
        require(self.cells.shape == shape, "references")
        require(are_cells(self.cells, np.arange(shape[1]), model.columns), "references")


def references_of(model: Model, rows: Rows) -> References | None:
    """From the training rows. None where there are no two classes to tell apart."""
    if len(model.classes) < 2:
        return None
    rows, bad = rows.thin(SAMPLE, seed=0), model.target.positive
    good: Mask = np.ones(len(rows), np.bool_) if bad is None else rows.labels == 1 - bad
    goods = rows.take(good)
    everyone = [profile(rows, column) for column in range(len(rows.columns))]
    typical = np.array([_typical(rows, whole, profile(goods, whole.source)) for whole in everyone], float)
    if bad is None:
        return References(typical[None])
    choices = [np.append(typical[whole.source], _choices(rows, whole)) for whole in everyone]
    starts = _snapped(goods.cells[:: 1 + len(goods) // STARTS], choices)
    # Medians of separate columns can meet in a risky spot, which is no good applicant's.
    bad_rate = rows.weights[rows.labels == bad].sum() / rows.weights[rows.labels >= 0].sum()
    moves = [(column, choices[column]) for column in _telling(model, bad, typical, rows)]
    typical = _climb(model, bad, typical, moves, enough=bad_rate)
    best = _climb(model, bad, _safest(model, bad, np.vstack([typical, starts])), moves, enough=0.0)
    return References(np.array([typical, best]))


def _typical(rows: Rows, whole: Profile, group: Profile) -> float:
    """The group's median, unless a level, a blank or a special code is commoner than all ordinary numbers."""
    state = int(group.state_weights.argmax())
    if (group.states == ORDINARY).any() and group.value_weights.sum() >= group.state_weights[state]:
        return float(_blurred(rows, whole, group.quantiles(np.array([0.5])))[0])
    if state == BLANK_STATE:
        return np.nan
    specials = rows.columns.all[whole.source].special_values
    return state - FIRST_LEVEL_STATE if whole.categorical else specials[state - 1]


def _choices(rows: Rows, whole: Profile) -> Vector:
    """Common levels, or a spread of ordinary numbers. Nobody should be faulted for not leaving a blank."""
    if whole.categorical:
        states = whole.commonest_states(MOST_LEVELS)
        return np.asarray(states[states >= FIRST_LEVEL_STATE] - FIRST_LEVEL_STATE, np.float64)
    if (whole.states == ORDINARY).any():
        return _blurred(rows, whole, np.unique(whole.quantiles(QUANTILES)))
    return np.empty(0)


def _blurred(rows: Rows, whole: Profile, values: Vector) -> Vector:
    """The values, each rare one moved halfway to the next that occurs."""
    holders = (rows.cells[:, whole.source, None] == values).sum(axis=0)
    places = np.searchsorted(whole.values, values)
    neighbours = whole.values[np.where(places + 1 < len(whole.values), places + 1, places - 1)]
    return np.where(holders < SHARED, values / 2 + neighbours / 2, values)


def _snapped(cells: Matrix, choices: list[Vector]) -> Matrix:
    """The rows with each cell replaced by the nearest of its column's choices, and a blank by the first."""
    gaps = (np.abs(column[:, None] / 2 - own / 2) for column, own in zip(cells.T, choices, strict=True))
    return np.column_stack(
        [own[np.nan_to_num(gap, nan=np.inf).argmin(axis=1)] for gap, own in zip(gaps, choices, strict=True)]
    )


def _risks(margins: Matrix, bad: int) -> Vector:
    return np.asarray(margins[:, bad] - margins[:, 1 - bad])


def _safest(model: Model, bad: int, cells: Matrix) -> Vector:
    """Of equally safe profiles the first, so that a tie moves nothing."""
    chosen: Vector = cells[_risks(model.judge(cells).margins, bad).argmin()]
    return chosen


def _telling(model: Model, bad: int, typical: Vector, rows: Rows) -> list[int]:
    """The columns to improve, in order. A trial reads them all, so of many only those that weigh most."""
    columns, fitted = len(model.columns), model.fitted
    if columns <= CLIMBED_COLUMNS:
        return list(range(columns))

    def risk(sums: Matrix) -> Vector:
        return _risks(fitted.margins(sums), bad)

    points = model.scale.apply(np.vstack([typical, rows.cells[:: 1 + len(rows) // TELLING_ROWS]]))
    risks, reference = _risks(fitted.judge(points).margins, bad), fitted.addends(points[0])
    weights = np.zeros(columns)
    for point, gap in zip(points[1:], risks[1:] - risks[0], strict=True):
        own = fitted.addends(point)
        weights += np.abs(shapley_values(reference, own, model.scale.packed.sources, columns, risk, gap))
    return sorted(np.argsort(-weights, kind="stable")[:CLIMBED_COLUMNS].tolist())


def _climb(model: Model, bad: int, cells: Vector, moves: list[tuple[int, Vector]], enough: float) -> Vector:
    """Improve a profile one column at a time, until its probability is below `enough`."""
    for column, own in moves * PASSES:
        if enough and model.calibration.probabilities(model.judge(cells[None]).margins)[0, bad] < enough:
            break
        trials = np.tile(cells, (1 + len(own), 1))
        trials[1:, column] = own
        cells = _safest(model, bad, trials)
    return cells
