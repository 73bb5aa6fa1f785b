"""The methods as scikit-learn estimators, over the training and scoring paths that the service uses."""

import os
from pathlib import Path

from stolp_core import artifact
from stolp_core.estimators.base import Estimator
from stolp_core.estimators.base import StolpWarning as StolpWarning
from stolp_core.estimators.kinds import Classifier, Clustering


class PillarsClassifier(Classifier, method="pillars"):
    """FRiS pillars: a few typical rows of each class. A row whose `y` is blank is used as unlabelled."""


class FuzzyTreeClassifier(Classifier, method="fuzzy-tree"):
    """A tree of hyperplanes, fitted to rows that may belong to their class only in part."""


class OwnSpaceClassifier(Classifier, method="own-space"):
    """Balls around training rows, each in the few features that suit it."""


class HyperplanesClassifier(Classifier, method="hyperplanes"):
    """A tree of separating hyperplanes."""


class AutoClassifier(Classifier, method="auto"):
    """Whichever method does best on held-out rows."""


class PillarsClustering(Clustering, method="pillars"):
    """FRiS pillars without labels. Clusters are numbered from 1, as the service numbers them."""


_CLASSIFIERS = {kind.trainer.name: kind for kind in Classifier.__subclasses__()}


def load(path: str | os.PathLike[str]) -> Estimator:
    """The fitted estimator in a file that the service exported or `save` wrote. The file runs no code."""
    model, lineage = artifact.load(Path(path).read_bytes())
    estimator = (_CLASSIFIERS[model.method] if model.classes else PillarsClustering)()
    estimator.adopt(model, lineage)
    return estimator
