"""What `robust` adds for ranking: growth with equal classes, a ladder of sizes, and votes."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from stolp_core.arrays import Indices
from stolp_core.methods.distances import thinned
from stolp_core.methods.pillars.params import PillarsParams
from stolp_core.methods.pillars.rivalry import Objects, similarities
from stolp_core.methods.pillars.scoring import Scorer
from stolp_core.methods.pillars.search import Step, grow
from stolp_core.methods.pillars.stopping import Growth, grow_by_rule
from stolp_core.methods.protocol import UNLABELLED, Sample, Setting
from stolp_core.methods.votes import Votes, fit_votes

GROWTH_ROWS = 6144
GROWTH_WORK = 400_000_000  # rows times coordinates times candidates
LEAST_CANDIDATES = 256
SIZES = (32, 64, 128, 384, 1024, 2048)
ROWS_PER_PILLAR = 2
NEARNESS = (0.0, 0.5, 1.5, 4.0)  # the weights of the rule `nearest` that are tried beside the votes
DETAILED = 256  # fewer pillars than this draw no detail that the votes lack


def sizes(params: PillarsParams) -> list[Setting]:
    """The sizes worth trying. A user's own stopping rule leaves none to choose."""
    if params.stop or params.clusters:
        return [{}]
    return [{"max_pillars": size} for size in dict.fromkeys(min(size, params.max_pillars) for size in SIZES)]


class Ladder:
    """One growth on a bounded, class-balanced part of a sample. Every setting takes a prefix of it."""

    def __init__(self, sample: Sample, params: PillarsParams, seed: int) -> None:
        part = thinned(sample, GROWTH_ROWS, seed)
        self.sample = _with_equal_classes(part)
        self.objects = Objects.of(self.sample, params, seed)
        self._steps: list[Step] = []
        affordable = max(GROWTH_WORK // part.points.size, LEAST_CANDIDATES)
        self._growing: Iterator[Step] = grow(self.objects, params.candidates or affordable, seed)
        self._ruled = grow_by_rule(self.objects, params, seed) if params.stop or params.clusters else None

    def growth(self, setting: Setting) -> Growth:
        """The pillars of a setting, growing more if need be."""
        if self._ruled:
            return self._ruled
        affordable = len(self.sample.labels) // ROWS_PER_PILLAR
        size = max(min(int(setting["max_pillars"]), affordable), self.sample.classes)
        self._steps += islice(self._growing, max(size - len(self._steps), 0))
        steps = self._steps[:size]
        return Growth(steps, len(steps), "held_out")


def chosen(growth: Growth) -> tuple[Indices, Indices]:
    """The rows and the classes of the pillars that are kept."""
    kept = growth.steps[: growth.size]
    return np.array([step.row for step in kept], np.int64), np.array([step.label for step in kept], np.int64)


def scorer(objects: Objects, growth: Growth, voters: Sample | None) -> Scorer:
    """The pillars under the rule `votes`, fitted to the labelled rows of `voters`, or under `nearest`.

    Log-odds are `b + sum of w_s * F(d(x, s), t)`, with t the mean distance from a row to a pillar. The
    penalty `w' (F_SS + 1) w` is the norm of that function under the kernel F + 1. Euclidean distances
    enter squared, which makes the log-odds smooth.
    """
    frame = objects.frame
    rows, labels = chosen(growth)
    pillars = frame.targets(objects.points[rows])
    if voters is None:
        no_votes = Votes(np.empty((0, len(rows))), np.empty(0))
        return Scorer(frame, pillars, labels, objects.classes, no_votes, reach=0.0, nearness=1.0)
    known = voters.labels != UNLABELLED
    distances = pillars.distances(frame.place(voters.points[known]))
    reach = np.float32(np.average(distances.mean(axis=1), weights=voters.weights[known]))
    power = 2 if pillars.euclidean else 1
    penalty = (
        similarities(pillars.distances(objects.points[rows]) ** power, reach**power).astype(np.float64) + 1
    )
    design = similarities(distances**power, reach**power)
    additive = None
    if voters.additive is not None and voters.classes == 2:  # of more classes, it is no one model's log-odds
        additive = voters.additive @ voters.points[known].T
    votes = fit_votes(design, penalty, voters.labels[known], voters.weights[known], voters.classes, additive)
    return Scorer(frame, pillars, labels, objects.classes, votes, float(reach), nearness=0.0)


def _with_equal_classes(sample: Sample) -> Sample:
    totals = np.bincount(sample.labels + 1, sample.weights)
    wanted = np.append(totals[0], np.full(sample.classes, totals[1:].mean()))
    return replace(sample, weights=sample.weights / totals[sample.labels + 1] * wanted[sample.labels + 1])
