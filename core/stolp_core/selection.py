"""Choosing a scale and a setting on inner folds. The held-out margins of the winner also calibrate it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from stolp_core.arrays import Indices, Matrix, Vector
from stolp_core.calibration import Calibration, calibrate, uncalibrated
from stolp_core.methods.params import Params, ScaleName
from stolp_core.methods.protocol import Json, Method, Setting, Trial
from stolp_core.parallel import spread
from stolp_core.rows import Rows
from stolp_core.scales.survey import Survey

FOLDS = 4
CLASS_ROWS_TO_CHOOSE = 20
CLASS_ROWS_TO_CALIBRATE = 8
HELD_ROWS_TO_CHOOSE = 3000
HELD_ROWS_TO_CALIBRATE = 200
NOISE = 0.001  # the share of the loss within which the smaller model wins


@dataclass(frozen=True)
class HeldOut:
    """Margins of rows that their fit had not seen."""

    margins: Matrix
    labels: Indices
    weights: Vector

    def __add__(self, other: "HeldOut") -> "HeldOut":
        return HeldOut(
            np.concatenate([self.margins, other.margins]),
            np.concatenate([self.labels, other.labels]),
            np.concatenate([self.weights, other.weights]),
        )

    def calibration(self) -> Calibration:
        return calibrate(self.margins, self.labels, self.weights)

    def log_probabilities(self) -> Matrix:
        logs: Matrix = np.log(self.calibration().probabilities(self.margins).clip(1e-12))
        return logs


@dataclass(frozen=True)
class Choice:
    """How to fit. `held` is None with too few labels to calibrate, `record` with nothing to choose."""

    scale: ScaleName
    setting: Setting | None = None
    held: HeldOut | None = None
    record: Json | None = None

    def calibration(self, classes: int) -> Calibration:
        return uncalibrated(classes) if self.held is None else self.held.calibration()


@dataclass(frozen=True)
class _Candidate:
    scale: ScaleName
    setting: Setting
    size: float
    held: HeldOut


def choose(rows: Rows, method: Method[Any], params: Params, seed: int) -> Choice:
    """The scale and setting for these rows, learned from these rows alone."""
    robust = params.variant == "robust"
    default = params.scale or (method.plain_scale if robust else "range")
    if not rows.has_two_classes_of(CLASS_ROWS_TO_CALIBRATE):
        return Choice(default)
    exploring = robust and rows.has_two_classes_of(CLASS_ROWS_TO_CHOOSE)
    scales = method.scales if exploring and params.scale is None else (default,)
    folds = list(_folds(rows, HELD_ROWS_TO_CHOOSE if exploring else HELD_ROWS_TO_CALIBRATE, seed))

    def attempt(job: tuple[ScaleName, tuple[Survey, Rows]]) -> list[_Candidate]:
        name, (survey, held) = job
        scale = survey.scale(name, method.linear)
        sample, points = survey.sample(scale), scale.apply(held.cells)
        if exploring:
            trials = list(method.explore(sample, points, params, seed))
        else:
            trials = [Trial({}, 0.0, method.fit(sample, params, None, seed).judge(points).margins)]
        return [
            _Candidate(name, trial.setting, trial.size, HeldOut(trial.margins, held.labels, held.weights))
            for trial in trials
        ]

    candidates = _pooled(spread(attempt, [(name, fold) for name in scales for fold in folds]), len(folds))
    return _best(candidates) if exploring else Choice(default, held=candidates[0].held)


def _folds(rows: Rows, wanted: int, seed: int) -> Iterator[tuple[Survey, Rows]]:
    """Training and held-out rows, for only as many folds as it takes to hold `wanted` rows out."""
    fold_of = rows.deal(FOLDS, seed)
    for fold in range(FOLDS):
        held = rows.take(fold_of == fold)
        yield Survey(rows.take(fold_of != fold), seed), held
        wanted -= len(held)
        if wanted <= 0:
            return


def _pooled(attempts: list[list[_Candidate]], folds: int) -> list[_Candidate]:
    """Each candidate that every fold has tried, with the held-out rows of them all."""
    groups: dict[str, list[_Candidate]] = {}
    for candidate in (candidate for attempt in attempts for candidate in attempt):
        groups.setdefault(f"{candidate.scale} {candidate.setting}", []).append(candidate)
    return [
        _Candidate(
            first.scale,
            first.setting,
            float(np.mean([one.size for one in (first, *rest)])),
            sum((one.held for one in rest), first.held),
        )
        for first, *rest in groups.values()
        if len(rest) == folds - 1
    ]


def _best(candidates: list[_Candidate]) -> Choice:
    """The smallest candidate that stays close to the consensus of those that might be the best.

    On a few hundred rows the lowest loss is largely luck, and luck favours erratic candidates. So each
    candidate counts by how plausibly it ties with the leader, their probabilities are averaged, and
    candidates are scored against that average instead of against the labels.
    """
    held = candidates[0].held
    rows, shares = len(held.labels), held.weights / held.weights.sum()
    logs = np.array([candidate.held.log_probabilities() for candidate in candidates])
    losses = -logs[:, np.arange(rows), held.labels] * shares
    excess = losses - losses[losses.sum(axis=1).argmin()]
    errors_behind = excess.sum(axis=1) / (excess.std(axis=1) * np.sqrt(rows) + 1e-12)
    plausibility = np.exp(-(errors_behind**2) / 2)
    consensus = np.tensordot(plausibility / plausibility.sum(), np.exp(logs), 1)
    distances = -np.tensordot(logs, consensus * shares[:, None], 2)
    close = np.flatnonzero(distances <= distances.min() * (1 + NOISE))
    winner = int(min(close, key=lambda place: (candidates[place].size, distances[place])))
    tried = [
        {"scale": candidate.scale, **candidate.setting, "log_loss": float(loss.sum())}
        for candidate, loss in zip(candidates, losses, strict=True)
    ]
    chosen = candidates[winner]
    return Choice(
        chosen.scale, chosen.setting, chosen.held, {"chosen": tried[winner], "tried": tried, "rows": rows}
    )
