"""Scoring. The schemas here only describe it: `Scorer.predict` reads and writes the bytes itself."""

import json
from collections.abc import Sequence

import werkzeug
from flask import Response, g, request
from marshmallow import RAISE, Schema, fields

from stolp_service import scoring
from stolp_service.api import bodies, examples, telemetry
from stolp_service.api.access import requires
from stolp_service.api.context import scorer
from stolp_service.api.routing import Blueprint
from stolp_service.api.schemas import Open, about, records
from stolp_service.keys import Role
from stolp_service.registry import CHAMPION
from stolp_service.replies import Form, Reply, Request
from stolp_service.schema import Json

blueprint = Blueprint("predictions", __name__, url_prefix="/v1/models/<name>", description="Scoring.")

MAX_WARNINGS_BYTES = 3000  # nginx fails a reply whose headers pass 4 KiB
BRIEF_WARNING = 100


class PredictQuery(Schema):
    version = fields.String(load_default=CHAMPION, metadata=about("A version's number or an alias."))
    explain = fields.Boolean(load_default=False, metadata=about("Add reasons, contributions and evidence."))


class Records(Open):
    records = records("Cells by column; null is a blank.")


class Reason(Schema):
    feature = fields.String(allow_none=True, metadata=about("Null if the cut-off alone is the cause."))
    code = fields.String(required=True)
    text = fields.String(required=True)
    points = fields.Float(required=True, metadata=about("What this feature cost the applicant."))


class Contribution(Schema):
    feature = fields.String(required=True)
    contribution = fields.Float(required=True, metadata=about("To the log-odds of the positive class."))


class Prediction(Schema):
    id = fields.Raw(allow_none=True, metadata=about("The row's value in the model's id column."))
    label = fields.Raw(required=True, metadata=about("The class, or the cluster."))
    probabilities = fields.List(fields.Float(), metadata=about("In the order of `classes`."))
    probability = fields.Float(metadata=about("Of the positive class; two classes only."))
    points = fields.Integer(metadata=about("A credit score: more points, less risk."))
    decision = fields.String(metadata={"enum": ["approve", "refer", "decline"]})
    similarity = fields.Float(metadata=about("To the row's cluster; clusterings only."))
    new_class = fields.Boolean(metadata=about("Present when the row falls in a candidate new class."))
    warnings = fields.List(fields.String())
    reasons = fields.List(fields.Nested(Reason), metadata=about("With refer, decline or `explain`."))
    baseline = fields.Float(metadata=about("With `contributions`, it adds up to the log-odds."))
    contributions = fields.List(fields.Nested(Contribution))
    evidence = fields.Dict(metadata=about("The method's own account of the answer."))


class Predictions(Schema):
    model = fields.String(required=True)
    version = fields.Integer(required=True)
    policy = fields.Integer(metadata=about("The number of the policy in force, if there is one."))
    request_id = fields.String(required=True)
    classes = fields.List(fields.Raw(), required=True)
    warnings = fields.List(fields.String(), metadata=about("Of a file: the rows and sheets left out."))
    predictions = fields.List(fields.Nested(Prediction), required=True)


ROWS = {
    "required": True,
    "content": {
        "application/json": {"schema": Records, "example": examples.RECORDS},
        "text/csv": {"schema": {"type": "string"}, "example": examples.SCORING_CSV},
        **bodies.BINARY_TABLES,
        "multipart/form-data": bodies.FORM,
    },
}
IDEMPOTENCY_KEY = {
    "in": "header",
    "name": "Idempotency-Key",
    "description": "The same API key, sending it again with the same request, gets the first answer.",
    "schema": {"type": "string", "minLength": 1, "maxLength": scoring.MAX_IDEMPOTENCY_KEY},
}


@blueprint.post("/predict", parameters=[IDEMPOTENCY_KEY])  # in `doc`, these would hide the query's
@requires(Role.SCORER)
@blueprint.doc(requestBody=ROWS)
# A misspelt `version` must not quietly score with the champion.
@blueprint.arguments(PredictQuery, location="query", unknown=RAISE)
@blueprint.response(200, Predictions, example=examples.PREDICTIONS)
@blueprint.alt_response(200, schema={"type": "string"}, content_type="text/csv", success=True)
@blueprint.alt_response(409, "CONFLICT")
@blueprint.alt_response(503, "SERVICE_UNAVAILABLE")
def predict(query: Json, name: str) -> Response:
    """Score rows.

    Send JSON records or a file; `Accept: text/csv` gives CSV back. A row gets the same answer alone or in
    a batch. The header `X-Model-Version` names the version that answered. The answer is in the decision log
    before it is sent. A file's `warnings` are also in the header `X-Warnings`, as a JSON list.
    """
    body, media_type = bodies.read_file(bodies.MAX_PREDICT_BYTES)
    return respond(name, body, query["version"], form_of(request), media_type, query["explain"])


def respond(
    name: str, body: bytes, ref: str, form: Form, media_type: str | None = None, explain: bool = False
) -> Response:
    """Score the body of the current request."""
    rows = Request(
        id=g.request_id,
        authorization=request.headers.get("Authorization"),
        model=name,
        body=body,
        ref=ref,
        media_type=media_type,
        form=form,
        explain=explain,
        idempotency_key=request.headers.get("Idempotency-Key"),
    )
    reply = score(rows)
    return Response(reply.body, headers=headers(reply))


def score(rows: Request) -> Reply:
    """Score, log and count the rows, or raise their refusal."""
    (reply,) = scorer().predict([rows])
    if isinstance(reply, Exception):
        raise reply
    telemetry.scored(rows.model, 0 if reply.repeated else reply.rows)
    return reply


def form_of(request: werkzeug.Request) -> Form:
    """CSV if the caller prefers it, else JSON."""
    return (
        "csv"
        if request.accept_mimetypes.best_match(["application/json", "text/csv"]) == "text/csv"
        else "json"
    )


def headers(reply: Reply) -> list[tuple[str, str]]:
    """All the headers of a reply."""
    fields = [
        ("Content-Type", "text/csv; charset=utf-8" if reply.media_type == "text/csv" else reply.media_type),
        ("Content-Length", str(len(reply.body))),
        ("X-Model-Version", str(reply.version)),
        *telemetry.headers(reply.request_id),
    ]
    if reply.warnings:
        fields.append(("X-Warnings", _warnings_header(reply.warnings)))
    return [*fields, ("Idempotent-Replayed", "true")] if reply.repeated else fields


def _warnings_header(warnings: Sequence[str]) -> str:
    """They may quote the names of sheets and columns. As JSON they are printable ASCII, but of any length."""
    if len(whole := json.dumps(warnings)) <= MAX_WARNINGS_BYTES:
        return whole
    return json.dumps([f"{one[:BRIEF_WARNING]}..." if one[BRIEF_WARNING:] else one for one in warnings])
