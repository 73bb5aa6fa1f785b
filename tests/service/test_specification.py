"""Schemathesis finds no failure of the server, and no departure from its specification."""

import json
import subprocess
from pathlib import Path
from string import Template

import numpy as np
import pytest

from stolp_core.methods import METHODS
from stolp_service.api import examples
from stolp_service.tables import write_csv
from tests.service.databases import new_database
from tests.service.running import PATIENCE, STOLP, Command, serving

LOANS = "/v1/models/loans"


def stock(server):
    """Make what the specification's examples name. Returns the variables of schemathesis.toml."""

    def send(method, path, **content):
        return server.http.request(method, path, **content).raise_for_status().json()

    random, rows = np.random.default_rng(0), 120
    income = random.integers(900, 4000, rows)
    book = write_csv(
        {
            "application": [f"A-{row}" for row in range(rows)],
            "income": income.tolist(),
            "home": random.choice(["own", "rent"], rows).tolist(),
            "debt": random.integers(0, 900, rows).tolist(),
            "sex": random.choice(["female", "male"], rows).tolist(),
            "day": (np.datetime64("2026-01-01") + np.arange(rows)).astype(str).tolist(),
            "share": random.choice([0.6, 1], rows).tolist(),
            "default": (income < random.normal(2000, 500, rows)).astype(int).tolist(),
        }
    )
    dataset = server.upload(book)
    request = {"dataset": dataset, "target": "default", "id_column": "application"}
    request["features"] = ["income", "home", "debt"]
    for method in METHODS:
        server.train("loans", method, **request)
    training = server.submit("clusters", dataset=dataset)
    server.finished(training)
    for _ in range(2):
        send("POST", "/v1/models/spare/import", content=server.http.get(f"{LOANS}/versions/1/export").content)
    send("PUT", "/v1/models/untrained", json={})
    send("PUT", f"{LOANS}/aliases/challenger", json={"version": 2})
    send("PUT", f"{LOANS}/policy", json=examples.POLICY)
    decision = send("POST", f"{LOANS}/predict", content=book)
    send("POST", f"{LOANS}/outcomes", content=book)
    scoring = server.finished(send("POST", f"{LOANS}/score", json={"dataset": dataset})["id"])
    return {
        "URL": server.url,
        "KEY": send("POST", "/v1/keys", json={"name": "schemathesis", "role": "admin"})["key"],
        "SPARE_KEY": send("POST", "/v1/keys", json={"name": "spare", "role": "scorer"})["id"],
        "DATASET": dataset,
        "SPARE_DATASET": server.upload(book),
        "TRAINING": training,
        "SCORING": scoring["id"],
        "DECISION": decision["request_id"],
    }


def schemathesis(server, variables, *options):
    """Run all of its checks, and return the finished process."""
    folder, description = server.log.parent, server.http.get("/openapi.json").json()
    for operations in description["paths"].values():
        for method in operations.keys() - {"parameters"}:
            del operations[method]["responses"]["default"]  # with it, any status would conform
    (folder / "openapi.json").write_text(json.dumps(description))
    config = Template(Path(__file__).with_name("schemathesis.toml").read_text())
    (folder / "schemathesis.toml").write_text(config.safe_substitute(variables))
    command = [Path(STOLP).with_name("schemathesis"), "run", "openapi.json", "--checks=all", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=3 * PATIENCE)


@pytest.mark.slow
def test_generated_requests_get_the_answers_that_the_specification_states(tmp_path):
    """On PostgreSQL, which takes fewer values than SQLite. With no worker left, new jobs change nothing."""
    with (
        new_database("postgresql", tmp_path) as url,
        serving(tmp_path, "--no-worker", database_url=url, workers=1) as server,
    ):
        with Command(tmp_path, "worker", database_url=url):
            variables = stock(server)
        run = schemathesis(server, variables, "--seed=1", "--max-examples=5")
        assert run.returncode == 0, run.stdout + run.stderr
        key = {"Authorization": f"Bearer {variables['KEY']}"}
        assert server.http.post(f"{LOANS}/predict", json=examples.RECORDS, headers=key).status_code == 200
