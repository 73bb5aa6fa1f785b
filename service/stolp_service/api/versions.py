"""The versions of a model."""

from flask import Response, jsonify, url_for
from marshmallow import Schema, fields, validate

from stolp_core.methods.protocol import Page
from stolp_service import evaluation, registry
from stolp_service.api import bodies, examples
from stolp_service.api.access import caller, requires
from stolp_service.api.context import database, model_cache
from stolp_service.api.routing import Blueprint
from stolp_service.api.schemas import (
    MAX_DESCRIPTION,
    MAX_INTEGER,
    AsStored,
    Paging,
    about,
    list_of,
    short_text,
    text,
)
from stolp_service.database import Listing
from stolp_service.keys import Role
from stolp_service.schema import Json, Version

blueprint = Blueprint("versions", __name__, url_prefix="/v1/models/<name>", description="Fitted models.")

MAX_TAG_VALUE = 1000
MODEL_FILE = "application/octet-stream"


class VersionColumn(Schema):
    name = fields.String(required=True)
    type = fields.String(required=True)
    levels = fields.List(fields.Raw(), metadata=about("The categories seen in training."))
    special_values = fields.List(fields.Raw())


class VersionSchema(Schema):
    model = fields.String(required=True)
    version = fields.Integer(required=True, attribute="number")
    method = fields.String(required=True, attribute="details.method")
    params = fields.Dict(attribute="details.params")
    aliases = fields.Function(
        lambda version: [alias.name for alias in version.aliases],
        metadata={"type": "array", "items": {"type": "string"}},
    )
    description = fields.String()
    tags = fields.Dict(fields.String(), fields.String())
    columns = fields.List(fields.Nested(VersionColumn), required=True, attribute="details.columns")
    classes = fields.List(fields.Raw(), required=True, attribute="details.classes")
    positive_class = fields.Raw(allow_none=True, attribute="details.positive_class")
    target = fields.String(allow_none=True, attribute="details.target")
    id_column = fields.String(allow_none=True, attribute="details.id_column")
    weight_column = fields.String(allow_none=True, attribute="details.weight_column")
    protected = fields.List(fields.String(), attribute="details.protected")
    scale = fields.String(attribute="details.scale")
    rows = fields.Integer(attribute="details.rows")
    seed = fields.Integer(attribute="details.seed")
    summary = fields.Dict(attribute="details.summary", metadata=about("The method's own figures."))
    metrics = fields.Dict(allow_none=True, attribute="details.metrics", metadata=about("On held-out rows."))
    selection = fields.Raw(allow_none=True, attribute="details.selection", metadata=about("What was tried."))
    warnings = fields.List(fields.String(), attribute="details.warnings")
    lineage = fields.Dict(metadata=about("The data and code that it came from."))
    author = fields.String()
    created_at = fields.DateTime()
    approved_by = fields.String(allow_none=True, metadata=about("The name of the key that signed it off."))
    approved_at = fields.DateTime(allow_none=True)
    archived_at = fields.DateTime(allow_none=True)


class ListedVersion(VersionSchema):
    """A version without what grows with its table: levels, curves, tables and the candidates tried."""

    class Meta:
        exclude = ("selection", "warnings")

    columns = AsStored(
        fields.Dict(), attribute="details.columns", metadata=about("Each one's name and type.")
    )
    metrics = fields.Dict(
        allow_none=True, attribute="details.metrics", metadata=about("The report's single figures.")
    )


# All that a scorer sees. Levels, warnings and summaries come from other borrowers' rows.
INPUTS = VersionSchema(
    only=[
        "model",
        "version",
        "method",
        "classes",
        "positive_class",
        "id_column",
        "columns.name",
        "columns.type",
    ]
)


class VersionEdit(Schema):
    description = text(MAX_DESCRIPTION)
    tags = fields.Dict(
        short_text(),
        text(MAX_TAG_VALUE, allow_none=True),
        metadata=about("Merged into the present tags; null removes one."),
    )


