"""Training over HTTP, against one real server on each database.

To hold a job in `running` for as long as a test needs, the tests suspend the fit process.
"""

import csv
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sqlalchemy import update

from stolp_service.database import Database
from stolp_service.schema import Job, now
from tests.service.databases import ENGINES, new_database
from tests.service.running import LOANS, ROLES, Command, has_ended, serving, until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=ENGINES)
def server(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with new_database(request.param, folder) as url, serving(folder, database_url=url) as server:
        yield server


@pytest.fixture(scope="module")
def loans(server):
    """A sound train request."""
    return {"dataset": server.upload(LOANS), **ROLES}


@pytest.fixture
def fit(server, loans):
    """The fit process, warm and suspended."""
    fit = server.suspended_fit(**loans)
    yield fit
    if not has_ended(fit):
        fit.resume()


def version_numbers(server, model):
    reply = server.http.get(f"/v1/models/{model}/versions")
    return [] if reply.status_code == 404 else sorted(one["version"] for one in reply.json()["items"])


def held_out_auc(server, path, target, positive):
    """The mean over five folds, each uploaded, trained and scored as a user would."""
    header, *lines = path.read_text().splitlines()
    bad = np.array([int(row[target]) == positive for row in csv.DictReader([header, *lines])])
    aucs = []
    for known, unseen in StratifiedKFold(5, shuffle=True, random_state=0).split(bad, bad):
        dataset = server.upload("\n".join([header, *np.take(lines, known)]))
        version = server.train(path.stem, dataset=dataset, target=target, positive_class=positive)
        answers = server.predict(path.stem, "\n".join([header, *np.take(lines, unseen)]), version=version)
        aucs.append(roc_auc_score(bad[unseen], [answer["probability"] for answer in answers]))
    return np.mean(aucs)


def test_german_credit_is_ranked_well_with_default_settings(server, data_dir):
    assert held_out_auc(server, data_dir / "german.csv", "class", 2) >= 0.785


def test_home_equity_loans_with_their_blanks_are_ranked_well_with_default_settings(server, data_dir):
    content = (data_dir / "hmeq.csv").read_bytes()
    server.train("hmeq", dataset=server.upload(content), target="BAD", positive_class=1)
    assert server.http.get("/v1/models/hmeq/versions/1").json()["metrics"]["auc"] > 0.9
    answers = server.predict("hmeq", content)
    assert len(answers) == 5960
    assert all(0 <= answer["probability"] <= 1 for answer in answers)


def test_a_train_request_leads_to_a_job_and_the_job_to_a_champion(server, loans):
    reply = server.http.post("/v1/models/first/train/pillars", json=loans | {"seed": 7})
    assert reply.status_code == 202
    server.finished(reply.json()["id"])
    job = server.http.get(reply.headers["Location"]).json()
    assert (job["status"], job["progress"], job["version"], job["error"]) == ("succeeded", 1, 1, None)
    assert server.http.get("/v1/jobs", params={"model": "first"}).json() == {"items": [job], "total": 1}
    champion = server.http.get("/v1/models/first/versions/champion").json()
    assert (champion["version"], champion["method"], champion["seed"]) == (1, "pillars", 7)


def test_eight_simultaneous_trainings_of_a_new_name_give_versions_1_to_8(server, loans):
    settings = {"database_url": server.settings["database_url"]}
    with Command(server.log.parent, "worker", **settings) as second, ThreadPoolExecutor(8) as pool:
        second.wait_for("worker ready")
        numbers = list(pool.map(lambda _: server.train("crowded", **loans), range(8)))
    assert sorted(numbers) == version_numbers(server, "crowded") == [1, 2, 3, 4, 5, 6, 7, 8]


def test_the_number_of_an_archived_version_is_not_given_again(server, loans):
    assert [server.train("archived", **loans) for _ in range(2)] == [1, 2]
    archived = server.http.post("/v1/models/archived/versions/2/archive").raise_for_status().json()
    assert server.train("archived", **loans) == 3
    assert server.http.get("/v1/models/archived/versions/2").json() == archived


def test_twenty_clients_are_answered_and_logged_while_a_training_finishes(server, loans):
    server.train("busy", **loans)
    applicant, trained = b"\n".join(LOANS.splitlines()[:2]), threading.Event()

    def score():
        answered = []
        while not (answered and trained.is_set()):
            answered += server.predict("busy", applicant)
            trained.wait(0.2)  # leaves the fit, which gives way to scoring, some time
        return len(answered)

    with ThreadPoolExecutor(20) as pool:
        clients = [pool.submit(score) for _ in range(20)]
        try:
            assert server.train("busy", **loans) == 2
        finally:
            trained.set()
    logged = server.http.get("/v1/decisions", params={"model": "busy", "limit": 1}).json()
    assert logged["total"] == sum(client.result() for client in clients)


def test_the_positive_class_defaults_to_the_champions(server, loans):
    server.train("inverted", **loans | {"positive_class": 0})
    server.train("inverted", **loans)
    assert server.http.get("/v1/models/inverted/versions/2").json()["positive_class"] == 0


def test_no_target_means_clustering(server, loans):
    server.train("groups", dataset=loans["dataset"], features=["age", "amount"])
    assert "similarity" in server.predict("groups", b'[{"age": 30, "amount": 9000}]')[0]


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"dataset": None}, "dataset"),
        ({"dataset": "absent"}, "dataset"),
        ({"target": "defualted"}, "target"),
        ({"traget": "defaulted"}, "traget"),
        ({"positive_class": 7}, "positive_class"),
        ({"positive_class": [1]}, "positive_class"),
        ({"seed": 2.9}, "seed"),
        ({"seed": -1}, "seed"),
        ({"ignore": "age"}, "ignore"),
        ({"special_values": {"home": [-9]}}, "special_values"),
        ({"special_values": {"age": ["low"]}}, "special_values"),
        ({"params": {"variant": "best"}}, "params.variant"),
        ({"params": {"depth": 3}}, "params.depth"),
    ],
)
def test_a_bad_request_is_refused_at_once_by_its_field(server, loans, change, field):
    reply = server.http.post("/v1/models/refused/train/pillars", json=loans | change)
    assert reply.status_code == 422
    assert reply.json()["errors"][0]["field"].startswith(field)
    assert server.http.get("/v1/jobs", params={"model": "refused"}).json()["total"] == 0


