"""Scoring. The schemas here only describe it: `scoring.predict` reads and writes the bytes itself."""

from flask import Response, g, request
from marshmallow import RAISE, Schema, fields

from stolp_service import scoring
from stolp_service.api import bodies, examples, telemetry
from stolp_service.api.access import requires
from stolp_service.api.context import database, model_cache
from stolp_service.api.routing import Blueprint
from stolp_service.api.schemas import about
from stolp_service.keys import Role
from stolp_service.registry import CHAMPION
from stolp_service.schema import Json

blueprint = Blueprint("predictions", __name__, url_prefix="/v1/models/<name>", description="Scoring.")


class PredictQuery(Schema):
    version = fields.String(load_default=CHAMPION, metadata=about("A version's number or an alias."))


class Records(Schema):
    records = fields.List(fields.Dict(), required=True, metadata=about("Cells by column; null is a blank."))


class Prediction(Schema):
    id = fields.Raw(allow_none=True, metadata=about("The row's value in the model's id column."))
    label = fields.Raw(required=True, metadata=about("The class, or the cluster."))
    probabilities = fields.List(fields.Float(), metadata=about("In the order of `classes`."))
    probability = fields.Float(metadata=about("Of the positive class; two classes only."))
    points = fields.Integer(metadata=about("A credit score: more points, less risk."))
    similarity = fields.Float(metadata=about("To the row's cluster; clusterings only."))
    new_class = fields.Boolean(metadata=about("Present when the row falls in a candidate new class."))
    warnings = fields.List(fields.String())


class Predictions(Schema):
    model = fields.String(required=True)
    version = fields.Integer(required=True)
    request_id = fields.String(required=True)
    classes = fields.List(fields.Raw(), required=True)
    predictions = fields.List(fields.Nested(Prediction), required=True)


ROWS = {
    "required": True,
    "content": {
        "application/json": {"schema": Records, "example": examples.RECORDS},
        "text/csv": {"schema": {"type": "string"}, "example": examples.SCORING_CSV},
        "multipart/form-data": bodies.FORM,
    },
}


@blueprint.post("/predict")
@requires(Role.SCORER)
@blueprint.doc(requestBody=ROWS)
# A misspelt `version` must not quietly score with the champion.
@blueprint.arguments(PredictQuery, location="query", unknown=RAISE)
@blueprint.response(200, Predictions, example=examples.PREDICTIONS)
@blueprint.alt_response(200, schema={"type": "string"}, content_type="text/csv", success=True)
@blueprint.alt_response(409, "CONFLICT")
def predict(query: Json, name: str) -> Response:
    """Score rows.

    Send JSON records or a file; `Accept: text/csv` gives CSV back. A row gets the same answer alone or in
    a batch. The header `X-Model-Version` names the version that answered.
    """
    body, media_type = bodies.read_file(bodies.MAX_PREDICT_BYTES)
    wants_csv = request.accept_mimetypes.best_match(["application/json", "text/csv"]) == "text/csv"
    rows = scoring.Request(g.request_id, name, query["version"], body, media_type, wants_csv)
    reply = scoring.predict(database(), model_cache(), rows)
    telemetry.PREDICTIONS.labels(name).inc(reply.rows)
    return Response(reply.body, mimetype=reply.media_type, headers={"X-Model-Version": str(reply.version)})
