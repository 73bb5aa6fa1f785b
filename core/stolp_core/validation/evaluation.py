"""From a model and a table to the rows, outcomes and groups that a report is made of."""

from collections.abc import Mapping

import numpy as np

from stolp_core.arrays import Indices, Vector
from stolp_core.cells import Lookup
from stolp_core.columns import near_miss
from stolp_core.credit.points import DEFAULT_POINTS, PointsScale
from stolp_core.errors import refusal
from stolp_core.methods.protocol import UNLABELLED, Json
from stolp_core.model import Model, Predictions
from stolp_core.rows import Rows
from stolp_core.table import Series, Table
from stolp_core.task import read_weights, tamed
from stolp_core.validation.figures import noted, report
from stolp_core.validation.groups import groups_of


def evaluate(
    model: Model, table: Table, points: PointsScale = DEFAULT_POINTS, approve_at: float | None = None
) -> Json:
    """The report on any table. Its target, weights and protected columns go by their names in training."""
    places, labels, weights = outcomes_of(model, table)
    cells = model.columns.encode_table(table)
    rows = Rows(model.columns, cells[places], labels, len(model.classes), weights, places)
    series = Lookup(table.series.items())
    protected = {name: found for name in model.report.protected if (found := series.get(name)) is not None}
    notes = [
        f"The table has no column '{name}', so the report goes without it."
        for name in (model.report.weight_column, *model.report.protected)
        if name is not None and series.get(name) is None
    ]
    if left_out := len(table) - len(rows):
        notes.append(f"Rows with a blank target or a weight of zero are left out: {left_out:,}.")
    return noted(measure(model, rows, model.predict(rows.cells), protected, points, approve_at), *notes)


def outcomes_of(model: Model, table: Table) -> tuple[Indices, Indices, Vector]:
    """The rows that have an outcome and some weight, from 0, with their classes and their weights."""
    name = model.target.name
    if name is None or len(model.classes) < 2:
        raise refusal("This version has no classes to tell apart, so there is nothing to measure.", "version")
    names = Lookup((name, name) for name in table.series)
    if (found := names.get(name)) is None:
        raise refusal(f"The table has no target column '{name}'.{near_miss(name, table.series)}", "dataset")
    labels = model.target.places_of(table.series[found])
    weights = read_weights(table, model.report.weight_column and names.get(model.report.weight_column))
    places = np.flatnonzero((labels != UNLABELLED) & (weights > 0))
    if not len(places):
        raise refusal(f"No row has both an outcome in '{name}' and a weight above zero.", "dataset")
    return places, labels[places], tamed(weights[places])


def measure(
    model: Model,
    rows: Rows,
    predictions: Predictions,
    protected: Mapping[str, Series],
    points: PointsScale = DEFAULT_POINTS,
    approve_at: float | None = None,
) -> Json:
    """The report on labelled rows. The `protected` series are the whole table's."""
    baseline = model.report.baseline
    return report(
        model.target,
        predictions,
        rows.labels,
        rows.weights,
        points,
        approve_at,
        baseline=None if baseline is None else baseline.probabilities(model.columns, rows.cells),
        protected={name: groups_of(series, rows.places, rows.weights) for name, series in protected.items()},
    )
