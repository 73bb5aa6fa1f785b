"""Clients that go on scoring through a fault, and remember what they were told."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import httpx

from tests.service.api.clients import APPLICANT, LOANS
from tests.service.running import until

CLIENTS = 8


class Callers:
    """`answers` are the bodies of status 200, `refusals` the other replies, `broken` the lost connections."""

    def __init__(self, server):
        self.server, self.stopped = server, False
        self.answers, self.refusals, self.broken = [], [], []

    def call(self, client):
        with self.server.client() as http:
            for number in count():
                if self.stopped:
                    return
                record = APPLICANT | {"application": f"{client}-{number}", "income": number}
                try:
                    reply = http.post(f"{LOANS}/predict", json=[record] * (1 + client % 3))
                except httpx.TransportError as error:
                    self.broken.append(error)
                else:
                    (self.answers if reply.status_code == 200 else self.refusals).append(reply.json())
                time.sleep(0.005)

    def await_answers(self, more=50):
        wanted = len(self.answers) + more
        until(lambda: len(self.answers) >= wanted)

    def assert_logged(self, server):
        """Every answer is in the log, and nothing else but what a lost connection may have carried."""
        for answer in self.answers:
            entry = server.http.get(f"/v1/decisions/{answer['request_id']}").raise_for_status().json()
            assert entry["predictions"] == answer["predictions"]
        cut_off = [error for error in self.broken if not isinstance(error, httpx.ConnectError)]
        assert 0 <= server.http.get("/v1/decisions").json()["total"] - len(self.answers) <= len(cut_off)


@contextmanager
def calling(server):
    """Keep the model `loans` under load, from its first answers on."""
    callers = Callers(server)
    with ThreadPoolExecutor(CLIENTS) as pool:
        calls = [pool.submit(callers.call, client) for client in range(CLIENTS)]
        try:
            callers.await_answers()
            yield callers
        finally:
            callers.stopped = True
    for call in calls:
        call.result()
