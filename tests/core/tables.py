"""Small tables for the core's tests, and the short way from a table to a model."""

import numpy as np

from stolp_core.methods import TRAINERS
from stolp_core.roles import Roles
from stolp_core.table import Numbers, Table, Texts
from stolp_core.task import prepare
from stolp_core.training import train


def series(values):
    if isinstance(values, Numbers | Texts):
        return values
    values = values.tolist() if isinstance(values, np.ndarray) else list(values)
    if not any(isinstance(value, str | bool) for value in values):
        return Numbers(np.array(values, dtype=float))
    boolean = any(isinstance(value, bool) for value in values)
    texts = [str(value).lower() if isinstance(value, bool) else value for value in values]
    levels = sorted(set(texts) - {None})
    code_of = {level: code for code, level in enumerate(levels)}
    codes = np.array([code_of.get(text, -1) for text in texts])
    return Texts(codes, tuple(levels), "boolean" if boolean else "text")


def table(**columns):
    return Table({name: series(values) for name, values in columns.items()})


def task_for(data, method="pillars", params=None, **roles):
    if "y" in data.series:
        roles.setdefault("target", "y")
    return prepare(data, Roles(**roles), TRAINERS[method], TRAINERS[method].params(**(params or {})))


def fit(data, method="pillars", params=None, seed=0, **roles):
    return train(task_for(data, method, params, **roles), seed)


def predict(model, *records):
    return model.predict(model.columns.encode_records(records))


def loans(rows=400, seed=0, **extra):
    """Risk falls with income and score, and is high for renters, a blank debt and the code -9."""
    random = np.random.default_rng(seed)
    income = random.lognormal(7, 0.5, rows).round(2)
    home = random.choice(["own", "rent", "family"], rows)
    debt = np.where(random.random(rows) < 0.15, np.nan, random.gamma(2, 300, rows).round())
    code = random.choice([0, -9, -7], rows, p=[0.7, 0.15, 0.15])
    score = np.where(code, code, random.normal(650, 50, rows).round())
    odds = -1.5 * (np.log(income) - 7) + 1.2 * (home == "rent") + 1.5 * np.isnan(debt) - 1.2
    odds += np.select([code == -9, code == -7], [2.5, -2.0], (650 - score) / 60)
    bad = (random.random(rows) < 1 / (1 + np.exp(-odds))).astype(int)
    return table(**{"income": income, "home": home, "debt": debt, "score": score, "y": bad} | extra)
