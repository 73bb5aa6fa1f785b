"""Two versions on the same rows: their metrics side by side, and the applicants on whom they disagree."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np

from stolp_core.arrays import Indices, Mask, Vector
from stolp_core.credit.policy import Decision
from stolp_core.errors import refusal
from stolp_core.methods.protocol import UNLABELLED, Json
from stolp_core.model import Predictions
from stolp_core.target import Target
from stolp_core.validation.figures import headline

DECISIONS = get_args(Decision)


class Side(NamedTuple):
    """One version's answers. `decisions` are the policy's, and None if it has no cut-offs."""

    target: Target
    predictions: Predictions
    decisions: Sequence[str] | None = None


def compare(
    champion: Side, challenger: Side, labels: Indices | None = None, weights: Vector | None = None
) -> Json:
    """`labels` are places among the classes, and `UNLABELLED` where the outcome is not known."""
    target = champion.target
    if len(target.classes) < 2:
        raise refusal("Only versions that predict two classes or more can be compared.")
    if (target.classes, target.positive) != (challenger.target.classes, challenger.target.positive):
        raise refusal("These versions cannot be compared: their classes or their positive class differ.")
    rows = len(champion.predictions.labels)
    if not rows:
        raise refusal("There are no rows to compare the versions on.")
    labels = np.full(rows, UNLABELLED) if labels is None else labels
    weights = np.ones(rows) if weights is None else weights
    first, second = (side.predictions.places(target.classes) for side in (champion, challenger))
    compared: Json = {
        "rows": rows,
        "outcomes": int((labels != UNLABELLED).sum()),
        "agreement": float(np.average(first == second, weights=weights)),
        "champion": {"metrics": _metrics(champion, first, labels, weights)},
        "challenger": {"metrics": _metrics(challenger, second, labels, weights)},
        "swap_set": None,
    }
    notes = [] if compared["outcomes"] else ["No outcome is known, so there are no metrics or bad rates."]
    if target.positive is None:
        notes.append("A swap set needs two classes, one of them the `positive_class`.")
    else:
        if champion.decisions is None:
            notes.append("No policy sets a cut-off, so a row counts as declined if its label is adverse.")
        before, after = _decisions(champion, first), _decisions(challenger, second)
        outcomes = _Outcomes(labels != UNLABELLED, labels == target.positive, weights)
        for name, decided in (("champion", before), ("challenger", after)):
            approved = outcomes.of(decided == "approve")
            compared[name] |= {"approval_rate": approved["share"], "bad_rate": approved["bad_rate"]}
        compared["swap_set"] = _swap_set(before, after, outcomes)
    return compared | ({"note": " ".join(notes)} if notes else {})


class _Outcomes(NamedTuple):
    known: Mask
    bad: Mask
    weights: Vector

    def of(self, chosen: Mask) -> Json:
        seen = chosen & self.known
        return {
            "rows": int(chosen.sum()),
            "share": float(np.average(chosen, weights=self.weights)),
            "outcomes": int(seen.sum()),
            "bad_rate": float(np.average(self.bad[seen], weights=self.weights[seen])) if seen.any() else None,
        }


def _metrics(side: Side, predicted: Indices, labels: Indices, weights: Vector) -> Json | None:
    known, probabilities = labels != UNLABELLED, side.predictions.probabilities
    if probabilities is None or not known.any():
        return None
    return headline(probabilities[known], predicted[known], labels[known], weights[known], side.target)


def _decisions(side: Side, predicted: Indices) -> np.ndarray:
    if side.decisions is None:
        return np.where(predicted == side.target.positive, "decline", "approve")
    return np.array(side.decisions)


def _swap_set(before: np.ndarray, after: np.ndarray, outcomes: _Outcomes) -> Json:
    was, now = ({decision: side == decision for decision in DECISIONS} for side in (before, after))
    return {
        "swap_in": outcomes.of(was["decline"] & now["approve"]),
        "swap_out": outcomes.of(was["approve"] & now["decline"]),
        "moves": [
            {"champion": old, "challenger": new} | outcomes.of(was[old] & now[new])
            for old in DECISIONS
            for new in DECISIONS
        ],
    }
