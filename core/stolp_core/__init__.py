"""Four geometric classifiers on NumPy and numba, usable without the service.

Training reads in this order: `task.prepare` checks a request against its table, `selection` chooses among the
`methods` and `scales`, and `training.train` gives a `model.Model`, which `artifact` stores. Scoring goes from
values to *cells* (`columns`), to *coordinates* (`scales`), to *margins* (`methods`), and to probabilities
(`calibration`).

The names here are imported on first use: they need scikit-learn, which a scoring process never loads.
"""

lazy from stolp_core.estimators import (
    AutoClassifier,
    FuzzyTreeClassifier,
    HyperplanesClassifier,
    OwnSpaceClassifier,
    PillarsClassifier,
    PillarsClustering,
    StolpWarning,
    load,
)

__all__ = [
    "AutoClassifier",
    "FuzzyTreeClassifier",
    "HyperplanesClassifier",
    "OwnSpaceClassifier",
    "PillarsClassifier",
    "PillarsClustering",
    "StolpWarning",
    "load",
]
