"""HTTP for the routes that score. A request in any but the usual form is left to Flask's views."""

import asyncio
import time
from contextlib import suppress
from functools import lru_cache, partial
from typing import NamedTuple, Protocol
from urllib.parse import unquote

import msgspec
import werkzeug
from flask import Flask
from marshmallow import ValidationError
from werkzeug.exceptions import HTTPException
from werkzeug.routing import MapAdapter

from stolp_service.api import context, inference, predictions, problems, telemetry
from stolp_service.api.bodies import MEBIBYTE
from stolp_service.decisions import request_ids
from stolp_service.errors import Unauthenticated
from stolp_service.lane import fallback
from stolp_service.lane.batches import Batches
from stolp_service.lane.fallback import Message, Receive, Send
from stolp_service.lane.rounds import BRIEF_BYTES, SharedScorer, is_brief
from stolp_service.registry import CHAMPION
from stolp_service.replies import Form, Request
from stolp_service.scoring import Outcome
from stolp_service.state import MAX_CALLERS

MAX_BYTES = 2 * MEBIBYTE  # a larger body waits for one of Flask's threads before it is read
MAX_CALL_BYTES = 2**10
REMEMBERED_CALLS = 4096


class Client(Protocol):
    """Who waits for a reply."""

    disconnected: bool

    def respond(self, status: int, headers: list[tuple[str, str]], body: bytes) -> None: ...


class Call(NamedTuple):
    """What a request's address and media types say, which a client repeats in every request."""

    route: str
    model: str
    ref: str
    form: Form
    media_type: str | None = None
    explain: bool = False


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
        self._batches = Batches(self._scorer)
        self._key_ids: dict[str, str] = {}
        self._flask = fallback.adapt(app)
        self._call_of = lru_cache(REMEMBERED_CALLS)(partial(_call_of, app.url_map.bind("")))
        self._ended: list[telemetry.Ended] = []

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        await self._flask(scope, receive, send)

    def admit(self, url: bytes, fields: list[tuple[bytes, bytes]]) -> Ticket | None:
        """A ticket for a POST that scores, with a known key, a host, no repeated header and a modest body."""
        headers = dict(fields)
        length, content_type = headers.get(b"content-length"), headers.get(b"content-type", b"")
        accept, idempotency_key = headers.get(b"accept", b""), headers.get(b"idempotency-key")
        most = BRIEF_BYTES if self._batches.is_full else MAX_BYTES
        if not length or int(length) > most or len(headers) < len(fields) or b"host" not in headers:
            return None
        if len(url) + len(content_type) + len(accept) > MAX_CALL_BYTES:
            return None
        authorization = headers.get(b"authorization", b"").decode("latin-1")
        key_id = self._key_ids.get(authorization) or self._learn_key(authorization)
        if not key_id or not (call := self._call_of(url, content_type, accept)):
            return None
        return Ticket(
            request_ids.new(),
            time.perf_counter(),
            call,
            authorization,
            key_id,
            None if idempotency_key is None else idempotency_key.decode("latin-1"),
        )

    def answer(self, ticket: Ticket, body: bytes, client: Client) -> None:
        """Score a whole body. The client gets its reply later, on the event loop."""
        _, model, ref, form, media_type, explain = ticket.call
        request = Request(
            id=ticket.request_id,
            authorization=ticket.authorization,
            model=model,
            body=body,
            ref=ref,
            media_type=media_type,
            form=form,
            explain=explain,
            idempotency_key=ticket.idempotency_key,
        )
        finish = partial(self._finish, ticket, client)
        if is_brief(request):
            self._batches.brief_at = ticket.started
            self._shared.predict(request, finish)
        else:
            self._batches.predict(request, finish, lambda: client.disconnected)

    def _learn_key(self, authorization: str) -> str | None:
        """Remember a key that was good. That only lets a body in: scoring checks the key every time."""
        if caller := self._scorer.known(authorization):
            if len(self._key_ids) >= MAX_CALLERS:
                self._key_ids.clear()
            self._key_ids[authorization] = caller.key_id
        return self._key_ids.get(authorization)

    def _finish(self, ticket: Ticket, client: Client, outcome: Outcome) -> None:
        request_id, call = ticket.request_id, ticket.call
        key_id: str | None = ticket.key_id
        if isinstance(outcome, Exception):
            problem = problems.response(outcome, request_id)
            problem = inference.as_error(problem) if call.form == "tensors" else problem
            status, rows = problem.status_code, 0
            if isinstance(outcome, Unauthenticated):
                key_id = None
                self._key_ids.pop(ticket.authorization, None)
            client.respond(status, [*problem.headers, *telemetry.headers(request_id)], problem.get_data())
        else:
            status, rows = 200, 0 if outcome.repeated else outcome.rows
            client.respond(status, predictions.headers(outcome), outcome.body)
        if not self._ended:  # requests that end in one turn of the loop are recorded together
            asyncio.get_running_loop().call_soon(self._record)
        seconds = time.perf_counter() - ticket.started
        self._ended.append(
            telemetry.Ended(request_id, "POST", call.route, status, seconds, key_id, call.model, rows)
        )

    def _record(self) -> None:
        ended, self._ended = self._ended, []
        telemetry.record(ended)


def _call_of(routes: MapAdapter, url: bytes, content_type: bytes, accept: bytes) -> Call | None:
    """By the views' own rules. A form, or a name or a query that they refuse, is left to the view."""
    path, _, query = url.partition(b"?")
    fields = {"QUERY_STRING": query, "CONTENT_TYPE": content_type, "HTTP_ACCEPT": accept}
    environ = {name: value.decode("latin-1") for name, value in fields.items()}
    request = werkzeug.Request(environ, populate_request=False)
    if b"#" in url or b"%00" in path or request.mimetype == "multipart/form-data":
        return None
    with suppress(HTTPException, ValidationError):
        rule, parts = routes.match(unquote(path), "POST", return_rule=True)
        if rule.endpoint in ("inference.infer", "inference.infer_by_version"):
            return Call(rule.rule, parts["name"], parts.get("ref", CHAMPION), "tensors")
        if rule.endpoint == "predictions.predict":
            asked, form = (
                predictions.PredictQuery().load(request.args.to_dict()),
                predictions.form_of(request),
            )
            return Call(
                rule.rule, parts["name"], asked["version"], form, request.mimetype or None, asked["explain"]
            )
    return None
