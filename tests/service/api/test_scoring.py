import csv
import io

import pytest
from sqlalchemy import select, update

from stolp_core import artifact
from stolp_core.credit.points import PointsScale
from stolp_service.model_cache import ModelCache
from stolp_service.schema import Artifact, Version
from tests.core import tables
from tests.service.api.clients import APPLICANT, LOANS, body, predict, store

OTHER = {"score": -9, "debt": 300, "home": "boat", "income": 2000, "application": "=A-18", "extra": []}
CSV = "application,income,home,debt,score\nA-17,1200.5,rent,,640\n=A-18,2000,boat,300,-9\n"


def test_the_reply_is_the_models_answer_with_only_the_fields_that_apply(admin, two_versions, fitted):
    expected = tables.predict(fitted[0], APPLICANT)
    reply = admin.post(f"{LOANS}/predict", json={"records": [APPLICANT]})
    assert body(reply) == {
        "model": "loans",
        "version": 1,
        "request_id": reply.headers["X-Request-Id"],
        "classes": [0, 1],
        "predictions": [
            {
                "id": "A-17",
                "label": expected.labels[0],
                "probabilities": expected.probabilities[0].tolist(),
                "probability": expected.probabilities[0, 1],
                "points": PointsScale().points(expected.probability)[0],
            }
        ],
    }


def test_a_row_gets_one_answer_alone_in_a_batch_and_from_a_file(admin, two_versions):
    alone = [predict(admin, record)["predictions"][0] for record in (APPLICANT, OTHER)]
    assert predict(admin, APPLICANT, OTHER)["predictions"] == alone
    for data in [CSV, {"file": (io.BytesIO(CSV.encode()), "rows.csv")}]:
        assert body(admin.post(f"{LOANS}/predict", data=data))["predictions"] == alone
    assert "warnings" not in alone[0]
    assert "home" in alone[1]["warnings"][0]


def test_csv_comes_back_when_it_is_asked_for(admin, two_versions):
    first, second = predict(admin, APPLICANT, OTHER)["predictions"]
    reply = admin.post(f"{LOANS}/predict", data=CSV, headers={"Accept": "text/csv"})
    assert (reply.mimetype, reply.headers["X-Model-Version"]) == ("text/csv", "1")
    rows = list(csv.DictReader(io.StringIO(reply.text)))
    assert [row["id"] for row in rows] == ["A-17", "'=A-18"]
    assert [float(rows[0][f"probability_{label}"]) for label in (0, 1)] == first["probabilities"]
    assert [row["warnings"] for row in rows] == ["", second["warnings"][0]]


def test_a_clustering_answers_with_a_cluster_and_a_similarity(admin):
    store(admin, artifact.dump(tables.fit(tables.table(x=[0, 1, 2, 3, 50, 51, 52, 53])), {}))
    low, high = predict(admin, {"x": 1}, {"x": 52})["predictions"]
    assert set(low) == {"label", "similarity"}
    assert low["label"] != high["label"]


def test_a_body_with_no_rows_is_refused(admin, two_versions):
    for data in ['{"records": []}', "{}", ""]:
        assert body(admin.post(f"{LOANS}/predict", data=data), 422)["errors"]


def test_a_bad_cell_is_named_by_row_and_field_but_not_repeated(admin, two_versions):
    problem = predict(admin, APPLICANT, APPLICANT | {"income": "marker"}, status=422)
    assert [(error["row"], error["field"]) for error in problem["errors"]] == [(2, "income")]
    assert "marker" not in str(problem)


def test_a_misspelt_query_does_not_fall_back_on_the_champion(admin, two_versions):
    assert predict(admin, verison=2, status=422)["errors"][0]["field"] == "verison"


def test_a_warm_worker_follows_a_promotion_a_rollback_and_an_archiving(admin, start_worker, two_versions):
    other = start_worker()
    answers = {version: predict(other, version=version)["predictions"] for version in (1, 2)}
    assert answers[1] != answers[2]
    for version in (2, 1):
        body(admin.put(f"{LOANS}/aliases/champion", json={"version": version}))
        reply = predict(other)
        assert (reply["version"], reply["predictions"]) == (version, answers[version])
    body(admin.post(f"{LOANS}/versions/2/archive"))
    predict(other, version=2, status=409)


def test_the_cache_drops_the_least_recently_used_model(admin, database, model_files):
    for _ in range(3):
        store(admin, model_files[0])
    with database.read() as session:
        first, second, third = session.scalars(select(Version.id))
    cache = ModelCache(database, capacity=int(2.5 * len(model_files[0])))
    held = {version: cache.get(version) for version in (first, second, first, third)}
    assert cache.get(first) is held[first]
    assert cache.get(second) is not held[second]


@pytest.mark.parametrize(("idle_seconds", "expected"), [(3600, [True] * 4), (0, [False, False, True, True])])
def test_a_new_model_drives_out_idle_ones_but_for_a_few(
    admin, database, model_files, monkeypatch, idle_seconds, expected
):
    monkeypatch.setattr("stolp_service.model_cache.IDLE_SECONDS", idle_seconds)
    monkeypatch.setattr("stolp_service.model_cache.KEPT_IDLE", 2)
    for _ in expected:
        store(admin, model_files[0])
    with database.read() as session:
        versions = session.scalars(select(Version.id)).all()
    cache = ModelCache(database)
    for version in versions:
        cache.get(version)
    assert list(map(cache.is_light, versions)) == expected


def test_a_damaged_stored_model_is_not_blamed_on_the_caller(admin, database, two_versions):
    with database.write() as session:
        session.execute(update(Artifact).values(data=b"damaged"))
    predict(admin, status=503)
