"""Trying candidates side by side, one rung of size at a time, and dropping those that lead nowhere."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from stolp_core.arrays import Matrix, Vector
from stolp_core.methods.params import ScaleName
from stolp_core.methods.protocol import Entry, Setting, Trial
from stolp_core.parallel import spread
from stolp_core.selection.held_out import Fold, HeldOut

FREE_RUNGS = 3  # a method's first rungs are cheap, and say little of its later ones
LEAST_GAIN = 0.005  # the share of the loss that a rung must save for the next to be tried; then twice that
OPTIMISM = 4.0  # a lane is hopeless if this many more such gains would still leave it behind


@dataclass(frozen=True)
class Candidate:
    """One way to fit, with its margins on the held-out rows of every fold."""

    entry: Entry
    scale: ScaleName
    setting: Setting | None
    size: float
    held: HeldOut

    @cached_property
    def probabilities(self) -> Matrix:
        return self.held.calibration().probabilities(self.held.margins).clip(1e-12)

    @cached_property
    def losses(self) -> Vector:
        """Each row's part in the weighted mean log loss."""
        own = self.probabilities[np.arange(len(self.held.labels)), self.held.labels]
        parts: Vector = -np.log(own) * self.held.weights / self.held.weights.sum()
        return parts

    @property
    def loss(self) -> float:
        return float(self.losses.sum())


@dataclass(eq=False)
class Lane:
    """One method on one scale. Without `exploring` it has a single rung: the method's plain fit."""

    entry: Entry
    scale: ScaleName
    exploring: bool
    bests: list[float] = field(default_factory=list)  # the lowest loss so far, after each rung

    def rungs(self, fold: Fold, seed: int) -> Iterator[list[Trial]]:
        method, params = self.entry
        scale = fold.survey.scale(self.scale, method.linear)
        sample, points = fold.survey.sample(scale), scale.apply(fold.held.cells)
        if self.exploring:
            yield from method.explore(sample, points, params, seed)
        else:
            yield [Trial({}, 0.0, method.fit(sample, params, None, seed).judge(points).margins)]

    def record(self, rung: Sequence[list[Trial]], folds: Sequence[Fold]) -> list[Candidate]:
        """Pool a rung's trials over the folds."""
        candidates = []
        for trials in zip(*rung, strict=True):
            first, *rest = (
                HeldOut(trial.margins, fold.held.labels, fold.held.weights)
                for trial, fold in zip(trials, folds, strict=True)
            )
            size = float(np.mean([trial.size for trial in trials]))
            setting = trials[0].setting if self.exploring else None
            candidates.append(Candidate(self.entry, self.scale, setting, size, sum(rest, first)))
        self.bests.append(min(self.bests[-1:] + [candidate.loss for candidate in candidates]))
        return candidates

    @property
    def gain(self) -> float:
        """What the next rung may save. One flat rung may be chance, so the one before it counts a little."""
        earlier, previous, latest = self.bests[-3:]
        return max(previous - latest, (earlier - previous) / 4)


def race(lanes: list[Lane], folds: list[Fold], seed: int, on_rung: Callable[[int], None]) -> list[Candidate]:
    """Every candidate that was tried. Lanes move in step, so no result depends on a thread's speed."""
    running = [(lane, [lane.rungs(fold, seed) for fold in folds]) for lane in lanes]
    candidates: list[Candidate] = []
    while running:
        results = iter(spread(lambda run: next(run, []), [run for _, runs in running for run in runs]))
        going_on = []
        for lane, runs in running:
            rung = [next(results) for _ in runs]
            if all(rung):
                candidates += lane.record(rung, folds)
                going_on.append((lane, runs))
        leading = min(candidate.loss for candidate in candidates)
        kept = _promising([lane for lane, _ in going_on], leading)
        running = [(lane, runs) for lane, runs in going_on if lane in kept]
        on_rung(max(len(lane.bests) for lane in lanes))
    return candidates


def _promising(lanes: list[Lane], leading: float) -> list[Lane]:
    """The lanes worth another rung: still gaining, not hopeless, and a method's best two, then its best."""
    if not lanes or len(lanes[0].bests) < FREE_RUNGS:
        return lanes
    least_gain, places = (LEAST_GAIN, 2) if len(lanes[0].bests) == FREE_RUNGS else (2 * LEAST_GAIN, 1)
    kept: list[Lane] = []
    for lane in sorted(lanes, key=lambda lane: lane.bests[-1] - lane.gain):
        hopeful = lane.gain > least_gain * lane.bests[-1] and lane.bests[-1] - OPTIMISM * lane.gain < leading
        if hopeful and sum(other.entry.method is lane.entry.method for other in kept) < places:
            kept.append(lane)
    return kept
