"""Scoring, from the bytes of a request to the bytes of its reply, free of any web framework."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from stolp_core.arrays import Matrix
from stolp_core.cells import Cell, to_text
from stolp_core.credit.points import PointsScale
from stolp_core.model import Model
from stolp_service import registry, tables
from stolp_service.database import Database
from stolp_service.errors import Conflict
from stolp_service.model_cache import ModelCache

Answers = dict[str, list[Any]]


@dataclass(frozen=True)
class Request:
    """Rows to score, as JSON records or a file, from a caller who is already authorized."""

    id: str
    model: str
    ref: str
    body: bytes
    media_type: str | None = None
    wants_csv: bool = False


class Reply(NamedTuple):
    body: bytes
    media_type: str
    version: int
    rows: int


class Prediction(msgspec.Struct, omit_defaults=True, gc=False):
    """One row's answer. A field that does not apply is left out."""

    id: Cell | msgspec.UnsetType = msgspec.UNSET
    label: Cell = None
    probabilities: list[float] | None = None
    probability: float | None = None
    points: int | None = None
    similarity: float | None = None
    new_class: bool = False
    warnings: list[str] | None = None


def predict(database: Database, cache: ModelCache, request: Request) -> Reply:
    """Score the rows. The reference is resolved anew each time, so an alias move holds at once."""
    with database.engine.connect() as connection:
        version = registry.resolve(connection, request.model, request.ref)
    if version.archived_at:
        raise Conflict(f"Version {version.number} is archived and gives no predictions.")
    model = cache.get(version.id)
    cells, ids = _read(model, request)
    answers = _answer(model, cells, ids)
    if request.wants_csv:
        return Reply(_as_csv(model, answers), "text/csv", version.number, len(cells))
    document = {
        "model": request.model,
        "version": version.number,
        "request_id": request.id,
        "classes": model.classes,
        "predictions": [
            Prediction(**dict(zip(answers, row, strict=True))) for row in zip(*answers.values(), strict=True)
        ],
    }
    return Reply(msgspec.json.encode(document), "application/json", version.number, len(cells))


def _read(model: Model, request: Request) -> tuple[Matrix, list[Cell] | None]:
    """The cells, of shape (rows, the model's columns), and the ids to echo."""
    if tables.is_json(request.body):
        records = tables.json_records(request.body)
        return model.columns.encode_records(records), model.ids_of_records(records)
    table = tables.read_rows(request.body, request.media_type, model)
    return model.columns.encode_table(table), model.ids_of_table(table)


def _answer(model: Model, cells: Matrix, ids: list[Cell] | None) -> Answers:
    """The fields of `Prediction` that apply to this model, each with one value a row."""
    found = model.predict(cells)
    arrays = {
        "probabilities": found.probabilities,
        "probability": found.probability,
        "points": None if found.probability is None else PointsScale().points(found.probability),
        "similarity": found.similarity,
        "new_class": found.new_class,
    }
    warnings = model.columns.warnings(cells)
    answers: Answers = {} if ids is None else {"id": ids}
    answers["label"] = found.labels
    answers |= {name: array.tolist() for name, array in arrays.items() if array is not None}
    answers["warnings"] = [warnings.get(row) for row in range(len(cells))]
    return answers


def _as_csv(model: Model, answers: Answers) -> bytes:
    """The same fields as columns, with one column of probabilities for each class."""
    columns: Answers = {}
    for name, values in answers.items():
        if name == "probabilities":
            for index, label in enumerate(model.classes):
                columns[f"probability_{to_text(label)}"] = [row[index] for row in values]
        elif name == "warnings":
            columns[name] = [row and " ".join(row) for row in values]
        else:
            columns[name] = values
    return tables.write_csv(columns)
