"""The tables to learn from: public ones in the folder `STOLP_TEST_DATA`, and generated ones."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.model_selection import StratifiedKFold

CREDIT = {
    "german": ("class", 2),
    "australian": ("class", 1),
    "hmeq": ("BAD", 1),
    "heloc": ("RiskPerformance", "Bad"),
    "taiwan": ("default.payment.next.month", 1),
}
OTHER = {"banana": ("class", 1), "phoneme": ("class", 1), "magic": ("class", "h")}
MULTI_CLASS = {"vehicle": ("class", None), "segment": ("class", None)}
GENERATED = {
    "5% bad": {"rows": 4000, "bad_rate": 0.05},
    "80 weak columns": {"rows": 3000, "strong": 2, "weak": 80},
    "50 levels": {"rows": 3000, "categories": 4, "levels": 50},
    "all three": {"rows": 10_000, "bad_rate": 0.05, "weak": 40, "categories": 3, "levels": 50},
    "interactions": {"rows": 6000, "interactions": 4},
}


@dataclass(frozen=True)
class Case:
    """Features, and labels that are 1 for the positive class or else number the classes."""

    features: pd.DataFrame
    labels: np.ndarray

    def take(self, rows):
        return replace(self, features=self.features.iloc[rows], labels=self.labels[rows])

    def folds(self):
        """Five pairs of training and test rows, the same for every learner."""
        splits = StratifiedKFold(5, shuffle=True, random_state=0).split(self.labels, self.labels)
        return [(self.take(training), self.take(test)) for training, test in splits]


def public(name):
    target, positive = (CREDIT | OTHER | MULTI_CLASS)[name]
    features = pd.read_csv(Path(os.environ["STOLP_TEST_DATA"]) / f"{name}.csv")
    labels = features.pop(target)
    labels = np.unique(labels, return_inverse=True)[1] if positive is None else labels == positive
    return Case(features.drop(columns="ID", errors="ignore"), np.asarray(labels, int))


def generated(rows, bad_rate=0.2, strong=6, weak=6, categories=2, levels=6, interactions=1, seed=0):
    """Correlated, skewed numbers with blanks, bent effects and unevenly filled categories."""
    random = np.random.default_rng(seed)
    count = strong + weak
    hidden = random.normal(size=(rows, 3)) @ random.normal(size=(3, count)) / 3
    hidden = hidden + random.normal(size=(rows, count))
    bends = (lambda x: x, np.tanh, lambda x: np.maximum(x, 0), np.abs, lambda x: x > 0.7)
    columns, odds = {}, np.zeros(rows)
    for place, values in enumerate(hidden.T):
        effect = random.choice([-1, 1]) * (
            random.uniform(0.4, 0.8) if place < strong else random.uniform(0, 0.15)
        )
        odds += effect * bends[place % len(bends)](values)
        shown = np.exp(values + 7).round() if place % 3 == 0 else values.round(3)
        columns[f"x{place}"] = np.where(random.random(rows) < 0.1 * (place % 4 == 1), np.nan, shown)
    for place in range(categories):
        codes = random.choice(levels, rows, p=random.dirichlet(np.full(levels, 1.5)))
        odds += random.normal(0, 0.5 / (1 + place), levels)[codes]
        columns[f"c{place}"] = np.char.add("level ", codes.astype(str))
    for _ in range(interactions):
        left, right = hidden.T[random.choice(strong, 2, replace=False)]
        odds += 0.5 * np.tanh(left) * right
    shift = brentq(lambda shift: expit(odds + shift).mean() - bad_rate, -30, 30)
    return Case(pd.DataFrame(columns), (random.random(rows) < expit(odds + shift)).astype(int))
