"""Shapley values by their definition: every blend of two rows, scored from scratch."""

from math import comb

import numpy as np

CHUNK = 2**12


def log_odds(model, points, label):
    shares = model.answer(model.fitted.judge(points)).probabilities[:, label].clip(1e-6, 1 - 1e-6)
    return np.log(shares / (1 - shares))


def exact_values(model, reference, cells, label):
    """By column. A column in which the two rows stand at one point changes no blend, so it is left out."""
    start, end = model.scale.apply(np.array([reference, cells]))
    sources = model.scale.packed.sources
    players = np.unique(sources[start != end])
    count, bits = len(players), np.zeros(len(cells), int)
    bits[players] = 1 << np.arange(count)
    chunks = np.array_split(np.arange(2**count), 1 + 2**count // CHUNK)
    scores = np.concatenate(
        [log_odds(model, np.where(chunk[:, None] & bits[sources], end, start), label) for chunk in chunks]
    )
    sizes = np.zeros(1, int)
    for _ in range(count - 1):
        sizes = np.append(sizes, sizes + 1)
    weights = np.array([1 / (count * comb(count - 1, size)) for size in range(count)] or [0])[sizes]
    values = np.zeros(len(cells))
    for player, column in enumerate(players):
        halves = scores.reshape(-1, 2, 2**player)
        values[column] = ((halves[:, 1] - halves[:, 0]).ravel() * weights).sum()
    return values
