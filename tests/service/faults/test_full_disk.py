"""A disk that fills under a running server, and has room again later."""

import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import event

from stolp_service import datasets
from stolp_service.database import Database, migrate
from stolp_service.jobs import attempts, records, training
from stolp_service.jobs.kinds import perform
from stolp_service.keys import Author
from tests.service.api.clients import APPLICANT
from tests.service.api.clients import LOANS as MODEL
from tests.service.faults.callers import calling
from tests.service.faults.disks import full, small_disk
from tests.service.running import LOANS, ROLES, Server, has_ended, serving, until

pytestmark = pytest.mark.slow


@pytest.fixture
def disk(tmp_path):
    with small_disk(tmp_path / "disk", 64) as disk:
        yield disk


@pytest.fixture
def server(tmp_path, disk, model_file):
    with serving(tmp_path, data_dir=disk) as server:
        server.http.post(f"{MODEL}/import", content=model_file).raise_for_status()
        yield server


def test_writes_are_refused_while_the_disk_is_full_and_nothing_acknowledged_is_lost(server, disk):
    request = {"dataset": server.upload(LOANS), **ROLES}
    fit = server.suspended_fit(**request)
    job = server.started(server.submit("trained", **request))
    web_workers = server.web_workers()
    with calling(server) as callers:
        with full(disk):
            until(lambda: len(callers.refusals) > 50)
            fit.resume()
            server.wait_for("job not stored yet")
            assert server.http.post("/v1/datasets", content=LOANS).status_code == 503
            assert server.http.post("/v1/models/trained/train/pillars", json=request).status_code == 503
            for path in ("/health/live", "/metrics", "/v1/decisions", f"/v1/jobs/{job}"):
                assert server.http.get(path).status_code == 200
        callers.await_answers()

    assert {(problem["status"], problem["detail"]) for problem in callers.refusals} == {
        (503, "The decision log cannot be written, so no score is given. Try again shortly.")
    }
    assert (callers.broken, server.web_workers()) == ([], web_workers)
    callers.assert_logged(server)
    assert server.finished(job)["version"] == 1
    assert server.train("trained", **request) == 2
    assert not has_ended(fit)
    assert server.http.get("/v1/datasets").json()["total"] == 1
    with closing(sqlite3.connect(disk / "stolp.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_with_the_database_elsewhere_a_full_disk_costs_only_log_lines(tmp_path, disk, model_file):
    url = f"sqlite:///{tmp_path / 'stolp.db'}"
    with serving(disk, prefix=["env", f"TMPDIR={disk}"], database_url=url) as server:
        processes = [*server.web_workers(), server.fit_process().parent()]
        with full(disk):
            server.http.post(f"{MODEL}/import", content=model_file).raise_for_status()
            for _ in range(30):  # to the end of the log's last block
                server.http.post(f"{MODEL}/predict", json=[APPLICANT]).raise_for_status()
            counted = 'stolp_predictions_total{model="loans"} 30.0'
            until(lambda: counted in server.http.get("/metrics").text)  # a reply leaves before it is counted
            for process in processes:
                process.kill()
            until(lambda: all(map(has_ended, processes)))
            server.web_workers()
            assert server.train("trained", dataset=server.upload(LOANS), **ROLES) == 1
            assert counted in server.http.get("/metrics").text
        server.wait_for(server.http.get("/v1/models").headers["X-Request-Id"])


def test_a_server_starts_though_its_log_is_full(disk, tmp_path):
    with full(disk), Server(disk, "--no-worker", data_dir=tmp_path / "data") as server:
        server.web_workers()
        assert server.http.get("/health/ready").status_code == 200
        assert server.stop() == 0


def test_a_job_whose_result_never_fits_fails_and_names_the_disk(tmp_path, monkeypatch):
    monkeypatch.setattr("stolp_service.jobs.kinds.STORE_SECONDS", 0)
    with closing(Database(f"sqlite:///{tmp_path / 'stolp.db'}")) as database:
        migrate(database)
        author = Author("tests", "key")
        request = {"dataset": datasets.create(database, LOANS, None, author).id, **ROLES}
        job = training.submit(
            database, "loans", request | {"method": "pillars", "seed": 0, "params": {}}, author
        )
        event.listen(
            database.engine, "checkout", lambda driver, *_: driver.execute("PRAGMA max_page_count = 1")
        )
        for _ in range(attempts.MAX_ATTEMPTS):
            perform(database, attempts.claim(database, job.id), lambda fraction, stage: None)
        job = records.get(database, job.id)
    assert (job.status, job.version) == ("failed", None)
    assert "disk may be full" in job.error
