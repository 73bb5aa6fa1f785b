"""Made-up scores and outcomes, for the tests that need no model."""

import numpy as np

from stolp_core.model import Predictions
from stolp_core.target import Target
from stolp_core.validation import report

BINARY = Target("y", (0, 1), 1)


def answers(probability):
    both = np.column_stack([1 - probability, probability])
    return Predictions(both.argmax(axis=1).tolist(), both, probability, None, None)


def scored(seed, rows=500, digits=2):
    random = np.random.default_rng(seed)
    probability = random.beta(1, 3, rows).round(digits).clip(0.01, 0.99)
    return probability, (random.random(rows) < probability).astype(int)


def plain_report(probability, labels, *args):
    return report(BINARY, answers(probability), labels, np.ones(len(labels)), *args)
