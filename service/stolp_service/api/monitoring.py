"""Drift, and outcomes that arrive later."""

from marshmallow import RAISE, Schema, fields, validate

from stolp_service.api import bodies
from stolp_service.api.access import requires
from stolp_service.api.context import database, model_cache
from stolp_service.api.routing import Blueprint
from stolp_service.api.schemas import Open, about, records
from stolp_service.keys import Role
from stolp_service.monitoring import outcomes, reports
from stolp_service.monitoring.reports import Query
from stolp_service.schema import Json

blueprint = Blueprint(
    "monitoring", __name__, url_prefix="/v1/models/<name>", description="Drift and live performance."
)


class MonitoringQuery(Schema):
    version = fields.String(load_default=Query.version, metadata=about("A version's number or an alias."))
    period = fields.String(load_default=Query.period, validate=validate.OneOf(list(reports.PERIODS)))
    since = fields.Date(metadata=about("From this day on, in UTC."))
    until = fields.Date(metadata=about("Before this day."))


class Drift(Schema):
    name = fields.String(required=True)
    psi = fields.Float(allow_none=True, metadata=about("The population stability index."))
    status = fields.String(
        allow_none=True, metadata=about("`stable`; from 0.10 `moderate`; from 0.25 `major`.")
    )
    noise = fields.Float(
        allow_none=True, metadata=about("The index that chance alone gives for so many rows.")
    )
    bins = fields.List(fields.Dict(), metadata=about("Shares then and now; for the whole span only."))


class Figures(Schema):
    rows = fields.Integer(required=True)
    score = fields.Nested(Drift, required=True)
    features = fields.List(fields.Nested(Drift), required=True)
    outcomes = fields.Dict(
        allow_none=True, metadata=about("Live Gini and calibration, where they are known.")
    )


class Period(Figures):
    start = fields.String(required=True, metadata={"format": "date"})


class Monitoring(Figures):
    model = fields.String(required=True)
    version = fields.Integer(required=True)
    period = fields.String(required=True)
    periods = fields.List(fields.Nested(Period), required=True, metadata=about("Oldest first."))


class Outcomes(Open):
    records = records("Each with an id and an outcome.")


class OutcomeReceipt(Schema):
    recorded = fields.Integer(required=True, metadata=about("Ids whose outcome is new."))
    corrected = fields.Integer(required=True, metadata=about("Ids whose earlier outcome was replaced."))
    unchanged = fields.Integer(required=True)
    blank = fields.Integer(required=True, metadata=about("Rows with no outcome, which change nothing."))
    not_found = fields.List(fields.Raw(), required=True, metadata=about("Ids with no logged decision."))
    warnings = fields.List(fields.String(), metadata=about("Of a file: the rows and sheets left out."))


OUTCOMES = {
    "required": True,
    "content": {
        "application/json": {"schema": Outcomes, "example": {"records": [{"id": "A-17", "outcome": 1}]}},
        "text/csv": {"schema": {"type": "string"}, "example": "application,default\nA-17,1\n"},
        **bodies.BINARY_TABLES,
    },
}


@blueprint.post("/outcomes")
@requires(Role.SCORER)
@blueprint.doc(requestBody=OUTCOMES)
@blueprint.response(200, OutcomeReceipt)
@blueprint.alt_response(409, "CONFLICT")
def report_outcomes(name: str) -> Json:
    """Report how logged applicants turned out.

    Send JSON records or a file, with the model's id column and target, or with `id` and `outcome`. It is safe
    to send an outcome again, and a different one replaces it.
    """
    return outcomes.report(database(), model_cache(), name, *bodies.read_file(bodies.MAX_PREDICT_BYTES))


@blueprint.get("/monitoring")
@requires(Role.MODELLER)
@blueprint.arguments(MonitoringQuery, location="query", unknown=RAISE)
@blueprint.response(200, Monitoring)
def get_monitoring(query: Json, name: str) -> Json:
    """Show a version's drift and live performance, in all and by period.

    Every decision answered before this request is counted. An outcome counts in the period of its decision.
    """
    return reports.monitor(database(), model_cache(), name, Query(**query))
