"""Two servers and two workers, each in a folder of its own, with only PostgreSQL in common."""

import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

from tests.service.databases import new_database
from tests.service.running import ADMIN_KEY, LOANS, ROLES, Command, Server, until

pytestmark = pytest.mark.slow

APPLICANT = b"\n".join(LOANS.splitlines()[:2])


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    """All four start together, on an empty database."""
    folder = tmp_path_factory.mktemp
    with new_database("postgresql", None) as url, ExitStack() as stack:
        start = stack.enter_context
        servers = [start(Server(folder("api"), "--no-worker", database_url=url, workers=1)) for _ in "ab"]
        workers = [start(Command(folder("worker"), "worker", database_url=url)) for _ in "ab"]
        for server in servers:
            server.wait_for("Stolp is ready")
        for worker in workers:
            worker.wait_for("worker ready")
        yield servers, workers


@pytest.fixture(scope="module")
def servers(machines):
    return machines[0]


@pytest.fixture(scope="module")
def loans(servers):
    """A train request. Its data set went to one server, and made versions 1 and 2 through the other."""
    one, other = servers
    request = {"dataset": one.upload(LOANS), **ROLES}
    assert [other.train("loans", method, **request) for method in ("pillars", "fuzzy-tree")] == [1, 2]
    return request


def predict(server, **headers):
    return server.http.post("/v1/models/loans/predict", content=APPLICANT, headers=headers)


def test_both_servers_give_the_same_answers(servers, loans):
    one, other = servers
    assert one.predict("loans", LOANS, version=2) == other.predict("loans", LOANS, version=2)


def test_a_promotion_and_a_rollback_show_on_both_at_once(servers, loans):
    for changer in servers:
        for version in (2, 1):
            changer.http.put("/v1/models/loans/aliases/champion", json={"version": version})
            assert [predict(server).json()["version"] for server in servers * 2] == [version] * 4


def test_a_revoked_key_is_refused_by_both_at_once(servers, loans):
    key = servers[0].http.post("/v1/keys", json={"name": "till", "role": "scorer"}).json()

    def statuses():
        return {predict(server, Authorization=f"Bearer {key['key']}").status_code for server in servers * 2}

    assert statuses() == {200}
    servers[0].http.delete(f"/v1/keys/{key['id']}")
    assert statuses() == {401}


def test_a_decision_logged_on_one_replays_on_the_other(servers, loans):
    answer = predict(servers[0]).json()
    replay = servers[1].http.post(f"/v1/decisions/{answer['request_id']}/replay").json()
    assert (replay["identical"], replay["predictions"]) == (True, answer["predictions"])


def test_an_idempotency_key_sent_to_both_together_makes_one_decision(servers, loans):
    before = servers[0].http.get("/v1/decisions").json()["total"]
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda server: predict(server, **{"Idempotency-Key": "once"}), servers * 4))
    assert {(reply.status_code, reply.content) for reply in replies} == {(200, replies[0].content)}
    assert servers[1].http.get("/v1/decisions").json()["total"] == before + 1


def test_a_scoring_jobs_result_comes_from_either(servers, loans):
    one, other = servers
    job = one.http.post("/v1/models/loans/score", json={"dataset": loans["dataset"]}).json()["id"]
    assert other.finished(job)["status"] == "succeeded"
    expected = one.http.post("/v1/models/loans/predict", content=LOANS, headers={"Accept": "text/csv"}).text
    assert [server.http.get(f"/v1/jobs/{job}/result").text for server in servers] == [expected] * 2


def test_a_sign_in_and_a_sign_out_hold_on_both(servers):
    one, other = (f"{server.url}/admin/" for server in servers)

    def token(page):
        return {"csrf_token": re.search('name="csrf_token" value="(.*?)"', browser.get(page).text)[1]}

    with httpx.Client(trust_env=False, timeout=60) as browser:  # a cookie goes to every port of its host
        browser.post(f"{other}sign-in", data=token(f"{one}sign-in") | {"key": ADMIN_KEY})
        assert [browser.get(page).status_code for page in (one, other)] == [200, 200]
        copy = httpx.Cookies(browser.cookies)
        browser.post(f"{one}sign-out", data=token(other))
        browser.cookies = copy
        assert [browser.get(page).status_code for page in (other, one)] == [303, 303]


def test_jobs_spread_and_a_killed_workers_job_finishes_on_the_other(machines, loans):
    (one, other), (killed, survivor) = machines
    earlier = one.http.get("/v1/jobs").json()["total"]
    until(lambda: (killed.output() + survivor.output()).count("attempt ended") == earlier)
    for worker in (killed, survivor):
        worker.fit_process().suspend()  # so that each holds one job
    jobs = [other.started(one.submit("spread", **loans)) for _ in range(2)]
    os.killpg(killed.process.pid, signal.SIGKILL)
    survivor.fit_process().resume()

    ends = sorted((job["attempt"], job["status"], job["version"]) for job in map(other.finished, jobs))
    assert ends == [(1, "succeeded", 1), (2, "succeeded", 2)]
    assert one.http.get("/v1/models/spread/versions").json()["total"] == 2
    until(lambda: all(job in survivor.output() for job in jobs))
