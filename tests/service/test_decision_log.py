import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx
import pytest

from stolp_core import artifact
from tests.core.tables import fit, loans
from tests.service.api.clients import APPLICANT, LOANS
from tests.service.running import has_ended, serving, until

CLIENTS = 8


@pytest.fixture(scope="module")
def model_file():
    return artifact.dump(
        fit(loans(200, application=[f"A-{row}" for row in range(200)]), id_column="application"), {}
    )


def test_after_sigkill_under_load_every_answer_received_is_in_the_log(tmp_path, database_url, model_file):
    received = []

    def call(server, client):
        with suppress(httpx.TransportError):
            for number in count():
                records = [APPLICANT | {"application": f"{client}-{number}", "income": number}] * (
                    1 + client % 3
                )
                received.append(server.http.post(f"{LOANS}/predict", json=records).raise_for_status().json())

    with serving(tmp_path, "--no-worker", database_url=database_url) as server:
        server.http.post(f"{LOANS}/import", content=model_file).raise_for_status()
        processes = server.descendants()
        with ThreadPoolExecutor(CLIENTS) as pool:
            calls = [pool.submit(call, server, client) for client in range(CLIENTS)]
            until(lambda: len(received) >= 200 or any(one.done() for one in calls))
            os.killpg(server.process.pid, signal.SIGKILL)
        assert [one.exception() for one in calls] == [None] * CLIENTS
        until(lambda: all(map(has_ended, processes)))

    assert len(received) >= 200
    with serving(tmp_path, "--no-worker", database_url=database_url) as server:
        for reply in received:
            entry = server.http.get(f"/v1/decisions/{reply['request_id']}").raise_for_status().json()
            assert entry["predictions"] == reply["predictions"]
        assert 0 <= server.http.get("/v1/decisions").json()["total"] - len(received) <= CLIENTS


def test_the_settings_switch_the_log_off_and_limit_how_long_it_is_kept(tmp_path, model_file):
    def total(server):
        return server.http.get("/v1/decisions").json()["total"]

    with serving(tmp_path, "--no-worker") as server:
        server.http.post(f"{LOANS}/import", content=model_file).raise_for_status()
        server.http.post(f"{LOANS}/predict", json=[APPLICANT]).raise_for_status()
    with serving(tmp_path, "--no-worker", decision_log="false") as server:
        server.http.post(f"{LOANS}/predict", json=[APPLICANT]).raise_for_status()
        assert total(server) == 1
    with serving(tmp_path, retention_days=1e-6) as server:
        until(lambda: total(server) == 0)
