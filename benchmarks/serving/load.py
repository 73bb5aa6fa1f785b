"""Requests to one route on loopback: checked, as fast as wrk can send them, or at a steady pace."""

import json
import math
import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple
from uuid import uuid4

import numpy as np
from click import ClickException
from sklearn.metrics import roc_auc_score

from tests.service.running import ADMIN_KEY

HOST = "127.0.0.1"
HEADERS = {"Content-Type": "application/json", "Authorization": f"Bearer {ADMIN_KEY}"}  # peers ignore the key
TIMEOUT = 30  # seconds
PACE = 200  # requests a second
PACED_REQUESTS = 1000  # with fewer, a p99 mostly tells whether SQLite happened to make a checkpoint
LOST_PACE = 0.3  # seconds behind
LEAST_AUC = 0.7
NEW = "@NEW@"


def as_records(frame):
    return {"records": frame.to_dict("records")}


def second_column(answer):
    return [row[1] for row in answer["predictions"]]


@dataclass(frozen=True)
class Route:
    """One line of the results: where to post, how to write a data frame, how to read the probabilities."""

    name: str
    path: str
    expected: list[float] = field(repr=False)
    write: Callable = as_records
    read: Callable = second_column

    def body(self, frame):
        return json.dumps(self.write(frame), separators=(",", ":")).encode()


class Speed(NamedTuple):
    rate: float  # requests a second
    p50: float  # milliseconds


def connect(port):
    return closing(HTTPConnection(HOST, port, timeout=TIMEOUT))


def post(connection, path, body):
    connection.request("POST", path, body, HEADERS)
    reply = connection.getresponse()
    content = reply.read()
    if reply.status != 200:
        raise ClickException(f"{path} answered {reply.status}: {content[:300]}")
    return content


def check(port, route, case):
    """Fail unless the route gives the model's own probabilities, for one row and for all, and they rank."""
    for rows in (1, len(case.labels)):
        with connect(port) as connection:
            found = route.read(json.loads(post(connection, route.path, route.body(case.features[:rows]))))
        np.testing.assert_allclose(found, route.expected[:rows], atol=1e-5, err_msg=route.name)
    if roc_auc_score(case.labels, found) < LEAST_AUC:
        raise ClickException(f"{route.name} does not tell the classes apart.")


def flood(port, path, body, connections, seconds, headers=HEADERS):
    """Run wrk, with a new text for each request in place of `NEW`. One failed request fails the benchmark."""
    with NamedTemporaryFile() as file:
        Path(file.name).write_bytes(body)
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", f"--timeout={TIMEOUT}s"]
        command += [f"--header={name}: {value}" for name, value in headers.items()]
        command += ["-s", Path(__file__).with_name("post.lua"), f"http://{HOST}:{port}{path}", file.name]
        command += [uuid4().hex[:8]] if NEW.encode() in body else []
        output = subprocess.check_output(command, timeout=seconds + TIMEOUT)
    run = json.loads(output.splitlines()[-1])
    if run["failures"] or not run["requests"]:
        raise ClickException(f"{path}: {run['failures']} failures in {run['requests']} requests.")
    return Speed(run["requests"] / run["seconds"], run["p50"])


def paced_p99(port, path, body):
    """Milliseconds at a steady pace, or infinity if the server cannot keep it.

    A request held up by the one before it is timed from when it was due.
    """
    times = []
    with connect(port) as connection:
        post(connection, path, body)
        for due in time.perf_counter() + np.arange(1, PACED_REQUESTS + 1) / PACE:
            start = due
            if (early := due - time.perf_counter()) > 0:
                time.sleep(early)
                start = time.perf_counter()
            post(connection, path, body)
            times.append(time.perf_counter() - start)
            if times[-1] > LOST_PACE:
                return math.inf
    return 1000 * np.percentile(times, 99)
