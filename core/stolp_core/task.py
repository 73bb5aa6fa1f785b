"""From a table and a request to a checked training task. All that can be refused is refused here, quickly."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from stolp_core.arrays import Indices, Vector
from stolp_core.cells import Label
from stolp_core.columns import Columns
from stolp_core.errors import Fault, refusal, refuse_any
from stolp_core.identity import Identity
from stolp_core.methods.params import Params
from stolp_core.methods.protocol import UNLABELLED, Entry, Method, Shape, Trainer
from stolp_core.roles import Roles, case_warnings, choose_features
from stolp_core.rows import Rows
from stolp_core.scales import admit_scale, count_coordinates
from stolp_core.table import Numbers, Series, Table, Texts
from stolp_core.target import Target, find_positive, read_labels

MAX_MEAN_WEIGHT = 4.0
MAX_FEATURE_NAME = 500  # characters; reasons and contributions repeat it in every row

_is_period = re.compile(r"[0-9]{4}(?:[-/.][0-9]{2}|[- ]?Q[1-4])").fullmatch  # these sort by time as text


@dataclass(frozen=True)
class Task:
    """Everything that training needs. `times` orders the rows by date, with NaN where there is none."""

    entries: tuple[Entry, ...]
    rows: Rows
    target: Target
    identity: Identity | None
    times: Vector | None
    weight_column: str | None
    protected: dict[str, Series]  # of the whole table
    warnings: tuple[str, ...]


def prepare(
    table: Table, roles: Roles, method: Trainer, params: Params, usual_positive: Label | None = None
) -> Task:
    """Check a request against its table. `usual_positive` is the positive class of the model's champion."""
    roles = roles.resolve(table)
    weights = read_weights(table, roles.weight_column)
    memberships = _memberships(table, roles.membership_column, method)
    places, left_out = _usable_rows(table, roles, method, weights, memberships)
    target, labels, about_target = _target(table, roles, places, usual_positive)
    columns, about_columns = choose_features(table, roles)
    refuse_any(
        Fault(f"A feature's name may have {MAX_FEATURE_NAME} characters.", f"{column.name[:40]}...")
        for column in columns.all
        if len(column.name) > MAX_FEATURE_NAME
    )
    admit_scale(params.scale, columns, len(target.classes))
    entries = method.entries(params)
    for entry in entries:
        entry.method.admit(_shape(columns, labels, entry.method), entry.params)
    cells = columns.encode_table(table)
    if len(places) < len(table):
        cells, memberships = cells[places], None if memberships is None else memberships[places]
    return Task(
        entries=entries,
        rows=Rows(columns, cells, labels, len(target.classes), tamed(weights[places]), places, memberships),
        target=target,
        identity=_identity(table, roles.id_column),
        times=None if roles.time_column is None else _times(table, roles.time_column)[places],
        weight_column=roles.weight_column,
        protected={name: table.series[name] for name in roles.protected},
        warnings=(*left_out, *about_target, *about_columns),
    )


def read_weights(table: Table, name: str | None) -> Vector:
    if name is None:
        return np.ones(len(table))
    return _within(table, name, np.inf, "weight_column", "A weight must be a number, zero or more.")


def _memberships(table: Table, name: str | None, method: Trainer) -> Vector | None:
    if name is None:
        return None
    if not method.takes_memberships:
        raise refusal(f"`{method.name}` takes no memberships; use `weight_column`.", "membership_column")
    return _within(table, name, 1.0, "membership_column", "A membership must be a number from 0 to 1.")


def _within(table: Table, name: str, highest: float, role: str, rule: str) -> Vector:
    series = table.series[name]
    if not isinstance(series, Numbers):
        raise refusal(f"'{name}' must hold numbers.", role)
    wrong = np.flatnonzero(~((series.values >= 0) & (series.values <= highest)))
    refuse_any(Fault(rule, name, int(row) + 1) for row in wrong)
    return series.values


def tamed(weights: Vector) -> Vector:
    """Rescaled to a mean from 1 to `MAX_MEAN_WEIGHT`: amounts would swamp a penalty, and shares vanish."""
    weights = weights.clip(1e-12 * float(weights.max()))
    mean = float(weights.mean())
    return weights / (mean / min(max(mean, 1.0), MAX_MEAN_WEIGHT))


def _usable_rows(
    table: Table, roles: Roles, method: Trainer, weights: Vector, memberships: Vector | None
) -> tuple[Indices, list[str]]:
    usable = weights > 0
    warnings = [] if usable.all() else [f"Rows with a weight of zero are left out: {(~usable).sum():,}."]
    if memberships is not None and (outside := (memberships == 0) & usable).any():
        warnings.append(f"Rows with a membership of zero are left out: {outside.sum():,}.")
        usable &= ~outside
    if not method.takes_unlabelled:
        if roles.target is None:
            raise refusal(f"`{method.name}` needs a target; only `pillars` can cluster.", "target")
        if (blank := table.series[roles.target].blanks & usable).any():
            warnings.append(f"Rows with a blank target are left out: {blank.sum():,}.")
            usable &= ~blank
    if usable.sum() < 2:
        raise refusal(" ".join(["Training needs at least two rows.", *warnings]), "dataset")
    return np.flatnonzero(usable), warnings


def _target(
    table: Table, roles: Roles, places: Indices, usual_positive: Label | None
) -> tuple[Target, Indices, list[str]]:
    if roles.target is None:
        find_positive((), roles.positive_class, None)
        return Target(), np.full(len(places), UNLABELLED), []
    series = table.series[roles.target]
    classes, labels = read_labels(series, places)
    unlabelled = int((labels == UNLABELLED).sum())
    if len(classes) == 1 and not unlabelled:
        raise refusal("The target has one class only, and training needs at least two.", "target")
    positive = find_positive(classes, roles.positive_class, usual_positive)
    warnings = case_warnings(roles.target, series.levels) if isinstance(series, Texts) else []
    if unlabelled:
        warnings.append(f"Rows with a blank target are used as unlabelled: {unlabelled:,}.")
    if len(classes) == 2 and positive is None:
        warnings.append(
            "No `positive_class` says which class is the adverse one, so answers give `probabilities` only: "
            "no `probability` and no `points`."
        )
    if len(classes) != 2 and roles.positive_class is not None:
        warnings.append(f"`positive_class` applies to two classes, and the target has {len(classes)}.")
    return Target(roles.target, classes, positive), labels, warnings


def _shape(columns: Columns, labels: Indices, method: Method[Any]) -> Shape:
    class_rows = tuple(np.bincount(labels[labels != UNLABELLED]).tolist())
    return Shape(len(labels), len(columns), count_coordinates(columns, method.linear), class_rows)


def _identity(table: Table, name: str | None) -> Identity | None:
    if name is None:
        return None
    series = table.series[name]
    return Identity(name, numeric=isinstance(series, Numbers) and not series.quoted)


def _times(table: Table, name: str) -> Vector:
    series = table.series[name]
    if isinstance(series, Numbers):
        return series.values
    if series.kind != "date" and not all(map(_is_period, series.levels)):
        raise refusal(
            f"'{name}' must hold numbers, or dates such as 2024-01-31, 2024-01 or 2024-Q1.", "time_column"
        )
    return np.where(series.blanks, np.nan, series.codes)
