"""The service as the commands reach it."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import wraps
from typing import IO, Any
from urllib.parse import quote

import click
import httpx

from stolp_service.commands import display
from stolp_service.commands.failures import EXIT_BY_STATUS, Exit, Failure, Json
from stolp_service.settings import Settings

PAGE = 1000
PIECE_BYTES = 2**20
SLOWEST_POLL = 0.5  # seconds


def route(*parts: object) -> str:
    """The path under /v1. No part can reach another route."""
    for part in map(str, parts):
        if "/" in part or not part.strip("."):
            raise Failure(Exit.INVALID, f"{part!r} is not a name.")
    return "/".join(["/v1", *(quote(os.fsencode(str(part))) for part in parts)])


class Client:
    """Every way in which a request can fail becomes a `Failure`."""

    def __init__(self, url: str, key: str) -> None:
        headers = {b"Authorization": f"Bearer {key}".encode()} if key else {}
        # Reading a large file takes the service as long as it takes.
        self._http = httpx.Client(base_url=url, headers=headers, timeout=httpx.Timeout(None, connect=10))

    def close(self) -> None:
        self._http.close()

    def call(self, method: str, path: str, **request: Any) -> Json:
        """The JSON of a reply, which is empty if it has no body."""
        with self._reply(method, path, **request) as reply:
            return self._document(reply) if reply.read() else {}

    def download(self, file: IO[bytes], method: str, path: str, **request: Any) -> httpx.Headers:
        """Write a reply's body to the file."""
        with self._reply(method, path, **request) as reply:
            file.writelines(reply.iter_bytes())
            return reply.headers

    def listing(self, path: str) -> Json:
        """All the pages of a list, as one."""
        items: list[Json] = []
        while True:
            page = self.call("GET", path, params={"limit": PAGE, "offset": len(items)})
            items += page["items"]
            if len(page["items"]) < PAGE or len(items) >= page["total"]:
                return {"items": items, "total": len(items)}

    def upload(self, data: bytes) -> Json:
        """Make a data set of a file."""
        with display.progress() as show:

            def pieces() -> Iterator[bytes]:
                for start in range(0, len(data), PIECE_BYTES):
                    show("uploading", start / len(data))
                    yield data[start : start + PIECE_BYTES]
                show("reading the file", 1)

            return self.call(
                "POST", route("datasets"), content=pieces(), headers={"Content-Length": str(len(data))}
            )

    def discard(self, path: str) -> None:
        """Delete what a command made for itself. Its outcome is settled, so a failure here is only noted."""
        try:
            self.call("DELETE", path)
        except Failure as failure:
            display.note(f"{path} is still on the server. {failure}")

    def finish(self, job: Json) -> Json:
        """Wait until a job succeeds. Ctrl-C cancels it."""
        path, pause = route("jobs", job["id"]), 0.02
        try:
            with display.progress() as show:
                while job["status"] in ("queued", "running"):
                    show(job["stage"] or job["status"], job["progress"])
                    time.sleep(pause := min(pause * 1.2, SLOWEST_POLL))
                    job = self.call("GET", path)
        except KeyboardInterrupt:
            self.call("POST", f"{path}/cancel")
            raise Failure(Exit.INTERRUPTED, "The job is cancelled.") from None
        except Failure as failure:
            raise Failure(failure.code, f"{failure} The job {job['id']} may still be running.") from None
        if job["status"] != "succeeded":
            raise Failure(Exit.FAILED, job["error"] or "Someone else cancelled the job.", {"job": job["id"]})
        return job

    @contextmanager
    def _reply(self, method: str, path: str, **request: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, path, **request) as reply:
                if not reply.is_success:
                    reply.read()
                    problem = self._document(reply)
                    detail = str(problem.get("detail", reply.reason_phrase))
                    if reply.status_code == 401:
                        detail = "Set STOLP_KEY to a valid key: the service did not accept this request."
                    elif reply.status_code == 500:
                        detail += f" ({problem.get('request_id')})"
                    raise Failure(EXIT_BY_STATUS.get(reply.status_code, Exit.FAILED), detail, problem)
                yield reply
        except httpx.TransportError as error:
            detail = f"No answer from {self._address}: {str(error).rstrip('.')}. See --url, or STOLP_URL."
            raise Failure(Exit.UNAVAILABLE, detail) from None

    def _document(self, reply: httpx.Response) -> Json:
        with suppress(ValueError):
            if isinstance(document := reply.json(), dict):
                return document
        detail = f"{self._address} answered {reply.status_code} {reply.reason_phrase}, but not as Stolp does."
        raise Failure(EXIT_BY_STATUS.get(reply.status_code, Exit.UNAVAILABLE), detail)

    @property
    def _address(self) -> str:
        return str(self._http.base_url.copy_with(userinfo=b""))


def connected(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command `--url` and `--json`. It is called with a `Client` and `as_json`."""

    @click.option(
        "--url",
        envvar="STOLP_URL",
        show_envvar=True,
        default=f"http://{Settings.host}:{Settings.port}",
        show_default=True,
        help="The service. The key is STOLP_KEY.",
    )
    @click.option("--json", "as_json", is_flag=True, help="Print the API's JSON, for a program to read.")
    @wraps(command)
    def run(url: str, as_json: bool, **options: Any) -> None:
        try:
            with closing(_connect(url)) as client:
                return command(client, as_json, **options)
        except KeyboardInterrupt:
            failure = Failure(Exit.INTERRUPTED, "Interrupted.")
        except Failure as error:
            failure = error
        display.problem(failure.problem, as_json)
        raise SystemExit(failure.code)

    return run


def _connect(url: str) -> Client:
    key = os.environ.get("STOLP_KEY", "").strip()
    if not key.isprintable():  # the HTTP library's own complaint would quote the key
        raise Failure(Exit.DENIED, "STOLP_KEY holds a line break or another control character.")
    try:
        return Client(url, key)
    except httpx.InvalidURL:
        raise click.BadParameter("Expected one like http://127.0.0.1:8000.", param_hint="--url") from None
