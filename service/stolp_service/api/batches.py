"""Scoring a data set as a job, and the file that it produces."""

from typing import Any

from flask import Response, url_for
from marshmallow import Schema, ValidationError, fields

from stolp_service.api import examples, jobs
from stolp_service.api.access import caller, requires
from stolp_service.api.context import database, model_cache
from stolp_service.api.routing import Blueprint
from stolp_service.api.schemas import Flag, about, is_whole, short_text
from stolp_service.jobs import results, scoring
from stolp_service.keys import Role
from stolp_service.registry import CHAMPION
from stolp_service.schema import Job, Json

blueprint = Blueprint("batches", __name__, url_prefix="/v1", description="Scoring a whole data set.")


class Ref(fields.Field[int | str]):
    def _deserialize(self, value: Any, *_: Any, **__: Any) -> int | str:
        if not (isinstance(value, str) or is_whole(value)):
            raise ValidationError("Must be a version's number or an alias.")
        return value if isinstance(value, str) else int(value)


class ScoreRequest(Schema):
    dataset = short_text(required=True, metadata=about("The id of an uploaded table."))
    version = Ref(
        load_default=CHAMPION,
        metadata=about("A version's number or an alias.") | {"type": ["integer", "string"]},
    )
    explain = Flag(load_default=False, metadata=about("Explain every row, as predict does."))


@blueprint.post("/models/<name>/score")
@requires(Role.MODELLER)
@blueprint.arguments(ScoreRequest, example={"dataset": examples.DATASET["id"], "version": CHAMPION})
@blueprint.response(202, jobs.JobSchema, example=jobs.QUEUED | {"kind": scoring.KIND, "version": 3})
@blueprint.alt_response(409, "CONFLICT")
@blueprint.alt_response(503, "SERVICE_UNAVAILABLE")
def score_dataset(body: Json, name: str) -> tuple[Job, Json]:
    """Score a data set as a job.

    The version and the policy are those of this moment. The answers are not written to the decision log.
    """
    job = scoring.submit(database(), model_cache(), name, caller(), **body)
    return job, {"Location": url_for("jobs.get_job", id=job.id)}


@blueprint.get("/jobs/<id>/result")
@requires(Role.MODELLER)
@blueprint.response(200, {"type": "string"}, content_type="text/csv")
@blueprint.alt_response(409, "CONFLICT")
def get_result(id: str) -> Response:
    """Download a scoring job's answers.

    The CSV is that of predict, with one line for each of the data set's rows, in their order.
    """
    size, chunks = results.stream(database(), id)
    headers = {"Content-Length": str(size), "Content-Disposition": f'attachment; filename="scores-{id}.csv"'}
    return Response(chunks, mimetype="text/csv", headers=headers)


@blueprint.delete("/jobs/<id>/result")
@requires(Role.MODELLER)
@blueprint.response(204)
@blueprint.alt_response(409, "CONFLICT")
def delete_result(id: str) -> None:
    """Delete a scoring job's answers."""
    results.delete(database(), id)
