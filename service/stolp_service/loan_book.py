"""A synthetic loan book for the demo. No row describes a real person."""

import numpy as np
from scipy.special import expit

from stolp_core.arrays import Vector
from stolp_core.cells import Cell, plain

NO_BUREAU_FILE = -9
THIN_BUREAU_FILE = -8

# Each category's share of applicants, and what it adds to the log-odds of default.
HOMES = {"mortgage": (0.42, -0.2), "rent": (0.36, 0.35), "own": (0.16, -0.4), "family": (0.06, 0.2)}
PURPOSES = {
    "consolidation": (0.40, 0.15),
    "car": (0.24, -0.35),
    "renovation": (0.18, -0.1),
    "education": (0.10, 0.0),
    "business": (0.08, 0.8),
}


def loan_book(rows: int = 3000, seed: int = 0, downturn: bool = False) -> dict[str, list[Cell]]:
    """Two years of applications, by column. `defaulted` follows a known risk, in which sex has no part.

    Each seed has ids of its own. In a `downturn` the applicants are less prudent, and the law of risk holds.
    """
    random = np.random.default_rng(seed)
    prudence = random.normal(-0.8 * downturn, size=rows)  # unobserved: bureau score and arrears reflect it
    age = np.minimum(19 + random.gamma(4, 5.5, rows), 78).round()
    employed = ((age - 18) * random.beta(1.3, 3.5, rows)).round(1)
    income = (random.lognormal(10.5, 0.45, rows) * (age / 40) ** 0.5).round(-2)
    amount = np.clip(income * random.lognormal(-1.4, 0.6, rows), 1000, 60_000).round(-2)
    term = random.choice([12, 24, 36, 48, 60], rows, p=[0.1, 0.2, 0.35, 0.15, 0.2])
    utilisation = expit(random.normal(-0.5 - 0.6 * prudence, 1.0)).round(2)
    late = random.poisson(np.exp(-1.2 - 0.8 * prudence))
    home, home_risk = _categories(random, HOMES, rows)
    purpose, purpose_risk = _categories(random, PURPOSES, rows)
    bureau = random.choice([0, NO_BUREAU_FILE, THIN_BUREAU_FILE], rows, p=[0.92, 0.04, 0.04])
    score = np.clip(random.normal(670 + 60 * prudence, 25), 300, 850).round()
    income_withheld = random.random(rows) < 0.06

    burden = np.minimum(12 * amount / term / income, 0.6)  # the share of income that repays this loan
    risk = -2.9 - 0.9 * prudence + 5 * burden + 4 * np.maximum(utilisation - 0.6, 0) + 0.3 * late
    risk += home_risk + purpose_risk + 0.6 * (age < 26) - 0.3 * np.log1p(employed)
    risk += 4 * (utilisation - 0.4) * np.clip((40 - age) / 8, -1, 1)  # a full card strains the young most
    risk += 0.6 * income_withheld + 1.1 * (bureau == NO_BUREAU_FILE) + 0.3 * (bureau == THIN_BUREAU_FILE)

    days = np.datetime64("2023-01-01") + np.sort(random.integers(0, 730, rows))
    return {
        "application": [f"SYN-{seed}-{number:06}" for number in range(1, rows + 1)],
        "applied_on": days.astype(str).tolist(),
        "age": _cells(age),
        "sex": random.choice(["female", "male"], rows).tolist(),
        "income": _cells(np.where(income_withheld, np.nan, income)),
        "years_employed": _cells(np.where(random.random(rows) < 0.08, np.nan, employed)),
        "home": home,
        "purpose": purpose,
        "amount": _cells(amount),
        "term_months": term.tolist(),
        "bureau_score": _cells(np.where(bureau == 0, score, bureau)),
        "card_utilisation": _cells(utilisation),
        "late_payments": late.tolist(),
        "defaulted": random.binomial(1, expit(risk)).tolist(),
    }


def _categories(
    random: np.random.Generator, levels: dict[str, tuple[float, float]], rows: int
) -> tuple[list[Cell], Vector]:
    shares, risks = np.array(list(levels.values())).T
    drawn = random.choice(len(levels), rows, p=shares)
    return np.array(list(levels))[drawn].tolist(), risks[drawn]


def _cells(values: Vector) -> list[Cell]:
    return [None if np.isnan(value) else plain(value) for value in values.tolist()]
