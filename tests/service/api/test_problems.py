import io
import json
import re
from urllib.parse import quote

import pytest

from stolp_service.api import bodies
from tests.service.api.clients import APPLICANT, LOANS, body
from tests.service.api.traffic import applicants, upload

ODD_TEXTS = ["%00", "a%00", "%ED%A0%80", "%FF", "1%0A", "9" * 30, "9" * 5000, "-1", quote("٣"), "a" * 300]


def test_odd_text_in_any_part_of_a_path_is_the_callers_error(admin, two_versions):
    sound = {"name": "loans", "ref": "1", "alias": "champion"}
    for rule in admin.application.url_map.iter_rules():
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            for part, odd in [(part, odd) for part in rule.arguments for odd in ODD_TEXTS]:
                if (method, part, odd) == ("PUT", "name", "9" * 30) and "alias" not in rule.arguments:
                    continue  # a sound name for a new model
                path = re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule.rule).format_map(sound | {part: odd})
                reply = admin.open(path, method=method, json={"version": 1} if "alias" in path else {})
                assert reply.status_code in {404, 422}, (method, path)


def test_odd_text_in_a_query_is_the_callers_error(admin, two_versions):
    for odd in ODD_TEXTS:
        assert admin.post(f"{LOANS}/predict?version={odd}", json=[APPLICANT]).status_code == 404
    for odd in ["%00", "9" * 30, "9" * 5000, "-1", "1.5", ""]:
        for name in ["limit", "offset", "row"]:
            problem = body(admin.get(f"{LOANS}/versions/1/structure?{name}={odd}"), 422)
            assert problem["errors"][0]["field"] == name


def test_a_body_that_no_database_could_store_is_refused(admin, two_versions):
    odd_json = [r'"a\u0000"', r'"\ud800"', "NaN", "1e999", "9" * 5000, "[" * 100_000, '"\xff"', '"cut']
    for odd in odd_json:
        for method, url, template in [
            ("POST", "/v1/keys", '{"role": "scorer", "name": ?}'),
            ("PUT", LOANS, '{"description": ?}'),
            ("PUT", LOANS, "?"),
            ("PATCH", f"{LOANS}/versions/1", '{"tags": {?: "a"}}'),
            ("PATCH", f"{LOANS}/versions/1", '{"tags": {"a": ?}}'),
            ("POST", f"{LOANS}/predict", json.dumps([APPLICANT]).replace("1200.5", "?")),
        ]:
            data = template.replace("?", odd).encode("latin-1")
            assert body(admin.open(url, method=method, data=data), 422)["errors"]


def test_a_forgotten_body_lifts_no_policy(admin, two_versions):
    body(admin.put(f"{LOANS}/policy", json={"approve_at": 600}))
    assert "empty" in body(admin.put(f"{LOANS}/policy"), 422)["detail"]
    assert body(admin.get(f"{LOANS}/policy"))["approve_at"] == 600


def test_a_value_of_another_json_type_is_not_converted(admin, two_versions):
    for method, path, field, value in [
        ("PUT", "", "requires_approval", 0),
        ("POST", "/score", "explain", 1),
        ("PUT", "/policy", "approve_at", "600"),
        ("PUT", "/policy", "approve_at", True),
    ]:
        problem = body(admin.open(LOANS + path, method=method, json={field: value}), 422)
        assert field in [error["field"] for error in problem["errors"]]


def test_a_whole_number_may_be_written_with_a_point(admin, two_versions):
    assert body(admin.put(f"{LOANS}/aliases/trial", json={"version": 2.0}))["version"] == 2
    request = {"dataset": upload(admin, applicants(50))}
    assert body(admin.post(f"{LOANS}/score", json=request | {"version": 2.0}), 202)["version"] == 2
    request |= {"target": "y", "seed": 7.0, "params": {"max_pillars": 20.0}}
    body(admin.post(f"{LOANS}/train/pillars", json=request), 202)


def test_a_data_set_named_by_text_that_no_database_could_look_for_is_refused(admin, two_versions):
    for path in ("score", "train/pillars", "versions/1/evaluate"):
        body(admin.post(f"{LOANS}/{path}", json={"dataset": "a\0"}), 422)
    body(admin.get(f"{LOANS}/compare?challenger=2&dataset=%00"), 422)


def test_every_invalid_field_is_named(admin):
    problem = body(admin.post("/v1/keys", data='{"role": "king", "nmae": "a"}'), 422)
    assert {error["field"] for error in problem["errors"]} == {"name", "role", "nmae"}
    assert (problem["type"], problem["status"]) == ("about:blank", 422)


def test_routing_errors_are_problem_documents_too(admin):
    body(admin.get("/v1/nothing"), 404)
    reply = admin.delete("/v1/models")
    body(reply, 405)
    assert "GET" in reply.allow


@pytest.mark.parametrize("declared", [True, False], ids=["with a length", "chunked"])
def test_a_body_past_the_limit_is_refused_and_never_cut_short(admin, monkeypatch, declared):
    def upload(data):
        environ = {"wsgi.input_terminated": True} | ({} if declared else {"CONTENT_LENGTH": ""})
        headers = {} if declared else {"Transfer-Encoding": "chunked"}
        return admin.post("/v1/datasets", data=data, headers=headers, environ_overrides=environ)

    monkeypatch.setattr(bodies, "MAX_UPLOAD_BYTES", 100)
    assert body(upload(b"a\n" + b"1\n" * 49), 201)["rows"] == 49
    body(upload(b"a\n" + b"1\n" * 50), 413)


def test_a_form_past_the_limit_is_refused(admin, monkeypatch):
    monkeypatch.setattr(bodies, "MAX_UPLOAD_BYTES", 1000)
    body(admin.post("/v1/datasets", data={"file": (io.BytesIO(b"1\n" * 1000), "a.csv")}), 413)


def test_an_upload_that_breaks_off_is_not_stored(admin):
    environ = {"wsgi.input_terminated": True, "CONTENT_LENGTH": "100"}
    body(admin.post("/v1/datasets", data=b"a\n1\n2\n", environ_overrides=environ), 400)
