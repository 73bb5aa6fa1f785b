"""FRiS-TDR as the paper tells it: a full distance matrix, double precision, everything recomputed."""

from math import inf

import numpy as np

from stolp_core.methods.protocol import Sample

TOLERANCE = 1e-6


def sample_of(points, labels=None, weights=None, caps=None):
    points = np.array(points, float)
    rows, coordinates = points.shape
    labels = np.full(rows, -1) if labels is None else np.array(labels, np.int64)
    return Sample(
        points=points,
        caps=np.full(coordinates, inf) if caps is None else np.array(caps, float),
        sources=np.arange(coordinates),
        labels=labels,
        classes=int(labels.max()) + 1,
        weights=np.ones(rows) if weights is None else np.array(weights, float),
        rows=np.arange(rows),
        cells=points,
    )


def distances(points, others, caps, distance="city_block"):
    gaps = np.minimum(np.abs(points[:, None] - others[None]), caps)
    return gaps.sum(axis=2) if distance == "city_block" else np.sqrt((gaps**2).sum(axis=2))


def fris(own, rival):
    if own == rival:
        return 0.0
    return 1.0 if rival == inf else -1.0 if own == inf else (rival - own) / (rival + own)


class Naive:
    def __init__(self, sample, distance, virtual):
        self.d = distances(sample.points, sample.points, sample.caps, distance).tolist()
        self.labels, self.weights = sample.labels.tolist(), sample.weights
        self.rows, self.classes = range(len(self.labels)), range(max(sample.classes, 1))
        self.virtual = virtual if -1 in self.labels else inf

    def mean(self, values):
        return np.average(list(values), weights=self.weights)

    def neighbour(self, z, *labels):
        return min((self.d[z][a] for a in self.rows if a != z and self.labels[a] in labels), default=inf)

    def standing(self, z):
        label = self.labels[z]
        if label == -1:
            label = min(self.classes, key=lambda k: self.neighbour(z, k))
        rival = self.neighbour(z, *(k for k in self.classes if k != label))
        return label, self.neighbour(z, label, -1), min(rival, self.virtual)

    def compactness(self):
        return self.mean(fris(*self.standing(z)[1:]) for z in self.rows)

    def alone(self, a, k, standings):
        return self.mean(
            fris(self.d[z][a], rival) if label == k else fris(own, min(self.virtual, self.d[z][a]))
            for z, (label, own, rival) in enumerate(standings)
        )

    def quality(self, pillars):
        def term(z):
            to_class = [min((self.d[z][a] for a, c in pillars if c == k), default=inf) for k in self.classes]
            own = to_class.pop(self.labels[z] if self.labels[z] >= 0 else to_class.index(min(to_class)))
            return fris(own, min([*to_class, self.virtual]))

        return self.mean(map(term, self.rows))

    def offers(self, pillars):
        free = [a for a in self.rows if all(self.d[a][row] > 0 for row, _ in pillars)]
        return [(a, k) for a in free for k in self.classes if self.labels[a] in (k, -1)]

    def grow(self, limit):
        pillars, standings = [], [self.standing(z) for z in self.rows]
        for k in self.classes:
            scores = {(a, c): self.alone(a, k, standings) for a, c in self.offers(pillars) if c == k}
            pillars.append(best(scores))
        while len(pillars) < limit:
            scores = {offer: self.quality([*pillars, offer]) for offer in self.offers(pillars)}
            if not scores or scores[best(scores)] <= self.quality(pillars) + TOLERANCE:
                break
            pillars.append(best(scores))
        return pillars


def best(scores):
    top = max(scores.values())
    return min(offer for offer, score in scores.items() if score >= top - TOLERANCE)
