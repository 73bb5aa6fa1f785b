"""Rival similarity among a sample's objects, before there is any pillar."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from stolp_core.arrays import Indices, Matrix32, Vector, Vector32
from stolp_core.kernels import inlined
from stolp_core.methods.distances import Frame, draw, in_chunks
from stolp_core.methods.pillars.params import PillarsParams
from stolp_core.methods.protocol import UNLABELLED, Sample

FAR = np.float32(2.0**120)  # stands for infinity: beside it any distance rounds away, so F is exactly 1 or -1
TINY = np.float32(2.0**-120)
RIVAL_QUANTILE = 0.25
RIVAL_ROWS = 512
COMPACTNESS_ROWS = 4096
COMPACTNESS_NEIGHBOURS = 16_384


def similarities(own: Any, rival: Any) -> Any:
    """F(r1, r2) = (r2 - r1) / (r2 + r1), and 0 when both are 0, for single-precision numbers or arrays."""
    return (rival - own) / (rival + own + TINY)


similarity = inlined(similarities)  # for kernels


@dataclass(frozen=True)
class Objects:
    """A sample in its frame."""

    frame: Frame
    points: Matrix32
    labels: Indices
    classes: int
    shares: Vector  # the weights, summing to 1
    virtual_rival: np.float32  # r*, in the frame's unit; FAR when every row is labelled

    @classmethod
    def of(cls, sample: Sample, params: PillarsParams, seed: int) -> Objects:
        """Place the sample and set its virtual rival."""
        frame = Frame.around(sample, params.distance or "city_block")
        points = frame.place(sample.points)
        if (sample.labels != UNLABELLED).all():
            rival = FAR
        elif params.rival_distance:
            rival = np.float32(min(params.rival_distance / frame.unit, float(FAR)))
        else:
            some = points[_any_rows(len(points), RIVAL_ROWS, seed)]
            distances = frame.targets(some).distances(some)
            rival = np.float32(
                np.quantile(distances[distances > 0], RIVAL_QUANTILE) if distances.any() else 1
            )
        return cls(frame, points, sample.labels, sample.classes, sample.weights / sample.weights.sum(), rival)


class Standing(NamedTuple):
    """Where objects stand among their nearest neighbours."""

    labels: Indices  # an unlabelled object is provisionally of its nearest labelled neighbour's class
    own: Vector32  # to the nearest other object that is of that class or unlabelled
    rival: Vector32  # to the nearest object labelled otherwise, or r*


class Neighbours:
    """The objects among which nearest neighbours are sought."""

    def __init__(self, objects: Objects, rows: Indices) -> None:
        rows = rows[np.argsort(objects.labels[rows], kind="stable")]
        self._objects = objects
        self._targets = objects.frame.targets(objects.points[rows])
        self._groups, self._starts = np.unique(objects.labels[rows], return_index=True)
        self._columns = np.full(len(objects.labels), -1)
        self._columns[rows] = np.arange(len(rows))

    def standing(self, rows: slice | Indices) -> Standing:
        """The standing of these objects, none of which is its own neighbour."""
        objects = self._objects
        distances = self._targets.distances(objects.points[rows])
        each, columns = np.arange(len(distances)), self._columns[rows]
        distances[each[columns >= 0], columns[columns >= 0]] = FAR
        nearest = np.full((len(distances), max(objects.classes, 1) + 1), FAR)  # the unlabelled come last
        nearest[:, self._groups] = np.minimum.reduceat(distances, self._starts, axis=1)
        labels = objects.labels[rows]
        labels = np.where(labels == UNLABELLED, nearest[:, :-1].argmin(axis=1), labels)
        own = np.minimum(nearest[each, labels], nearest[:, -1])
        nearest[each, labels] = FAR
        return Standing(labels, own, np.minimum(nearest[:, :-1].min(axis=1), objects.virtual_rival))


def fris_compactness(objects: Objects, seed: int) -> float:
    """The mean of F over nearest objects. A large sample's is estimated from a bounded part of it."""
    count = len(objects.labels)
    pool = np.union1d(_any_rows(count, COMPACTNESS_NEIGHBOURS, seed), draw(objects.labels, 1, seed))
    rows = pool[_any_rows(len(pool), COMPACTNESS_ROWS, seed)]
    neighbours = Neighbours(objects, pool)

    def score(chunk: slice) -> Any:
        standing = neighbours.standing(rows[chunk])
        return similarities(standing.own, standing.rival)

    scores = np.concatenate(list(in_chunks(score, len(rows), len(pool))))
    return float(np.average(scores, weights=objects.shares[rows]))


def _any_rows(rows: int, count: int, seed: int) -> Indices:
    return draw(np.zeros(rows, np.int64), count, seed)
