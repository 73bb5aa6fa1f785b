"""Measuring stored versions on other rows."""

from datetime import UTC

from marshmallow import RAISE, Schema, ValidationError, fields, validate, validates_schema

from stolp_service import evaluation
from stolp_service.api import examples
from stolp_service.api.access import requires
from stolp_service.api.context import database, model_cache
from stolp_service.api.routing import Blueprint
from stolp_service.api.schemas import about, short_text
from stolp_service.evaluation import Contest
from stolp_service.keys import Role
from stolp_service.schema import Json

blueprint = Blueprint(
    "evaluation", __name__, url_prefix="/v1/models/<name>", description="Versions on other rows."
)


class EvaluateRequest(Schema):
    dataset = short_text(required=True, metadata=about("A table with the version's features and target."))


class Evaluation(Schema):
    model = fields.String(required=True)
    version = fields.Integer(required=True)
    dataset = short_text(required=True)
    metrics = fields.Dict(required=True, metadata=about("The same report as a version's `metrics`."))


class CompareQuery(Schema):
    champion = fields.String(load_default=Contest.champion, metadata=about("A number or an alias."))
    challenger = fields.String(load_default=Contest.challenger, metadata=about("A number or an alias."))
    dataset = short_text(metadata=about("The rows to compare on. Without it, logged traffic."))
    since = fields.AwareDateTime(default_timezone=UTC, metadata=about("Traffic from this time on."))
    until = fields.AwareDateTime(default_timezone=UTC, metadata=about("Traffic before this time."))
    limit = fields.Integer(
        validate=validate.Range(1, evaluation.MAX_LOGGED_ROWS),
        metadata=about(f"How many of the latest logged rows to read; {Contest.limit:,} by default."),
    )

    @validates_schema
    def _check_source(self, query: Json, **_options: object) -> None:
        if "dataset" in query and query.keys() & {"since", "until", "limit"}:
            raise ValidationError("`since`, `until` and `limit` are for logged traffic only.", "dataset")


class Contender(Schema):
    version = fields.Integer(required=True)
    metrics = fields.Dict(allow_none=True, metadata=about("On the rows with an outcome."))
    approval_rate = fields.Float()
    bad_rate = fields.Float(allow_none=True, metadata=about("Among the approved."))


class Comparison(Schema):
    model = fields.String(required=True)
    policy = fields.Integer(allow_none=True, metadata=about("The policy that both versions decided by."))
    dataset = short_text(allow_none=True)
    rows = fields.Integer(required=True)
    skipped = fields.Integer(metadata=about("Logged rows that lack a column, or a table's with no outcome."))
    outcomes = fields.Integer(required=True, metadata=about("The rows whose outcome is known."))
    agreement = fields.Float(required=True, metadata=about("The share of rows with the same label."))
    champion = fields.Nested(Contender, required=True)
    challenger = fields.Nested(Contender, required=True)
    swap_set = fields.Dict(
        allow_none=True,
        metadata=about(
            "`swap_in`: declined by the champion, approved by the challenger; `swap_out`; `moves`."
        ),
    )
    note = fields.String()


@blueprint.post("/versions/<ref>/evaluate")
@requires(Role.MODELLER)
@blueprint.arguments(EvaluateRequest, example={"dataset": examples.DATASET["id"]})
@blueprint.response(200, Evaluation)
def evaluate_version(body: Json, name: str, ref: str) -> Json:
    """Make the validation report on another data set."""
    return evaluation.evaluate(database(), model_cache(), name, ref, body["dataset"])


@blueprint.get("/compare")
@requires(Role.MODELLER)
@blueprint.arguments(CompareQuery, location="query", unknown=RAISE)
@blueprint.response(200, Comparison)
@blueprint.alt_response(409, "CONFLICT")
def compare_versions(query: Json, name: str) -> Json:
    """Set two versions side by side, with the swap set.

    Both score the same rows, of a data set or of logged traffic, under the policy in force.
    """
    return evaluation.compare(database(), model_cache(), name, Contest(**query))
