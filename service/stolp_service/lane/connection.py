"""uvicorn's HTTP connection, with a short cut to the lane, a limit on headers, and no body lost to `Upgrade`.

ASGI's task, messages and events would double the cost of scoring one row. This builds on the inside of
uvicorn's protocol class, so `pyproject.toml` admits only the releases of uvicorn that have been tested.
"""

import asyncio
from typing import Any, cast

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from stolp_service.lane.app import Lane, Ticket

MAX_HEAD_BYTES = 64 * 2**10


class Exchange:
    """A request in the lane. It stands where uvicorn keeps its `RequestResponseCycle`."""

    response_started = response_complete = disconnected = False
    message_event = asyncio.Event()  # uvicorn sets it when the client leaves, and nothing waits for it

    def __init__(self, connection: Connection, ticket: Ticket, keep_alive: bool) -> None:
        self._connection = connection
        self.ticket = ticket
        self.keep_alive = keep_alive
        self.parts: list[bytes] = []

    def respond(self, status: int, headers: list[tuple[str, str]], body: bytes) -> None:
        """Send the whole reply in one system call. Headers go as they are, so none may hold a line break."""
        connection, transport = self._connection, self._connection.transport
        if transport.is_closing():
            return
        self.response_started = self.response_complete = True
        parts = [STATUS_LINE[status]]
        for name, value in connection.server_state.default_headers:
            parts += name, b": ", value, b"\r\n"
        if not self.keep_alive:
            headers = [*headers, ("Connection", "close")]
        parts += "\r\n".join(map(": ".join, headers)).encode(), b"\r\n\r\n", body
        transport.write(b"".join(parts))
        if not self.keep_alive:
            transport.close()
        connection.on_lane_response()


class Connection(HttpToolsProtocol):
    """One client's connection."""

    app: Lane
    _exchange: Exchange | None = None  # while its body is being read
    _idle_since: float | None = None  # since it opened or the lane answered, if nothing has arrived after
    _head_bytes = 0  # read since the end of a head or a part of a body: of the next head, or of trailers

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._idle_since = self.loop.time()
        self._close_if_idle()

    def connection_lost(self, exc: Exception | None) -> None:
        self._idle_check.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        self._idle_since = None
        self._head_bytes += len(data)
        try:
            super().data_received(data)
        except httptools.HttpParserUpgrade as upgrade:
            return self._read_again(data[upgrade.args[0] :])
        if self._head_bytes > MAX_HEAD_BYTES:
            self.send_400_response("The request's headers are too large.")

    def on_headers_complete(self) -> None:
        self._head_bytes, parser = 0, self.parser
        ticket = (
            parser.get_method() == b"POST"
            and (self.cycle is None or self.cycle.response_complete)  # uvicorn queues pipelined requests
            and not (self.flow.write_paused or self.expect_100_continue or parser.should_upgrade())
            and self.app.admit(self.url, self.headers)
        )
        if not ticket:
            return super().on_headers_complete()
        keep_alive = parser.should_keep_alive() and parser.get_http_version() != "1.0"
        self._exchange = Exchange(self, ticket, keep_alive)
        self.cycle = cast(Any, self._exchange)

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        if self._exchange is None:
            return super().on_body(body)
        self._exchange.parts.append(body)

    def on_message_complete(self) -> None:
        if self._exchange is None:
            return super().on_message_complete()
        exchange, self._exchange = self._exchange, None
        self.app.answer(exchange.ticket, b"".join(exchange.parts), exchange)
        exchange.parts.clear()

    def on_lane_response(self) -> None:
        if self.pipeline:
            return self.on_response_complete()
        self._idle_since = self.loop.time()

    def _close_if_idle(self) -> None:
        """uvicorn's own timer starts only after a reply, and is made anew for each."""
        idle = 0 if self._idle_since is None else self.loop.time() - self._idle_since
        if idle >= self.timeout_keep_alive:
            return self.transport.close()
        self._idle_check = self.loop.call_later(self.timeout_keep_alive - idle, self._close_if_idle)

    def _should_upgrade(self) -> bool:
        return b"upgrade" in dict(self.headers)

    def handle_websocket_upgrade(self) -> None:
        raise  # the parser's signal, to `data_received`

    def _read_again(self, rest: bytes | memoryview) -> None:
        """Java's client offers HTTP/2 by `Upgrade`, and the parser then skips the body. Decline the offer."""
        lines = [b"%s %s HTTP/1.1" % (self.parser.get_method(), self.url)]
        lines += [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
        self.parser = httptools.HttpRequestParser(self)
        self.data_received(b"\r\n".join([*lines, b"", rest]))
