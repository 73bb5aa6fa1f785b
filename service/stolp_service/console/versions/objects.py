"""The training rows behind a drawing: a sample while the data set exists, and the stored bins for ever."""

from typing import NamedTuple

import numpy as np

from stolp_core.arrays import Indices, Matrix, Vector
from stolp_core.columns import UNSEEN
from stolp_core.credit.drift import PARTS
from stolp_core.methods.protocol import UNLABELLED
from stolp_core.model import Model
from stolp_service import datasets
from stolp_service.database import Database
from stolp_service.errors import NotFound
from stolp_service.evaluation import MAX_ROWS
from stolp_service.schema import Version

MOST_OBJECTS = 1500


class Objects(NamedTuple):
    """A sample of the training rows, which may be empty. `note` tells the reader which, or why none."""

    rows: Indices  # the place in the user's table, from 0
    cells: Matrix  # (objects, columns)
    labels: Indices  # the class, or UNLABELLED
    note: str


def sample(database: Database, version: Version, model: Model) -> Objects:
    """The same rows on every visit."""

    def nothing(why: str) -> Objects:
        none = np.empty(0, np.int64)
        return Objects(none, np.empty((0, len(model.columns))), none, f"{why}, so its rows are not drawn.")

    if "file_sha256" in version.lineage:  # a file may name any data set, of any columns
        return nothing("The version was imported without its data set")
    try:
        dataset = datasets.get(database, str(version.lineage.get("dataset")))
        if dataset.rows > MAX_ROWS:
            return nothing(f"The training data set has more than {MAX_ROWS:,} rows")
        whole = datasets.load(database, dataset.id)
    except NotFound:
        return nothing("The training data set is not stored here")
    rows = np.sort(np.random.default_rng(0).permutation(len(whole))[:MOST_OBJECTS])
    table = whole.take(rows)
    labels = np.full(len(rows), UNLABELLED)
    if model.classes:
        labels = model.target.places_of(table.series[model.target.name or ""])
    share = "all" if len(rows) == len(whole) else f"a random {len(rows):,} of the"
    note = f"The small marks are {share} {len(whole):,} rows of the training data set."
    return Objects(rows, model.columns.encode_table(table), labels, note)


def bin_cells(model: Model, column: int) -> Vector:
    """A cell to stand for each of a column's stored bins: its ranges, its single values, the blank."""
    binning = model.drift.histograms[1 + column].binning
    edges = binning.edges
    if model.columns.all[column].type == "category":
        ranges = [UNSEEN]  # the rare levels are taken as neutral
    elif len(edges) == PARTS - 1:  # deciles: their middles, and a neighbour's width past each open end
        ranges = [2 * edges[0] - edges[1], *(edges[:-1] + edges[1:]) / 2, 2 * edges[-1] - edges[-2]]
    else:  # few values, or many ties: most of a range lies at its lower end
        first = next(float(curve.knots[0]) for curve in model.scale.curves if curve.source == column)
        ranges = [edges[0] - 1 if len(edges) and first >= edges[0] else first, *edges]
    return np.concatenate([ranges, binning.singles, [np.nan]])


def moments(model: Model) -> tuple[Vector, Vector]:
    """Each coordinate's mean and standard deviation in training, as nearly as the stored bins tell."""
    counts = [histogram.counts for histogram in model.drift.histograms[1:]]
    cells = np.full((max(map(len, counts)), len(counts)), np.nan)
    shares = np.zeros(cells.shape)
    for column, own in enumerate(counts):
        cells[: len(own), column], shares[: len(own), column] = bin_cells(model, column), own / own.sum()
    points, shares = model.scale.apply(cells), shares[:, model.scale.packed.sources]
    means = (shares * points).sum(axis=0)
    # Codes have no order: two differ by the cap or not at all.
    mixed = np.sqrt((1 - (shares**2).sum(axis=0)).clip(0) / 2)
    coded = np.isfinite(model.scale.caps)
    deviations = np.sqrt((shares * (points - means) ** 2).sum(axis=0))
    deviations[coded] = model.scale.caps[coded] * mixed[coded]
    return means, deviations
