"""API keys."""

from marshmallow import Schema, fields

from stolp_service import keys
from stolp_service.api.access import requires
from stolp_service.api.context import database
from stolp_service.api.routing import Blueprint
from stolp_service.api.schemas import Paging, about, list_of, short_text
from stolp_service.database import Listing
from stolp_service.keys import Role
from stolp_service.schema import Json, Key

blueprint = Blueprint("keys", __name__, url_prefix="/v1/keys", description="API keys and their roles.")


class KeyRequest(Schema):
    name = short_text(required=True, metadata=about("Recorded as the author of the key's work."))
    role = fields.Enum(Role, by_value=True, required=True)


class KeySchema(Schema):
    id = fields.String(required=True)
    name = fields.String(required=True)
    role = fields.String(required=True)
    created_at = fields.DateTime(required=True)


class NewKey(KeySchema):
    key = fields.String(required=True, metadata=about("The secret. It is shown only here."))


@blueprint.post("")
@requires(Role.ADMIN)
@blueprint.arguments(KeyRequest, example={"name": "loan-origination", "role": "scorer"})
@blueprint.response(201, NewKey)
def create_key(body: Json) -> tuple[Json, Json]:
    """Create a key."""
    key, secret = keys.create(database(), **body)
    return vars(key) | {"key": secret}, {"Cache-Control": "no-store"}


@blueprint.get("")
@requires(Role.ADMIN)
@blueprint.arguments(Paging, location="query")
@blueprint.response(200, list_of(KeySchema))
def list_keys(paging: Json) -> Listing[Key]:
    """List the keys that are not revoked."""
    return keys.list_keys(database(), **paging)


@blueprint.delete("/<id>")
@requires(Role.ADMIN)
@blueprint.response(204)
@blueprint.alt_response(409, "CONFLICT")
def revoke_key(id: str) -> None:
    """Revoke a key, at once on every worker.

    The last admin key cannot be revoked.
    """
    keys.revoke(database(), id)
