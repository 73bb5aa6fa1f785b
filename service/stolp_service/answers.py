"""From a version's cells and a policy to each row's answer, and those answers as CSV."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

import msgspec
import numpy as np

from stolp_core.arrays import Matrix
from stolp_core.cells import Cell, to_text
from stolp_core.credit import reasons
from stolp_core.credit.policy import Policy
from stolp_core.credit.reasons import Contribution, Reason
from stolp_core.model import Model
from stolp_service import tables

Columns = dict[str, Sequence[Cell]]


class Prediction(msgspec.Struct, omit_defaults=True, gc=False):
    """One row's answer. A field that does not apply is left out."""

    id: Cell | msgspec.UnsetType = msgspec.UNSET
    label: Cell = None
    probabilities: list[float] | None = None
    probability: float | None = None
    points: int | None = None
    decision: str | None = None
    similarity: float | None = None
    new_class: bool = False
    warnings: list[str] | None = None
    reasons: list[Reason] | None = None
    baseline: float | None = None
    contributions: list[Contribution] | None = None
    evidence: Any = None


decode_predictions = msgspec.json.Decoder(list[Prediction]).decode


def answer(
    model: Model,
    cells: Matrix,
    ids: Sequence[Cell] | None,
    policy: Policy,
    *,
    explain: bool = False,
    confidential: bool = True,
) -> list[Prediction]:
    """Answer for cells of shape (rows, columns). `confidential` evidence holds no other borrower's values."""
    found = model.predict(cells)
    points = None if found.probability is None else policy.points.points(found.probability)
    decisions = None if points is None else policy.decide(points)
    predictions = list(
        map(
            Prediction,
            ids or repeat(msgspec.UNSET),
            found.labels,
            _listed(found.probabilities),
            _listed(found.probability),
            _listed(points),
            decisions or repeat(None),
            _listed(found.similarity),
            _listed(found.new_class, False),
            strict=False,  # an absent field repeats for ever
        )
    )
    for row, warnings in model.columns.warnings(cells).items():
        predictions[row].warnings = warnings
    if explain:
        evidence = reasons.evidence(model, cells, confidential)
        for one, own, why in zip(predictions, evidence, reasons.explain(model, cells, policy), strict=True):
            one.reasons, one.baseline, one.contributions = why.reasons, why.baseline, why.contributions
            one.evidence = own
    elif adverse := [row for row, decision in enumerate(decisions or ()) if decision != "approve"]:
        for row, explanation in zip(adverse, reasons.explain(model, cells[adverse], policy), strict=True):
            predictions[row].reasons = explanation.reasons
    return predictions


def as_csv(model: Model, predictions: Sequence[Prediction]) -> bytes:
    """The same fields as columns, which depend on the version, the policy and `explain`, not on the rows."""
    first = predictions[0]
    columns: Columns = {}

    def add(*names: str) -> None:
        columns.update({name: [getattr(row, name) for row in predictions] for name in names})

    add(*(["id"] if model.id_column else []), "label")
    for place, label in enumerate(model.classes):
        columns[f"probability_{to_text(label)}"] = [(row.probabilities or [])[place] for row in predictions]
    optional = ("probability", "points", "decision", "similarity")
    add(*(name for name in optional if getattr(first, name) is not None))
    if model.finds_new_classes:
        add("new_class")
    columns["warnings"] = [" ".join(row.warnings or ()) for row in predictions]
    if first.decision or first.reasons is not None:
        columns |= _reason_columns(predictions)
    if first.baseline is not None:
        add("baseline")
        shares = [{one.feature: one.contribution for one in row.contributions or ()} for row in predictions]
        for column in model.columns.all:
            columns[f"contribution_{column.name}"] = [share[column.name] for share in shares]
    if first.evidence is not None:
        columns["evidence"] = [msgspec.json.encode(row.evidence).decode() for row in predictions]
    return tables.write_csv(columns)


def _listed(array: np.ndarray[Any, Any] | None, absent: object = None) -> Any:
    return repeat(absent) if array is None else array.tolist()


def _reason_columns(predictions: Sequence[Prediction]) -> Columns:
    columns: Columns = {}
    for place in range(reasons.MAX_REASONS):
        ranked = [
            row.reasons[place] if row.reasons and place < len(row.reasons) else None for row in predictions
        ]
        for field in ("feature", "code", "text", "points"):
            columns[f"reason_{place + 1}_{field}"] = [getattr(reason, field, None) for reason in ranked]
    return columns