def test_training_and_jobs_need_a_modellers_key(server, loans):
    scorer = server.http.post("/v1/keys", json={"name": "till", "role": "scorer"}).json()["key"]
    routes = [
        ("POST", "models/loans/train/pillars"),
        ("GET", "jobs"),
        ("GET", "jobs/1"),
        ("POST", "jobs/1/cancel"),
    ]
    for headers, status in [({}, 401), ({"Authorization": f"Bearer {scorer}"}, 403)]:
        for verb, path in routes:
            reply = httpx.request(
                verb, f"{server.url}/v1/{path}", json=loans, headers=headers, trust_env=False
            )
            assert reply.status_code == status


@pytest.mark.parametrize("job", ["0" * 32, "%00"])
def test_an_unknown_job_is_not_found(server, job):
    assert server.http.get(f"/v1/jobs/{job}").status_code == 404
    assert server.http.post(f"/v1/jobs/{job}/cancel").status_code == 404


def test_a_fit_yields_to_scoring(server, fit):
    assert fit.nice() > os.nice(0)


def test_a_failed_job_says_why_and_leaves_no_version(server, fit):
    dataset = server.upload(LOANS)
    job_id = server.submit("failed", dataset=dataset, **ROLES)
    server.http.delete(f"/v1/datasets/{dataset}")
    fit.resume()
    job = server.finished(job_id)
    assert (job["status"], job["version"]) == ("failed", None)
    assert "no such data set" in job["error"]
    assert version_numbers(server, "failed") == []


def test_cancelling_kills_the_fit_and_the_next_job_runs(server, loans, fit):
    running = server.started(server.submit("cancelled", **loans))
    queued = server.submit("cancelled", **loans)
    for job in (queued, running):
        assert server.http.post(f"/v1/jobs/{job}/cancel").json()["status"] == "cancelled"
    until(lambda: has_ended(fit))
    assert server.train("cancelled", **loans) == 1
    assert [server.job(job)["status"] for job in (queued, running)] == ["cancelled", "cancelled"]


def test_a_fit_leaves_stop_signals_to_its_worker(server, loans, fit):
    job = server.started(server.submit("signalled", **loans))
    for how in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        fit.send_signal(how)
    fit.resume()
    assert server.finished(job)["status"] == "succeeded"
    assert not has_ended(fit)


def test_a_job_survives_the_killing_of_its_fit(server, loans, fit):
    job = server.started(server.submit("killed", **loans))
    fit.kill()
    assert server.finished(job)["status"] == "succeeded"
    assert version_numbers(server, "killed") == [1]


def test_a_job_survives_the_killing_of_its_worker(server, loans, fit):
    job = server.started(server.submit("orphaned", **loans))
    (worker := fit.parent()).kill()
    until(lambda: has_ended(worker))
    fit.resume()
    until(lambda: has_ended(fit))
    with closing(Database(server.settings["database_url"])) as database, database.write() as session:
        session.execute(update(Job).values(lease_until=now()))  # spares the wait for the lease to end
    assert server.finished(job)["status"] == "succeeded"
    assert version_numbers(server, "orphaned") == [1]
