"""A lender's whole story, on FICO's home equity applications, against a real server."""

import csv
import io

import pytest
from sklearn.metrics import roc_auc_score

from stolp_service.tables import write_csv
from tests.service.running import serving

pytestmark = pytest.mark.slow

HELOC = "/v1/models/heloc"
TARGET = "RiskPerformance"


def ok(reply):
    assert reply.is_success, reply.text
    return reply.json()


def as_csv(rows, columns=None):
    return write_csv({name: [row[name] for row in rows] for name in columns or rows[0]})


def test_a_lender_goes_from_a_file_to_a_decline_that_replays_after_a_rollback(
    data_dir, database_url, tmp_path
):
    with (data_dir / "heloc.csv").open() as file:
        rows = [{"application": f"H-{number}"} | row for number, row in enumerate(csv.DictReader(file))]
    features = [name for name in rows[0] if name not in ("application", TARGET)]
    history, usual = rows[0::2], rows[1::4]
    downturn = [row for row in rows[3::4] if int(row["ExternalRiskEstimate"]) < 68]

    with serving(tmp_path, database_url=database_url) as server:
        admin = server.http

        def key(name, role):
            secret = ok(admin.post("/v1/keys", json={"name": name, "role": role}))["key"]
            return {"Authorization": f"Bearer {secret}"}

        def promote(version):
            return admin.put(f"{HELOC}/aliases/champion", json={"version": version})

        def score(applicants):
            content = as_csv(applicants, ["application", *features])
            return ok(admin.post(f"{HELOC}/predict", content=content, headers=front_office))

        validator, front_office = key("validation", "admin"), key("front office", "scorer")

        # Declare the special codes, train, and read the report.
        ok(admin.put(HELOC, json={"requires_approval": True}))
        request = {
            "dataset": server.upload(as_csv(history)),
            "target": TARGET,
            "positive_class": "Bad",
            "id_column": "application",
            "special_values": {name: [-7, -8, -9] for name in features},
        }
        assert server.train("heloc", "hyperplanes", **request) == 1
        version = ok(admin.get(f"{HELOC}/versions/1"))
        assert sorted(version["columns"][0]["special_values"]) == [-9, -8, -7]
        assert version["metrics"]["gini"] > 0.5

        # Set the cut-offs from the report's table.
        def cut_off(approval_rate):
            table = version["metrics"]["cutoffs"]
            return min(table, key=lambda row: abs(row["approval_rate"] - approval_rate))["points"]

        policy = {"approve_at": cut_off(0.4), "decline_below": cut_off(0.55)}
        ok(admin.put(f"{HELOC}/policy", json=policy))

        # Approve with a second key, and promote.
        assert promote(1).status_code == 409
        assert admin.post(f"{HELOC}/versions/1/approve").status_code == 403
        ok(admin.post(f"{HELOC}/versions/1/approve", headers=validator))
        ok(promote(1))

        # Score, and get a decline with reasons.
        first = score(usual[:1])
        (decline,) = first["predictions"]
        assert decline["decision"] == "decline"
        assert decline["points"] < policy["decline_below"]
        assert 1 <= len(decline["reasons"]) <= 4
        assert {reason["feature"] for reason in decline["reasons"]} <= set(features)
        answers = [decline, *score(usual[1:])["predictions"]]
        approved = sum(answer["decision"] == "approve" for answer in answers)
        assert approved / len(usual) == pytest.approx(0.4, abs=0.07)
        calm = ok(admin.get(f"{HELOC}/monitoring"))
        assert calm["rows"] == len(usual)
        assert {one["status"] for one in (calm["score"], *calm["features"])} == {"stable"}

        # Send shifted traffic, and see the drift.
        shifted = [
            row | {"application": f"{row['application']}-{wave}"} for wave in range(6) for row in downturn
        ]
        answers += score(shifted)["predictions"]
        drifted = ok(admin.get(f"{HELOC}/monitoring"))
        worst = max(drifted["features"], key=lambda feature: feature["psi"])
        assert (worst["name"], worst["status"]) == ("ExternalRiskEstimate", "major")
        assert drifted["score"]["status"] == "major"

        # Post the outcomes.
        known = as_csv([*usual, *shifted, rows[0]], ["application", TARGET])
        receipt = ok(admin.post(f"{HELOC}/outcomes", content=known, headers=front_office))
        assert (receipt["recorded"], receipt["not_found"]) == (len(answers), ["H-0"])
        bad = [row[TARGET] == "Bad" for row in usual + shifted]
        gini = 2 * roc_auc_score(bad, [answer["probability"] for answer in answers]) - 1
        assert ok(admin.get(f"{HELOC}/monitoring"))["outcomes"]["gini"] == pytest.approx(gini, abs=0.005)

        # Compare a challenger on the logged traffic, and promote it.
        assert server.train("heloc", "fuzzy-tree", **request, ignore=["AverageMInFile"]) == 2
        compared = ok(admin.get(f"{HELOC}/compare", params={"challenger": 2}))
        assert compared["rows"] == compared["outcomes"] == len(answers)
        assert compared["champion"]["metrics"]["gini"] == pytest.approx(gini)
        assert sum(move["rows"] for move in compared["swap_set"]["moves"]) == len(answers)
        assert compared["agreement"] < 1
        ok(admin.post(f"{HELOC}/versions/2/approve", headers=validator))
        ok(promote(2))
        again = score(usual[:1])
        assert again["version"] == 2
        assert again["predictions"][0]["probability"] != decline["probability"]

        # Roll back. A scoring job gives the first answers again.
        ok(promote(1))
        assert score(usual[:1])["predictions"] == [decline]
        job = ok(admin.post(f"{HELOC}/score", json={"dataset": server.upload(as_csv(usual))}))
        assert server.finished(job["id"])["status"] == "succeeded"
        result = csv.DictReader(io.StringIO(admin.get(f"/v1/jobs/{job['id']}/result").text))
        assert [float(row["probability"]) for row in result] == [
            a["probability"] for a in answers[: len(usual)]
        ]

        # Under a policy that would approve it, the first decline still replays identically.
        ok(admin.put(f"{HELOC}/policy", json={"approve_at": decline["points"]}))
        assert ok(admin.get(f"/v1/decisions/{first['request_id']}"))["predictions"] == [decline]
        assert ok(admin.post(f"/v1/decisions/{first['request_id']}/replay"))["identical"]
