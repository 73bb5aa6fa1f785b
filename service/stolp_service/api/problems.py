"""Every error as a problem document (RFC 9457)."""

import json
from collections.abc import Sequence
from http import HTTPStatus

import structlog
from flask import Flask, Response, g
from marshmallow import Schema, fields
from sqlalchemy import exc
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from stolp_core.errors import Fault, InputError
from stolp_service import errors
from stolp_service.api.schemas import about

log = structlog.get_logger(__name__)

MEDIA_TYPE = "application/problem+json"
STATUSES: dict[type[Exception], int] = {
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.Unavailable: 503,
}


class FaultSchema(Schema):
    row = fields.Integer(allow_none=True, metadata=about("Counted from 1, without the header."))
    field = fields.String(allow_none=True)
    message = fields.String(required=True)


class ProblemSchema(Schema):
    type = fields.String(required=True)
    title = fields.String(required=True)
    status = fields.Integer(required=True)
    detail = fields.String(required=True)
    request_id = fields.String(metadata=about("Finds this request in the server's log."))
    errors = fields.List(fields.Nested(FaultSchema), metadata=about("With status 422."))


def install(app: Flask) -> None:
    """Answer every exception here, in place of the handlers of Flask and flask-smorest."""
    app.register_error_handler(HTTPException, _respond)
    app.register_error_handler(Exception, _respond)


def _respond(error: Exception) -> Response:
    return response(error, g.request_id)


def response(error: Exception, request_id: str) -> Response:
    """The problem document for any error."""
    status, detail, faults = explain(error, request_id)
    problem = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "detail": detail,
        "request_id": request_id,
    }
    if faults:
        problem["errors"] = faults
    answer = Response(json.dumps(ProblemSchema().dump(problem)), status, mimetype=MEDIA_TYPE)
    if status == HTTPStatus.UNAUTHORIZED:
        answer.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, MethodNotAllowed):
        answer.allow.update(error.valid_methods or ())
    return answer


def explain(error: Exception, request_id: str) -> tuple[int, str, Sequence[Fault]]:
    """An error's status, the words to show for it, and its faults. A failure of our own is logged."""
    if isinstance(error, InputError):
        return 422, str(error), error.faults
    if type(error) in STATUSES:
        return STATUSES[type(error)], str(error), ()
    if isinstance(error, HTTPException) and error.code:
        return error.code, error.description or error.name, ()
    if isinstance(error, exc.OperationalError | exc.TimeoutError):
        # The driver's own message tells of connections, locks and disks, never of a statement's values.
        log.error("database unavailable", request_id=request_id, cause=str(getattr(error, "orig", error)))
        return 503, "The database is unavailable. Try again shortly.", ()
    log.error("request failed", request_id=request_id, exc_info=error)
    return 500, "The server failed. Its log has the trace, under this request_id.", ()
