"""docs/limits.md agrees with the code, and a server with little memory and time refuses past it."""

import gzip
import json
import resource
import socket
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from stolp_core import artifact, cells, errors, roles, target, task
from stolp_core.credit import policy
from stolp_service import batch_limits, cli, evaluation, inference, model_cache, nesting, registry, scoring
from stolp_service.api import bodies, schemas, versions
from stolp_service.database import Database
from stolp_service.jobs import attempts, records
from stolp_service.lane import connection
from stolp_service.monitoring import outcome_files
from stolp_service.schema import Job
from stolp_service.tables import write_csv
from tests.core.tables import fit, table
from tests.service.running import ADMIN_KEY, serving

PAGE = Path(__file__).parents[2] / "docs/limits.md"
LIMITS = {
    "A data set's file, or an imported model": bodies.MAX_UPLOAD_BYTES,
    "A body of rows to score, or of outcomes": bodies.MAX_PREDICT_BYTES,
    "Any other body": bodies.MAX_JSON_BYTES,
    "The request line and headers": connection.MAX_HEAD_BYTES,
    "Levels of nesting in JSON": nesting.MAX_NESTING,
    "Items in a page of a list": schemas.MAX_PAGE,
    "Characters in an `Idempotency-Key`": scoring.MAX_IDEMPOTENCY_KEY,
    "Faults listed in one error": errors.MAX_FAULTS,
    "Classes of a target": target.MAX_CLASSES,
    "Characters in a class": target.MAX_LABEL,
    "Levels of a category": roles.MAX_LEVELS,
    "Characters in a feature's name": task.MAX_FEATURE_NAME,
    "Special values of a column": roles.MAX_SPECIAL_VALUES,
    "The size of a number": cells.LARGEST_NUMBER,
    "Queued jobs": records.MAX_QUEUED,
    "Seconds for a job, unless `--job-seconds` is set": next(
        option.default for option in cli.worker.params if option.name == "job_seconds"
    ),
    "Starts of a job whose process dies": attempts.MAX_ATTEMPTS,
    "Rows to score": batch_limits.MAX_ROWS,
    "Rows x features": batch_limits.MAX_CELLS,
    "Rows x classes": batch_limits.MAX_PROBABILITIES,
    "Explained rows": batch_limits.MAX_EXPLAINED_ROWS,
    "Explained rows x features": batch_limits.MAX_CONTRIBUTIONS,
    "Lists in a request of tensors": inference.MAX_LISTS,
    "Rows x characters in all the tensors' names": inference.MAX_NAME_CHARACTERS,
    "Rows to evaluate or compare on": evaluation.MAX_ROWS,
    "Those rows x (features + classes)": evaluation.MAX_CELLS,
    "Logged rows to compare on": evaluation.MAX_LOGGED_ROWS,
    "Outcomes in one request, blank ones included": outcome_files.MAX_ROWS,
    "Characters in the name of a model, alias, tag or key": registry.MAX_NAME,
    "Aliases of a model": registry.aliases.MAX_ALIASES,
    "Characters in a description": schemas.MAX_DESCRIPTION,
    "Tags of a version": registry.versions.MAX_TAGS,
    "Characters in a tag's value": versions.MAX_TAG_VALUE,
    "An imported file's lineage": registry.versions.MAX_LINEAGE_BYTES,
    "Levels of nesting in that lineage": artifact.LINEAGE_DEPTH,
    "Features worded in a policy": policy.MAX_WORDINGS,
    "Characters in a reason's code": policy.LONGEST_CODE,
    "Characters in a reason's text": policy.LONGEST_TEXT,
    "Models in a web worker's memory, by file size": model_cache.CAPACITY_BYTES,
}
UNITS = {"": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}

SPARE_BYTES = 2**30
SPARE_CPU_SECONDS = 20
WIDTH = 400
NARROW, WIDE, CLASSES = (f"/v1/models/{name}" for name in ("narrow", "wide", "classes"))


def test_the_page_states_the_limits_that_the_code_has():
    stated = {}
    for line in PAGE.read_text().replace("\N{MULTIPLICATION SIGN}", "x").splitlines():
        if line.startswith("| ") and not line.startswith("| What"):
            what, limit, _ = line.strip("| ").split(" | ")
            number, _, unit = limit.replace(",", "").replace("10¹⁸", "1e18").partition(" ")
            stated[what] = float(number) * UNITS[unit]
    assert stated == LIMITS


@pytest.fixture(scope="module")
def narrow():
    ids = [f"A-{row}" for row in range(8)]
    return fit(table(id=ids, x=range(8), y=[0] * 4 + [1] * 4), id_column="id")


