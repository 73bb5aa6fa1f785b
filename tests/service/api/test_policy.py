import csv
import io
import math

import pytest

from stolp_core import artifact
from tests.core import tables
from tests.service.api.clients import APPLICANT, LOANS, body, predict, store, together, with_role

RISKY = {"application": "A-18", "income": 400, "home": "rent", "debt": None, "score": -9}
DECLINE_ALL = {"approve_at": 2000, "decline_below": 2000}


def put(admin, status=200, **policy):
    return body(admin.put(f"{LOANS}/policy", json=policy), status)


@pytest.fixture(scope="module")
def no_positive_class():
    return artifact.dump(
        tables.fit(tables.table(x=[n / 7 for n in range(40)], y=["low"] * 20 + ["high"] * 20)), {}
    )


def test_the_points_shown_are_decided_on_at_once_on_another_worker(admin, start_worker, two_versions):
    other = start_worker()
    (answer,) = predict(other)["predictions"]
    assert "decision" not in answer
    points = answer["points"]
    for number, (approve_at, decline_below, decision) in enumerate(
        [(points, points, "approve"), (points + 1, points, "refer"), (points + 1, points + 1, "decline")], 1
    ):
        put(admin, approve_at=approve_at, decline_below=decline_below)
        reply = predict(other)
        assert (reply["policy"], reply["predictions"][0]["decision"]) == (number, decision)
        assert bool(reply["predictions"][0].get("reasons")) == (decision != "approve")
    put(admin)
    assert predict(other)["predictions"] == [answer]


def test_each_change_is_numbered_kept_and_an_event(admin, two_versions):
    assert body(admin.get(f"{LOANS}/policy"))["policy"] is None
    for cut_off in (600, 600, 610):
        last = put(admin, approve_at=cut_off, decline_below=560)
    assert body(admin.get(f"{LOANS}/policy")) == last
    history = body(admin.get(f"{LOANS}/policies"))["items"]
    assert [(one["policy"], one["approve_at"]) for one in history] == [(2, 610), (1, 600)]
    event = body(admin.get(f"{LOANS}/events"))["items"][0]
    assert (event["kind"], event["details"]["policy"], event["author"]) == ("policy_set", 2, "admin")


def test_policies_set_together_get_distinct_numbers(admin, two_versions):
    calls = [lambda cut=cut: put(admin, approve_at=cut, decline_below=500) for cut in range(600, 604)]
    assert sorted(policy["policy"] for policy in together(*calls)) == [1, 2, 3, 4]


def test_the_policy_sets_the_scale_and_the_reasons_codes(admin, two_versions):
    wording = {name: {"code": f"R-{name}", "text": "Poor"} for name in ("income", "home", "debt", "score")}
    put(
        admin, **DECLINE_ALL, points={"base_points": 500, "base_goods_per_bad": 1, "pdo": 40}, reasons=wording
    )
    (answer,) = predict(admin, RISKY)["predictions"]
    assert answer["points"] == round(500 + 40 * math.log2(1 / answer["probability"] - 1))
    assert answer["reasons"][0]["code"].startswith(f"R-{answer['reasons'][0]['feature']}")


@pytest.mark.parametrize(
    "policy",
    [
        {"approve_at": 500, "decline_below": 600},
        {"approve_at": "high"},
        {"approve": 600},
        {"points": {"pdo": 0}},
        {"points": {"base_goods_per_bad": -1}},
        {"points": {"base_points": 1e300}},
        {"reasons": {"income": "low"}},
    ],
)
def test_a_senseless_policy_is_refused(admin, two_versions, policy):
    assert put(admin, 422, **policy)["errors"]


def test_a_champion_with_no_positive_class_takes_no_policy(admin, no_positive_class):
    store(admin, no_positive_class)
    put(admin, 409, **DECLINE_ALL)
    assert predict(admin, {"x": 3}, explain=True)["predictions"][0]["evidence"]


def test_a_champion_that_cannot_apply_the_cut_offs_does_not_answer_without(admin, no_positive_class):
    body(admin.put(LOANS, json={}))
    put(admin, **DECLINE_ALL)
    store(admin, no_positive_class)
    predict(admin, {"x": 3}, status=409)
    assert "decision" not in predict(admin, {"x": 3}, version=1)["predictions"][0]


def test_contributions_add_up_and_csv_says_the_same(admin, two_versions):
    put(admin, **DECLINE_ALL)
    (answer,) = predict(admin, RISKY, explain=True)["predictions"]
    total = answer["baseline"] + sum(one["contribution"] for one in answer["contributions"])
    assert total == pytest.approx(math.log(answer["probability"] / (1 - answer["probability"])), abs=1e-6)
    assert predict(admin, APPLICANT, RISKY)["predictions"][1]["reasons"] == answer["reasons"]

    reply = admin.post(f"{LOANS}/predict?explain=true", json=[RISKY], headers={"Accept": "text/csv"})
    (row,) = csv.DictReader(io.StringIO(reply.text))
    assert (row["decision"], row["reason_1_text"]) == ("decline", answer["reasons"][0]["text"])
    for one in answer["contributions"]:
        assert float(row[f"contribution_{one['feature']}"]) == one["contribution"]


def test_a_scorer_never_receives_another_borrowers_values(admin, two_versions):
    pillars = body(admin.get(f"{LOANS}/versions/1/structure"))["pillars"]
    incomes = [str(pillar["values"]["income"]) for pillar in pillars if pillar["values"]["income"] % 1]

    def discloses(client, accept):
        reply = client.post(f"{LOANS}/predict?explain=true", json=[RISKY], headers={"Accept": accept})
        assert "evidence" in reply.text
        return any(income in reply.text for income in incomes)

    for accept in ("application/json", "text/csv"):
        assert discloses(with_role(admin, "modeller"), accept)
        assert not discloses(with_role(admin, "scorer"), accept)


def test_a_version_that_cannot_apply_the_cut_offs_is_not_promoted(admin, two_versions, no_positive_class):
    store(admin, no_positive_class)
    put(admin, **DECLINE_ALL)
    body(admin.put(f"{LOANS}/aliases/champion", json={"version": 3}), 409)
    assert predict(admin)["version"] == 1
    body(admin.put(f"{LOANS}/aliases/challenger", json={"version": 3}))
    put(admin)
    body(admin.put(f"{LOANS}/aliases/champion", json={"version": 3}))


def test_a_wording_that_no_version_would_use_is_warned_about(admin, two_versions):
    for _ in ("new", "unchanged"):
        reply = put(admin, approve_at=500, reasons={"income": {"code": "R1"}, "Debt": {"code": "R2"}})
        (warning,) = reply.pop("warnings")
        assert "'Debt'" in warning
        assert reply == body(admin.get(f"{LOANS}/policy"))
