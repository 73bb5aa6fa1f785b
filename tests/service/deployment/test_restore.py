"""A backup under load and its restore, by the deployment page's own commands."""

import subprocess
from contextlib import closing

import pytest
from sqlalchemy import update

from stolp_service.database import Database
from stolp_service.schema import Job, now
from tests.service.databases import ENGINES, new_database
from tests.service.deployment.programs import PATH, documented, program
from tests.service.faults.callers import calling
from tests.service.running import LOANS, ROLES, environment, serving

pytestmark = pytest.mark.slow

COMMANDS = {
    "sqlite": ("sqlite3", "VACUUM INTO", "install -m 600"),
    "postgresql": ("pg_dump", "pg_dump", "pg_restore"),
}


def run(words, folder, **settings):
    env = environment(**settings) | {"PATH": PATH}
    subprocess.run(["sh", "-ec", documented(words)], cwd=folder, env=env, check=True)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_restored_backup_answers_replays_and_finishes_its_jobs(engine, tmp_path, model_file):
    tool, backup, restore = COMMANDS[engine]
    program(tool)
    old, new = tmp_path / "old", tmp_path / "new"

    with new_database(engine, old) as url, serving(tmp_path, database_url=url, data_dir=old) as server:
        server.http.post("/v1/models/loans/import", content=model_file).raise_for_status()
        request = {"dataset": server.upload(LOANS), **ROLES}
        fit = server.suspended_fit(**request)
        jobs = [server.started(server.submit("later", **request)), server.submit("later", **request)]
        models, scores = server.http.get("/v1/models").json(), server.predict("warm-up", LOANS)
        with calling(server) as callers:
            answers = list(callers.answers)
            run(backup, tmp_path, database_url=url, data_dir=old)
            callers.await_answers()
        assert callers.refusals == callers.broken == []
        fit.resume()
    assert [file.stat().st_mode & 0o777 for file in tmp_path.glob("backup.*")] == [0o600]

    with new_database(engine, new) as url:
        run(restore, tmp_path, database_url=url, data_dir=new)
        with closing(Database(url)) as database, database.write() as session:
            session.execute(update(Job).values(lease_until=now()))  # spares the wait for the lease to end
        with serving(tmp_path, database_url=url, data_dir=new, admin_key=None) as server:
            for model in models["items"]:
                assert model in server.http.get("/v1/models").json()["items"]
            assert server.predict("warm-up", LOANS) == scores
            for answer in answers:
                replay = server.http.post(f"/v1/decisions/{answer['request_id']}/replay").json()
                assert (replay["identical"], replay["predictions"]) == (True, answer["predictions"])
            assert sorted(server.finished(job)["version"] for job in jobs) == [1, 2]
            assert server.http.get("/v1/models/later/versions").json()["total"] == 2
