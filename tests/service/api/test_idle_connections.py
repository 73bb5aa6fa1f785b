"""The lane's connection under a real uvicorn, with a short idle time."""

import http.client
import json
import socket
import time
from contextlib import closing
from threading import Thread

import pytest
import uvicorn

from stolp_service.lane import Lane
from stolp_service.lane.connection import Connection
from tests.service.api.clients import ADMIN_KEY, APPLICANT, LOANS, predict

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)]

IDLE_SECONDS = 1
BODY = json.dumps({"records": [APPLICANT]}).encode()


@pytest.fixture
def client(admin, two_versions):
    predict(admin)  # the lane takes only keys that it has seen
    options = {
        "http": Connection,
        "ws": "none",
        "lifespan": "off",
        "proxy_headers": False,
        "log_config": None,
    }
    server = uvicorn.Server(
        uvicorn.Config(Lane(admin.application), timeout_keep_alive=IDLE_SECONDS, **options)
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with closing(http.client.HTTPConnection(*listener.getsockname(), timeout=60)) as connection:
            connection.connect()
            (thread := Thread(target=server.run, args=[[listener]])).start()
            yield connection
        server.should_exit = True
        thread.join()


def test_a_connection_that_never_speaks_is_closed(client):
    assert client.sock.recv(1) == b""


def test_a_connection_outlasts_a_slow_request_and_is_closed_once_idle(client):
    def slowly():
        time.sleep(2 * IDLE_SECONDS)
        yield BODY

    headers = {"Authorization": f"Bearer {ADMIN_KEY}", "Content-Length": str(len(BODY))}
    for body in (BODY, slowly()):
        client.request("POST", f"{LOANS}/predict", body, headers)
        assert json.load(client.getresponse())["version"] == 1
    assert client.sock.recv(1) == b""
