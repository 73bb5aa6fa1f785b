"""Real `stolp` processes, for tests."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from stolp_service.loan_book import loan_book
from stolp_service.tables import write_csv

ADMIN_KEY = "an-admin-key-for-the-tests-0123456789"
STOLP = str(Path(sys.executable).with_name("stolp"))
PATIENCE = 300  # seconds; enough to compile every kernel on a busy machine
LOANS = write_csv(loan_book(200))
ROLES = {"target": "defaulted", "id_column": "application"}


def until(condition):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.03)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def environment(**settings):
    """This environment with no settings but these: `port=80` is STOLP_PORT."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("STOLP_")}
    inherited.pop("PYTHONUNBUFFERED", None)  # it would hide what a buffer does on a full disk
    return inherited | {f"STOLP_{name.upper()}": str(value) for name, value in settings.items() if value}


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _listens(process):
    return any(one.status == psutil.CONN_LISTEN for one in process.net_connections())


class Command:
    """A `stolp` command in a process group of its own, run in `folder` by any launcher in `prefix`."""

    def __init__(self, folder, *arguments, prefix=(), **settings):
        self.log = folder / f"{arguments[0]}.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*prefix, STOLP, *arguments],
                cwd=folder,
                env=environment(**settings),
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.stop()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(PATIENCE)

    def output(self):
        return self.log.read_text()

    def wait_for(self, text):
        until(lambda: text in self.output() or self.process.poll() is not None)
        assert text in self.output()

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def fit_process(self):
        def find():
            with suppress(psutil.NoSuchProcess):
                return [one for one in self.descendants() if "stolp_service.jobs.runner" in one.cmdline()]

        return until(find)[0]


class Server(Command):
    """`stolp serve` on a free port, with an admin's client in `http`."""

    def __init__(self, folder, *options, **settings):
        self.settings = {"port": free_port(), "workers": 2, "admin_key": ADMIN_KEY} | settings
        super().__init__(folder, "serve", *options, **self.settings)
        self.url = f"http://127.0.0.1:{self.settings['port']}"
        self.http = self.client()

    def client(self):
        headers = {"Authorization": f"Bearer {ADMIN_KEY}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=PATIENCE, trust_env=False)

    def web_workers(self):
        """The processes that listen on the port, once all do."""

        def find():
            with suppress(psutil.NoSuchProcess):
                found = [one for one in self.descendants() if _listens(one)]
                return len(found) == self.settings["workers"] and found

        return until(find)

    def stop(self, how=signal.SIGTERM):
        self.http.close()
        return super().stop(how)

    def upload(self, content):
        reply = self.http.post("/v1/datasets", content=content)
        assert reply.status_code == 201, reply.text
        return reply.json()["id"]

    def submit(self, model, method="pillars", **request):
        """Ask for a training, and return the job's id."""
        reply = self.http.post(f"/v1/models/{model}/train/{method}", json=request)
        assert reply.status_code == 202, reply.text
        return reply.json()["id"]

    def job(self, job_id):
        return self.http.get(f"/v1/jobs/{job_id}").json()

    def started(self, job_id):
        until(lambda: self.job(job_id)["status"] == "running")
        return job_id

    def finished(self, job_id):
        until(lambda: self.job(job_id)["status"] not in ("queued", "running"))
        return self.job(job_id)

    def train(self, model, method="pillars", **request):
        """Train to the end, and return the version's number."""
        job = self.finished(self.submit(model, method, **request))
        assert job["status"] == "succeeded", job
        return job["version"]

    def suspended_fit(self, **request):
        """Stop the fit process just after a training, so that the next job stays `running`."""
        job_id = self.submit("warm-up", **request)
        self.wait_for(f'"job": "{job_id}", "attempt"')
        fit = self.fit_process()
        fit.suspend()
        return fit

    def predict(self, model, content, **query):
        reply = self.http.post(f"/v1/models/{model}/predict", content=content, params=query)
        assert reply.status_code == 200, reply.text
        return reply.json()["predictions"]


@contextmanager
def serving(folder, *options, **settings):
    """A server that is ready for requests."""
    with Server(folder, *options, **settings) as server:
        server.wait_for("Stolp is ready")
        yield server
