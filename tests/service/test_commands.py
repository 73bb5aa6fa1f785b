"""The command line as a person runs it, against a real server."""

import csv
import io
import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import fields

import psutil
import pytest
from click.testing import CliRunner

from stolp_core.methods import TRAINERS
from stolp_core.roles import Roles
from stolp_service.api.bodies import MAX_PREDICT_BYTES
from stolp_service.cli import main
from stolp_service.commands import client, scoring, training
from tests.service.running import (
    ADMIN_KEY,
    LOANS,
    PATIENCE,
    ROLES,
    STOLP,
    environment,
    free_port,
    serving,
    until,
)

pytestmark = pytest.mark.slow

TRAIN = ("train", "loans.csv", "--target", "defaulted", "--id-column", "application")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server"), workers=1) as server:
        server.train("loans", dataset=server.upload(LOANS), **ROLES)
        yield server


@pytest.fixture
def stolp(server, tmp_path, monkeypatch):
    """Runs a command in a folder that holds loans.csv, and checks its exit code."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "loans.csv").write_bytes(LOANS)

    def run(*arguments, code=0, key=ADMIN_KEY, input=None):
        settings = {"STOLP_URL": server.url, "STOLP_KEY": key}
        result = CliRunner().invoke(main, arguments, input, settings, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


def count_datasets(server):
    return server.http.get("/v1/datasets").json()["total"]


def test_the_command_starts_without_the_numerical_or_the_server_libraries():
    script = "import sys, stolp_service.cli as cli; cli.main.list_commands(None); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "httpx" in loaded
    assert not loaded & {"numba", "numpy", "polars", "flask", "sqlalchemy"}


def test_the_commands_know_every_role_and_the_request_limit():
    assert {role.name for role in fields(Roles)} <= {option.name for option in training.train.params}
    assert scoring.REQUEST_BYTES == MAX_PREDICT_BYTES


def test_train_chooses_a_method_and_prints_its_metrics_and_warnings(stolp, server):
    result = stolp("train", "loans.csv", "--target", "defaulted", "--model", "chosen")
    version = server.http.get("/v1/models/chosen/versions/1").json()
    assert version["lineage"]["request"]["method"] == "auto"
    assert "chosen, version 1 (champion)" in result.stdout
    assert f"{version['metrics']['auc']:.3f}" in result.stdout
    assert "Warning: 'application' is left out" in result.stderr


def test_train_sends_roles_and_typed_parameters(stolp):
    rows = "".join(f"{row % 7 - 2},{row % 3},{row % 5},m,{row % 2}\n" for row in range(60))
    options = "-m typed -t bad --method pillars -p variant=published -p max-pillars=7 -p accuracy=0.5 --json"
    roles = "--positive-class 0 --categorical code --ignore noise,sex --special-values score=-2,-1 --seed 4"
    result = stolp("train", "-", *options.split(), *roles.split(), input="score,code,noise,sex,bad\n" + rows)
    version = json.loads(result.stdout)
    assert {"variant": "published", "max_pillars": 7, "accuracy": 0.5}.items() <= version["params"].items()
    assert (version["positive_class"], version["seed"]) == (0, 4)
    assert version["columns"] == [
        {"name": "score", "type": "number", "special_values": [-2, -1]},
        {"name": "code", "type": "category", "levels": [0, 1, 2]},
    ]


def test_a_refused_training_lists_each_fault_and_leaves_no_data_set(stolp, server):
    before = count_datasets(server)
    lines = stolp(*TRAIN, "-m", "no", "--ignore", "a,b", code=3).stderr.splitlines()
    assert [line.split(maxsplit=1) for line in lines[-2:]] == [
        ["ignore", "The table has no column 'a'."],
        ["ignore", "The table has no column 'b'."],
    ]
    assert count_datasets(server) == before


def test_methods_come_from_the_service(stolp):
    assert set(json.loads(stolp("methods", "--json").stdout)) == set(TRAINERS)
    assert "city_block, euclidean" in stolp("methods", "pillars").stdout
    assert "own-space" in stolp(*TRAIN, "-m", "no", "--method", "forest", code=3).stderr


def test_ctrl_c_cancels_the_job_behind_the_progress_bar(stolp, server):
    fit = server.suspended_fit(dataset=server.upload(LOANS), **ROLES)
    screen, terminal = pty.openpty()
    settings = environment(url=server.url, key=ADMIN_KEY) | {"TERM": "xterm"}
    shown = b""
    with subprocess.Popen([STOLP, *TRAIN, "-m", "halted"], env=settings, stderr=terminal) as command:
        os.close(terminal)
        while b"queued" not in shown and b"running" not in shown:
            shown += os.read(screen, 4096)
        command.send_signal(signal.SIGINT)
        assert command.wait(PATIENCE) == 130
    os.close(screen)
    with suppress(psutil.NoSuchProcess):
        fit.resume()
    (job,) = until(lambda: server.http.get("/v1/jobs?model=halted").json()["items"])
    assert job["status"] == "cancelled"


def test_a_file_past_the_limit_is_scored_alike_as_a_job_that_leaves_nothing(
    stolp, server, tmp_path, monkeypatch
):
    direct = stolp("predict", "loans.csv", "-m", "loans").stdout_bytes
    written = [float(row["probability"]) for row in csv.DictReader(io.StringIO(direct.decode()))]
    assert written == [row["probability"] for row in server.predict("loans", LOANS)]
    before = count_datasets(server)
    monkeypatch.setattr(scoring, "REQUEST_BYTES", len(LOANS) - 1)
    assert "as a job" in stolp("predict", "loans.csv", "-m", "loans", "-o", "out.csv").stderr
    assert (tmp_path / "out.csv").read_bytes() == direct
    assert count_datasets(server) == before


def test_the_rows_warnings_are_counted_on_the_screen(stolp):
    result = stolp("predict", "-", "-m", "loans", input=LOANS.replace(b",rent,", b",boat,"))
    assert f"not seen in training, scored as neutral. Rows: {LOANS.count(b',rent,')}." in result.stderr


@pytest.mark.parametrize("way", [(), ("--job",)])
def test_a_failed_prediction_leaves_the_old_output_alone(stolp, tmp_path, way):
    (tmp_path / "out.csv").write_text("old")
    stolp("predict", "-", "-m", "loans", "-o", "out.csv", *way, input="a,b\n1,2\n", code=3)
    assert (tmp_path / "out.csv").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["loans.csv", "out.csv"]


def test_a_version_is_exported_imported_listed_and_promoted(stolp, monkeypatch):
    stolp("export", "loans")
    for _ in range(3):
        stolp("import", "loans-1.stolp", "-m", "copy")
    stolp("promote", "copy", "2")
    monkeypatch.setattr(client, "PAGE", 2)
    rows = [line.split()[:2] for line in stolp("models", "copy").stdout.splitlines()[1:]]
    assert rows == [["3", "pillars"], ["2", "champion"], ["1", "pillars"]]
    listed = json.loads(stolp("models", "copy", "--json").stdout)["items"][0]["metrics"]
    whole = json.loads(stolp("inspect", "copy", "--json").stdout)["metrics"]
    assert listed["auc"] == whole["auc"]
    assert "roc" in whole.keys() - listed.keys()
    assert "champion=2" in stolp("models").stdout
    assert "copy, version 2 (champion)" in stolp("inspect", "copy").stdout
    assert json.loads(stolp("inspect", "copy", "--structure").stdout)["pillars"]


def test_a_new_key_works_within_its_role_until_it_is_revoked(stolp):
    secret = stolp("keys", "create", "desk").stdout.strip()
    assert "pillars" in stolp("inspect", "loans", key=secret).stdout
    stolp("models", key=secret, code=4)
    (key_id,) = [line.split()[0] for line in stolp("keys", "list").stdout.splitlines() if "desk" in line]
    stolp("keys", "revoke", key_id)
    assert "STOLP_KEY" in stolp("inspect", "loans", key=secret, code=4).stderr


def test_other_peoples_text_is_neither_markup_nor_an_escape(stolp, server):
    server.http.put("/v1/models/odd", json={"description": "[/bold] :smile: \x1b[2J\x9b\n"})
    assert r"[/bold] :smile: \x1b[2J\x9b\n" in stolp("models").stdout


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("predict absent.csv -m loans", 2),
        ("predict loans.csv -m loans -o loans.csv", 2),
        ("predict loans.csv -m loans -o no/such/folder.csv", 1),
        ("import loans.csv -m loans", 3),
        ("inspect loans/versions/1", 3),
        ("inspect loans 9", 5),
        ("promote loans 1 --approve", 4),
    ],
)
def test_the_exit_code_tells_the_kind_of_failure(stolp, arguments, code):
    assert "Error" in stolp(*arguments.split(), code=code).stderr


def test_with_json_a_failure_is_a_problem_document(stolp):
    assert json.loads(stolp("inspect", "absent", "--json", code=5).stderr)["status"] == 404


def test_a_service_that_is_down_is_named(stolp):
    url = f"http://127.0.0.1:{free_port()}"
    assert url in stolp("models", "--url", url, code=7).stderr
