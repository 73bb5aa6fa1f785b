"""HTTP for the predict route. A request in any but the usual form is left to Flask's view."""

import asyncio
import re
import time
from functools import lru_cache
from typing import NamedTuple

import werkzeug
from flask import Flask
from marshmallow import ValidationError

from stolp_service.api import context, predictions, problems, telemetry
from stolp_service.api.bodies import MEBIBYTE
from stolp_service.decisions import request_ids
from stolp_service.errors import Unauthenticated
from stolp_service.lane import fallback
from stolp_service.lane.fallback import Message, Receive, Send
from stolp_service.lane.rounds import SMALL_BYTES, SharedScorer
from stolp_service.scoring import Outcome, Request

MAX_BYTES = 2 * MEBIBYTE  # a larger body waits for one of Flask's threads before it is read
MAX_CALL_BYTES = 2**10

_match_path = re.compile(r"/v1/models/([^/\0]+)/predict").fullmatch

Headers = dict[bytes, bytes]


class Call(NamedTuple):
    """What a request's address and media types say, which a client repeats in every request."""

    model: str
    ref: str
    explain: bool
    media_type: str | None
    wants_csv: bool


class Lane:
    """The ASGI application of one web worker."""

    def __init__(self, app: Flask) -> None:
        with app.app_context():
            self._scorer = context.scorer()
        self._shared = SharedScorer(self._scorer)
        self._flask = fallback.adapt(app)
        (self._route,) = (rule.rule for rule in app.url_map.iter_rules("predictions.predict"))
        self._ended: list[telemetry.Ended] = []

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        headers: Headers = dict(scope["headers"])
        call = _call_of(scope, headers)
        if call is None:
            return await self._flask(scope, receive, send)
        started, request_id, key_id = time.perf_counter(), request_ids.new(), None
        authorization = _text(headers.get(b"authorization"))
        outcome: Outcome
        try:
            # What is remembered of a key only lets a small body in. Scoring checks it again.
            caller = int(headers[b"content-length"]) <= SMALL_BYTES and self._scorer.known(authorization)
            key_id = (caller or await self._shared.caller(authorization)).key_id
            request = Request(
                id=request_id,
                authorization=authorization,
                model=call.model,
                body=await _body(receive),
                ref=call.ref,
                media_type=call.media_type,
                wants_csv=call.wants_csv,
                explain=call.explain,
                idempotency_key=_text(headers.get(b"idempotency-key")),
            )
            outcome = await self._shared.predict(request)
        except Exception as error:
            outcome = error

        if isinstance(outcome, Exception):
            problem = problems.response(outcome, request_id)
            status, body, rows = problem.status_code, problem.get_data(), 0
            fields = [*problem.headers, *telemetry.headers(request_id)]
            key_id = None if isinstance(outcome, Unauthenticated) else key_id
        else:
            status, body, rows = 200, outcome.body, 0 if outcome.repeated else outcome.rows
            fields = predictions.headers(outcome)
        seconds = time.perf_counter() - started
        self._record(
            telemetry.Ended(request_id, "POST", self._route, status, seconds, key_id, call.model, rows)
        )
        encoded = [(name.encode(), value.encode()) for name, value in fields]
        await send({"type": "http.response.start", "status": status, "headers": encoded})
        await send({"type": "http.response.body", "body": body})

    def _record(self, ended: telemetry.Ended) -> None:
        """Requests that end in one turn of the loop are recorded together."""
        if not self._ended:
            asyncio.get_running_loop().call_soon(self._flush)
        self._ended.append(ended)

    def _flush(self) -> None:
        ended, self._ended = self._ended, []
        telemetry.record(ended)


def _call_of(scope: Message, headers: Headers) -> Call | None:
    """None for another route, a repeated header, or a body that is large or of no stated length."""
    length = headers.get(b"content-length")
    if scope["method"] != "POST" or not length or int(length) > MAX_BYTES:
        return None
    path, query = scope["path"], scope["query_string"]
    content_type, accept = headers.get(b"content-type", b""), headers.get(b"accept", b"")
    size = len(path) + len(query) + len(content_type) + len(accept)
    if size > MAX_CALL_BYTES or len(headers) < len(scope["headers"]):
        return None
    return _parse(path, query, content_type, accept)


@lru_cache(4096)
def _parse(path: str, query: bytes, content_type: bytes, accept: bytes) -> Call | None:
    """By the view's own rules. A form, or a query that they refuse, is left to the view."""
    fields = {"QUERY_STRING": query, "CONTENT_TYPE": content_type, "HTTP_ACCEPT": accept}
    request = werkzeug.Request({name: _text(value) for name, value in fields.items()}, populate_request=False)
    found = _match_path(path)
    if not found or request.mimetype == "multipart/form-data":
        return None
    try:
        asked = predictions.PredictQuery().load(request.args.to_dict())
    except ValidationError:
        return None
    return Call(
        found[1], asked["version"], asked["explain"], request.mimetype or None, predictions.wants_csv(request)
    )


async def _body(receive: Receive) -> bytes:
    parts = []
    while True:
        message = await fallback.next_part(receive)
        parts.append(message["body"])
        if not message["more_body"]:
            return b"".join(parts)


def _text(field: bytes | None) -> str | None:
    return None if field is None else field.decode("latin-1")
