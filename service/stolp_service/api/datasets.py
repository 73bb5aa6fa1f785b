"""Data sets."""

from flask import url_for
from marshmallow import Schema, fields, validate

from stolp_service import datasets
from stolp_service.api import bodies, examples
from stolp_service.api.access import caller, requires
from stolp_service.api.context import database
from stolp_service.api.problems import FaultSchema
from stolp_service.api.routing import Blueprint
from stolp_service.api.schemas import AsStored, Paging, about, list_of
from stolp_service.database import Listing
from stolp_service.keys import Role
from stolp_service.schema import Dataset, Json

blueprint = Blueprint("datasets", __name__, url_prefix="/v1/datasets", description="Tables to train on.")

UPLOAD = {
    "required": True,
    "content": {
        "text/csv": {"schema": {"type": "string"}, "example": examples.TRAINING_CSV},
        **bodies.BINARY_TABLES,
        "application/octet-stream": bodies.BINARY,
        # The form is left out: given two kinds of body, openapi-python-client writes broken code.
    },
}


class DatasetColumn(Schema):
    name = fields.String(required=True)
    type = fields.String(required=True, validate=validate.OneOf(["number", "category", "date"]))
    missing = fields.Integer(required=True)
    distinct = fields.Integer(required=True)
    errors = fields.List(
        fields.Nested(FaultSchema), metadata=about("The first cells that spoil a column of numbers.")
    )


class DatasetSchema(Schema):
    id = fields.String(required=True)
    rows = fields.Integer(required=True)
    sha256 = fields.String(required=True, metadata=about("Of the file as it was sent."))
    columns = AsStored(fields.Nested(DatasetColumn), required=True)
    warnings = fields.List(fields.String(), required=True)
    author = fields.String(required=True)
    created_at = fields.DateTime(required=True)


@blueprint.post("")
@requires(Role.MODELLER)
@blueprint.doc(requestBody=UPLOAD)
@blueprint.response(201, DatasetSchema, example=examples.DATASET)
def upload_dataset() -> tuple[Dataset, Json]:
    """Upload a table.

    The body is the file itself, under any Content-Type, or a form with one file: CSV, TSV, JSON records,
    Parquet or xlsx.
    """
    dataset = datasets.create(database(), *bodies.read_file(bodies.MAX_UPLOAD_BYTES), caller())
    return dataset, {"Location": url_for(".get_dataset", id=dataset.id)}


@blueprint.get("")
@requires(Role.MODELLER)
@blueprint.arguments(Paging, location="query")
@blueprint.response(200, list_of(DatasetSchema))
def list_datasets(paging: Json) -> Listing[Dataset]:
    """List the data sets, newest first."""
    return datasets.list_datasets(database(), **paging)


@blueprint.get("/<id>")
@requires(Role.MODELLER)
@blueprint.response(200, DatasetSchema, example=examples.DATASET)
def get_dataset(id: str) -> Dataset:
    """Show a data set's columns."""
    return datasets.get(database(), id)


@blueprint.delete("/<id>")
@requires(Role.MODELLER)
@blueprint.response(204)
def delete_dataset(id: str) -> None:
    """Delete a data set.

    Versions trained on it go on scoring.
    """
    datasets.delete(database(), id)
