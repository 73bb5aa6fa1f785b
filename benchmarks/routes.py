"""Every route but predict, and the Python and command-line interfaces, on inputs of awkward shapes.

    python -m benchmarks.routes [SHAPE ...]

Each is run once. A figure is CPU milliseconds, of this process, the commands and the whole server together,
whose clock ticks every 10 ms. Beside it, from 50 MB on, is how far the memory of any one process rose. Each
shape gets a new server, and the first one also pays for this process's first imports.
"""

import os
import re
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
import psutil

import stolp_core
from benchmarks import report
from benchmarks.service import warm_server
from stolp_core.methods import METHODS
from tests.service.running import ADMIN_KEY, STOLP, environment, has_ended

MEASURED_ROWS = 500_000  # the most that evaluate and compare take
NOTABLE_MEGABYTES = 50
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


def megabytes(process, field):
    """A figure of Linux's about a process: `VmRSS` now, or `VmHWM` at its peak."""
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024


class Stopwatch:
    def __init__(self, server, shape, figures):
        self.server, self.shape, self.figures = server, shape, figures

    def cpu(self):
        children = os.times()
        own = time.process_time() + children.children_user + children.children_system
        return own + sum(sum(process.cpu_times()[:4]) for process in self.server.descendants())

    @contextmanager
    def step(self, name, own_memory=False):
        watched = [psutil.Process()] if own_memory else self.server.descendants()
        for process in watched:
            Path(f"/proc/{process.pid}/clear_refs").write_text("5")  # forget the peak so far
        before, start = {process: megabytes(process, "VmRSS") for process in watched}, self.cpu()
        yield
        figure = f"{(self.cpu() - start) * 1000:,.0f}"
        rises = [megabytes(one, "VmHWM") - held for one, held in before.items() if not has_ended(one)]
        figure += f" ({max(rises):,.0f} MB)" if max(rises) >= NOTABLE_MEGABYTES else ""
        self.figures[name][self.shape] = figure
        print(self.shape, name, figure, file=sys.stderr)

    def job(self, name, route, request):
        """Run a job to its end, asking seldom enough that the asking costs little."""
        with self.step(name):
            job = self.server.http.post(f"/v1/models/{self.shape}/{route}", json=request).json()
            while (job := self.server.job(job["id"]))["status"] in ("queued", "running"):
                time.sleep(0.5)
        assert job["status"] == "succeeded", job
        return job

    def call(self, request, content=None, json=None, **names):
        method, path = request.split()
        path = path.format(M=f"/v1/models/{self.shape}", **names)
        with self.step(f"`{request}`".replace("{M}", "M")):
            reply = self.server.http.request(method, path, content=content, json=json)
        assert reply.is_success, (request, reply.text[:500], self.server.output()[-3000:])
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
    for path in ("/v1/datasets/{id}", "/admin/datasets/{id}", "/admin/datasets/{id}/train"):
        watch.call(f"GET {path}", id=whole)
    measured = server.upload(frame.head(MEASURED_ROWS).write_csv()) if len(frame) > MEASURED_ROWS else whole
    watch.call("POST {M}/versions/1/evaluate", json={"dataset": measured})
    job = watch.job("a scoring job", "score", {"dataset": whole})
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
        watch.server.http.post(f"/v1/models/model-{number}/import", content=file)
        watch.server.http.post("/v1/models/crowded/import", content=file)
    for path in ("/v1/models", "{M}/versions", "{M}/events", "/v1/datasets", "/v1/jobs", "/v1/keys"):
        watch.call(f"GET {path}?limit=1000")
    for path in ("", "/versions/1", "/versions/1/structure", "/policy"):
        watch.call("GET {M}" + path)
    watch.call("PATCH {M}/versions/1", json={"tags": {"a": "b"}})
    watch.call("PUT {M}/aliases/challenger", json={"version": 2})
    watch.call("POST {M}/versions/3/archive")
    if watch.shape != "classes":  # a policy needs points
        watch.call("PUT {M}/policy", json={"reasons": {"kind": {"text": "The kind of loan"}}})
    for path in ("/v2/models/{name}", "/metrics", "/admin/", "/admin/datasets", "/admin/jobs"):
        watch.call(f"GET {path}", name=watch.shape)
    for path in ("", "/side-by-side?version=1&version=2", "/try"):
        watch.call("GET /admin/models/{name}" + path, name=watch.shape)


