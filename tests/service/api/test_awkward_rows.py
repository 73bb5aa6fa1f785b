"""Unseen categories, special codes, blanks and weights, through the API and under every method."""

import math

import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from stolp_core import artifact
from stolp_core.methods import METHODS
from stolp_service import keys
from stolp_service.api import create_app
from stolp_service.database import migrate
from stolp_service.keys import Role
from stolp_service.settings import Settings
from tests.core.tables import fit, table
from tests.service.api.clients import APPLICANT, LOANS, body, client_of, predict, store

SPECIAL = {"score": (-9, -7)}


def book(seed, rows=300):
    """The code -9 is mostly bad, -7 is mostly good, and a blank score is either."""
    random = np.random.default_rng(seed)
    kinds = random.integers(0, 6, rows)
    scores = random.normal(650, 50, rows).round()
    risk = np.select(
        [kinds == 0, kinds == 1, kinds == 2], [0.9, 0.05, 0.5], 1 / (1 + np.exp(scores / 40 - 16))
    )
    return [
        {
            "income": int(random.integers(900, 3000)),
            "home": ["own", "rent"][random.integers(2)],
            "score": {0: -9, 1: -7, 2: None}.get(kind, score),
            "weight": int(random.integers(1, 3)),
            "y": int(random.random() < chance),
        }
        for kind, score, chance in zip(kinds.tolist(), scores.tolist(), risk, strict=True)
    ]


def model_file(records, method, special_values):
    columns = table(**{name: [record[name] for record in records] for name in records[0]})
    return artifact.dump(fit(columns, method, special_values=special_values, weight_column="weight"), {})


def upload(admin, records):
    return {"dataset": body(admin.post("/v1/datasets", json=records), 201)["id"]}


def evaluate(admin, records, status=200):
    return body(admin.post(f"{LOANS}/versions/1/evaluate", json=upload(admin, records)), status)


def probabilities(admin, *records, **query):
    return [row["probability"] for row in predict(admin, *records, **query)["predictions"]]


@pytest.fixture(scope="module", params=METHODS)
def method(request):
    return request.param


@pytest.fixture(scope="module")
def admin(method, tmp_path_factory):
    """A client of an application whose champion was trained by the method, on weighted rows."""
    app = create_app(Settings(data_dir=tmp_path_factory.mktemp(method)))
    database = app.extensions["database"]
    migrate(database)
    admin = client_of(app, keys.create(database, "admin", Role.ADMIN)[1])
    store(admin, model_file(book(0), method, SPECIAL))
    yield admin
    database.close()


def test_an_unseen_category_scores_with_a_warning_and_leaves_its_neighbours_alone(admin):
    first, second, third = book(1, 3)
    known = predict(admin, first, third, explain=True)["predictions"]
    before, boat, after = predict(admin, first, second | {"home": "boat"}, third, explain=True)["predictions"]
    assert [before, after] == known
    assert "warnings" not in before | after
    assert [warning.split(":")[0] for warning in boat["warnings"]] == ["home"]
    assert 0 < boat["probability"] < 1
    assert all(math.isfinite(one["contribution"]) for one in boat["contributions"])


def test_each_special_code_and_a_blank_has_its_own_risk(admin):
    bad, blank, good = (
        np.mean(probabilities(admin, *(record | {"score": score} for record in book(1, 40))))
        for score in (-9, None, -7)
    )
    assert bad > blank > good


def test_the_size_of_a_special_code_moves_no_score(admin, method):
    codes = {-9: -9_000_000, -7: -7_000_000}
    recoded = [record | {"score": codes.get(record["score"], record["score"])} for record in book(0)]
    version = store(admin, model_file(recoded, method, {"score": tuple(codes.values())}))["version"]
    assert probabilities(admin, *recoded, version=version) == pytest.approx(probabilities(admin, *book(0)))


def test_evaluation_measures_the_very_scores_that_are_served(admin):
    records = [record | {"weight": 1} for record in book(2)]
    records[0]["home"] = "boat"
    served, outcomes = probabilities(admin, *records), [record["y"] for record in records]
    metrics = evaluate(admin, records)["metrics"]
    assert metrics["auc"] == pytest.approx(roc_auc_score(outcomes, served), abs=1e-9)
    assert metrics["log_loss"] == pytest.approx(log_loss(outcomes, served), abs=1e-9)


def test_a_weight_of_two_measures_as_a_repeated_row_among_blanks_and_codes(admin):
    records = book(3)
    repeated = [record | {"weight": 1} for record in records for _ in range(record["weight"])]
    weighted, plain = (evaluate(admin, rows)["metrics"] for rows in (records, repeated))
    for figure in ("auc", "ks", "brier", "log_loss"):
        assert weighted[figure] == pytest.approx(plain[figure]), figure


def test_a_negative_weight_is_refused_by_its_row_in_training_and_in_evaluation(admin, method):
    records = book(4, 30)
    records[4]["weight"] = -1
    request = upload(admin, records) | {"target": "y", "weight_column": "weight", "special_values": SPECIAL}
    for problem in (
        body(admin.post(f"{LOANS}/train/{method}", json=request), 422),
        evaluate(admin, records, 422),
    ):
        assert [(error["row"], error["field"]) for error in problem["errors"]] == [(5, "weight")]


def test_traffic_that_empties_some_bins_and_fills_a_new_one_has_a_finite_major_drift(admin):
    predict(admin, *[APPLICANT | {"home": "boat", "score": -9}] * 1000)
    report = body(admin.get(f"{LOANS}/monitoring"))
    for drift in report["score"], *report["features"]:
        assert 0.25 < drift["psi"] < math.inf, drift["name"]
