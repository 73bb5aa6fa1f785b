"""SIGKILL of each part of the web server, under load. `test_jobs` kills the fit and the worker."""

import os
import signal

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.service.api.clients import LOANS
from tests.service.faults.callers import calling
from tests.service.running import has_ended, serving, until

pytestmark = pytest.mark.slow


@pytest.fixture
def server(tmp_path, database_url, model_file):
    with serving(tmp_path, "--no-worker", database_url=database_url) as server:
        server.http.post(f"{LOANS}/import", content=model_file).raise_for_status()
        yield server


def rows_counted(server):
    with server.client() as http:
        families = text_string_to_metric_families(http.get("/metrics").raise_for_status().text)
    return sum(
        one.value for family in families if family.name == "stolp_predictions" for one in family.samples
    )


def test_a_killed_web_worker_is_replaced_and_its_answers_and_counts_remain(server, tmp_path):
    with calling(server) as callers:
        for _ in range(3):
            counted = rows_counted(server)
            workers = server.web_workers()
            for worker in workers:
                worker.kill()
            until(lambda killed=workers: not set(killed) & set(server.web_workers()))
            assert rows_counted(server) >= counted > 0
            callers.await_answers()
    assert callers.refusals == []
    callers.assert_logged(server)
    assert len(list(tmp_path.glob(".stolp/web-*/counter*"))) == 2


def test_a_killed_master_is_replaced_and_its_web_workers_end(server):
    with calling(server) as callers:
        orphans = server.web_workers()
        orphans[0].parent().kill()
        until(lambda: all(map(has_ended, orphans)))
        assert server.process.poll() is None
        callers.await_answers()
    assert callers.refusals == []
    callers.assert_logged(server)


def test_after_a_kill_of_every_process_each_answer_received_is_in_the_log(server, tmp_path):
    processes = server.descendants()
    with calling(server) as callers:
        os.killpg(server.process.pid, signal.SIGKILL)
    until(lambda: all(map(has_ended, processes)))
    assert callers.refusals == []
    with serving(tmp_path, "--no-worker", **server.settings) as restarted:
        callers.assert_logged(restarted)
