"""HTTP for the predict route. A request in any but the usual form is left to Flask's view."""

import asyncio
import re
import time
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple
from urllib.parse import unquote

import msgspec
import werkzeug
from flask import Flask
from marshmallow import ValidationError

from stolp_service.api import context, predictions, problems, telemetry
from stolp_service.api.bodies import MEBIBYTE
from stolp_service.decisions import request_ids
from stolp_service.errors import Unauthenticated
from stolp_service.lane import fallback
from stolp_service.lane.fallback import Message, Receive, Send
from stolp_service.lane.rounds import SharedScorer
from stolp_service.scoring import Outcome, Request

MAX_BYTES = 2 * MEBIBYTE  # a larger body waits for one of Flask's threads before it is read
MAX_CALL_BYTES = 2**10

_match_url = re.compile(rb"/v1/models/([\w%.~-]+)/predict(?:\?([^#]*))?").fullmatch

Respond = Callable[[int, list[tuple[str, str]], bytes], None]  # with a status, headers and a body


class Call(NamedTuple):
    """What a request's address and media types say, which a client repeats in every request."""

    model: str
    ref: str
    explain: bool
    media_type: str | None
    wants_csv: bool


class Ticket(msgspec.Struct, gc=False):
    """The head of a request that the lane will answer."""

    request_id: str
    started: float
    call: Call
    authorization: str
    key_id: str
    idempotency_key: str | None


class Lane:
    """One web worker's application. What `admit` declines reaches it through ASGI, and goes to Flask."""

    def __init__(self, app: Flask) -> None:
        with app.app_context():
            self._scorer = context.scorer()
        self._shared = SharedScorer(self._scorer)
        self._flask = fallback.adapt(app)
        (self._route,) = (rule.rule for rule in app.url_map.iter_rules("predictions.predict"))
        self._ended: list[telemetry.Ended] = []

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        await self._flask(scope, receive, send)

    def admit(self, url: bytes, fields: list[tuple[bytes, bytes]]) -> Ticket | None:
        """A ticket for a POST to predict, with a key seen before, no repeated header and a modest body."""
        headers = dict(fields)
        length, content_type = headers.get(b"content-length"), headers.get(b"content-type", b"")
        accept, idempotency_key = headers.get(b"accept", b""), headers.get(b"idempotency-key")
        if not length or int(length) > MAX_BYTES or len(headers) < len(fields):
            return None
        if len(url) + len(content_type) + len(accept) > MAX_CALL_BYTES:
            return None
        # What is remembered of a key only lets the body in. Scoring checks it again.
        authorization = headers.get(b"authorization", b"").decode("latin-1")
        caller = self._scorer.known(authorization)
        if not caller or not (call := _parse(url, content_type, accept)):
            return None
        return Ticket(
            request_ids.new(),
            time.perf_counter(),
            call,
            authorization,
            caller.key_id,
            None if idempotency_key is None else idempotency_key.decode("latin-1"),
        )

    def answer(self, ticket: Ticket, body: bytes, respond: Respond) -> None:
        """Score a whole body. `respond` is called later, on the event loop."""
        model, ref, explain, media_type, wants_csv = ticket.call
        request = Request(
            id=ticket.request_id,
            authorization=ticket.authorization,
            model=model,
            body=body,
            ref=ref,
            media_type=media_type,
            wants_csv=wants_csv,
            explain=explain,
            idempotency_key=ticket.idempotency_key,
        )
        self._shared.predict(request, partial(self._finish, ticket, respond))

    def _finish(self, ticket: Ticket, respond: Respond, outcome: Outcome) -> None:
        request_id = ticket.request_id
        key_id: str | None = ticket.key_id
        if isinstance(outcome, Exception):
            problem = problems.response(outcome, request_id)
            status, rows = problem.status_code, 0
            key_id = None if isinstance(outcome, Unauthenticated) else key_id
            respond(status, [*problem.headers, *telemetry.headers(request_id)], problem.get_data())
        else:
            status, rows = 200, 0 if outcome.repeated else outcome.rows
            respond(status, predictions.headers(outcome), outcome.body)
        if not self._ended:  # requests that end in one turn of the loop are recorded together
            asyncio.get_running_loop().call_soon(self._record)
        seconds = time.perf_counter() - ticket.started
        self._ended.append(
            telemetry.Ended(request_id, "POST", self._route, status, seconds, key_id, ticket.call.model, rows)
        )

    def _record(self) -> None:
        ended, self._ended = self._ended, []
        telemetry.record(ended)


@lru_cache(4096)
def _parse(url: bytes, content_type: bytes, accept: bytes) -> Call | None:
    """By the view's own rules. A form, or a name or a query that they refuse, is left to the view."""
    if not (found := _match_url(url)):
        return None
    model, query = unquote(found[1]), found[2] or b""
    fields = {"QUERY_STRING": query, "CONTENT_TYPE": content_type, "HTTP_ACCEPT": accept}
    environ = {name: value.decode("latin-1") for name, value in fields.items()}
    request = werkzeug.Request(environ, populate_request=False)
    if "/" in model or "\0" in model or request.mimetype == "multipart/form-data":
        return None
    try:
        asked = predictions.PredictQuery().load(request.args.to_dict())
    except ValidationError:
        return None
    return Call(
        model, asked["version"], asked["explain"], request.mimetype or None, predictions.wants_csv(request)
    )
