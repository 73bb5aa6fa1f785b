"""The decision log."""

from datetime import UTC

import msgspec
from flask import Response
from marshmallow import RAISE, Schema, fields, validate

from stolp_service import erasure, replay
from stolp_service.api.access import caller, requires
from stolp_service.api.context import database, model_cache
from stolp_service.api.predictions import Prediction
from stolp_service.api.routing import Blueprint
from stolp_service.api.schemas import Paging, about, list_of, short_text
from stolp_service.database import Listing
from stolp_service.decisions import search
from stolp_service.keys import Role
from stolp_service.schema import Json

blueprint = Blueprint("decisions", __name__, url_prefix="/v1/decisions", description="The decision log.")

APPLICANT = about("A value of the model's id column.")


class DecisionQuery(Paging):
    model = short_text()
    applicant = fields.String(data_key="id", metadata=APPLICANT)
    since = fields.AwareDateTime(default_timezone=UTC, metadata=about("From this time on; UTC by default."))
    until = fields.AwareDateTime(default_timezone=UTC, metadata=about("Before this time."))


class ErasureQuery(Schema):
    model = short_text(required=True)
    applicant = fields.String(data_key="id", required=True, validate=validate.Length(1), metadata=APPLICANT)


class Scored(Schema):
    request_id = fields.String(required=True)
    model = fields.String(required=True)
    version = fields.Integer(required=True)
    policy = fields.Integer(allow_none=True, metadata=about("The number of the policy then in force."))
    predictions = fields.List(fields.Nested(Prediction))


class DecisionSchema(Scored):
    author = fields.String(required=True, metadata=about("The name of the key."))
    author_key_id = fields.String(required=True)
    created_at = fields.DateTime(required=True)
    rows = fields.Integer(required=True)
    erased = fields.Integer(required=True, metadata=about("Rows erased since, and not among `rows`."))
    classes = fields.List(fields.Raw())
    records = fields.List(fields.Dict(), metadata=about("The id and the model's columns, as they were sent."))


class Difference(Schema):
    row = fields.Integer(required=True)
    field = fields.String(required=True)
    logged = fields.Raw(allow_none=True)
    replayed = fields.Raw(allow_none=True)


class Replay(Scored):
    identical = fields.Boolean(required=True)
    differences = fields.List(fields.Nested(Difference), required=True)


class Erased(Schema):
    requests = fields.Integer(required=True, metadata=about("Logged requests that held the applicant."))
    rows = fields.Integer(required=True)
    outcomes = fields.Integer(required=True)
    results = fields.Integer(required=True, metadata=about("Lines blanked in the results of scoring jobs."))


@blueprint.get("")
@requires(Role.ADMIN)
@blueprint.arguments(DecisionQuery, location="query", unknown=RAISE)
@blueprint.response(200, list_of(DecisionSchema))
def list_decisions(query: Json) -> Listing[Json]:
    """Search the log, newest first.

    With `id`, each item holds that applicant's rows only. Without it, a request of several rows is listed
    without them.
    """
    limit, offset = query.pop("limit"), query.pop("offset")
    return search.search(database(), model_cache(), search.Query(**query), limit, offset)


@blueprint.delete("")
@requires(Role.ADMIN)
@blueprint.arguments(ErasureQuery, location="query", unknown=RAISE)
@blueprint.response(200, Erased)
@blueprint.alt_response(404, "NOT_FOUND")
def erase_applicant(query: Json) -> Json:
    """Erase one applicant's logged rows, outcomes and lines in scoring results, for good.

    The other rows of a batch stay. The model gets an event, which does not hold the id.
    """
    return erasure.erase(database(), query["model"], query["applicant"], caller())


@blueprint.get("/<request_id>")
@requires(Role.ADMIN)
@blueprint.response(200, DecisionSchema)
def get_decision(request_id: str) -> Response:
    """Show a logged request with its answer."""
    entry = DecisionSchema().dump(search.show(database(), model_cache(), request_id))
    # A batch may hold millions of cells, over which Flask's encoder takes several times as long.
    return Response(msgspec.json.encode(entry), mimetype="application/json")


@blueprint.post("/<request_id>/replay")
@requires(Role.ADMIN)
@blueprint.response(200, Replay)
def replay_decision(request_id: str) -> Json:
    """Score a logged request again, with the version and the policy of that day."""
    return replay.replay(database(), model_cache(), request_id)
