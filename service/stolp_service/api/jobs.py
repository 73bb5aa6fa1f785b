"""Jobs."""

from marshmallow import Schema, fields, validate

from stolp_service.api.access import requires
from stolp_service.api.context import database
from stolp_service.api.routing import Blueprint
from stolp_service.api.schemas import Paging, about, list_of, short_text
from stolp_service.database import Listing
from stolp_service.jobs import records
from stolp_service.keys import Role
from stolp_service.schema import Job, Json

blueprint = Blueprint("jobs", __name__, url_prefix="/v1/jobs", description="Work in the background.")

QUEUED = {
    "id": "c47a9e2b51d04f7c8e6b0a3d9f125e70",
    "kind": "train",
    "model": "loans",
    "status": "queued",
    "progress": 0.0,
    "stage": None,
    "version": None,
    "error": None,
    "attempt": 0,
    "author": "admin",
    "created_at": "2026-03-02T09:31:00+00:00",
    "started_at": None,
    "finished_at": None,
}
RUNNING = QUEUED | {
    "status": "running",
    "progress": 0.6,
    "stage": "fitting",
    "attempt": 1,
    "started_at": "2026-03-02T09:31:00+00:00",
}


class JobSchema(Schema):
    id = fields.String(required=True)
    kind = fields.String(required=True)
    model = fields.String(required=True)
    status = fields.String(required=True, validate=validate.OneOf(records.STATUSES))
    progress = fields.Float(required=True, validate=validate.Range(0, 1))
    stage = fields.String(allow_none=True, metadata=about("What a running job is doing."))
    version = fields.Integer(
        allow_none=True, metadata=about("The version that the job made, or scores with.")
    )
    error = fields.String(allow_none=True, metadata=about("Why the job failed."))
    attempt = fields.Integer(required=True, metadata=about("How often the job has been started."))
    author = fields.String(required=True)
    created_at = fields.DateTime(required=True)
    started_at = fields.DateTime(allow_none=True)
    finished_at = fields.DateTime(allow_none=True)


class JobQuery(Paging):
    model = short_text()
    status = fields.String(validate=validate.OneOf(records.STATUSES))


@blueprint.get("")
@requires(Role.MODELLER)
@blueprint.arguments(JobQuery, location="query")
@blueprint.response(200, list_of(JobSchema))
def list_jobs(query: Json) -> Listing[Job]:
    """List the jobs, newest first."""
    return records.list_jobs(database(), **query)


@blueprint.get("/<id>")
@requires(Role.MODELLER)
@blueprint.response(200, JobSchema, example=RUNNING)
def get_job(id: str) -> Job:
    """Show a job's progress, or how it ended."""
    return records.get(database(), id)


@blueprint.post("/<id>/cancel")
@requires(Role.MODELLER)
@blueprint.response(200, JobSchema)
@blueprint.alt_response(409, "CONFLICT")
def cancel_job(id: str) -> Job:
    """Cancel a queued or running job.

    Once this has answered, the job stores nothing.
    """
    return records.cancel(database(), id)
