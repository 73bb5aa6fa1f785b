"""Rounds of mixed traffic. `python -m tests.service.faults.soak ROUNDS` prints the memory as they go."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import psutil

from stolp_core.methods import METHODS
from tests.service.running import ADMIN_KEY, LOANS, ROLES, serving

MODEL = "/v1/models/loans"
CLIENTS = 4
REPEATS = 25


def play(server, number):
    """One round: a version's life from upload to archive, and 1,500 requests to score, 500 of them wrong."""
    http, dataset = server.http, server.upload(LOANS)
    version = server.train("loans", list(METHODS)[number % len(METHODS)], dataset=dataset, **ROLES)
    http.put(f"{MODEL}/aliases/champion", json={"version": version}).raise_for_status()
    if version > 1:
        http.post(f"{MODEL}/versions/{version - 1}/archive").raise_for_status()
    job = http.post(f"{MODEL}/score", json={"dataset": dataset}).raise_for_status().json()["id"]
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(partial(_score, server), range(CLIENTS)))
    server.finished(job)
    for path in (f"/v1/jobs/{job}/result", f"{MODEL}/versions/{version}/export", "/v1/decisions", "/metrics"):
        http.get(path).raise_for_status()
    http.delete(f"/v1/datasets/{dataset}").raise_for_status()


def _score(server, client):
    names, *rows = (line.split(",") for line in LOANS.decode().splitlines())
    records = [{name: cell or None for name, cell in zip(names, row, strict=True)} for row in rows]

    def post(status, body, path=f"{MODEL}/predict", **headers):
        text = body if isinstance(body, bytes) else json.dumps(body)
        connection.request("POST", path, text, {"Authorization": f"Bearer {ADMIN_KEY}"} | headers)
        reply = connection.getresponse()
        assert (content := reply.read()) and reply.status == status, content  # noqa: PT018

    with closing(HTTPConnection("127.0.0.1", server.settings["port"])) as connection:
        for repeat in range(REPEATS):
            new = uuid4().hex  # whatever is remembered by a client's text would grow
            for record in records[repeat : repeat + 7]:
                post(200, [record | {"application": new}])
            post(200, [records[client] | {"home": new}], f"{MODEL}/predict?explain=true")
            post(200, records[:1], **{"Idempotency-Key": new})
            post(200, LOANS if repeat % 2 else records[:50])
            post(422, [records[0] | {"age": new}])
            post(422, b"[{" + new.encode())
            post(404, records[:1], f"/v1/models/{new}/predict")
            post(404, records[:1], f"/{new}")
            post(401, records[:1], Authorization=f"Bearer {new}")


def usage(server):
    """Resident MiB and open files of each process that does work."""
    fit = server.fit_process()
    processes = {f"web {n}": one for n, one in enumerate(server.web_workers(), 1)}
    processes |= {"worker": fit.parent(), "fit": fit, "supervisor": psutil.Process(server.process.pid)}
    return {name: (round(one.memory_info().rss / 2**20, 1), one.num_fds()) for name, one in processes.items()}


if __name__ == "__main__":
    with TemporaryDirectory() as folder, serving(Path(folder)) as server:
        for number in range(int(sys.argv[1])):
            play(server, number)
            print(number + 1, usage(server), flush=True)
