import pytest
from sklearn.metrics import roc_auc_score

from stolp_core import artifact
from stolp_service import evaluation
from tests.core.tables import fit, loans
from tests.service.api.clients import LINEAGE, LOANS, body, predict, store
from tests.service.api.traffic import applicants, upload

pytestmark = pytest.mark.usefixtures("two_versions")

ROWS = applicants(300)
BAD = [row["y"] for row in ROWS]


def compare(client, status=200, **query):
    return body(client.get(f"{LOANS}/compare", query_string={"challenger": 2} | query), status)


def evaluate(client, dataset, status=200):
    return body(client.post(f"{LOANS}/versions/2/evaluate", json={"dataset": dataset}), status)


def auc(answers):
    return pytest.approx(roc_auc_score(BAD, [answer["probability"] for answer in answers]))


def test_an_archived_version_is_evaluated_as_it_predicted(admin):
    answers = predict(admin, *ROWS, version=2)["predictions"]
    trained = body(admin.post(f"{LOANS}/versions/2/archive"))["metrics"]
    metrics = evaluate(admin, upload(admin, ROWS))["metrics"]
    assert metrics["auc"] == auc(answers)
    assert trained.keys() - metrics.keys() == {"split"}


def test_a_table_that_cannot_be_measured_is_refused_with_the_cause(admin, monkeypatch):
    assert "'y'" in evaluate(admin, upload(admin, ROWS, without=["y"]), 422)["detail"]
    assert evaluate(admin, upload(admin, ROWS, without=["debt"]), 422)["errors"][0]["field"] == "debt"
    assert evaluate(admin, "unknown", 422)["errors"][0]["field"] == "dataset"
    monkeypatch.setattr(evaluation, "MAX_ROWS", 299)
    assert "299 rows" in compare(admin, 422, dataset=upload(admin, ROWS))["detail"]


def test_a_versions_cut_off_table_is_in_the_points_of_the_policy(admin):
    def cut_offs():
        return [row["points"] for row in body(admin.get(f"{LOANS}/versions/1"))["metrics"]["cutoffs"]]

    before = cut_offs()
    body(admin.put(f"{LOANS}/policy", json={"points": {"base_points": 700}}))
    assert cut_offs() == [points + 100 for points in before]


def test_the_swap_set_is_the_same_on_a_table_and_on_its_logged_traffic(admin):
    body(admin.put(f"{LOANS}/policy", json={"approve_at": 500, "decline_below": 500}))
    old, new = (predict(admin, *ROWS, version=version)["predictions"] for version in (1, 2))
    body(admin.post(f"{LOANS}/versions/2/archive"))
    assert compare(admin)["champion"]["metrics"] is None
    body(admin.post(f"{LOANS}/outcomes", json=ROWS))
    moves = [(first["decision"], second["decision"]) for first, second in zip(old, new, strict=True)]
    for found in (compare(admin), compare(admin, dataset=upload(admin, ROWS))):
        assert found["rows"] == found["outcomes"] == 300
        assert found["champion"]["metrics"]["auc"] == auc(old)
        assert found["challenger"]["metrics"]["auc"] == auc(new)
        assert found["swap_set"]["swap_in"]["rows"] == moves.count(("decline", "approve")) > 0
        assert found["swap_set"]["swap_out"]["rows"] == moves.count(("approve", "decline")) > 0
    assert body(admin.get("/v1/decisions"))["total"] == 2


def test_a_table_without_outcomes_still_gives_the_swap_set(admin):
    found = compare(admin, dataset=upload(admin, ROWS, without=["y"]))
    assert (found["outcomes"], sum(move["rows"] for move in found["swap_set"]["moves"])) == (0, 300)


def test_logged_traffic_is_read_from_the_latest_row_back_within_the_span(admin):
    compare(admin, 409)
    predict(admin, *ROWS)
    body(admin.post(f"{LOANS}/outcomes", json=ROWS[-10:]))
    found = compare(admin, limit=25)
    assert (found["rows"], found["outcomes"]) == (25, 10)
    compare(admin, 409, until="2020-01-01T00:00:00")
    compare(admin, 422, limit=25, dataset="any")


def test_traffic_that_lacks_a_versions_column_is_skipped(admin):
    ids = [f"A-{row}" for row in range(200)]
    narrow = fit(loans(200, application=ids), id_column="application", ignore=("debt",))
    store(admin, artifact.dump(narrow, LINEAGE))
    predict(admin, *ROWS[:20], version=3)
    assert "debt" in compare(admin, 409, challenger=3)["detail"]
    predict(admin, *ROWS[20:50])
    found = compare(admin, challenger=3)
    assert (found["rows"], found["skipped"]) == (30, 20)
