"""The Open Inference Protocol on a real server, mostly through NVIDIA's client."""

import json
from contextlib import closing

import numpy as np
import pytest
from tritonclient.http import InferenceServerClient, InferInput, InferRequestedOutput
from tritonclient.utils import InferenceServerException

from stolp_core import artifact
from tests.core.tables import fit, loans
from tests.service.api.clients import LINEAGE
from tests.service.running import serving

pytestmark = pytest.mark.slow

RECORDS = [
    {"application": "A-1", "income": 1200.5, "home": "rent", "debt": None, "score": 640},
    {"application": "NaN", "income": 3100, "home": None, "debt": 150, "score": 700},
    {"application": "A-3", "income": 400, "home": "boat", "debt": 900, "score": 520},
]
MATRIX = {"name": "x", "datatype": "FP64", "shape": [2, 2], "data": [1200.5, None, 3100, 150]}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    ids = [f"A-{row}" for row in range(200)]
    models = [("loans", fit(loans(200, seed, application=ids), id_column="application")) for seed in (0, 1)]
    models.append(("numbers", fit(loans(200), features=("income", "debt"))))
    with serving(tmp_path_factory.mktemp("inference"), "--no-worker") as server:
        for name, model in models:
            file = artifact.dump(model, LINEAGE)
            server.http.post(f"/v1/models/{name}/import", content=file).raise_for_status()
        server.http.put("/v1/models/loans/policy", json={"approve_at": 1000}).raise_for_status()
        yield server


@pytest.fixture(scope="module")
def key(server):
    secret = server.http.post("/v1/keys", json={"name": "triton", "role": "scorer"}).json()["key"]
    return {"Authorization": f"Bearer {secret}"}


@pytest.fixture
def triton(server):
    with closing(InferenceServerClient(server.url.removeprefix("http://"))) as client:
        yield client


def tensors(triton, key, binary=False):
    """The records, as the model's own metadata asks for them."""
    inputs = []
    for one in triton.get_model_metadata("loans", headers=key)["inputs"]:
        values = [record[one["name"]] for record in RECORDS]
        texts = np.array([value or "" for value in values], object)
        array = np.array(values, float) if one["datatype"] == "FP64" else texts
        inputs.append(InferInput(one["name"], [len(values)], one["datatype"]))
        inputs[-1].set_data_from_numpy(array, binary_data=binary)
    return inputs


def test_health_needs_no_key_and_has_json_bodies(server, triton):
    assert triton.is_server_live()
    assert triton.is_server_ready()
    assert server.http.get("/v2/health/live").json()["live"] is True
    assert server.http.get("/v2/health/ready").json()["ready"] is True


def test_metadata_and_readiness_follow_the_registry(triton, key):
    assert triton.get_server_metadata(headers=key)["name"] == "stolp"
    assert triton.get_model_metadata("loans", "2", headers=key)["versions"] == ["1", "2"]
    ready = [triton.is_model_ready("loans", ref, headers=key) for ref in ("", "2", "champion", "3")]
    assert ready == [True, True, True, False]


@pytest.mark.parametrize("ref", ["", "2"])
def test_tensors_get_the_answer_that_records_get_and_are_logged(server, triton, key, ref):
    expected = server.predict("loans", json.dumps(RECORDS), version=ref or "champion")
    result = triton.infer("loans", tensors(triton, key), model_version=ref, request_id="mine", headers=key)
    for name in ("id", "label", "probabilities", "probability", "points", "decision"):
        assert result.as_numpy(name).tolist() == [row[name] for row in expected]
    for name in ("reasons", "warnings"):
        assert [*map(json.loads, result.as_numpy(name))] == [row.get(name, []) for row in expected]
    answer = result.get_response()
    assert (answer["id"], answer["model_version"]) == ("mine", ref or "1")
    replay = server.http.post(f"/v1/decisions/{answer['parameters']['request_id']}/replay")
    assert replay.json()["identical"]


def test_only_the_requested_outputs_are_given(triton, key):
    result = triton.infer(
        "loans", tensors(triton, key), outputs=[InferRequestedOutput("points")], headers=key
    )
    assert [output["name"] for output in result.get_response()["outputs"]] == ["points"]


def test_the_client_is_told_why_it_is_refused(triton, key):
    with pytest.raises(InferenceServerException, match="binary_data=False"):
        triton.infer("loans", tensors(triton, key, binary=True), headers=key)
    with pytest.raises(InferenceServerException, match="income: This feature is absent"):
        triton.infer("loans", tensors(triton, key)[1:], headers=key)
    with pytest.raises(InferenceServerException, match=r"^\[401\]"):
        triton.infer("loans", tensors(triton, key))


@pytest.mark.parametrize("data", [MATRIX["data"], [[1200.5, None], [3100, 150]]])
def test_a_model_of_numbers_takes_one_matrix(server, data):
    records = [{"income": 1200.5, "debt": None}, {"income": 3100, "debt": 150}]
    request = {"inputs": [MATRIX | {"data": data}], "outputs": [{"name": "probability"}]}
    (output,) = server.http.post("/v2/models/numbers/infer", json=request).json()["outputs"]
    assert output["data"] == [row["probability"] for row in server.predict("numbers", json.dumps(records))]


@pytest.mark.parametrize(
    ("path", "request_", "status", "cause"),
    [
        ("numbers/infer", {"inputs": []}, 422, "inputs"),
        ("numbers/infer", {"inputs": [MATRIX, MATRIX]}, 422, "same name"),
        ("numbers/infer", {"inputs": [MATRIX | {"shape": [3, 2]}]}, 422, "stated shape"),
        ("numbers/infer", {"inputs": [MATRIX | {"data": [[1, 2, 3], [4]]}]}, 422, "stated shape"),
        ("numbers/infer", {"inputs": [MATRIX | {"shape": [0, 2], "data": []}]}, 422, "one or more"),
        ("numbers/infer", {"inputs": [MATRIX | {"data": [1, 2, "x", 4]}]}, 422, "row 2, income"),
        ("numbers/infer", {"inputs": [MATRIX | {"data": [1, 2, np.inf, 4]}]}, 422, "valid JSON"),
        ("numbers/infer", {"inputs": [MATRIX], "outputs": [{"name": "odds"}]}, 422, "probabilities"),
        ("loans/infer", {"inputs": [MATRIX | {"shape": [1, 4]}]}, 422, "columns of text"),
        ("absent/infer", {"inputs": [MATRIX]}, 404, "absent"),
        ("numbers/explain", {}, 404, "not found"),
    ],
)
def test_an_error_has_the_protocols_shape(server, path, request_, status, cause):
    reply = server.http.post(f"/v2/models/{path}", content=json.dumps(request_))
    assert (reply.status_code, reply.headers["Content-Type"]) == (status, "application/json")
    assert list(reply.json()) == ["error"]
    assert cause in reply.json()["error"]
