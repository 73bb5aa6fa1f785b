"""A model's policy, and its history."""

import msgspec
from marshmallow import Schema, fields

from stolp_core.credit.policy import LARGEST, LONGEST_CODE, LONGEST_TEXT, MAX_WORDINGS, Policy
from stolp_core.errors import InputError, refusal
from stolp_service import policies
from stolp_service.api import examples
from stolp_service.api.access import caller, requires
from stolp_service.api.context import database
from stolp_service.api.routing import Blueprint
from stolp_service.api.schemas import Number, Paging, about, list_of
from stolp_service.database import Listing
from stolp_service.keys import Role
from stolp_service.schema import Json, StoredPolicy

blueprint = Blueprint(
    "policies", __name__, url_prefix="/v1/models/<name>", description="From points to decisions and reasons."
)

# These only describe the bounds, which `Policy` checks.
POINTS = {"minimum": -LARGEST, "maximum": LARGEST}
POSITIVE = {"minimum": 1 / LARGEST, "maximum": LARGEST}


def _wording(description: str, longest: int = LONGEST_TEXT) -> fields.String:
    return fields.String(
        allow_none=True, metadata=about(description) | {"minLength": 1, "maxLength": longest}
    )


class PointsScaleSchema(Schema):
    base_points = Number(metadata=about("The points at `base_goods_per_bad`.") | POINTS)
    base_goods_per_bad = Number(metadata=POSITIVE)
    pdo = Number(metadata=about("The points that double the odds.") | POSITIVE)


class ReasonTextSchema(Schema):
    code = _wording("The reason's code.", LONGEST_CODE)
    text = _wording("The text for an ordinary value.")
    blank = _wording("The text for a blank value.")
    special = _wording("The text for a special code.")
    unseen = _wording("The text for a category not seen in training.")


class PolicyRequest(Schema):
    approve_at = Number(allow_none=True, metadata=about("Approve from these points up.") | POINTS)
    decline_below = Number(allow_none=True, metadata=about("One cut-off alone serves as both.") | POINTS)
    points = fields.Nested(PointsScaleSchema)
    reasons = fields.Dict(
        fields.String(),
        fields.Nested(ReasonTextSchema),
        metadata=about("By feature.") | {"maxProperties": MAX_WORDINGS},
    )


class PolicySchema(Schema):
    model = fields.String(required=True)
    policy = fields.Integer(attribute="number", allow_none=True, metadata=about("Null until one is set."))
    approve_at = Number(attribute="rules.approve_at", allow_none=True)
    decline_below = Number(attribute="rules.decline_below", allow_none=True)
    points = fields.Nested(PointsScaleSchema, attribute="rules.points")
    reasons = fields.Dict(fields.String(), fields.Nested(ReasonTextSchema), attribute="rules.reasons")
    author = fields.String(allow_none=True)
    author_key_id = fields.String(allow_none=True)
    created_at = fields.DateTime(allow_none=True)


class PolicyReceipt(PolicySchema):
    warnings = fields.List(fields.String(), metadata=about("Wordings for features that no version has."))


@blueprint.get("/policy")
@requires(Role.MODELLER)
@blueprint.response(200, PolicySchema)
def get_policy(name: str) -> StoredPolicy:
    """Show the policy in force."""
    return policies.get(database(), name)


@blueprint.put("/policy")
@requires(Role.ADMIN)
@blueprint.arguments(PolicyRequest, example=examples.POLICY)
@blueprint.response(200, PolicyReceipt)
@blueprint.alt_response(409, "CONFLICT")
def put_policy(body: Json, name: str) -> Json:
    """Put a policy in force, at once on every worker.

    It replaces the whole former one, so `{}` lifts the cut-offs. 409 if the champion has no positive class.
    """
    try:
        policy = msgspec.convert(body, Policy)
    except msgspec.ValidationError as error:  # msgspec wraps what the policy's own checks raise
        raise (error.__cause__ if isinstance(error.__cause__, InputError) else refusal(str(error))) from None
    stored = policies.put(database(), name, policy, caller())
    warnings = policies.idle_wordings(database(), name, policy)
    return vars(stored) | ({"warnings": warnings} if warnings else {})


@blueprint.get("/policies")
@requires(Role.MODELLER)
@blueprint.arguments(Paging, location="query")
@blueprint.response(200, list_of(PolicySchema))
def list_policies(paging: Json, name: str) -> Listing[StoredPolicy]:
    """List every policy that the model has had, newest first."""
    return policies.list_policies(database(), name, **paging)
