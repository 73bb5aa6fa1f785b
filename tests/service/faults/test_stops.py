"""A stop signal to every process at once, as systemd and a terminal send it."""

import json
import os
import signal
import socket
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection

import pytest

from stolp_service.database import Database
from stolp_service.jobs import records
from tests.service.running import ADMIN_KEY, LOANS, ROLES, has_ended, serving, until

pytestmark = pytest.mark.slow

SIGNALS = [signal.SIGTERM, signal.SIGINT, signal.SIGHUP]


def begin_post(server, path):
    """A connection that a web worker has taken, and on which a request lacks only its last byte."""
    connection = HTTPConnection("127.0.0.1", server.settings["port"])
    connection.request("GET", "/health/live")
    connection.getresponse().read()
    headers = {"Authorization": f"Bearer {ADMIN_KEY}", "Content-Length": len(LOANS)}
    connection.request("POST", path, LOANS[:-1], headers)
    return connection


def is_closed(server):
    with suppress(ConnectionError), socket.create_connection(("127.0.0.1", server.settings["port"])):
        return False
    return True


@pytest.mark.parametrize("how", SIGNALS, ids=lambda how: how.name)
def test_requests_in_flight_are_answered_and_the_job_is_handed_back(tmp_path, how):
    url = f"sqlite:///{tmp_path / 'stolp.db'}"
    with serving(tmp_path, database_url=url) as server, ExitStack() as stack:
        request = {"dataset": server.upload(LOANS), **ROLES}
        fit = server.suspended_fit(**request)
        job = server.started(server.submit("loans", **request))
        paths = ["/v1/models/warm-up/predict", "/v1/datasets"] * 2
        connections = [stack.enter_context(closing(begin_post(server, path))) for path in paths]
        family = server.descendants()

        os.killpg(server.process.pid, how)
        until(lambda: is_closed(server) and has_ended(fit))
        for connection in connections:
            connection.send(LOANS[-1:])
        replies = [connection.getresponse() for connection in connections]
        assert [reply.status for reply in replies] == [200, 201] * 2
        assert [len(json.load(reply)["predictions"]) for reply in replies[::2]] == [200, 200]
        assert server.process.wait() == 0
        assert all(map(has_ended, family))
        assert '"level": "error"' not in server.output()
    with closing(Database(url)) as database:
        assert records.get(database, job).status == "queued"


def test_under_nohup_a_hang_up_ends_no_process(tmp_path):
    with serving(tmp_path, prefix=["nohup"]) as server:
        dataset = server.upload(LOANS)
        server.wait_for("worker ready")
        parts = [*server.web_workers(), server.fit_process()]
        os.killpg(server.process.pid, signal.SIGHUP)
        assert server.train("loans", dataset=dataset, **ROLES) == 1
        assert [*server.web_workers(), server.fit_process()] == parts
