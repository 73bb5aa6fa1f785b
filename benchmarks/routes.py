"""Every route but predict, and the Python and command-line interfaces, on inputs of awkward shapes.

    python -m benchmarks.routes [SHAPE ...]

Each is run once. A figure is CPU milliseconds, of this process, the commands and the whole server together,
whose clock ticks every 10 ms. The first shape also pays for first imports.
"""

import os
import subprocess
import sys
import time
import warnings
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import stolp_core
from benchmarks import report
from benchmarks.service import warm_server
from tests.service.running import ADMIN_KEY, STOLP, environment

MEASURED_ROWS = 500_000  # the most that evaluate and compare take
SHAPES = {
    "small": {},
    "wide": {"numbers": 2000},
    "levels": {"rows": 20_000, "levels": 5000},
    "classes": {"rows": 5000, "classes": 50},
    "crowded": {},  # 1,000 models, and 1,000 versions of this one
    "long": {"rows": 1_000_000},
}


def table(rows=1000, numbers=10, levels=5, classes=2):
    random = np.random.default_rng(0)
    labels = random.integers(classes, size=rows)
    values = (
        random.normal(size=(rows, numbers)) + random.normal(size=(classes, numbers))[labels] / numbers**0.5
    )
    return pl.DataFrame(values.round(3)).with_columns(
        id="A-" + pl.Series(random.permutation(rows)).cast(pl.String),
        kind="k" + pl.Series(random.integers(levels, size=rows)).cast(pl.String),
        label=labels,
    )


class Stopwatch:
    def __init__(self, server):
        self.server, self.figures, self.shape = server, defaultdict(dict), None

    def cpu(self):
        children = os.times()
        own = time.process_time() + children.children_user + children.children_system
        return own + sum(sum(process.cpu_times()[:2]) for process in self.server.descendants())

    @contextmanager
    def step(self, name):
        start = self.cpu()
        yield
        self.figures[name][self.shape] = figure = f"{(self.cpu() - start) * 1000:,.0f}"
        print(self.shape, name, figure, file=sys.stderr)

    def call(self, request, content=None, json=None, **names):
        method, path = request.split()
        path = path.format(M=f"/v1/models/{self.shape}", **names)
        with self.step(f"`{request}`".replace("{M}", "M")):
            reply = self.server.http.request(method, path, content=content, json=json)
        assert reply.is_success, (request, reply.text)
        return reply

    def command(self, line, file=b""):
        settings = environment(url=self.server.url, key=ADMIN_KEY)
        with self.step(f"`stolp {line}`"):
            words = line.replace("MODEL", self.shape).split()
            subprocess.run([STOLP, *words], input=file, env=settings, check=True, capture_output=True)


def data_routes(watch, frame):
    """Returns the exported model. Fitting has its own benchmark, so this one is quick and off the clock."""
    server, name = watch.server, watch.shape
    whole = watch.call("POST /v1/datasets", frame.write_csv().encode()).json()["id"]
    sample = frame.head(20_000).write_csv().encode()
    request = {"dataset": server.upload(sample), "target": "label", "id_column": "id"}
    request["params"] = {"variant": "published", "max_pillars": 64}
    server.train(name, **request)
    watch.call("GET /v1/datasets/{id}", id=whole)
    measured = server.upload(frame.head(MEASURED_ROWS).write_csv()) if len(frame) > MEASURED_ROWS else whole
    watch.call("POST {M}/versions/1/evaluate", json={"dataset": measured})
    with watch.step("a scoring job"):
        job = server.http.post(f"/v1/models/{name}/score", json={"dataset": whole}).json()
        while server.job(job["id"])["status"] in ("queued", "running"):
            time.sleep(0.5)
    watch.call("GET /v1/jobs/{id}/result", id=job["id"])
    job = watch.call("POST {M}/train/pillars", json=request | {"dataset": whole}).json()
    server.http.post(f"/v1/jobs/{job['id']}/cancel")
    server.train(name, **request | {"dataset": server.upload(frame.head(1000).write_csv().encode())})
    if frame["label"].n_unique() == 2:
        watch.call("GET {M}/compare?champion=1&challenger=2&dataset={id}", id=measured)
    watch.call("DELETE /v1/datasets/{id}", id=whole)
    return watch.call("GET {M}/versions/1/export").content


def registry_routes(watch, file):
    watch.call("POST {M}/import", file)
    for number in range(1000 if watch.shape == "crowded" else 0):
        watch.server.http.put(f"/v1/models/model-{number}", json={})
        watch.server.http.post("/v1/models/crowded/import", content=file)
    for path in ("/v1/models", "{M}/versions", "{M}/events", "/v1/datasets", "/v1/jobs", "/v1/keys"):
        watch.call(f"GET {path}?limit=1000")
    for path in ("", "/versions/1", "/versions/1/structure", "/policy"):
        watch.call("GET {M}" + path)
    watch.call("PATCH {M}/versions/1", json={"tags": {"a": "b"}})
    watch.call("PUT {M}/aliases/challenger", json={"version": 2})
    watch.call("POST {M}/versions/3/archive")


def decision_routes(watch, frame):
    rows = frame.head(1000)
    reply = watch.server.http.post(f"/v1/models/{watch.shape}/predict", content=rows.write_csv())
    if frame["label"].n_unique() == 2:
        watch.call("POST {M}/outcomes", rows.select("id", "label").write_csv())
        watch.call("GET {M}/compare")
    watch.call("GET {M}/monitoring")
    watch.call("GET /v1/decisions?model={name}", name=watch.shape)
    watch.call("GET /v1/decisions/{id}", id=reply.json()["request_id"])
    watch.call("POST /v1/decisions/{id}/replay", id=reply.json()["request_id"])
    watch.call("DELETE /v1/decisions?model={name}&id={id}", name=watch.shape, id=rows["id"][0])


def python_interface(watch, frame, file):
    with TemporaryDirectory() as folder:
        Path(folder, "model").write_bytes(file)
        with watch.step("`load`"):
            model = stolp_core.load(Path(folder, "model"))
    with watch.step("`predict_proba`, all rows"):
        model.predict_proba(frame)
    with watch.step("`predict_proba`, one row"):
        model.predict_proba(frame.head(1))


def main(shapes):
    warnings.simplefilter("ignore", stolp_core.StolpWarning)  # also imports the estimators, off the clock
    with warm_server() as server:
        watch = Stopwatch(server)
        for watch.shape in shapes:
            frame = table(**SHAPES[watch.shape])
            file = data_routes(watch, frame)
            registry_routes(watch, file)
            decision_routes(watch, frame)
            python_interface(watch, frame, file)
            for line in ("--help", "models", "models MODEL", "inspect MODEL"):
                watch.command(line)
            watch.command("predict - -m MODEL", frame.write_csv().encode())
    report.heading("CPU milliseconds", "", *shapes)
    for name, figures in watch.figures.items():
        report.row(name, *(figures.get(shape, "") for shape in shapes))


if __name__ == "__main__":
    main(sys.argv[1:] or list(SHAPES))
