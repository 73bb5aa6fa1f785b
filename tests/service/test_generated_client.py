"""openapi-python-client needs older libraries than ours, so it runs in an environment of its own."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from stolp_service.loan_book import loan_book
from tests.service.running import ADMIN_KEY, LOANS, PATIENCE, serving

pytestmark = pytest.mark.slow

GENERATOR = os.environ.get("STOLP_TEST_GENERATOR")
DESCRIPTION = Path(__file__).parents[2] / "openapi.yaml"


@pytest.mark.skipif(not GENERATOR, reason="STOLP_TEST_GENERATOR names no environment with the generator")
def test_a_generated_client_uploads_trains_and_predicts(tmp_path):
    def run(program, *arguments):
        command = [Path(GENERATOR) / "bin" / program, *arguments]
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, timeout=PATIENCE)

    (tmp_path / "generator.yaml").write_text("post_hooks: []")
    options = ["--meta=none", "--config=generator.yaml", "--output-path=stolp_client"]
    run("openapi-python-client", "generate", f"--path={DESCRIPTION}", *options)
    generated = {module.stem for module in tmp_path.glob("stolp_client/api/*/[a-z]*.py")}
    assert generated == set(re.findall(r"operationId: (\w+)", DESCRIPTION.read_text(encoding="utf-8")))

    (tmp_path / "loans.csv").write_bytes(LOANS)
    record = json.dumps({name: values[0] for name, values in loan_book(200).items()})
    with serving(tmp_path) as server:
        program = Path(__file__).with_name("generated_client.py")
        answer = run("python", program, server.url, ADMIN_KEY, "loans.csv", record)
        assert json.loads(answer) == server.predict("loans", f"[{record}]", explain=True)
