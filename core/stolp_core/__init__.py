"""Four geometric classifiers on NumPy and numba, usable without the service.

Training reads in this order: `task.prepare` checks a request against its table, `selection` chooses among the
`methods` and `scales`, and `training.train` gives a `model.Model`, which `artifact` stores. Scoring goes from
values to *cells* (`columns`), to *coordinates* (`scales`), to *margins* (`methods`), and to probabilities
(`calibration`).

The names here are imported on first use: they need scikit-learn, which a scoring process never loads.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stolp_core.estimators import (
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


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("stolp_core.estimators"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