class StructureQuery(Paging):
    row = fields.Integer(validate=validate.Range(1, MAX_INTEGER), metadata=about("One training row, from 1."))


STRUCTURE = {
    "type": "object",
    "description": "The method's own arrays, paged, beside their total length.",
    "properties": {"total": {"type": "integer"}},
    "required": ["total"],
    "additionalProperties": True,
}


def _shown(version: Version) -> Version:
    return evaluation.restated(database(), version)


@blueprint.get("/versions")
@requires(Role.MODELLER)
@blueprint.arguments(Paging, location="query")
@blueprint.response(200, list_of(ListedVersion))
def list_versions(paging: Json, name: str) -> Listing[Version]:
    """List a model's versions, newest first.

    Each has its report's single figures only. The version's own route has the rest.
    """
    return registry.list_versions(database(), name, **paging)


@blueprint.get("/versions/<ref>")
@requires(Role.SCORER)
@blueprint.response(200, VersionSchema)
def get_version(name: str, ref: str) -> Version | Response:
    """Show a version, by number or alias.

    A scorer's key gets only the classes, and the names and types of the input columns.
    """
    version = registry.get_version(database(), name, ref)
    return _shown(version) if caller().role.covers(Role.MODELLER) else jsonify(INPUTS.dump(version))


@blueprint.patch("/versions/<ref>")
@requires(Role.MODELLER)
@blueprint.arguments(VersionEdit, example={"description": "Refitted on 2026", "tags": {"region": "north"}})
@blueprint.response(200, VersionSchema)
def edit_version(body: Json, name: str, ref: str) -> Version:
    """Edit a version's description and tags."""
    return _shown(registry.edit_version(database(), name, ref, caller(), **body))


@blueprint.get("/versions/<ref>/structure")
@requires(Role.MODELLER)
@blueprint.arguments(StructureQuery, location="query")
@blueprint.response(200, STRUCTURE, example=examples.STRUCTURE)
def get_structure(query: Json, name: str, ref: str) -> Response:
    """Show what the method learned, in the table's own column names and units."""
    version = registry.get_version(database(), name, ref)
    return jsonify(model_cache().get(version.id).structure(Page(**query)))


@blueprint.post("/versions/<ref>/approve")
@requires(Role.ADMIN)
@blueprint.response(200, VersionSchema)
@blueprint.alt_response(409, "CONFLICT")
def approve_version(name: str, ref: str) -> Version:
    """Sign a version off.

    The key that trained or imported it gets 403. Approval moves no alias.
    """
    return _shown(registry.approve_version(database(), name, ref, caller()))


@blueprint.post("/versions/<ref>/archive")
@requires(Role.ADMIN)
@blueprint.response(200, VersionSchema)
@blueprint.alt_response(409, "CONFLICT")
def archive_version(name: str, ref: str) -> Version:
    """End a version's predictions.

    It can still be read and exported. Refused while an alias points at it.
    """
    return _shown(registry.archive_version(database(), name, ref, caller()))


@blueprint.get("/versions/<ref>/export")
@requires(Role.MODELLER)
@blueprint.response(200, bodies.BINARY["schema"], content_type=MODEL_FILE)
def export_version(name: str, ref: str) -> Response:
    """Download a version as one file that scores identically elsewhere."""
    number, data = registry.export_version(database(), name, ref)
    disposition = f'attachment; filename="{name}-{number}.stolp"'
    return Response(data, mimetype=MODEL_FILE, headers={"Content-Disposition": disposition})


@blueprint.post("/import")
@requires(Role.ADMIN)
@blueprint.doc(requestBody={"required": True, "content": {MODEL_FILE: bodies.BINARY}})
@blueprint.response(201, VersionSchema)
def import_version(name: str) -> tuple[Version, Json]:
    """Store an exported file as the model's next version."""
    data, _ = bodies.read_file(bodies.MAX_UPLOAD_BYTES)
    version = registry.import_version(database(), name, data, caller())
    return _shown(version), {"Location": url_for(".get_version", name=name, ref=version.number)}
