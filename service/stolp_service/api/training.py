"""Training: one route for each method, with a schema made from the method's declared parameters."""

from typing import Any

from flask import url_for
from marshmallow import Schema, ValidationError, fields, validate

from stolp_core.cells import LARGEST_NUMBER
from stolp_core.methods import TRAINERS
from stolp_core.methods.params import Declared, declared
from stolp_core.methods.protocol import Trainer
from stolp_service.api import examples, jobs
from stolp_service.api.access import caller, requires
from stolp_service.api.context import database
from stolp_service.api.routing import Blueprint
from stolp_service.api.schemas import MAX_INTEGER, Flag, Number, Whole, about, short_text
from stolp_service.jobs import training
from stolp_service.keys import Role
from stolp_service.schema import Job, Json

blueprint = Blueprint("training", __name__, url_prefix="/v1/models/<name>/train", description="New versions.")

EXAMPLE = {
    "dataset": examples.DATASET["id"],
    "target": "default",
    "positive_class": 1,
    "id_column": "application",
    "params": {"variant": "robust"},
}


def _column(description: str) -> fields.String:
    return fields.String(allow_none=True, metadata=about(description))


def _columns(description: str, allow_none: bool = False) -> fields.List[str]:
    return fields.List(fields.String(), allow_none=allow_none, metadata=about(description))


def _check_label(value: object) -> None:
    if not (isinstance(value, str) or (isinstance(value, int | float) and abs(value) <= LARGEST_NUMBER)):
        raise ValidationError("Must be one of the target's values: text, a number, true or false.")


class TrainRequest(Schema):
    dataset = short_text(required=True, metadata=about("The id of an uploaded table."))
    target = _column("The column to predict. Without it, `pillars` clusters the rows.")
    positive_class = fields.Raw(
        allow_none=True,
        validate=_check_label,
        metadata=about("The adverse class. By default the champion's, or else 1 or true where that is plain.")
        | {"type": ["string", "number", "boolean"]},
    )
    features = _columns("Exactly the columns to learn from, overriding every guess.", allow_none=True)
    ignore = _columns("Columns to leave out.")
    categorical = _columns("Columns whose numbers are codes.")
    special_values = fields.Dict(
        fields.String(),
        fields.List(Number()),
        metadata=about("By column, the numbers that are codes and not amounts, such as -9 for no record."),
    )
    id_column = _column("Echoed with each prediction, and never a feature.")
    weight_column = _column("Each row's weight: 2 counts a row twice.")
    time_column = _column("The metrics then come from the latest period.")
    protected = _columns("Columns that must never be features, such as sex.")
    seed = Whole(load_default=0, validate=validate.Range(0, MAX_INTEGER))


def _field(param: Declared) -> fields.Field[Any]:
    common: dict[str, Any] = {"load_default": param.default, "metadata": about(param.doc)}
    if param.choices:
        return fields.String(validate=validate.OneOf(param.choices), **common)
    if param.within is None:
        return Flag(**common)
    if param.type is int:
        return Whole(validate=validate.Range(*param.within), **common)
    return Number(validate=validate.Range(*param.within), **common)


def _request_schema(method: Trainer) -> type[Schema]:
    title = method.name.title().replace("-", "")
    params = type(f"{title}Params", (Schema,), {one.name: _field(one) for one in declared(method.params)})
    own: dict[str, fields.Field[Any]] = {"params": fields.Nested(params, load_default=dict)}
    if method.takes_memberships:
        own["membership_column"] = _column("How surely each row is of its own class, from 0 to 1.")
    return type(f"{title}Request", (TrainRequest,), own)


def _add_route(method: Trainer) -> None:
    @blueprint.post(f"/{method.name}", endpoint=f"train_{method.name.replace('-', '_')}")
    @requires(Role.MODELLER)
    @blueprint.doc(summary=f"Train a version: {method.title}.")
    @blueprint.arguments(_request_schema(method), example=EXAMPLE)
    @blueprint.response(202, jobs.JobSchema, example=jobs.QUEUED)
    @blueprint.alt_response(503, "SERVICE_UNAVAILABLE")
    def train(body: Json, name: str) -> tuple[Job, Json]:
        """Train a version.

        The request is checked against its data set at once; the job at `Location` does the rest. A model's
        first version becomes its `champion`, and no later training moves an alias.
        """
        job = training.submit(database(), name, {"method": method.name} | body, caller())
        return job, {"Location": url_for("jobs.get_job", id=job.id)}


for _method in TRAINERS.values():
    _add_route(_method)
