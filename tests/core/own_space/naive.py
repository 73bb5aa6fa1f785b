"""The paper in plain NumPy, formula by formula, and the samples that the tests search."""

import csv
from itertools import combinations

import numpy as np

from stolp_core.methods.protocol import Sample

QUANTITATIVE = [1, 4, 7, 10, 12, 15, 17]  # German credit's X2, X5, X8, X11, X13, X16 and X18


def sample_of(points, labels, caps=None, sources=None, weights=None):
    points, labels = np.array(points, dtype=float, order="C"), np.array(labels)
    rows, coordinates = points.shape
    sources = np.arange(coordinates) if sources is None else np.array(sources)
    return Sample(
        points=points,
        caps=np.full(coordinates, np.inf) if caps is None else np.array(caps, dtype=float),
        sources=sources,
        labels=labels,
        classes=int(labels.max()) + 1,
        weights=np.ones(rows) if weights is None else np.array(weights, dtype=float),
        rows=np.arange(rows),
        cells=np.zeros((rows, sources[-1] + 1)),
    )


def german_rows(path):
    """The header and the rows of German credit as the authors evidently had it, with A410 read as A40."""
    header, *rows = csv.reader(path.read_text().replace("A410", "A40").splitlines())
    return header, np.array(rows)


def german(path):
    *columns, classes = german_rows(path)[1].T
    points = np.column_stack([np.unique(column, return_inverse=True)[1] for column in columns]).astype(float)
    numbers = np.array([columns[j] for j in QUANTITATIVE], dtype=float).T
    points[:, QUANTITATIVE] = (numbers - numbers.min(axis=0)) / np.ptp(numbers, axis=0)
    return sample_of(points, classes.astype(int) - 1, caps=np.ones(len(columns)))


class Object:
    """One object of an unweighted sample whose coordinates span at most 1."""

    def __init__(self, sample, centre):
        self.sample, self.centre = sample, centre
        self.friend = sample.labels == sample.labels[centre]
        self.friends, self.enemies = np.flatnonzero(self.friend), np.flatnonzero(~self.friend)
        self.features = np.unique(sample.sources).tolist()
        self.gaps = {feature: self.gaps_on(feature, [centre])[0] for feature in self.features}

    def gaps_on(self, feature, rows):
        own = self.sample.sources == feature
        points = self.sample.points[:, own]
        return np.minimum(np.abs(points[rows, None] - points), self.sample.caps[own]).sum(axis=2)

    def distances(self, subset):
        return sum(self.gaps[feature] for feature in subset).round(10)

    def compactness(self, rho):
        """Formula (1) from all distances: value, radius, ball, enemies in it, shell, connected, noise row."""
        friends, enemies, to_centre, noise = self.friends, self.enemies, rho[self.centre], 0
        boundary = enemies[to_centre[enemies].argmin()]
        clearance = rho[boundary, friends].min()
        across = rho[np.ix_(friends, enemies)]
        if clearance > 0 and len(enemies) > 1:
            nearest_to = (rho[friends, boundary] == across.min(axis=1)).sum()
            if nearest_to / len(friends) > (rho[boundary, enemies] < clearance).sum() / len(enemies):
                across, enemies, noise = (
                    across[:, enemies != boundary],
                    enemies[enemies != boundary],
                    boundary + 1,
                )
        edge = enemies[to_centre[enemies].argmin()]
        ball = friends[to_centre[friends] < to_centre[edge]]
        shell = ball[rho[edge, ball] <= to_centre[edge]]
        radii = np.where(across > 0, across, np.inf).min(axis=1)
        connected = (rho[np.ix_(friends, shell)] < radii[:, None]).any(axis=1).sum()
        value = connected / len(friends) if clearance > 0 else 0
        return value, to_centre[edge], len(ball), 0, len(shell), connected, noise

    def ranked(self, subset):
        """Distances in order, the friends among the first u places, and which places end a tie."""
        rho = self.distances(subset)
        order = rho.argsort(kind="stable")
        return rho[order], self.friend[order].cumsum(), np.append(np.diff(rho[order]) > 0, True)

    def score(self, subset):
        """Formulas (3)-(5)."""
        rho, friends, closes = self.ranked(subset)
        places = np.arange(1, len(rho) + 1)
        pure = (rho < rho[(friends < places).argmax()]).sum()
        if not pure:
            return 0
        leads = np.where(closes & (places <= friends[len(self.friends) - 1]), 2 * friends - places, -np.inf)
        return pure * leads.max() / places[leads.argmax()]

    def stability(self, subset):
        """Formula (6), in the same layout as `compactness`."""
        rho, friends, closes = self.ranked(subset)
        enemies = np.arange(1, len(rho) + 1) - friends
        leads = np.where(closes, friends * len(self.enemies) - enemies * len(self.friends), -np.inf)
        best = leads.argmax()
        value = leads[best] / (len(self.friends) * len(self.enemies))
        return value, rho[best], friends[best], enemies[best], 0, 0, 0

    def subsets(self, score):
        subset = list(max(combinations(self.features, min(len(self.features), 2)), key=score))
        yield subset
        while len(subset) < len(self.features):
            subset = max(
                ([*subset, feature] for feature in self.features if feature not in subset), key=score
            )
            yield subset

    def by_compactness(self):
        """The features in order of entry, the steps, and how many features are kept."""
        steps, total, summed = [], 0, 0
        for subset in self.subsets(self.score):
            for feature in subset[summed:]:
                total += self.gaps_on(feature, slice(None))
            summed = len(subset)
            steps.append(self.compactness(total.round(10)))
            if steps[-1][0] == 1:
                break
        return subset, steps, len(subset) - len(steps) + 1 + int(np.argmax([step[0] for step in steps]))

    def by_stability(self):
        steps, kept = [], []
        for subset in self.subsets(lambda subset: self.stability(subset)[0]):
            if steps and self.stability(subset)[0] <= steps[-1][0]:
                break
            steps.append(self.stability(subset))
            kept = subset
        return kept, steps, len(kept)
