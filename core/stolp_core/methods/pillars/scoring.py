"""The two rules that turn distances to the pillars into margins."""

from typing import NamedTuple

import numpy as np

from stolp_core.arrays import Indices, Matrix, Matrix32, Vector
from stolp_core.kernels import scoring_kernel
from stolp_core.methods.distances import CHUNK_CELLS, Frame, Targets
from stolp_core.methods.pillars.rivalry import FAR, similarity
from stolp_core.methods.tally import tally
from stolp_core.methods.votes import Votes


class Answers(NamedTuple):
    """What the pillars say of some points."""

    margins: Matrix  # (rows, classes)
    nearest: Indices  # the nearest pillar; of several, the earliest
    similarity: Vector  # F(nearest pillar, second nearest pillar)


class Scorer(NamedTuple):
    """Pillars ready to score. A margin is any votes plus `nearness` times F(class, nearest rival)."""

    frame: Frame
    pillars: Targets
    labels: Indices
    classes: int
    votes: Votes
    reach: float  # t, the distance to the rival against which a pillar votes, in the frame's unit
    nearness: float

    def answer(self, points: Matrix) -> Answers:
        """Score points of shape (rows, coordinates), each on its own."""
        rows, step = len(points), CHUNK_CELLS // self.pillars.size
        answers = self._blank(rows)
        for start in range(0, rows, step):
            distances = self.pillars.padded_distances(self.frame.place(points[start : start + step]))
            self._fill(answers, start, distances)
        return answers

    def margins(self, distances: Matrix32) -> Matrix:
        """The margins at distances of shape (rows, pillars), which are used up."""
        answers = self._blank(len(distances))
        self._fill(answers, 0, distances)
        return answers.margins

    def _fill(self, answers: Answers, start: int, distances: Matrix32) -> None:
        margins, nearest, similar = answers
        rule = *self.votes, self.reach, self.pillars.euclidean, self.nearness
        _answer(distances, self.labels, *rule, start, margins, nearest, similar)

    def _blank(self, rows: int) -> Answers:
        return Answers(np.zeros((rows, self.classes)), np.empty(rows, np.int64), np.empty(rows))


@scoring_kernel
def _answer(
    distances: Matrix32,
    labels: Indices,
    votes: Matrix,
    intercepts: Vector,
    reach: float,
    squared: bool,
    nearness: float,
    start: int,
    margins: Matrix,
    nearest: Indices,
    similarities: Vector,
) -> None:
    """Fill the last three from row `start` on. The distances are used up."""
    classes = margins.shape[1]
    to_class = np.empty(classes, np.float32)
    for row in range(len(distances)):
        to_pillar, out = distances[row], start + row
        best, first, second = 0, FAR, FAR
        for pillar in range(len(labels)):
            if to_pillar[pillar] < second:
                second = max(first, to_pillar[pillar])
                if to_pillar[pillar] < first:
                    best, first = pillar, to_pillar[pillar]
        nearest[out], similarities[out] = best, similarity(first, second)
        if classes and nearness:
            rival = FAR
            for label in range(classes):
                to_class[label] = FAR
            for pillar in range(len(labels)):
                if to_pillar[pillar] < to_class[labels[pillar]]:
                    to_class[labels[pillar]] = to_pillar[pillar]
                    if labels[pillar] != labels[best]:
                        rival = min(rival, to_pillar[pillar])
            for label in range(classes):
                margins[out, label] = nearness * similarity(
                    to_class[label], rival if label == labels[best] else first
                )
        if len(votes):
            against = np.float32(reach * reach if squared else reach)
            for pillar in range(len(to_pillar)):
                own = to_pillar[pillar]
                to_pillar[pillar] = similarity(own * own if squared else own, against)
            for vote in range(len(votes)):
                odds = intercepts[vote] + tally(votes[vote], to_pillar)
                margins[out, classes - len(votes) + vote] += odds
