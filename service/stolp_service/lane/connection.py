"""uvicorn's HTTP connection, with a limit on headers, fewer writes, and no body lost to an `Upgrade`."""

import asyncio
from typing import Any, cast

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 64 * 2**10


class Gathering:
    """A transport that sends what one turn of the loop wrote, a head and its body, in one system call."""

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport = transport
        self._loop = loop
        self._parts: list[bytes] = []
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if not self._parts:
            self._loop.call_soon(self._flush)
        self._parts.append(data)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        parts, self._parts = self._parts, []
        if parts and not self.is_closing():
            self._transport.writelines(parts)


class Connection(HttpToolsProtocol):
    """One client's connection."""

    _head_bytes = 0  # of a request's line and headers, while they are incomplete

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.transport = cast(asyncio.Transport, Gathering(transport, self.loop))

    def data_received(self, data: bytes) -> None:
        begun = self.scope
        try:
            super().data_received(data)
        except httptools.HttpParserUpgrade as upgrade:
            return self._read_again(data[upgrade.args[0] :])
        if self.scope is not begun:
            self._head_bytes = 0
        elif self.cycle is None or self.cycle.scope is not begun:
            self._head_bytes += len(data)
            if self._head_bytes > MAX_HEAD_BYTES:
                self.send_400_response("The request's headers are too large.")

    def _should_upgrade(self) -> bool:
        return b"upgrade" in dict(self.headers)

    def handle_websocket_upgrade(self) -> None:
        raise  # the parser's signal, to `data_received`

    def _read_again(self, rest: bytes) -> None:
        """Java's client offers HTTP/2 by `Upgrade`, and the parser then skips the body. Decline the offer."""
        lines = [b"%s %s HTTP/1.1" % (self.parser.get_method(), self.url)]
        lines += [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
        self.parser = httptools.HttpRequestParser(self)
        self.data_received(b"\r\n".join([*lines, b"", rest]))
