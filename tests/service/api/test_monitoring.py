from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sqlalchemy import func, select

from stolp_core import artifact
from stolp_service import monitoring
from stolp_service.decisions import request_ids, storage
from stolp_service.model_cache import ModelCache
from stolp_service.monitoring import counting, traffic
from stolp_service.monitoring.schema import Outcome
from tests.core.tables import fit, loans
from tests.service.api.clients import LINEAGE, LOANS, body, predict, store, together, with_role
from tests.service.api.traffic import applicants, upload

pytestmark = pytest.mark.usefixtures("two_versions")


def monitored(client, **query):
    return body(client.get(f"{LOANS}/monitoring", query_string=query))


def report(client, *records, status=200):
    return body(client.post(f"{LOANS}/outcomes", json={"records": records}), status)


def stored_outcomes(database):
    with database.read() as session:
        return session.scalar(select(func.count()).select_from(Outcome))


def test_a_version_without_traffic_has_no_index(admin):
    predict(admin, version=2)
    found = monitored(admin)
    assert (found["rows"], found["periods"], found["score"]["psi"]) == (0, [], None)
    assert monitored(admin, version=2)["rows"] == 1


def test_the_tallies_equal_one_count_of_all_the_traffic(admin, fitted):
    rows = [row | {"income": row["income"] / 3} for row in applicants(600)]
    for start in range(0, 600, 150):
        predict(admin, *rows[start : start + 150])
        assert monitored(admin)["rows"] == start + 150
    cells = fitted[0].columns.encode_records(rows)
    expected = fitted[0].drift.compare(fitted[0].drift.count(cells, fitted[0].predict(cells)))
    found = monitored(admin)
    assert {key: found[key] for key in expected} == expected
    statuses = {feature["name"]: feature["status"] for feature in found["features"]}
    assert (statuses["income"], statuses["home"]) == ("major", "stable")


def test_processes_that_catch_up_together_count_each_decision_once(
    admin, start_worker, database, monkeypatch
):
    monkeypatch.setattr(counting, "STEP_REQUESTS", 7)
    monkeypatch.setattr(traffic, "PIECE_ROWS", 5)
    rows, other = applicants(60), start_worker()
    for row in rows[:40]:
        predict(admin, row)
    *_, seen = together(
        lambda: monitoring.catch_up(database, ModelCache(database)),
        lambda: monitoring.catch_up(database, ModelCache(database)),
        lambda: [predict(other, row) for row in rows[40:]],
        lambda: monitored(admin)["rows"],
    )
    assert 40 <= seen <= 60
    assert monitored(admin)["rows"] == 60


def test_late_entries_and_their_outcomes_fall_in_the_period_of_their_decision(admin, monkeypatch):
    rows = applicants(4)
    for row, day in zip(rows, ["2025-04-01", "2025-03-31", "2025-03-30", "2025-03-30"], strict=True):
        moment = request_ids.bound(datetime.fromisoformat(day).replace(hour=23, tzinfo=UTC))
        with monkeypatch.context() as clock:
            clock.setattr(request_ids, "new", lambda new=request_ids.new, moment=moment: moment + new()[14:])
            predict(admin, row)
        monitored(admin)
    report(admin, rows[1])

    def periods(**query):
        found = monitored(admin, **query)["periods"]
        return [(period["start"], period["rows"], period["outcomes"]["rows"]) for period in found]

    assert periods(period="week") == [("2025-03-24", 2, 0), ("2025-03-31", 2, 1)]
    assert periods(period="month") == [("2025-03-01", 3, 1), ("2025-04-01", 1, 0)]
    assert periods(period="day", since="2025-03-31", until="2025-04-01") == [("2025-03-31", 1, 1)]


def test_live_gini_follows_outcomes_that_are_repeated_and_corrected(admin):
    rows, scorer = applicants(500), with_role(admin, "scorer")
    probability = [answer["probability"] for answer in predict(scorer, *rows)["predictions"]]
    mistaken = [row | {"y": 1 - row["y"]} for row in rows[:100]]
    assert report(scorer, *mistaken, *rows[100:400])["recorded"] == 400
    receipt = report(scorer, *rows, {**rows[0], "application": "nobody"}, {**rows[0], "y": None})
    assert receipt == {
        "recorded": 100,
        "corrected": 100,
        "unchanged": 300,
        "blank": 1,
        "not_found": ["nobody"],
    }

    live, bad = monitored(admin)["outcomes"], np.array([row["y"] for row in rows])
    assert live["rows"] == 500
    assert live["gini"] == pytest.approx(2 * roc_auc_score(bad, probability) - 1, abs=0.005)
    assert live["brier"] == pytest.approx(np.mean((probability - bad) ** 2))


