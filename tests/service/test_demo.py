import json
import re
import shutil
import stat
import subprocess

import numpy as np
import pytest
from click.testing import CliRunner

from stolp_core.methods import METHODS
from stolp_service.cli import main
from stolp_service.loan_book import NO_BUREAU_FILE, loan_book
from stolp_service.tables import write_csv
from tests.service.running import environment, serving

pytestmark = pytest.mark.slow


def printed_command(server):
    server.wait_for("/predict")
    return re.search(r"^ *curl (?:.*\\\n)*.*", server.output(), re.MULTILINE)[0]


def answer(command, **settings):
    shell = subprocess.run(command, shell=True, env=environment(**settings), capture_output=True, check=True)
    return json.loads(shell.stdout)


@pytest.mark.skipif(not shutil.which("curl"), reason="install curl")
def test_every_start_of_the_demo_prints_a_command_that_gets_the_same_prediction(tmp_path):
    with serving(tmp_path, "--demo", admin_key=None) as server:
        first_command = printed_command(server)
        first = answer(first_command)
        assert "synthetic" in server.output()
    assert 0 < first["predictions"][0]["probability"] < 1
    assert first["predictions"][0]["decision"] in ("approve", "refer", "decline")
    assert stat.S_IMODE((tmp_path / ".stolp").stat().st_mode) == 0o700

    port = server.settings["port"]
    with serving(tmp_path, "--demo", admin_key=None, port=port) as server:
        assert answer(printed_command(server))["predictions"] == first["predictions"]
        assert answer(first_command)["predictions"] == first["predictions"]

    with serving(tmp_path, "--demo") as server:
        key = server.settings["admin_key"]
        assert answer(printed_command(server), admin_key=key)["predictions"] == first["predictions"]
        assert key not in server.output()
        assert server.http.get("/v1/jobs").json()["total"] == len(METHODS)


def test_the_loan_book_follows_its_seed():
    assert loan_book(50, seed=1) == loan_book(50, seed=1) != loan_book(50, seed=2)


def test_the_loan_book_command_prints_the_demos_table_or_a_riskier_one():
    def printed(*options):
        return CliRunner().invoke(main, ["loan-book", *options]).stdout_bytes

    assert printed() == write_csv(loan_book())
    assert printed("--downturn").count(b",1\r\n") > 1.3 * printed().count(b",1\r\n")


def test_the_loan_books_risk_follows_the_bureau_score_and_its_special_code():
    book = loan_book()
    score, defaulted = np.array(book["bureau_score"]), np.array(book["defaulted"])
    assert defaulted[score > 700].mean() < defaulted.mean() < defaulted[score == NO_BUREAU_FILE].mean()
