"""PostgreSQL restarts, crashes and freezes under a server with a load, a running job and a queued one."""

import os
import shutil
import subprocess
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from sqlalchemy import update

from stolp_service.database import Database
from stolp_service.schema import Job, now
from tests.service.deployment.programs import program
from tests.service.faults.callers import CLIENTS, calling
from tests.service.running import LOANS, ROLES, free_port, has_ended, serving, until

pytestmark = pytest.mark.slow

# With these a crash loses the last seconds of commits, unless the client asks for better.
CARELESS = "-c synchronous_commit=off -c wal_writer_delay=10s"


class Cluster:
    """A PostgreSQL server that nothing else uses."""

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self._user = "postgres" if os.getuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(folder, self._user)
        self._run(
            "initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C", "--no-sync"
        )

    def _run(self, name, *arguments):
        command = [program(name), "-D", self.folder, *arguments]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -c fsync=off {CARELESS}"
        self._run("pg_ctl", "start", "--log", self.folder / "log", "-o", options)

    def stop(self, mode):
        self._run("pg_ctl", "stop", "--mode", mode)

    @contextmanager
    def stopped(self, mode):
        self.stop(mode)
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def frozen(self):
        """Its kernel still accepts connections and acknowledges what they send."""
        postmaster = psutil.Process(int((self.folder / "postmaster.pid").read_text().split()[0]))
        postmaster.suspend()
        children = postmaster.children()
        try:
            for child in children:
                child.suspend()
            yield
        finally:
            for process in (*children, postmaster):
                with suppress(psutil.NoSuchProcess):
                    process.resume()


@pytest.fixture(scope="module")
def cluster():
    with tempfile.TemporaryDirectory() as folder:  # pytest's folders are closed to other users
        cluster = Cluster(Path(folder))
        cluster.start()
        yield cluster
        cluster.stop("immediate")


@pytest.fixture(scope="module")
def server(cluster, tmp_path_factory, model_file):
    with serving(tmp_path_factory.mktemp("server"), database_url=cluster.url) as server:
        server.http.post("/v1/models/loans/import", content=model_file).raise_for_status()
        yield server


@pytest.fixture(scope="module")
def loans(server):
    return {"dataset": server.upload(LOANS), **ROLES}


def outcomes(server, jobs):
    return sorted((job["attempt"], job["status"]) for job in map(server.finished, jobs))


def version_count(server, model):
    return server.http.get(f"/v1/models/{model}/versions").json()["total"]


@pytest.mark.parametrize("outage", ["fast", "immediate", "frozen"])
def test_an_outage_gives_503_loses_nothing_and_ends_by_itself(cluster, server, loans, outage):
    fit = server.suspended_fit(**loans)
    processes = {*server.web_workers(), fit.parent(), fit}
    running = server.started(server.submit(outage, **loans))
    with calling(server) as callers:
        queued = server.submit(outage, **loans)
        with cluster.frozen() if outage == "frozen" else cluster.stopped(outage):
            assert server.http.get("/health/ready").status_code == 503
            assert server.http.get("/health/live").status_code == 200
            until(lambda: len(callers.refusals) >= CLIENTS)
            server.wait_for(f'"job": "{running}", "cause"')
        until(lambda: server.http.get("/health/ready").status_code == 200)
        callers.await_answers()

    assert callers.broken == []
    for refusal in callers.refusals:
        assert refusal["status"] == 503
        assert refusal["detail"].endswith("Try again shortly.")
    for answer in callers.answers:
        entry = server.http.get(f"/v1/decisions/{answer['request_id']}").raise_for_status().json()
        assert entry["predictions"] == answer["predictions"]
    fit.resume()
    assert outcomes(server, [running, queued]) == [(1, "succeeded")] * 2
    assert version_count(server, outage) == 2
    assert not any(map(has_ended, processes))


def test_an_idle_worker_keeps_its_warm_fit_process(cluster, server, loans):
    (fit := server.suspended_fit(**loans)).resume()
    failures = server.output().count("queue not read")
    with cluster.stopped("fast"):
        until(lambda: server.output().count("queue not read") > failures or has_ended(fit))
    assert server.train("afterwards", **loans) == 1
    assert not has_ended(fit)


def test_a_job_that_needs_the_database_while_it_is_down_starts_again(cluster, server, loans):
    fit = server.suspended_fit(**loans)
    job = server.started(server.submit("again", **loans))
    failures = server.output().count("job lost the database")
    with cluster.stopped("immediate"):
        fit.resume()
        until(lambda: server.output().count("job lost the database") > failures and has_ended(fit))
    with closing(Database(cluster.url)) as database, database.write() as session:
        session.execute(update(Job).values(lease_until=now()))  # spares the wait for the lease to end
    assert outcomes(server, [job]) == [(2, "succeeded")]
    assert version_count(server, "again") == 1