@pytest.fixture(scope="module")
def server(narrow, tmp_path_factory):
    """It has a model of one feature, one of many features and one of many classes. Its jobs stay queued."""
    random, quick = np.random.default_rng(0), {"variant": "published", "max_pillars": 100}
    models = {
        NARROW: narrow,
        WIDE: fit(table(**{f"x{j}": random.random(8) for j in range(WIDTH)}, y=[0, 1] * 4), params=quick),
        CLASSES: fit(table(x=np.arange(100) / 3, y=range(100)), params=quick),
    }
    with serving(tmp_path_factory.mktemp("limits"), "--no-worker", workers=1) as server:
        for path, model in models.items():
            server.http.post(f"{path}/import", content=artifact.dump(model, {})).raise_for_status()
        server.upload(b"a,b\n1,2\n")  # loads the reader of files
        yield server


def cap(server, spare_bytes=SPARE_BYTES):
    """The web worker, which from now on dies, or fails to allocate, if too much is taken of it."""
    (worker,) = [one for one in server.descendants() if one.parent().pid != server.process.pid]
    seconds = int(sum(worker.cpu_times()[:2])) + SPARE_CPU_SECONDS
    worker.rlimit(resource.RLIMIT_CPU, (seconds, resource.RLIM_INFINITY))
    worker.rlimit(resource.RLIMIT_DATA, (worker.memory_info().data + spare_bytes, resource.RLIM_INFINITY))
    return worker


@pytest.fixture
def http(server):
    worker = cap(server)
    yield server.http
    assert worker.is_running()


def refused(reply, *words, status=422):
    assert reply.status_code == status, reply.text[:300]
    assert all(word in reply.text for word in words), reply.text[:300]


def rows_of(columns, rows):
    return (",".join(columns) + "\n" + (",".join("1" * len(columns)) + "\n") * rows).encode()


def nested(depth):
    return "[" * depth + "]" * depth


