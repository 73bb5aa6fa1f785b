"""A trained model: scale, then method, then calibration. Every score takes this one path."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stolp_core.arrays import Indices, Mask, Matrix, Vector
from stolp_core.calibration import Calibration
from stolp_core.cells import Cell, Label, to_text
from stolp_core.checks import are_cells, check_columns, moderate
from stolp_core.columns import UNSEEN, Columns
from stolp_core.credit.drift import Bins
from stolp_core.credit.points import LEAST_PROBABILITY
from stolp_core.credit.references import References
from stolp_core.errors import require
from stolp_core.identity import Identity
from stolp_core.legend import Legend
from stolp_core.methods.protocol import Fitted, Json, Page, Verdict
from stolp_core.records import RecordReader
from stolp_core.report import Report
from stolp_core.scales.scale import Scale
from stolp_core.table import Table
from stolp_core.target import MAX_CLASSES, Target


class Predictions(NamedTuple):
    """Answers by row. A clustering has `similarity`, and labels that number its clusters from 1."""

    labels: list[Label]
    probabilities: Matrix | None  # (rows, classes)
    probability: Vector | None  # of the positive class, where there is one
    similarity: Vector | None
    new_class: Mask | None

    def places(self, among: Sequence[Label]) -> Indices:
        """Where each label stands among the given ones, or `UNSEEN`."""
        place_of = {label: place for place, label in enumerate(among)}
        return np.array([place_of.get(label, UNSEEN) for label in self.labels], np.int64)


@dataclass(frozen=True)
class Trained[OwnFitted: Fitted]:
    """Immutable, and safe to share among threads. The type argument tells a file what `fitted` holds."""

    method: str
    params: dict[str, Cell]
    target: Target
    identity: Identity | None
    scale: Scale
    fitted: OwnFitted
    calibration: Calibration
    report: Report
    drift: Bins = field(default_factory=Bins)
    references: References | None = None

    @property
    def columns(self) -> Columns:
        return self.scale.columns

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.target.classes

    @property
    def positive_class(self) -> Label | None:
        return None if self.target.positive is None else self.classes[self.target.positive]

    @property
    def id_column(self) -> str | None:
        return None if self.identity is None else self.identity.name

    @cached_property
    def legend(self) -> Legend:
        return Legend(self.scale, self.classes)

    @cached_property
    def reader(self) -> RecordReader | None:
        """None if a column's name is one that msgspec cannot match, such as one with a quote."""
        try:
            return RecordReader(self.columns, self.id_column)
        except ValueError:
            return None

    @cached_property
    def finds_new_classes(self) -> bool:
        return self.predict(np.full((1, len(self.columns)), np.nan)).new_class is not None

    def ids_of_records(self, records: Sequence[Mapping[str, object]]) -> list[Cell] | None:
        return None if self.identity is None else self.identity.of_records(records)

    def ids_of_table(self, table: Table) -> list[Cell] | None:
        return None if self.identity is None else self.identity.of_table(table)

    def predict(self, cells: Matrix) -> Predictions:
        """Answer for cells of shape (rows, columns), as `columns` encodes them."""
        return self.answer(self.judge(cells))

    def judge(self, cells: Matrix) -> Verdict:
        """What the method says, before calibration."""
        return self.fitted.judge(self.scale.apply(cells))

    def answer(self, verdict: Verdict) -> Predictions:
        if not self.classes:
            assert verdict.labels is not None
            return Predictions([*(verdict.labels + 1).tolist()], None, None, verdict.similarity, None)
        probabilities = self.calibration.probabilities(verdict.margins)
        by_paper = self.params["variant"] == "published"
        chosen = verdict.labels if by_paper and verdict.labels is not None else probabilities.argmax(axis=1)
        probability = None
        if self.target.positive is not None:
            probabilities.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY, out=probabilities)
            probability = probabilities[:, self.target.positive].copy()
        labels = list(map(self.classes.__getitem__, chosen.tolist()))
        return Predictions(labels, probabilities, probability, None, verdict.new_class)

    def structure(self, page: Page) -> Json:
        """What the method has learned, in the user's names and units."""
        return self.fitted.structure(self.legend, page)

    def describe(self) -> Json:
        """All about the model but its structure, as JSON values."""
        return {
            "method": self.method,
            "params": self.params,
            "scale": self.scale.name,
            "columns": [column.describe() for column in self.columns.all],
            "target": self.target.name,
            "classes": list(self.classes),
            "positive_class": self.positive_class,
            "id_column": self.id_column,
            "weight_column": self.report.weight_column,
            "protected": list(self.report.protected),
            "rows": self.report.rows,
            "seed": self.report.seed,
            "summary": self.fitted.summary(),
            "metrics": self.report.metrics,
            "selection": self.report.selection,
            "warnings": list(self.report.warnings),
        }

    def check(self) -> None:
        """Refuse a model whose parts do not fit together, before any kernel reads them."""
        classes = len(self.classes)
        require(self.params.get("variant") in ("robust", "published"), "parameters")
        require(
            len({*self.classes}) == len({*map(to_text, self.classes)}) == classes <= MAX_CLASSES, "classes"
        )
        require(self.target.positive is None or (classes == 2 and self.target.positive in (0, 1)), "classes")
        slope, offsets = self.calibration.slope, self.calibration.offsets
        require(len(offsets) == classes and moderate(slope, offsets), "calibration's terms")
        check_columns(self.columns, self.id_column)
        self.scale.check(classes)
        self.fitted.check(len(self.columns), len(self.scale.curves), classes)
        require(are_cells(*self.fitted.kept_cells(), self.columns), "training rows")
        self.drift.check(len(self.columns), classes)
        self.report.check(self.target)
        if self.report.baseline is not None:
            self.report.baseline.check(self.columns, classes)
        require((self.references is None) == (classes < 2), "references")
        if self.references is not None:
            self.references.check(self)


Model = Trained[Fitted]
