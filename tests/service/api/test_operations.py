import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import text

from stolp_service.api import create_app, openapi
from stolp_service.api.telemetry import RoundHistogram
from stolp_service.settings import Settings
from tests.service.api.clients import APPLICANT, LOANS, body, client_of
from tests.service.running import ADMIN_KEY, serving

OPENAPI_FILE = Path(__file__).parents[3] / "openapi.yaml"
LOG_A_FAILURE = """
import logging, sys, structlog
from stolp_service.logs import configure_logs
configure_logs()
try:
    float(sys.argv[1])
except ValueError as error:
    structlog.get_logger("stolp_service").error("ours", exc_info=error)
    logging.getLogger("library").exception("theirs")
"""


def test_an_unmigrated_database_is_live_but_not_ready(admin, database):
    body(admin.get("/health/ready"))
    with database.write() as session:
        session.execute(text("DELETE FROM alembic_version"))
    body(admin.get("/health/ready"), 503)
    body(admin.get("/health/live"))


def test_a_database_that_cannot_be_opened_is_503(tmp_path):
    client = client_of(create_app(Settings(data_dir=tmp_path / "absent")), "key")
    body(client.get("/health/ready"), 503)
    assert str(tmp_path) not in str(body(client.get("/v1/models"), 503))


def test_openapi_yaml_is_what_the_code_describes():
    assert OPENAPI_FILE.read_text(encoding="utf-8") == openapi.render(), "run: make openapi"


def test_the_description_names_each_operation_once():
    paths = yaml.safe_load(openapi.render())["paths"].values()
    names = [path[method]["operationId"] for path in paths for method in path if method != "parameters"]
    assert len(names) == len(set(names)) > 20


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_the_docs_page_serves_its_own_assets(admin):
    page = admin.get("/docs")
    assets = re.findall(r'(?:src|href)="(.*?)"', page.text)
    assert len(assets) >= 3
    for asset in assets:
        assert asset.startswith("/docs/")
        with admin.get(asset) as reply:
            assert reply.status_code == 200


def test_a_logged_exception_keeps_its_place_but_not_its_message():
    run = subprocess.run([sys.executable, "-c", LOG_A_FAILURE, "marker"], capture_output=True, text=True)
    lines = [json.loads(line) for line in run.stderr.splitlines()]
    assert [(line["event"], line["exception"], len(line["frames"])) for line in lines] == [
        ("ours", "builtins.ValueError", 1),
        ("theirs", "builtins.ValueError", 1),
    ]
    assert "marker" not in run.stderr


def test_a_round_of_durations_is_counted_as_prometheus_would_count_each():
    together, singly = (RoundHistogram("seconds", "", buckets=(0.25, 1, 4), registry=None) for _ in range(2))
    durations = [0.125, 0.25, 0.5, 0.5, 1, 64]
    together.observe_all(durations)
    for duration in durations:
        singly.observe(duration)
    found, expected = ([one.value for one in made.collect()[0].samples[:6]] for made in (together, singly))
    assert found == expected == [2, 5, 5, 6, 6, 66.375]


@pytest.mark.slow
def test_real_workers_share_their_metrics_and_log_no_values_or_keys(tmp_path, model_files):
    with serving(tmp_path) as server:
        server.http.headers["Connection"] = "close"  # so that the requests spread over the workers
        server.http.post(f"{LOANS}/import", content=model_files[0])
        for _ in range(20):
            server.predict("loans", json.dumps([APPLICANT, APPLICANT]))
        refused = server.http.post(f"{LOANS}/predict", json=[APPLICANT | {"income": "marker"}])
        server.http.get("/marker?id=marker")
        expositions = [server.http.get("/metrics").text for _ in range(6)]
    for exposition in expositions:
        families = {family.name: family for family in text_string_to_metric_families(exposition)}
        assert [sample.value for sample in families["stolp_predictions"].samples] == [40]
    (line,) = [line for line in server.output().splitlines() if refused.json()["request_id"] in line]
    assert (json.loads(line)["route"], json.loads(line)["status"]) == ("/v1/models/<name>/predict", 422)
    assert "marker" not in server.output() + expositions[0]
    assert ADMIN_KEY not in server.output()
