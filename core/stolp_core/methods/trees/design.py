"""From a sample to what a growing tree sees: centred coordinates, and each row's side and weight."""

from typing import NamedTuple

import numpy as np

from stolp_core.arrays import Indices, Mask, Matrix, Vector
from stolp_core.methods.protocol import Sample

LEAST_CERTAINTY = 1e-6  # of a row whose membership is a half, so that every weight stays positive
BLOCK = 65_536  # rows copied at once, so that a large sample is never held a third time
NOISE = 1e-12  # a spread this small beside the coordinate's size is round-off


class Basis(NamedTuple):
    """Turns a plane of a design into one of the sample. As a matrix, it has the square of the width."""

    coordinates: int  # of the sample
    kept: Indices  # those that the design has, after its column of ones
    factors: Vector  # (kept,) what they were multiplied by
    shifts: Vector  # (width,) each column's part in the intercept

    def times(self, planes: Matrix) -> Matrix:
        """Planes of shape (width, count) in the sample's terms: (1 + coordinates, count)."""
        turned = np.zeros((1 + self.coordinates, planes.shape[1]))
        turned[0], turned[1 + self.kept] = self.shifts @ planes, self.factors[:, None] * planes[1:]
        return turned


class Design(NamedTuple):
    matrix: Matrix  # (rows, width) a column of ones, then the coordinates
    basis: Basis
    prior: Vector  # (width,) the log-odds known beforehand, up to a constant


def design_for(sample: Sample, order: Indices, additive: Vector | None) -> Design:
    """The rows in this order, standardised.

    Given a row of `Sample.additive`, the evidence for other classes is left out, and all coordinates share
    one unit: they are log-odds already, and a useless one has shrunk to a point and must stay there.
    """
    used = np.ones(sample.points.shape[1], np.bool_)
    if additive is not None and sample.additive is not None:
        used = (additive != 0) | ~sample.additive.any(axis=0)
    kept = np.flatnonzero(used)
    matrix = np.ones((len(order), 1 + len(kept)))
    points = matrix[:, 1:]
    for start in range(0, len(order), BLOCK):
        points[start : start + BLOCK] = sample.points[np.ix_(order[start : start + BLOCK], kept)]
    shares = sample.weights[order] / sample.weights.sum()
    means = shares @ points
    points -= means
    spreads = np.sqrt(np.einsum("i,ij,ij->j", shares, points, points))
    varies = spreads > NOISE * np.abs(means)
    prior = np.zeros(1 + len(kept))
    if additive is not None:
        spreads[:] = np.sqrt(np.mean(spreads**2))
        prior[1:] = additive[kept] * spreads
    factors = np.divide(1.0, spreads, out=np.zeros(len(kept)), where=varies & (spreads > 0))
    points *= factors
    return Design(matrix, Basis(len(used), kept, factors, np.append(1.0, -means * factors)), prior)


def sides(sample: Sample, subject: int) -> tuple[Mask, Vector]:
    """Whether each row counts for the subject or against it, and with what weight.

    A row that is of the subject with chance p counts p for it and 1 - p against, which nets to 2 p - 1.
    Its own class has the chance of its membership, and the other classes share the rest evenly.
    """
    own: Mask = sample.labels == subject
    if sample.memberships is None:
        return own, sample.weights
    net = 2 * np.where(own, sample.memberships, (1 - sample.memberships) / (sample.classes - 1)) - 1
    return net > 0, sample.weights * np.maximum(np.abs(net), LEAST_CERTAINTY)
