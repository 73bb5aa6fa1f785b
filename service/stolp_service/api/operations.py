"""Health and metrics."""

from flask import Response
from marshmallow import Schema, fields
from prometheus_client import CONTENT_TYPE_LATEST

from stolp_service.api import telemetry
from stolp_service.api.access import requires
from stolp_service.api.context import database
from stolp_service.api.routing import Blueprint
from stolp_service.database import is_migrated
from stolp_service.errors import Unavailable
from stolp_service.keys import Role

blueprint = Blueprint("operations", __name__, description="Health and metrics.")


class HealthSchema(Schema):
    status = fields.String(required=True)


@blueprint.get("/health/live")
@requires(None)
@blueprint.response(200, HealthSchema, example={"status": "live"})
def check_live() -> dict[str, str]:
    """Say that the process answers."""
    return {"status": "live"}


@blueprint.get("/health/ready")
@requires(None)
@blueprint.response(200, HealthSchema, example={"status": "ready"})
@blueprint.alt_response(503, "SERVICE_UNAVAILABLE")
def check_ready() -> dict[str, str]:
    """Say that the database is migrated and the scoring kernels are loaded."""
    require_ready()
    return {"status": "ready"}


def require_ready() -> None:
    """The kernels need no check: there is no application until they are loaded."""
    if not is_migrated(database()):
        raise Unavailable("The database's schema is not this release's. Run 'stolp migrate'.")


@blueprint.get("/metrics")
@requires(Role.SCORER)
@blueprint.response(200, {"type": "string"}, content_type="text/plain")
def get_metrics() -> Response:
    """Report Prometheus metrics, summed over this server's workers."""
    return Response(telemetry.exposition(), content_type=CONTENT_TYPE_LATEST)
