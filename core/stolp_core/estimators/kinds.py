"""What a classifier answers, and what a clustering does."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, ClusterMixin
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from stolp_core.arrays import Indices, Matrix, Vector
from stolp_core.cells import tidy
from stolp_core.credit import reasons
from stolp_core.credit.points import DEFAULT_POINTS, PointsScale
from stolp_core.credit.policy import Policy
from stolp_core.errors import refusal, refuse_any
from stolp_core.estimators.base import Estimator
from stolp_core.frames import Frame
from stolp_core.methods.protocol import Json
from stolp_core.model import Model
from stolp_core.sheets.series import infer_table
from stolp_core.table import Series


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """`classes_` holds the values of `y` as NumPy sorts them, which may not be the order of the model."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on X of shape (rows, columns). `metrics_` then come from rows that were held out."""
        if y is None:
            raise refusal(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        name, series, values = _read_target(y)
        rows = self._train(X, (name, series), sample_weight).rows
        found, first = np.unique(rows.labels, return_index=True)
        self._name_classes(values[rows.places[first[found >= 0]]])
        return self

    def adopt(self, model: Model, lineage: Json) -> None:
        super().adopt(model, lineage)
        self._name_classes(np.array(model.classes))

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class: the most probable under `robust`, and by the paper's rule under `published`."""
        places = self._answers(X).places(self.model_.classes)
        return self._labels[places]

    def predict_proba(self, X: Any) -> Matrix:
        """Calibrated probabilities of shape (rows, classes), in the order of `classes_`."""
        probabilities = self._answers(X).probabilities
        assert probabilities is not None
        return probabilities[:, np.argsort(self._labels)]

    def points(self, X: Any, scale: PointsScale = DEFAULT_POINTS) -> Indices:
        """Each row's credit score: more points, less risk."""
        probability = self._answers(X).probability
        if probability is None:
            raise refusal("Points need two classes, and the adverse one stated.", "positive_class")
        return scale.points(probability)

    def explain(self, X: Any, policy: Policy | None = None) -> list[reasons.Explanation]:
        """Each row's `baseline`, `contributions` and `reasons`, worded and scaled by the policy."""
        cells = self._cells(X)
        return reasons.explain(self.model_, cells, policy or Policy())

    def _name_classes(self, labels: NDArray[Any]) -> None:
        self._labels = labels
        if labels.dtype == object and not isinstance(labels[0], str):  # blanks made objects of the rest
            self._labels = np.array(labels.tolist())
        self.classes_ = np.sort(self._labels)


class Clustering(ClusterMixin, Estimator):  # type: ignore[misc]
    """`labels_` holds the training rows' clusters."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find clusters in X of shape (rows, columns). `y` is ignored."""
        self._train(X, None, sample_weight)
        self.labels_ = self.predict(X)
        return self

    def predict(self, X: Any) -> Indices:
        """Each row's cluster, from 1."""
        return np.array(self._answers(X).labels, dtype=np.int64)

    def similarity(self, X: Any) -> Vector:
        """How like its cluster each row is."""
        similarity = self._answers(X).similarity
        assert similarity is not None
        return similarity


def _read_target(y: Any) -> tuple[str, Series, NDArray[Any]]:
    """The target's name, its series, and its values as they were given."""
    given = getattr(y, "name", None)
    name = (tidy(given) if isinstance(given, str) else "") or "target"
    # NumPy would turn a NaN among texts into the text "nan".
    mixed = isinstance(y, list) and len(set(map(type, y))) > 1
    values = column_or_1d(np.asarray(y, dtype=object if mixed else None), warn=True)
    if not len(values):
        raise refusal("There are no rows.", "y")
    table, _ = infer_table(Frame([values]).sheet([name]))
    refuse_any(table.faults.get(name, ()))
    series = table.series[name]
    if series.blanks.all():
        raise refusal("Every label is blank. To cluster, use `PillarsClustering`.", "y")
    if values.dtype.kind == "f":
        check_classification_targets(values[~series.blanks])
    return name, series, values
