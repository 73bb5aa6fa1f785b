"""Flask as an ASGI application. Bodies stream in and out, each request on one of a few threads."""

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


def adapt(app: Flask) -> Application:
    """The application, behind a2wsgi."""

    def wsgi(environ: Any, start_response: Any) -> Iterable[bytes]:
        if "HTTP_TRANSFER_ENCODING" in environ:
            environ["wsgi.input_terminated"] = True  # or Werkzeug reads none of a chunked body
        return app(environ, start_response)

    adapter: Any = WSGIMiddleware(wsgi, THREADS)
    return lambda scope, receive, send: adapter(scope, lambda: _next_part(receive), send)
