"""One log line and a few measurements for each request.

Both name the route's pattern, never its path, query or body: those are unbounded, and may hold an
applicant's values.
"""

import os
import time
from http import HTTPMethod

import structlog
from flask import Flask, Response, g, request
from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from stolp_service.decisions import request_ids

log = structlog.get_logger(__name__)

REQUESTS = Counter("stolp_http_requests", "Requests answered.", ["method", "route", "status"])
DURATION = Histogram(
    "stolp_http_request_duration_seconds",
    "Time to answer a request.",
    ["method", "route"],
    buckets=(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30),
)
PREDICTIONS = Counter("stolp_predictions", "Rows scored.", ["model"])


def install(app: Flask) -> None:
    """Give each request an id, and record how it ends."""
    app.before_request(_begin)
    app.after_request(_end)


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
    seconds = time.perf_counter() - g.started
    method = request.method if request.method in HTTPMethod.__members__ else "other"
    route = request.url_rule.rule if request.url_rule else "unmatched"
    REQUESTS.labels(method, route, response.status_code).inc()
    DURATION.labels(method, route).observe(seconds)
    if request.blueprint != "operations" or response.status_code != 200:  # probes would drown the rest
        log.info(
            "request",
            request_id=g.request_id,
            method=method,
            route=route,
            status=response.status_code,
            milliseconds=round(1000 * seconds, 2),
            key_id=g.caller.key_id if "caller" in g else None,
        )
    response.headers.setdefault("X-Request-Id", g.request_id)
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
