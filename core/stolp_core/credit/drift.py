"""The population stability index (PSI) of the score and of each feature, over bins frozen at training."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from stolp_core.arrays import Indices, Matrix, Vector
from stolp_core.cells import Label, to_text
from stolp_core.credit.binning import Binning, bin_levels, bin_numbers, range_names
from stolp_core.errors import require
from stolp_core.methods.protocol import Json
from stolp_core.rows import Rows

if TYPE_CHECKING:
    from stolp_core.model import Predictions

PARTS = 10
SMOOTHING = 0.5
STABLE_BELOW = 0.10
MAJOR_FROM = 0.25


def psi(reference: Vector, current: Vector) -> float:
    """sum (c - r) ln(c / r) over the shares of two sets of counts, after adding `SMOOTHING` to each count."""
    before, now = ((counts + SMOOTHING) / (counts + SMOOTHING).sum() for counts in (reference, current))
    return float((now - before) @ np.log(now / before))


@dataclass(frozen=True)
class Histogram:
    """How one quantity was spread at training. `counts` follow the weights, and add up to the rows."""

    name: str
    binning: Binning
    counts: Vector

    def compare(self, current: Vector, with_bins: bool) -> Json:
        # A bin that is empty on both sides would add to the index only because the two sizes differ.
        used = np.flatnonzero(self.counts + current)
        before, now, rows = self.counts[used], current[used], float(current.sum())
        index = psi(before, now) if rows else None
        figures = {
            "name": self.name,
            "psi": index,
            "status": None if index is None else _status(index),
            "noise": (len(used) - 1) * (1 / float(before.sum()) + 1 / rows) if rows else None,
        }
        if not with_bins:
            return figures
        bins = zip(used.tolist(), (before / before.sum()).tolist(), now.tolist(), strict=True)
        return figures | {
            "bins": [
                {
                    "bin": self.binning.names[place],
                    "reference": share,
                    "current": count / rows if rows else None,
                    "rows": int(count),
                }
                for place, share, count in bins
            ],
        }


@dataclass(frozen=True)
class Bins:
    """The score's histogram, then each feature's.

    The score is one class's probability where there are two, and otherwise the place of the predicted label
    among `labels`.
    """

    histograms: tuple[Histogram, ...] = ()
    labels: tuple[Label, ...] = ()

    def __len__(self) -> int:
        return sum(len(histogram.counts) for histogram in self.histograms)

    def count(self, cells: Matrix, predictions: Predictions) -> Indices:
        """The rows in every bin, end to end. The counts of two batches add up to those of both."""
        columns = [_scores(predictions, self.labels), *cells.T]
        return np.concatenate(
            [
                np.bincount(histogram.binning.place(values), minlength=len(histogram.counts))
                for histogram, values in zip(self.histograms, columns, strict=True)
            ]
        )

    def compare(self, counts: Indices, with_bins: bool = True) -> Json:
        """`{rows, score, features}`, each of the latter as `{name, psi, status, noise, bins}`."""
        ends = np.cumsum([len(histogram.counts) for histogram in self.histograms])
        parts = np.split(np.asarray(counts, np.float64), ends[:-1])
        score, *features = (
            one.compare(part, with_bins) for one, part in zip(self.histograms, parts, strict=True)
        )
        return {"rows": int(parts[0].sum()), "score": score, "features": features}

    def check(self, columns: int, classes: int) -> None:
        require(len(self.histograms) == 1 + columns and bool(self.labels) == (classes != 2), "drift bins")
        for histogram in self.histograms:
            binning, counts = histogram.binning, histogram.counts
            require(len(binning.names) == len(counts) == len(binning), "drift bins")
            require(((counts >= 0) & (counts < 2**53)).all() and counts.sum() > 0.5, "drift counts")


def feature_histograms(rows: Rows) -> tuple[Histogram, ...]:
    histograms = []
    for column, cells in zip(rows.columns.all, np.ascontiguousarray(rows.cells.T), strict=True):
        if column.type == "category":
            binning = bin_levels(cells, rows.weights, column.decode)
        else:
            binning = bin_numbers(cells, rows.weights, PARTS, column.decode, column.special_values)
        histograms.append(_histogram(column.name, binning, cells, rows.weights))
    return tuple(histograms)


def freeze(features: Sequence[Histogram], predictions: Predictions, weights: Vector) -> Bins:
    """Add the score to the features. It should stand for unseen rows: fitted ones may score too surely."""
    if predictions.probabilities is not None and predictions.probabilities.shape[1] == 2:
        scores = _scores(predictions, ())
        starts = bin_numbers(scores, weights, PARTS, str).edges
        # Midway between two scores, so that round-off cannot move a run of tied ones to another bin.
        values = np.unique(scores)
        edges = (starts + values[np.searchsorted(values, starts) - 1]) / 2
        binning = Binning((*range_names(edges, "{:.4g}".format), "(blank)"), edges, np.empty(0))
        return Bins((_histogram("probability", binning, scores, weights), *features))
    labels = tuple(sorted(set(predictions.labels)))
    scores = _scores(predictions, labels)
    binning = bin_levels(scores, weights, lambda place: to_text(labels[int(place)]))
    return Bins((_histogram("label", binning, scores, weights), *features), labels)


def _scores(predictions: Predictions, labels: tuple[Label, ...]) -> Vector:
    if labels:
        return predictions.places(labels).astype(np.float64)
    if predictions.probability is not None:
        return predictions.probability
    assert predictions.probabilities is not None
    return predictions.probabilities[:, 1]


def _histogram(name: str, binning: Binning, cells: Vector, weights: Vector) -> Histogram:
    counts = np.bincount(binning.place(cells), weights / weights.mean(), len(binning))
    return Histogram(name, binning, counts.astype(np.float64))


def _status(index: float) -> str:
    return "stable" if index < STABLE_BELOW else "moderate" if index < MAJOR_FROM else "major"
