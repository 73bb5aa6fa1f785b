"""The robust model as it grows: anchors first, if the scale has evidence, and then one ball at a time."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stolp_core.arrays import Matrix, Vector
from stolp_core.methods.distances import Frame, thinned
from stolp_core.methods.own_space.fitted import OwnSpaces, Space
from stolp_core.methods.own_space.growth import LEAST_CHANCE, SOFTNESS, Field, grow
from stolp_core.methods.own_space.metric import feature_starts
from stolp_core.methods.own_space.search import FIGURES, RADIUS, VALUE, Path
from stolp_core.methods.protocol import Sample

VOTE_ROWS = 32_768
SEARCH_ROWS = 4096
SEARCH_FEATURES = 8  # drawn anew for each centre
SUITORS = 2  # rows drawn for each centre; the worst explained one is taken


class Committee:
    """Balls with their votes. Every prefix of them is a whole model."""

    def __init__(self, sample: Sample, seed: int) -> None:
        self.sample = sample = thinned(sample, VOTE_ROWS, seed)
        self.spaces: list[Space] = []
        self._votes: list[Vector] = []
        self._shifts: list[Vector] = []
        self._random, self._grown = np.random.default_rng(seed), 0
        odds = np.zeros((sample.classes, len(sample.labels)))
        for space, votes in _anchors(sample):
            values = sample.points[:, space.anchor]
            odds += np.outer(votes, 1 - np.abs(values - values[space.row]) / space.edge)
            self._add(space, votes, np.zeros(sample.classes))
        self._intercepts, chances = _balanced(odds, sample)
        self._order = order = self._random.permutation(len(sample.labels))
        frame = Frame.around(sample, "city_block")
        self._unit = frame.unit
        self._members = [np.flatnonzero(sample.labels[order] == label) for label in range(sample.classes)]
        self._field = Field(
            np.ascontiguousarray(frame.place(sample.points)[order].T),
            np.minimum(sample.caps / frame.unit, 1e30).astype(np.float32),
            feature_starts(sample),
            sample.labels[order],
            (sample.weights / sample.weights.mean())[order].astype(np.float32),
            np.ascontiguousarray(chances[:, order].clip(LEAST_CHANCE), np.float32),
        )

    def grow_to(self, size: int) -> None:
        """Add balls until `size` have been searched for. The classes take turns at giving the centre."""
        field, random = self._field, self._random
        columns, rows = self.sample.sources[field.starts[:-1]], len(field.labels)
        searched = min(rows, SEARCH_ROWS)
        while self._grown < size:
            members = self._members[self._grown % len(self._members)]
            draws = random.random(SUITORS + 1)
            suitors = members[(draws[1:] * len(members)).astype(np.int64)]
            first = int(draws[0] * (rows - searched + 1))
            ball = grow(field, suitors, random.permutation(len(columns))[:SEARCH_FEATURES], first, searched)
            steps = np.zeros((len(ball.features), FIGURES))
            steps[:, VALUE], steps[:, RADIUS] = ball.values, ball.radii * self._unit
            path, radius = Path(columns[ball.features], steps, len(steps)), steps[-1, RADIUS]
            self._add(
                Space(self._order[ball.centre], path, radius, SOFTNESS * radius), ball.votes, ball.shifts
            )
            self._grown += 1

    def fitted(self, first: int = 0) -> OwnSpaces:
        """The model or, given `first`, what the balls from there on add to its margins."""
        return replace(
            OwnSpaces.of(self.sample, self.spaces[first:], "stability"),
            votes=np.ascontiguousarray(np.array(self._votes[first:]).T),
            intercepts=np.sum(self._shifts[first:], axis=0) + (0 if first else self._intercepts),
        )

    def _add(self, space: Space, votes: Vector, shifts: Vector) -> None:
        self.spaces.append(space)
        self._votes.append(votes)
        self._shifts.append(shifts)


def _anchors(sample: Sample) -> Iterator[tuple[Space, Vector]]:
    """The evidence scale's own model as balls on one feature each, with their votes.

    A ball around the row with the most evidence, whose edge spans the whole column, covers every row in
    proportion to its evidence.
    """
    if sample.additive is None:
        return
    slopes = np.pad(sample.additive, ((sample.classes - len(sample.additive), 0), (0, 0)))
    for coordinate in np.flatnonzero(slopes.any(axis=0)).tolist():
        values = sample.points[:, coordinate]
        if (span := float(np.ptp(values))) > 0:
            steps = np.zeros((1, FIGURES))
            steps[0, RADIUS] = span / 2
            path = Path(sample.sources[[coordinate]], steps, 1)
            yield Space(int(values.argmax()), path, span / 2, span, coordinate), slopes[:, coordinate] * span


def _balanced(odds: Matrix, sample: Sample) -> tuple[Vector, Matrix]:
    """Intercepts under which each class's chances add up to its weight, and those chances."""
    totals, intercepts = np.bincount(sample.labels, sample.weights), -odds.mean(axis=1)
    powers = np.exp((odds + intercepts[:, None]).clip(-30, 30))
    for _ in range(8):
        ratios = totals / (powers / powers.sum(axis=0) @ sample.weights)
        powers, intercepts = powers * ratios[:, None], intercepts + np.log(ratios)
    return intercepts, powers / powers.sum(axis=0)
