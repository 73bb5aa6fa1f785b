"""Python and the service are two ways to the same model."""

import io

import pandas as pd
import polars as pl
import pytest

import stolp_core
from stolp_core.methods import METHODS
from tests.service.running import LOANS, ROLES, serving

pytestmark = pytest.mark.filterwarnings("ignore::stolp_core.StolpWarning")

FRAME = pd.read_csv(io.BytesIO(LOANS))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server"), workers=1) as server:
        yield server


def exported(server, folder, name, method, **request):
    server.train(name, method, dataset=server.upload(LOANS), **request)
    (folder / "model.stolp").write_bytes(server.http.get(f"/v1/models/{name}/versions/1/export").content)
    return stolp_core.load(folder / "model.stolp")


@pytest.mark.parametrize("method", METHODS)
def test_an_exported_model_answers_offline_to_the_last_bit(server, tmp_path, method):
    model = exported(server, tmp_path, method, method, **ROLES)
    online = server.predict(method, LOANS, explain=True)
    for rows in (FRAME, pl.read_csv(LOANS), pl.read_csv(LOANS).to_dicts()):
        assert model.predict_proba(rows).tolist() == [row["probabilities"] for row in online]
    assert model.predict(FRAME).tolist() == [row["label"] for row in online]
    assert model.points(FRAME).tolist() == [row["points"] for row in online]
    assert model.evidence(FRAME) == [row["evidence"] for row in online]
    assert [[one.contribution for one in why.contributions] for why in model.explain(FRAME)] == [
        [one["contribution"] for one in row["contributions"]] for row in online
    ]


def test_an_exported_clustering_numbers_its_clusters_as_the_service_does(server, tmp_path):
    model = exported(server, tmp_path, "groups", "pillars", params={"clusters": 3})
    online = server.predict("groups", LOANS)
    assert model.predict(FRAME).tolist() == [row["label"] for row in online]
    assert model.similarity(FRAME).tolist() == [row["similarity"] for row in online]


def test_a_model_saved_from_python_imports_and_equals_the_one_trained_there(server, tmp_path):
    model = stolp_core.PillarsClassifier(id_column="application")
    model.fit(FRAME.drop(columns="defaulted"), FRAME["defaulted"]).save(tmp_path / "mine.stolp")
    reply = server.http.post("/v1/models/mine/import", content=(tmp_path / "mine.stolp").read_bytes())
    assert reply.json()["target"] == "defaulted"
    server.train("theirs", dataset=server.upload(LOANS), **ROLES)
    assert server.predict("mine", LOANS) == server.predict("theirs", LOANS)
