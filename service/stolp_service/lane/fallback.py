"""Flask as an ASGI application. Bodies stream in and out, each request on one of a few threads."""

import math
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from a2wsgi import WSGIMiddleware
from flask import Flask
from werkzeug.exceptions import ClientDisconnected

from stolp_service.api.bodies import CUT_SHORT

THREADS = 8

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Message, Receive, Send], Awaitable[None]]


async def _next_part(receive: Receive) -> Message:
    """More of a request's body. A lost connection must not pass for its end."""
    message = await receive()
    if message["type"] == "http.disconnect":
        raise ClientDisconnected(CUT_SHORT)
    return message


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

    adapter: Any = WSGIMiddleware(wsgi, THREADS)
    return lambda scope, receive, send: adapter(scope, lambda: _next_part(receive), _ending_at_length(send))
