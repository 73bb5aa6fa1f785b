"""The validation report, from plain arrays. A weight of 2 is a repeated row in all but the `rows` counts."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from stolp_core.arrays import Indices, Mask, Matrix, Vector
from stolp_core.credit.points import DEFAULT_POINTS, PointsScale
from stolp_core.credit.ranking import Ranking, calibration_curve, rank
from stolp_core.methods.protocol import Json
from stolp_core.model import Predictions
from stolp_core.target import Target
from stolp_core.validation.cutoffs import approval_rates, choose_cutoffs, cutoff_table, restate

Groups = Iterable[tuple[str, Mask]]


class _Scored(NamedTuple):
    """Labelled rows and a model's answers. `predicted` and `labels` are places among the classes."""

    probabilities: Matrix
    predicted: Indices
    labels: Indices
    weights: Vector

    def take(self, chosen: Mask) -> _Scored:
        return _Scored._make(values[chosen] for values in self)

    def ranking(self, target: Target) -> Ranking | None:
        if len(target.classes) != 2:
            return None
        adverse = 1 if target.positive is None else target.positive
        return rank(self.probabilities[:, adverse], self.labels == adverse, self.weights)

    def figures(self, target: Target, ranking: Ranking | None) -> Json:
        own = self.probabilities[np.arange(len(self.labels)), self.labels]
        means = {"accuracy": self.predicted == self.labels, "log_loss": -np.log(own.clip(1e-15))}
        if ranking is not None:
            means["brier"] = (1 - own) ** 2
        if target.positive is not None:
            means["bad_rate"] = self.labels == target.positive
            means["predicted"] = self.probabilities[:, target.positive]
        return {
            "rows": len(self.labels),
            **{name: float(np.average(values, weights=self.weights)) for name, values in means.items()},
            **({} if ranking is None else ranking.discrimination()),
        }


def headline(
    probabilities: Matrix, predicted: Indices, labels: Indices, weights: Vector, target: Target
) -> Json:
    """The figures of a report that are single numbers, for one labelled row or more."""
    scored = _Scored(probabilities, predicted, labels, weights)
    return scored.figures(target, scored.ranking(target))


def report(
    target: Target,
    predictions: Predictions,
    labels: Indices,
    weights: Vector,
    points: PointsScale = DEFAULT_POINTS,
    approve_at: float | None = None,
    *,
    baseline: Matrix | None = None,
    protected: Mapping[str, Groups] | None = None,
) -> Json:
    """The whole report on one labelled row or more. `baseline` holds the logistic probabilities."""
    assert predictions.probabilities is not None
    scored = _Scored(predictions.probabilities, predictions.places(target.classes), labels, weights)
    ranking, cutoffs = scored.ranking(target), None
    found = scored.figures(target, ranking) | {"confusion": _confusion(scored, target)}
    if ranking is not None:
        bands = ranking.bands()
        found |= {"roc": ranking.roc(), "calibration": calibration_curve(bands), "baseline": None}
        if baseline is not None:
            found["baseline"] = headline(baseline, baseline.argmax(axis=1), labels, weights, target)
        if target.positive is None:
            found = noted(found, "Without a `positive_class` there are no points, so no bands or cut-offs.")
            found |= {"bands": None, "cutoffs": None}
        else:
            cutoffs = choose_cutoffs(ranking, points, approve_at)
            found |= {"bands": bands, "cutoffs": cutoff_table(ranking, points, cutoffs)}
    found["protected"] = [
        {
            "column": column,
            "groups": [
                {"group": name} | _group(scored.take(members), target, points, cutoffs)
                for name, members in groups
            ],
        }
        for column, groups in (protected or {}).items()
    ]
    return restate(found, points, approve_at)


def noted(figures: Json, *notes: str) -> Json:
    """The figures with more sentences in their `note`."""
    note = " ".join(filter(None, [figures.get("note"), *notes]))
    return figures | {"note": note} if note else figures


def _confusion(scored: _Scored, target: Target) -> Json:
    size = len(target.classes)
    cells = np.bincount(scored.labels * size + scored.predicted, scored.weights, size * size).round(6)
    whole = cells.astype(np.int64)
    matrix = (whole if (cells == whole).all() else cells).reshape(size, size)
    return {"classes": list(target.classes), "matrix": matrix.tolist()}


def _group(scored: _Scored, target: Target, points: PointsScale, cutoffs: Indices | None) -> Json:
    ranking = scored.ranking(target)
    figures = scored.figures(target, ranking)
    if ranking is not None and cutoffs is not None:
        figures["approval_rates"] = approval_rates(ranking, points, cutoffs).round(6).tolist()
    return figures
