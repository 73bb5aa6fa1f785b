"""Why a row scored as it did: its columns' contributions, the adverse reasons, and the method's evidence."""

import math

import msgspec
import numpy as np

from stolp_core.arrays import Matrix
from stolp_core.columns import UNSEEN, Column
from stolp_core.credit.points import log_odds
from stolp_core.credit.policy import Policy, ReasonText
from stolp_core.credit.references import BEST, TYPICAL, References
from stolp_core.credit.shapley import shapley_values
from stolp_core.methods.protocol import Json
from stolp_core.model import Model

MAX_REASONS = 4

_UNWORDED = ReasonText()


class Contribution(msgspec.Struct, frozen=True, gc=False):
    """What a column adds to the log-odds. For the positive class, above 0 is adverse."""

    feature: str
    contribution: float


class Reason(msgspec.Struct, frozen=True, gc=False):
    """A column that cost the applicant `points`. No `feature` means that the cut-off alone is the cause."""

    feature: str | None
    code: str
    text: str
    points: float


class Explanation(msgspec.Struct, frozen=True, gc=False):
    """`baseline` plus the `contributions` is the log-odds of the positive class, else of the row's label.

    Only a positive class has `reasons`, and a clustering has none of the three.
    """

    baseline: float | None = None
    contributions: list[Contribution] | None = None
    reasons: list[Reason] | None = None


def explain(model: Model, cells: Matrix, policy: Policy) -> list[Explanation]:
    """For cells of shape (rows, columns). Each row's explanation depends on that row alone."""
    if model.references is None:
        return [Explanation()] * len(cells)
    explainer = _Explainer(model, model.references, cells)
    return [explainer.explain(row, policy) for row in range(len(cells))]


def evidence(model: Model, cells: Matrix, confidential: bool) -> list[Json]:
    """What the method itself went by, for each row. If `confidential`, nothing of other borrowers."""
    return [model.fitted.evidence(point, model.legend, confidential) for point in model.scale.apply(cells)]


class _Explainer:
    """Some rows and, after them, the references, all scored in one pass."""

    def __init__(self, model: Model, references: References, cells: Matrix) -> None:
        self.model, self.cells = model, cells
        self.points = model.scale.apply(np.concatenate([cells, references.cells]))
        self.answers = model.answer(model.fitted.judge(self.points))
        self.typical = model.fitted.addends(self.points[len(cells) + TYPICAL])

    def explain(self, row: int, policy: Policy) -> Explanation:
        bad = self.model.target.positive
        if bad is None:
            baseline, values = self._split(row, TYPICAL, self.model.classes.index(self.answers.labels[row]))
            return Explanation(baseline, self._contributions(values))
        baseline, values = self._split(row, TYPICAL, bad)
        reasons = self._reasons(row, values, policy)
        if not reasons and (shortfall := self._shortfall(row, policy)):
            baseline, values = self._split(row, BEST, bad)
            text = "No factor lowered the score, but it is below the cut-off"
            reasons = self._reasons(row, values, policy) or [Reason(None, "cut_off", text, shortfall)]
        return Explanation(baseline, self._contributions(values), reasons)

    def _split(self, row: int, reference: int, label: int) -> tuple[float, list[float]]:
        """A reference's log-odds of one class, and each column's part in the row's difference from it."""
        model, place = self.model, len(self.cells) + reference
        assert self.answers.probabilities is not None
        shares = self.answers.probabilities[:, label]
        baseline, own = log_odds(np.array([shares[place], shares[row]])).tolist()
        values = shapley_values(
            self.typical if reference == TYPICAL else model.fitted.addends(self.points[place]),
            model.fitted.addends(self.points[row]),
            model.scale.packed.sources,
            len(model.columns),
            lambda sums: log_odds(model.calibration.probabilities(model.fitted.margins(sums))[:, label]),
            own - baseline,
        )
        return baseline, values.tolist()

    def _shortfall(self, row: int, policy: Policy) -> float:
        assert self.answers.probability is not None
        return policy.shortfall(int(policy.points.points(self.answers.probability[row : row + 1])[0]))

    def _contributions(self, values: list[float]) -> list[Contribution]:
        names = [column.name for column in self.model.columns.all]
        return list(map(Contribution, names, values, strict=True))

    def _reasons(self, row: int, values: list[float], policy: Policy) -> list[Reason]:
        """The largest adverse contributions; of equal ones, the earlier column."""
        largest = sorted(range(len(values)), key=values.__getitem__, reverse=True)[:MAX_REASONS]
        columns, cells = self.model.columns.all, self.cells[row].tolist()
        points = policy.points.pdo / math.log(2)
        return [
            _reason(columns[place], cells[place], values[place] * points, policy)
            for place in largest
            if values[place] > 0
        ]


def _reason(column: Column, cell: float, points: float, policy: Policy) -> Reason:
    """A lender's `text` speaks of an ordinary value ("too low"), so it never stands for a missing one."""
    name, wording = column.name, policy.reasons.get(column.name, _UNWORDED)
    if math.isnan(cell):
        text = wording.blank or f"No value was given for {name}"
    elif cell in column.special_values:
        text = wording.special or f"A special code stands in place of a value for {name}"
    elif column.type == "category" and cell == UNSEEN:
        text = wording.unseen or f"The value of {name} is not one that the model knows"
    else:
        text = wording.text or f"The value of {name} lowered the score"
    return Reason(name, wording.code or name, text, points)