def decision_routes(watch, frame):
    rows = frame.head(1000)
    reply = watch.server.http.post(f"/v1/models/{watch.shape}/predict", content=rows.write_csv())
    if frame["label"].n_unique() == 2:
        watch.call("POST {M}/outcomes", rows.select("id", "label").write_csv())
        watch.call("GET {M}/compare")
    watch.call("GET {M}/monitoring")
    watch.call("GET /v1/decisions?model={name}", name=watch.shape)
    watch.call("GET /v1/decisions/{id}", id=reply.json()["request_id"])
    for path in ("/models/{name}/monitoring", "/decisions?model={name}", "/decisions/{id}"):
        watch.call(f"GET /admin{path}", name=watch.shape, id=reply.json()["request_id"])
    watch.call("POST /v1/decisions/{id}/replay", id=reply.json()["request_id"])
    watch.call("DELETE /v1/decisions?model={name}&id={id}", name=watch.shape, id=rows["id"][0])


def default_models(watch, frame):
    """Each method at its defaults, and what depends on the method."""
    request = {"dataset": watch.server.upload(frame.write_csv()), "target": "label", "id_column": "id"}
    for method in METHODS:
        number = watch.job(f"{method}: training", f"train/{method}", request)["version"]
        path = f"/models/{watch.shape}/versions/{number}"
        with watch.step(f"{method}: structure"):
            watch.server.http.get(f"/v1{path}/structure").raise_for_status()
        with watch.step(f"{method}: 100 rows explained"):
            watch.server.predict(watch.shape, frame.head(100).write_csv(), version=number, explain=True)
        for name, page in (("card", ""), ("drawing", "/drawing")):
            with watch.step(f"{method}: the console's {name}"):
                watch.server.http.get(f"/admin{path}{page}").raise_for_status()


def python_interface(watch, frame, file):
    with TemporaryDirectory() as folder:
        Path(folder, "model").write_bytes(file)
        with watch.step("`load`", own_memory=True):
            model = stolp_core.load(Path(folder, "model"))
    with watch.step("`predict_proba`, all rows", own_memory=True):
        model.predict_proba(frame)
    with watch.step("`predict_proba`, one row"):
        model.predict_proba(frame.head(1))


def sign_in(server):
    token = re.search(r'name="csrf_token" value="(.+?)"', server.http.get("/admin/sign-in").text)[1]
    server.http.post("/admin/sign-in", data={"key": ADMIN_KEY, "csrf_token": token})


def main(shapes):
    warnings.simplefilter("ignore", stolp_core.StolpWarning)  # also imports the estimators, off the clock
    figures = defaultdict(dict)
    for shape in shapes:
        with warm_server() as server:
            sign_in(server)
            watch, frame = Stopwatch(server, shape, figures), table(**SHAPES[shape])
            file = data_routes(watch, frame)
            registry_routes(watch, file)
            decision_routes(watch, frame)
            python_interface(watch, frame, file)
            for line in ("--help", "models", "models MODEL", "inspect MODEL"):
                watch.command(line)
            watch.command("predict - -m MODEL", frame.write_csv().encode())
            if shape not in ("crowded", "long"):  # long trainings have their own benchmark
                default_models(watch, frame)
    report.heading("CPU milliseconds", "", *shapes)
    for name, own in figures.items():
        report.row(name, *(own.get(shape, "") for shape in shapes))


if __name__ == "__main__":
    main(sys.argv[1:] or list(SHAPES))
