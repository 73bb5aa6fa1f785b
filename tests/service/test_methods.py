"""Every method and variant, over HTTP."""

import pytest

from stolp_core.methods import METHODS
from tests.service.running import LOANS, ROLES, serving

pytestmark = pytest.mark.slow

TABLES = {
    "german": {"target": "class", "positive_class": 2},
    "heloc": {"target": "RiskPerformance", "positive_class": "Bad"},
    "vehicle": {"target": "class"},
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("methods")) as server:
        yield server


def version_of(server, model, number):
    return server.http.get(f"/v1/models/{model}/versions/{number}").json()


@pytest.mark.parametrize("variant", ["robust", "published"])
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", TABLES)
def test_each_method_trains_and_predicts_on_public_data(server, data_dir, name, method, variant):
    content = (data_dir / f"{name}.csv").read_bytes()
    request = {"dataset": server.upload(content), "params": {"variant": variant}, **TABLES[name]}
    if (name, method, variant) == ("heloc", "own-space", "published"):
        refusal = server.http.post(f"/v1/models/{name}/train/{method}", json=request)
        assert refusal.status_code == 422
        assert "robust" in refusal.text
        return
    version = version_of(server, name, server.train(name, method, **request))
    predictions = server.predict(name, content, version=version["version"])
    assert (version["method"], version["params"]["variant"]) == (method, variant)
    assert {prediction["label"] for prediction in predictions} == set(version["classes"])
    assert version["metrics"]["accuracy"] > (0.7 if variant == "robust" else 0.5)


def test_auto_stores_an_ordinary_version_of_the_method_that_leads(server):
    version = version_of(server, "best", server.train("best", "auto", dataset=server.upload(LOANS), **ROLES))
    leaders = [entry["method"] for entry in version["selection"]["leaderboard"]]
    assert sorted(leaders) == sorted(METHODS)
    assert version["method"] == leaders[0] == version["selection"]["chosen"]["method"]
    assert len(server.predict("best", LOANS)) == 200


def test_the_fuzzy_tree_alone_takes_memberships(server):
    rows = "".join(f"{x / 10},{x >= 20:d},{0.6 if x % 5 else 1}\n" for x in range(40))
    request = {"dataset": server.upload(f"x,y,sure\n{rows}"), "target": "y", "membership_column": "sure"}
    version = version_of(server, "fuzzy", server.train("fuzzy", "fuzzy-tree", **request))
    assert [column["name"] for column in version["columns"]] == ["x"]
    assert server.http.post("/v1/models/fuzzy/train/hyperplanes", json=request).status_code == 422


def test_one_objects_own_space_is_told_step_by_step(server):
    server.train("own", "own-space", dataset=server.upload(LOANS), params={"variant": "published"}, **ROLES)
    structure = "/v1/models/own/versions/1/structure"
    (told,) = server.http.get(structure, params={"row": 7}).json()["objects"]
    assert told["row"] == 7
    assert told["steps"]
    assert server.http.get(structure, params={"row": 999}).status_code == 422
