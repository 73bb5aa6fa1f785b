"""Flask as an ASGI application. Bodies stream in and out, each request on one of a few threads."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any

from a2wsgi import WSGIMiddleware
from flask import Flask
from werkzeug.exceptions import ClientDisconnected, RequestTimeout

from stolp_service.api.bodies import CUT_SHORT
from stolp_service.lane.rounds import BRIEF_BYTES

THREADS = 8  # in each of two pools
MOMENT_SECONDS = 0.25
SILENCE_SECONDS = 60

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Message, Receive, Send], Awaitable[None]]


async def _next_part(receive: Receive) -> Message:
    """More of a request's body. A lost connection must not pass for its end."""
    try:
        message = await asyncio.wait_for(receive(), SILENCE_SECONDS)
    except TimeoutError:
        raise RequestTimeout(f"No more of the body came for {SILENCE_SECONDS} seconds.") from None
    if message["type"] == "http.disconnect":
        raise ClientDisconnected(CUT_SHORT)
    return message


async def _early_parts(scope: Message, receive: Receive) -> list[Message]:
    """What comes at once of a small body. A large one is left unread until its key has been checked."""
    headers, parts = dict(scope["headers"]), []
    if b"transfer-encoding" not in headers and int(headers.get(b"content-length", 0)) <= BRIEF_BYTES:
        with suppress(TimeoutError):
            async with asyncio.timeout(MOMENT_SECONDS):
                parts.append(await receive())
                while parts[-1].get("more_body"):
                    parts.append(await receive())
    return [part for part in parts if part["type"] == "http.request"]


def _ending_at_length(send: Send) -> Send:
    """End a response with the last of its stated bytes, which a2wsgi does only in a later message.

    A quick client's next request would arrive in between, pass for pipelined, and so never reach the lane.
    """
    left = math.inf

    async def send_part(message: Message) -> None:
        nonlocal left
        if message["type"] == "http.response.start":
            left = float(dict(message["headers"]).get(b"content-length", 0)) or math.inf
            await send(message)
        elif left > 0:
            left -= len(message["body"])
            await send(message if left > 0 else message | {"more_body": False})

    return send_part


def adapt(app: Flask) -> Application:
    """The application, behind a2wsgi."""

    def wsgi(environ: Any, start_response: Any) -> Iterable[bytes]:
        if "HTTP_TRANSFER_ENCODING" in environ:
            environ["wsgi.input_terminated"] = True  # or Werkzeug reads none of a chunked body
        return app(environ, start_response)

    prompt: Any = WSGIMiddleware(wsgi, THREADS)
    streaming: Any = WSGIMiddleware(wsgi, THREADS)

    async def application(scope: Message, receive: Receive, send: Send) -> None:
        parts = await _early_parts(scope, receive)
        # A thread that may have to wait for its client comes from a pool of its own. A job's result streams.
        waits = not parts or parts[-1]["more_body"] or scope["path"].endswith("/result")

        async def next_part() -> Message:
            return parts.pop(0) if parts else await _next_part(receive)

        # In WSGI, a header with an underscore would pass for the one with a hyphen.
        headers = [header for header in scope["headers"] if b"_" not in header[0]]
        await (streaming if waits else prompt)(
            scope | {"headers": headers}, next_part, _ending_at_length(send)
        )

    return application
