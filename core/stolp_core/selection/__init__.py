"""Choosing a method, a scale and a setting on inner folds. The winner's held-out margins calibrate it."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby

import numpy as np
from sklearn.metrics import roc_auc_score

from stolp_core.calibration import Calibration, uncalibrated
from stolp_core.methods.params import ScaleName
from stolp_core.methods.protocol import Entry, Json, Setting
from stolp_core.rows import Rows
from stolp_core.selection.held_out import HeldOut, inner_folds
from stolp_core.selection.race import Candidate, Lane, race

CLASS_ROWS_TO_CHOOSE = 20
CLASS_ROWS_TO_CALIBRATE = 8
HELD_ROWS_TO_CHOOSE = 500
HELD_ROWS_TO_CALIBRATE = 50
NOISE = 0.001  # the share of the loss within which the smaller model wins


@dataclass(frozen=True)
class Choice:
    """How to fit. `held` is None with too few labels to calibrate, `record` with nothing to choose."""

    entry: Entry
    scale: ScaleName
    setting: Setting | None = None
    held: HeldOut | None = None
    record: Json | None = None

    def calibration(self, classes: int) -> Calibration:
        return uncalibrated(classes) if self.held is None else self.held.calibration()


def choose(rows: Rows, entries: Sequence[Entry], seed: int, on_rung: Callable[[int], None]) -> Choice:
    """How to fit these rows, learned from these rows alone."""
    exploring = entries[0].params.variant == "robust" and rows.has_two_classes_of(CLASS_ROWS_TO_CHOOSE)
    if not exploring:  # a method's alternatives follow its first entry
        entries = [next(own) for _, own in groupby(entries, lambda entry: entry.method.name)]
    lanes = [Lane(entry, scale, exploring) for entry in entries for scale in _scales(entry, exploring)]
    if not rows.has_two_classes_of(CLASS_ROWS_TO_CALIBRATE):
        return Choice(lanes[0].entry, lanes[0].scale)
    folds = inner_folds(rows, HELD_ROWS_TO_CHOOSE if exploring else HELD_ROWS_TO_CALIBRATE, seed)
    candidates = race(lanes, folds, seed, on_rung)
    ranked = _ranked(candidates)
    winner = ranked[0]
    record = {"chosen": _told(winner), "tried": list(map(_told, candidates)), "rows": len(winner.losses)}
    if len({entry.method.name for entry in entries}) > 1:
        record["leaderboard"] = _leaderboard(ranked)
    return Choice(winner.entry, winner.scale, winner.setting, winner.held, record if ranked[1:] else None)


def _scales(entry: Entry, exploring: bool) -> tuple[ScaleName, ...]:
    method, params = entry
    if params.scale:
        return (params.scale,)
    if exploring:
        return method.scales
    return (method.plain_scale if params.variant == "robust" else "range",)


def _ranked(candidates: list[Candidate]) -> list[Candidate]:
    """Nearest first to the consensus of those that might be the best; within `NOISE` of it, smallest first.

    On a few hundred rows the lowest loss is largely luck, and luck favours erratic candidates. So each
    candidate counts by how plausibly it ties with the leader, their probabilities are averaged, and
    candidates are scored against that average instead of against the labels.
    """
    leader = min(candidates, key=lambda candidate: candidate.loss)
    consensus = np.zeros_like(leader.probabilities)
    for candidate in candidates:
        excess = candidate.losses - leader.losses
        errors_behind = excess.sum() / (excess.std() * np.sqrt(len(excess)) + 1e-12)
        consensus += np.exp(-(errors_behind**2) / 2) * candidate.probabilities
    consensus *= leader.held.weights[:, None]
    distances = np.array([-np.sum(consensus * np.log(candidate.probabilities)) for candidate in candidates])
    sizes = np.array([candidate.size for candidate in candidates])
    order = np.lexsort((distances, sizes, distances.clip(distances.min() * (1 + NOISE))))
    return [candidates[place] for place in order]


def _told(candidate: Candidate) -> Json:
    method, params = candidate.entry
    unusual = {name: value for name, value in asdict(params).items() if value != getattr(method.params, name)}
    chosen = {"method": method.name, **unusual, "scale": candidate.scale, **(candidate.setting or {})}
    return chosen | {"log_loss": candidate.loss}


def _leaderboard(ranked: list[Candidate]) -> list[Json]:
    """Each method's best candidate, in order."""
    board: dict[str, Json] = {}
    for candidate in ranked:
        if (name := candidate.entry.method.name) not in board:
            board[name] = _told(candidate)
            held, probabilities = candidate.held, candidate.probabilities
            if probabilities.shape[1] == 2:
                board[name]["auc"] = roc_auc_score(
                    held.labels, probabilities[:, 1], sample_weight=held.weights
                )
    return list(board.values())
