"""What every estimator shares: its parameters, and the ways from a user's data to a model and its cells."""

import inspect
import os
import warnings
from collections.abc import Mapping
from dataclasses import fields, replace
from importlib.metadata import version
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar

import msgspec
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from stolp_core import artifact
from stolp_core.arrays import Matrix
from stolp_core.credit import reasons
from stolp_core.errors import refusal, refuse_any
from stolp_core.frames import Frame, frame_of, records_of
from stolp_core.methods import TRAINERS
from stolp_core.methods.params import declared
from stolp_core.methods.protocol import Json, Page, Trainer
from stolp_core.model import Model, Predictions
from stolp_core.roles import Roles
from stolp_core.sheets.series import infer_table, read_for
from stolp_core.table import Numbers, Series, Table
from stolp_core.task import Task, prepare
from stolp_core.training import train

_ROLES = tuple(role.name for role in fields(Roles) if role.name != "target")
_COLUMN_LISTS = ("features", "ignore", "categorical", "protected")


class StolpWarning(UserWarning):
    """What the service would put in `warnings`, such as a column that was left out."""


class Estimator(BaseEstimator):  # type: ignore[misc]
    """A subclass names its `method`, and gets that method's parameters and the columns' roles as keywords."""

    trainer: ClassVar[Trainer]

    def __init_subclass__(cls, method: str | None = None, **options: Any) -> None:
        super().__init_subclass__(**options)
        if method is None:
            return
        cls.trainer = TRAINERS[method]
        params = declared(cls.trainer.params)
        roles = [role for role in _ROLES if role != "membership_column" or cls.trainer.takes_memberships]
        defaults = {one.name: one.default for one in params} | dict.fromkeys(roles) | {"random_state": 0}
        cls.__init__ = _constructor(defaults)  # type: ignore[method-assign]
        lines = [f"{one.name} : default={one.default!r}\n    {one.doc}" for one in params]
        lines += [f"{', '.join(roles)} : default=None\n    As in a train request; a column by name or place."]
        cls.__doc__ = "\n".join([cls.__doc__ or "", "", "Parameters", "----------", *lines])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __getstate__(self) -> Json:
        """A model travels as its file: joblib may map arrays read-only, and the kernels take none such."""
        state = dict(super().__getstate__())
        if "model_" in state:
            state["model_"] = artifact.dump(self.model_, {})
        return state

    def __setstate__(self, state: Json) -> None:
        if "model_" in state:
            state = state | {"model_": artifact.load(state["model_"])[0]}
        super().__setstate__(state)

    def structure(self, offset: int = 0, limit: int = 100, row: int | None = None) -> Json:
        """A page of the pillars, nodes or own spaces, or only those of a training `row`, counted from 1."""
        check_is_fitted(self)
        return self.model_.structure(Page(offset, limit, row))

    def evidence(self, X: Any) -> list[Json]:
        """What the method went by for each row: the nearest pillars, the path, the covering balls."""
        cells = self._cells(X)
        return reasons.evidence(self.model_, cells, confidential=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file that `load` and the service's import read."""
        check_is_fitted(self)
        Path(path).write_bytes(artifact.dump(self.model_, self.lineage_))

    def adopt(self, model: Model, lineage: Json) -> None:
        """Become a stored model, taking its parameters, its features and its seed."""
        columns = model.columns.all
        try:  # the service's files list no inputs: an array then holds just the features
            names = msgspec.convert(lineage.get("inputs", [one.name for one in columns]), list[str])
        except msgspec.ValidationError as error:
            raise refusal(f"The model file is damaged: in its list of inputs, {error}.") from None
        self.feature_names_in_, self.n_features_in_ = np.array(names, dtype=object), len(names)
        special = {one.name: one.special_values for one in columns if one.special_values}
        self.set_params(
            **model.params,
            positive_class=model.positive_class,
            features=[one.name for one in columns],
            categorical=[one.name for one in columns if one.coded] or None,
            special_values=special or None,
            random_state=model.report.seed,
        )
        self._keep(model, lineage)

    def _keep(self, model: Model, lineage: Json) -> None:
        self.model_, self.lineage_ = model, lineage
        self.metrics_, self.warnings_ = model.report.metrics, list(model.report.warnings)

    def _train(self, data: Any, target: tuple[str, Series] | None, sample_weight: Any) -> Task:
        frame = frame_of(data)
        if len(frame.columns[0]) == 1:
            raise refusal("Training needs more than one sample.", "X")
        names = frame.names or _numbered(len(frame.columns))
        inferred, remarks = infer_table(frame.sheet(names))
        roles, series = self._roles(frame, names).resolve(inferred), dict(inferred.series)
        if frame.names is None and roles.features is None:  # with no names there is nothing to guess by
            reserved = roles.reserved()
            roles = replace(roles, features=tuple(name for name in names if name not in reserved))
        refuse_any(fault for name, faults in inferred.faults.items() if roles.reads(name) for fault in faults)
        if target:
            roles = replace(roles, target=_add(series, *target, "y"))
        if sample_weight is not None:
            if roles.weight_column:
                raise refusal("Give either `sample_weight` or `weight_column`, not both.", "sample_weight")
            weights = _add(series, "sample_weight", _weights(sample_weight), "sample_weight")
            roles = replace(roles, weight_column=weights)
        given = {one.name: _native(getattr(self, one.name)) for one in fields(self.trainer.params)}
        task = prepare(Table(series), roles, self.trainer, self.trainer.params(**given))
        self._keep(train(task, self._seed()), {"code_version": version("stolp"), "inputs": names})
        self.n_features_in_ = len(names)
        self.__dict__.pop("feature_names_in_", None)
        if frame.names:
            self.feature_names_in_ = np.array(names, dtype=object)
        self.warnings_[:0] = map(str, remarks)
        for message in self.warnings_:
            warnings.warn(message, StolpWarning, stacklevel=3)
        return task

    def _roles(self, frame: Frame, names: list[str]) -> Roles:
        def named(column: Any) -> str:
            """A whole number is a place, unless it is a column's own label."""
            is_number = isinstance(column, Integral) and not isinstance(column, bool)
            by_place = is_number and str(column) not in names and -len(names) <= column < len(names)
            return names[column] if by_place else str(column)

        given = {role: value for role in _ROLES if (value := getattr(self, role, None)) is not None}
        for role, value in given.items():
            if role in _COLUMN_LISTS:
                given[role] = tuple(map(named, _several(value)))
            elif role == "special_values":
                if not isinstance(value, Mapping):
                    raise refusal("Expected each column's codes, such as {'score': [-9, -8]}.", role)
                given[role] = {named(column): _several(codes) for column, codes in value.items()}
            else:
                given[role] = _native(value) if role == "positive_class" else named(value)
        given["categorical"] = (*given.get("categorical", ()), *(names[place] for place in frame.categories))
        return Roles(**given)

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _answers(self, data: Any) -> Predictions:
        cells = self._cells(data, stacklevel=4)
        return self.model_.predict(cells)

    def _cells(self, data: Any, stacklevel: int = 3) -> Matrix:
        """Records and named columns go by name, as over HTTP; anything else by place."""
        check_is_fitted(self)
        columns = self.model_.columns
        if records := records_of(data):
            cells = columns.encode_records(records)
        else:
            frame = frame_of(data)
            cells = columns.encode_table(read_for(frame.sheet(self._names_for(frame)), self.model_))
        for message in dict.fromkeys(one for row in columns.warnings(cells).values() for one in row):
            warnings.warn(message, StolpWarning, stacklevel=stacklevel)
        return cells

    def _names_for(self, frame: Frame) -> list[str]:
        known = list(getattr(self, "feature_names_in_", ()))
        if known and frame.names:
            return frame.names
        if len(frame.columns) != self.n_features_in_:
            raise refusal(
                f"X has {len(frame.columns)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return known or _numbered(self.n_features_in_)


def _constructor(defaults: dict[str, Any]) -> Any:
    """An `__init__` that only stores these keywords. scikit-learn finds the parameters in its signature."""

    def __init__(self: Estimator, **given: Any) -> None:
        signature.bind(self, **given)
        self.__dict__.update(defaults | given)

    one = inspect.Parameter
    keywords = [one(name, one.KEYWORD_ONLY, default=value) for name, value in defaults.items()]
    signature = inspect.Signature([one("self", one.POSITIONAL_OR_KEYWORD), *keywords])
    __init__.__signature__ = signature  # type: ignore[attr-defined]
    return __init__


def _numbered(columns: int) -> list[str]:
    return [f"x{place}" for place in range(columns)]


def _several(value: Any) -> tuple[Any, ...]:
    """A lone name or number stands for a list of one."""
    return (value,) if np.isscalar(value) else tuple(value)


def _native(value: Any) -> Any:
    """A grid made with NumPy holds NumPy's scalars."""
    return value.item() if isinstance(value, np.generic) else value


def _weights(sample_weight: Any) -> Numbers:
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.ndim != 1 or not np.isfinite(weights).all():
        raise refusal("Expected one finite number for each row.", "sample_weight")
    return Numbers(weights)


def _add(table: dict[str, Series], name: str, series: Series, argument: str) -> str:
    if len(series) != (rows := len(Table(table))):
        raise refusal(f"X has {rows:,} rows, and this has {len(series):,}.", argument)
    if table.setdefault(name, series) is not series:
        raise refusal(f"X has a column '{name}' too. Drop it from X, or rename one.", argument)
    return name
