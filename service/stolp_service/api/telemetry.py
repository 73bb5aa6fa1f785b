"""One log line and a few measurements for each request.

Both name the route's pattern, never its path, query or body: those are unbounded, and may hold an
applicant's values.
"""

import collections
import os
import time
from bisect import bisect_left
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from http import HTTPMethod

import msgspec
from flask import Flask, Response, g, request
from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from stolp_service import logs
from stolp_service.decisions import request_ids


class RoundHistogram(Histogram):
    """A histogram that takes a round's measurements at once."""

    def observe_all(self, amounts: Sequence[float]) -> None:
        """`observe` for each, with one write to each bucket: a write takes a lock and a system call."""
        self._sum.inc(sum(amounts))
        places = map(partial(bisect_left, self._upper_bounds), amounts)
        for place, count in collections.Counter(places).items():
            self._buckets[place].inc(count)


REQUESTS = Counter("stolp_http_requests", "Requests answered.", ["method", "route", "status"])
DURATION = RoundHistogram(
    "stolp_http_request_duration_seconds",
    "Time to answer a request.",
    ["method", "route"],
    buckets=(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30),
)
PREDICTIONS = Counter("stolp_predictions", "Rows scored.", ["model"])


class Ended(msgspec.Struct, gc=False):
    """A request that has been answered. `rows` of `model` were scored in it."""

    request_id: str
    method: str
    route: str
    status: int
    seconds: float
    key_id: str | None
    model: str = ""
    rows: int = 0


def install(app: Flask) -> None:
    """Give each request an id, and record how it ends."""
    app.before_request(_begin)
    app.after_request(_end)


def headers(request_id: str) -> list[tuple[str, str]]:
    """The headers that every response has."""
    return [("X-Request-Id", request_id), ("X-Content-Type-Options", "nosniff")]


def scored(model: str, rows: int) -> None:
    """Note the rows that the current view has scored."""
    g.scored = model, rows


def record(requests: Sequence[Ended], *, quietly: bool = False) -> None:
    """Measure requests and, unless `quietly`, log them. Many at once cost less."""
    alike = collections.defaultdict(list)
    for one in requests:
        alike[one.method, one.route, one.status, one.model].append(one)
    for (method, route, status, model), group in alike.items():
        REQUESTS.labels(method, route, status).inc(len(group))
        DURATION.labels(method, route).observe_all([one.seconds for one in group])
        if rows := sum(one.rows for one in group):
            PREDICTIONS.labels(model).inc(rows)
    if not quietly:
        moment = datetime.now(UTC)
        logs.write([_line(one, moment) for one in requests])


def exposition() -> bytes:
    """The metrics in Prometheus's text format, summed over all workers when they share a folder."""
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(REGISTRY)
    workers = CollectorRegistry()
    MultiProcessCollector(workers)  # type: ignore[no-untyped-call]
    return generate_latest(workers)


def _begin() -> None:
    g.request_id = request_ids.new()
    g.started = time.perf_counter()


def _end(response: Response) -> Response:
    ended = Ended(
        g.request_id,
        request.method if request.method in HTTPMethod.__members__ else "other",
        request.script_root + request.url_rule.rule if request.url_rule else "unmatched",
        response.status_code,
        time.perf_counter() - g.started,
        g.caller.key_id if "caller" in g else None,
        *g.get("scored", ()),
    )
    # Probes would drown the rest of the log.
    record([ended], quietly=request.blueprint == "operations" and response.status_code == 200)
    for name, value in headers(g.request_id):
        response.headers.setdefault(name, value)
    return response


def _line(ended: Ended, moment: datetime) -> dict[str, object]:
    return {
        "request_id": ended.request_id,
        "method": ended.method,
        "route": ended.route,
        "status": ended.status,
        "milliseconds": int(ended.seconds * 100_000) / 100,
        "key_id": ended.key_id,
        "event": "request",
        "level": "info",
        "time": moment,
    }