def test_an_applicant_counts_once_for_each_version_by_its_latest_decision(admin):
    (row,) = applicants(1)
    predict(admin, row | {"income": 1})
    latest = {version: predict(admin, row, version=version)["predictions"][0] for version in (1, 2)}
    assert report(admin, row)["recorded"] == 1
    predict(admin, row | {"income": 1})
    assert report(admin, row)["unchanged"] == 1
    for version, answer in latest.items():
        live = monitored(admin, version=version)["outcomes"]
        assert (live["rows"], live["predicted"]) == (1, pytest.approx(answer["probability"]))


def test_the_same_outcomes_sent_together_count_once(admin, start_worker):
    rows, other = applicants(50), start_worker()
    predict(admin, *rows)
    receipts = together(lambda: report(admin, *rows), lambda: report(other, *rows))
    assert sorted(receipt["recorded"] for receipt in receipts) == [0, 50]
    assert monitored(admin)["outcomes"]["rows"] == 50


def test_a_file_of_outcomes_keeps_its_ids_as_written(admin):
    (row,) = applicants(1)
    predict(admin, row | {"application": "007"}, row | {"application": 17})
    receipt = body(admin.post(f"{LOANS}/outcomes", data="id,Outcome\n007,1\n17,0.0\n7,1\n"))
    assert (receipt["recorded"], receipt["not_found"]) == (2, ["7"])


@pytest.mark.parametrize(
    ("text", "row", "field"),
    [
        ("id,outcome\nA-17,1\nB,secret\n", 2, "y"),
        ("id,outcome\nA-17,1\n,0\n", 2, "id"),
        ("id,outcome\nA-17,1\nA-17,0\n", 2, "id"),
        ("id,result\nA-17,1\n", None, "y"),
    ],
)
def test_one_unusable_outcome_refuses_them_all(admin, database, text, row, field):
    predict(admin)
    reply = admin.post(f"{LOANS}/outcomes", data=text)
    (error,) = body(reply, 422)["errors"]
    assert (error["row"], error["field"]) == (row, field)
    assert "secret" not in reply.text
    assert stored_outcomes(database) == 0


def test_erasure_and_retention_take_outcomes_along_and_leave_the_counts(admin, database):
    rows = applicants(3)
    predict(admin, *rows)
    report(admin, *rows)
    monitored(admin)
    admin.delete("/v1/decisions", query_string={"model": "loans", "id": rows[0]["application"]})
    assert stored_outcomes(database) == 2
    assert report(admin, *rows)["not_found"] == [rows[0]["application"]]
    storage.purge(database, datetime.now(UTC) + timedelta(days=1))
    assert stored_outcomes(database) == 0
    found = monitored(admin)
    assert found["rows"] == found["outcomes"]["rows"] == 3


def test_a_clustering_has_drift_and_takes_no_outcomes(admin):
    groups = "/v1/models/groups"
    store(admin, artifact.dump(fit(loans(100), target=None, ignore=("y",)), LINEAGE), groups)
    predict(admin, *applicants(20), model=groups)
    found = body(admin.get(f"{groups}/monitoring"))
    assert (found["rows"], found["score"]["name"], found["outcomes"]) == (20, "label", None)
    body(admin.post(f"{groups}/outcomes", data="id,outcome\nA,1\n"), 409)


def test_a_category_with_a_nul_stops_no_outcome_comparison_or_erasure(admin):
    """PostgreSQL stores JSON that holds one, but refuses to look into any part of it."""
    data = loans(200, application=[f"A-{row}" for row in range(200)], home=["own", "rent\0"] * 100)
    store(admin, artifact.dump(fit(data, id_column="application"), LINEAGE))
    rows = applicants(20)
    body(admin.post(f"{LOANS}/score", json={"dataset": upload(admin, rows), "version": 3}), 202)
    predict(admin, *rows)
    assert report(admin, *rows)["recorded"] == 20
    assert body(admin.get(f"{LOANS}/compare?challenger=3"))["outcomes"] == 20
    assert body(admin.delete("/v1/decisions?model=loans&id=T-1"))["outcomes"] == 1


def test_each_version_is_judged_by_its_own_positive_class(admin):
    data = loans(200, application=[f"A-{row}" for row in range(200)])
    store(admin, artifact.dump(fit(data, id_column="application", positive_class=0), LINEAGE))
    rows = applicants(300)
    predict(admin, *rows[:200])
    predict(admin, *rows[100:], version=3)
    report(admin, *rows)
    bad = np.array([row["y"] for row in rows])
    for version, own, positive in ((1, slice(200), bad), (3, slice(100, None), 1 - bad)):
        live = monitored(admin, version=version)["outcomes"]
        assert live["bad_rate"] == pytest.approx(positive[own].mean())
        assert live["gini"] > 0.3
        compared = body(admin.get(f"{LOANS}/compare?champion={version}&challenger={version}"))
        assert compared["champion"]["metrics"]["bad_rate"] == pytest.approx(positive.mean())