@pytest.mark.slow
class TestRequests:
    @pytest.mark.parametrize(
        ("route", "limit"),
        [
            ("POST /v1/datasets", bodies.MAX_UPLOAD_BYTES),
            (f"POST {NARROW}/import", bodies.MAX_UPLOAD_BYTES),
            (f"POST {NARROW}/predict", bodies.MAX_PREDICT_BYTES),
            (f"POST {NARROW}/outcomes", bodies.MAX_PREDICT_BYTES),
            ("POST /v2/models/narrow/infer", bodies.MAX_PREDICT_BYTES),
            (f"POST {NARROW}/train/auto", bodies.MAX_JSON_BYTES),
            ("POST /admin/sign-in", bodies.MAX_JSON_BYTES),
        ],
    )
    @pytest.mark.parametrize(
        "media_type", ["application/x-www-form-urlencoded", "multipart/form-data; boundary=b"]
    )
    def test_a_body_too_large_is_refused_before_it_is_sent(self, server, http, route, limit, media_type):
        fields = (
            f"Authorization: Bearer {ADMIN_KEY}\r\nContent-Type: {media_type}\r\nContent-Length: {limit + 1}"
        )
        with socket.create_connection(("127.0.0.1", server.settings["port"]), timeout=60) as client:
            client.sendall(f"{route} HTTP/1.1\r\nHost: stolp\r\n{fields}\r\n\r\n".encode())
            assert client.recv(12) == b"HTTP/1.1 413"

    def test_a_chunked_body_is_refused_as_it_passes_the_limit(self, http):
        refused(http.put(NARROW, content=iter([b" " * 2**16] * 17)), "1 MiB", status=413)

    @pytest.mark.parametrize(
        ("route", "cause"),
        [("/v1/datasets", "compressed"), (f"{NARROW}/predict", "compressed"), (f"{NARROW}/score", "JSON")],
    )
    def test_a_compressed_body_is_not_unpacked(self, http, route, cause):
        content = gzip.compress(b" " * 2**20) * 900  # under 1 MiB, and 900 MiB unpacked
        refused(http.post(route, content=content, headers={"Content-Encoding": "gzip"}), cause)

    def test_a_chunked_upload_is_held_only_once_on_its_way_to_the_limit(self, server, http):
        cap(server, spare_bytes=bodies.MAX_UPLOAD_BYTES * 3 // 2)
        refused(http.post("/v1/datasets", content=iter([b" " * 2**20] * 1025)), "1024 MiB", status=413)

    @pytest.mark.parametrize("depth", [nesting.MAX_NESTING, 900, 200_000])
    def test_deep_json_is_refused_in_every_body(self, http, depth):
        described = http.get("/openapi.json").json()["paths"]
        routes = [
            (method, path.format(name="narrow", ref=1, alias="a"))
            for path, operations in described.items()
            for method in operations.keys() - {"parameters"}
            if "application/json" in operations[method].get("requestBody", {}).get("content", ())
        ]
        assert len(routes) > 15
        for method, path in [*routes, ("post", "/v1/datasets")]:
            if path.startswith("/v2"):
                tensor = f'{{"name": "x", "datatype": "FP64", "shape": [1], "data": {nested(depth)}}}'
                refused(http.post(path, content=f'{{"inputs": [{tensor}]}}'), "data")
            else:
                content = f'{{"records": [{{"id": "A-1", "x": 1, "y": 1, "notes": {nested(depth)}}}]}}'
                refused(http.request(method, path, content=content), "32 levels")

    def test_deep_parameters_of_an_inference_are_refused(self, http):
        refused(
            http.post("/v2/models/narrow/infer", content=f'{{"parameters": {nested(200_000)}}}'), "levels"
        )

    def test_a_page_and_an_idempotency_key_are_bounded(self, http):
        assert http.get("/v1/models?limit=1000").status_code == 200
        refused(http.get("/v1/models?limit=1001"), "1000")
        for length, status in [(255, 200), (256, 422)]:
            reply = http.post(f"{NARROW}/predict", json=[{"x": 1}], headers={"Idempotency-Key": "k" * length})
            assert reply.status_code == status

    def test_an_error_lists_only_the_first_faults(self, http):
        assert len(http.post(f"{NARROW}/predict", json=[{"z": 1}] * 100_000).json()["errors"]) == 50


@pytest.mark.slow
class TestTraining:
    @pytest.mark.parametrize(
        ("limit", "columns", "fields"),
        [
            (100, lambda n: {"x": np.arange(n) / 3, "y": range(n)}, lambda n: {}),
            (200, lambda n: {"x": [1, 2], "y": ["a", "b" * n]}, lambda n: {}),
            (500, lambda n: {"x" * n: [1, 2], "y": [0, 1]}, lambda n: {}),
            (50, lambda n: {"x": [1, 2], "y": [0, 1]}, lambda n: {"special_values": {"x": [*range(-n, 0)]}}),
            (10_000, lambda n: {"x": range(n), "y": np.arange(n) % 2}, lambda n: {"categorical": ["x"]}),
        ],
        ids=["classes", "a class's length", "a name's length", "special values", "levels"],
    )
    def test_a_request_is_queued_at_a_limit_and_refused_past_it(self, server, http, limit, columns, fields):
        def train(size):
            content = write_csv({name: np.array(values).tolist() for name, values in columns(size).items()})
            request = {"dataset": server.upload(content), "target": "y"} | fields(size)
            return http.post("/v1/models/new/train/pillars", json=request)

        assert train(limit).status_code == 202
        refused(train(limit + 1), f"{limit:,}")

    def test_a_full_queue_refuses_training_and_scoring_until_a_job_leaves(self, server, http):
        request = {"dataset": server.upload(b"x\n1\n2\n")}
        room = records.MAX_QUEUED - http.get("/v1/jobs?status=queued").json()["total"]
        job = {"kind": "train", "model": "waiting", "request": {}, "author": "admin"}
        job["author_key_id"] = http.get("/v1/keys").json()["items"][0]["id"]
        database = Database(f"sqlite:///{server.log.parent}/.stolp/stolp.db")
        with closing(database), database.write() as session:
            session.add_all(Job(**job) for _ in range(room))
        for route in ("train/pillars", "score"):
            refused(http.post(f"{NARROW}/{route}", json=request), "1,000 jobs", status=503)
        for waiting in http.get("/v1/jobs?model=waiting&limit=20").json()["items"]:
            http.post(f"/v1/jobs/{waiting['id']}/cancel")
        assert http.post(f"{NARROW}/score", json=request).status_code == 202


@pytest.mark.slow
class TestRows:
    @pytest.mark.parametrize(
        ("model", "explain", "most"),
        [
            (NARROW, False, 1_000_000),
            (CLASSES, False, 50_000),
            (WIDE, False, 50_000),
            (NARROW, True, 10_000),
            (WIDE, True, 5_000),
        ],
    )
    def test_too_many_rows_are_refused_with_the_number_that_the_version_takes(
        self, http, model, explain, most
    ):
        content = rows_of([f"x{j}" for j in range(WIDTH)] if model == WIDE else ["x"], most + 1)
        refused(
            http.post(f"{model}/predict", content=content, params={"explain": explain}), f"most {most:,} rows"
        )

    def test_the_most_probabilities_are_given_within_the_cap(self, http):
        reply = http.post(f"{CLASSES}/predict", content=rows_of(["x"], 50_000))
        assert reply.content.count(b"probabilities") == 50_000

    @pytest.mark.parametrize(
        ("name", "rows", "most"),
        [("x", 1_000_001, "1,000,000"), ("x" * 10**6, 100_000, "199")],
        ids=["rows", "names"],
    )
    def test_tensors_are_refused_before_they_become_records(self, http, name, rows, most):
        tensors = [
            {"name": one, "datatype": "INT8", "shape": [rows], "data": [1] * rows} for one in (name, "y")
        ]
        refused(http.post("/v2/models/narrow/infer", json={"inputs": tensors}), f"at most {most} rows")

    def test_a_tensor_of_too_many_lists_is_refused_before_it_is_decoded(self, http):
        tensor = f'{{"name": "x", "datatype": "FP64", "shape": [1], "data": [{"[]," * 22_000_000}1]}}'
        refused(http.post("/v2/models/narrow/infer", content=f'{{"inputs": [{tensor}]}}'), "5,000,000 lists")

    @pytest.mark.parametrize(("model", "most"), [(NARROW, 500_000), (CLASSES, 495_049)])
    def test_a_table_too_long_to_measure_is_refused(self, server, http, model, most):
        dataset = {"dataset": server.upload(rows_of("xy", most + 1))}
        refused(http.post(f"{model}/versions/1/evaluate", json=dataset), f"{most:,} rows")
        refused(http.get(f"{model}/compare", params=dataset | {"challenger": 1}), f"{most:,} rows")

    def test_too_many_logged_rows_are_refused(self, http):
        refused(http.get(f"{NARROW}/compare?limit=100001"), "100000")

    @pytest.mark.parametrize("rows", [1_000_001, 4_900_000])
    def test_too_many_ids_are_refused_before_they_are_read(self, http, rows):
        content = "id,x,y\n" + ",1,1\n".join(map(str, range(rows))) + ",1,1\n"
        refused(http.post(f"{NARROW}/outcomes", content=content), "1,000,000 outcomes")
        refused(http.post(f"{NARROW}/predict", content=content), "1,000,000 rows")


@pytest.mark.slow
class TestRegistry:
    @pytest.mark.parametrize(
        ("limit", "request_of"),
        [
            (100, lambda n: ("PUT", f"/v1/models/{'m' * n}", {})),
            (100, lambda n: ("PUT", f"{WIDE}/aliases/{'a' * n}", {"version": 1})),
            (100, lambda n: ("POST", "/v1/keys", {"name": "k" * n, "role": "scorer"})),
            (10_000, lambda n: ("PUT", WIDE, {"description": "d" * n})),
            (10_000, lambda n: ("PATCH", f"{WIDE}/versions/1", {"description": "d" * n})),
            (100, lambda n: ("PATCH", f"{WIDE}/versions/1", {"tags": {"t" * n: "v"}})),
            (1000, lambda n: ("PATCH", f"{WIDE}/versions/1", {"tags": {"t": "v" * n}})),
            (100, lambda n: ("PATCH", f"{CLASSES}/versions/1", {"tags": dict.fromkeys(range(n), "v")})),
            (10_000, lambda n: ("PUT", f"{WIDE}/policy", {"reasons": {name: {} for name in range(n)}})),
            (64, lambda n: ("PUT", f"{WIDE}/policy", {"reasons": {"x0": {"code": "c" * n}}})),
            (500, lambda n: ("PUT", f"{WIDE}/policy", {"reasons": {"x0": {"text": "t" * n}}})),
        ],
    )
    def test_a_name_or_a_text_is_stored_at_its_limit_and_refused_past_it(self, http, limit, request_of):
        at, past = (
            http.request(method, path, json=body)
            for method, path, body in map(request_of, (limit, limit + 1))
        )
        assert at.is_success, at.text
        refused(past)
        assert str(limit) in past.json()["detail"].replace(",", "")

    def test_a_model_with_all_its_aliases_can_move_one_but_add_none(self, http):
        for alias in [*range(1, 100), 1]:  # the champion is one
            assert http.put(f"{CLASSES}/aliases/a{alias}", json={"version": 1}).status_code == 200
        refused(http.put(f"{CLASSES}/aliases/more", json={"version": 1}), "100 aliases", status=409)

    @pytest.mark.parametrize(
        ("notes", "cause"), [(nested(16), "16 levels"), (f'"{"n" * 2**21}"', "2 MiB")], ids=["deep", "long"]
    )
    def test_a_file_whose_lineage_would_burden_every_listing_is_refused(self, http, narrow, notes, cause):
        file = artifact.dump(narrow, {"notes": json.loads(notes)})
        refused(http.post(f"{NARROW}/import", content=file), "lineage", cause)
