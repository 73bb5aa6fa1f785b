"""Models, their aliases and their history."""

from marshmallow import Schema, fields, validate

from stolp_service import registry
from stolp_service.api.access import caller, requires
from stolp_service.api.context import database
from stolp_service.api.routing import Blueprint
from stolp_service.api.schemas import MAX_DESCRIPTION, MAX_INTEGER, Flag, Paging, Whole, about, list_of, text
from stolp_service.database import Listing
from stolp_service.keys import Role
from stolp_service.schema import Alias, Event, Json, RegisteredModel

blueprint = Blueprint("models", __name__, url_prefix="/v1/models", description="Names in the registry.")


class ModelRequest(Schema):
    description = text(MAX_DESCRIPTION)
    requires_approval = Flag(metadata=about("The champion must be approved by a second key."))


class ModelEdit(Schema):
    description = text(MAX_DESCRIPTION, required=True)


class ModelSchema(Schema):
    name = fields.String(required=True)
    description = fields.String(required=True)
    requires_approval = fields.Boolean(required=True)
    latest_version = fields.Function(
        lambda model: model.last_version or None, allow_none=True, metadata={"type": "integer"}
    )
    aliases = fields.Function(
        lambda model: {alias.name: alias.version for alias in model.aliases},
        metadata={"type": "object", "additionalProperties": {"type": "integer"}, "example": {"champion": 3}},
    )
    created_at = fields.DateTime(required=True)


class AliasRequest(Schema):
    version = Whole(required=True, validate=validate.Range(1, MAX_INTEGER))


class AliasSchema(Schema):
    model = fields.String(required=True)
    alias = fields.String(required=True, attribute="name")
    version = fields.Integer(required=True)


class EventSchema(Schema):
    id = fields.Integer(required=True)
    kind = fields.String(required=True, metadata={"example": "alias_set"})
    version = fields.Integer(allow_none=True)
    details = fields.Dict(required=True, metadata={"example": {"alias": "champion", "previous": 2}})
    author = fields.String(required=True, metadata=about("The name of the key."))
    author_key_id = fields.String(required=True)
    created_at = fields.DateTime(required=True)


@blueprint.get("")
@requires(Role.MODELLER)
@blueprint.arguments(Paging, location="query")
@blueprint.response(200, list_of(ModelSchema))
def list_models(paging: Json) -> Listing[RegisteredModel]:
    """List the models, by name."""
    return registry.list_models(database(), **paging)


@blueprint.get("/<name>")
@requires(Role.MODELLER)
@blueprint.response(200, ModelSchema)
def get_model(name: str) -> RegisteredModel:
    """Show a model and its aliases."""
    return registry.get_model(database(), name)


@blueprint.put("/<name>")
@requires(Role.ADMIN)
@blueprint.arguments(ModelRequest, example={"description": "Personal loans", "requires_approval": True})
@blueprint.response(200, ModelSchema)
@blueprint.alt_response(409, "CONFLICT")
def put_model(body: Json, name: str) -> RegisteredModel:
    """Set up a model, before or after its first training.

    A field that is left out keeps its value. Approval cannot be required while the champion lacks it.
    """
    return registry.set_up_model(database(), name, caller(), **body)


@blueprint.patch("/<name>")
@requires(Role.MODELLER)
@blueprint.arguments(ModelEdit, example={"description": "Unsecured personal loans"})
@blueprint.response(200, ModelSchema)
def edit_model(body: Json, name: str) -> RegisteredModel:
    """Edit a model's description."""
    return registry.describe_model(database(), name, body["description"], caller())


@blueprint.get("/<name>/events")
@requires(Role.MODELLER)
@blueprint.arguments(Paging, location="query")
@blueprint.response(200, list_of(EventSchema))
def list_events(paging: Json, name: str) -> Listing[Event]:
    """List every change to a model, newest first."""
    return registry.list_events(database(), name, **paging)


@blueprint.put("/<name>/aliases/<alias>")
@requires(Role.ADMIN)
@blueprint.arguments(AliasRequest, example={"version": 3})
@blueprint.response(200, AliasSchema, example={"model": "loans", "alias": "champion", "version": 3})
@blueprint.alt_response(409, "CONFLICT")
def set_alias(body: Json, name: str, alias: str) -> Alias:
    """Point an alias at a version.

    Once this has answered, no worker scores with the alias's former version. If the model requires
    approval, `champion` takes only an approved version.
    """
    return registry.set_alias(database(), name, alias, body["version"], caller())


@blueprint.delete("/<name>/aliases/<alias>")
@requires(Role.ADMIN)
@blueprint.response(204)
def delete_alias(name: str, alias: str) -> None:
    """Delete an alias."""
    registry.delete_alias(database(), name, alias, caller())
