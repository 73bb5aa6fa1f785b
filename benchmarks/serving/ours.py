"""`stolp serve` with two workers, holding one model of each method at its defaults."""

import shutil
from contextlib import contextmanager

import httpx
from click import ClickException

from benchmarks.cases import public
from benchmarks.service import as_csv
from benchmarks.serving.load import HEADERS, HOST, TIMEOUT, Route
from benchmarks.serving.processes import Running
from tests.service.running import ADMIN_KEY, STOLP, environment, free_port, serving, until

QUEUED_TRAININGS = 20  # enough to outlast any measurement


def title(method, logged):
    return f"Stolp {method}, log {'on' if logged else 'off'}"


class Trained:
    """A data folder with the models, and a larger table to train on meanwhile."""

    def __init__(self, folder, table, methods):
        self.data = folder / "trained"
        self.expected = {}
        with serving(folder, data_dir=self.data) as server:
            dataset = server.upload(table.read_bytes())
            self.larger = server.upload(as_csv(public("taiwan")))
            for method in methods:
                server.train(method, method, dataset=dataset, target="label")
                self.expected[method] = _read({"predictions": server.predict(method, table.read_bytes())})


class Stolp:
    def __init__(self, trained, logged):
        self.name = f"stolp, log {'on' if logged else 'off'}"
        self.logged = logged
        self._trained = trained
        self.routes = [
            Route(title(method, logged), f"/v1/models/{method}/predict", expected, read=_read)
            for method, expected in trained.expected.items()
        ]

    def start(self):
        """Every round begins with the same database."""
        data, port = self._trained.data.with_name("serving"), free_port()
        shutil.rmtree(data, ignore_errors=True)
        shutil.copytree(self._trained.data, data)
        settings = {"host": HOST, "port": port, "workers": 2, "admin_key": ADMIN_KEY, "data_dir": data}
        return Running([STOLP, "serve"], data, environment(**settings, decision_log=str(self.logged)), port)

    def scoring_processes(self, running):
        """Whatever holds the port, gunicorn's master and the supervisor: all but the training worker."""
        listening = {
            process
            for process in running.processes()
            if any(one.laddr.port == running.port for one in process.net_connections())
        }
        return {running.root, *listening, *(process.parent() for process in listening)}

    def count_traffic(self, running):
        """Have monitoring count all that is logged, so that the server is then truly idle."""
        with _client(running) as http:
            for method in self._trained.expected:
                http.get(f"/models/{method}/monitoring").raise_for_status()
        running.settle()

    @contextmanager
    def training(self, running):
        """Keep `auto` training, from the moment that its fit is under way."""
        with _client(running) as http:

            def job(job_id):
                return http.get(f"/jobs/{job_id}").raise_for_status().json()

            request = {"dataset": self._trained.larger, "target": "label"}
            jobs = [
                http.post("/models/meanwhile/train/auto", json=request).raise_for_status().json()["id"]
                for _ in range(QUEUED_TRAININGS)
            ]
            until(lambda: (first := job(jobs[0]))["progress"] or first["error"])
            yield
            if job(jobs[0])["error"] or job(jobs[-1])["status"] != "queued":
                raise ClickException("The training did not last through the measurement.")


def _client(running):
    url = f"http://{HOST}:{running.port}/v1"
    return httpx.Client(base_url=url, headers=HEADERS, timeout=TIMEOUT, trust_env=False)


def _read(answer):
    return [row["probability"] for row in answer["predictions"]]
