"""The commands, as processes: starting, restarting, stopping and failing to start."""

import json
import os
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from tests.service.running import (
    LOANS,
    ROLES,
    Command,
    Server,
    environment,
    free_port,
    has_ended,
    serving,
    until,
)

pytestmark = pytest.mark.slow


def test_a_restart_keeps_the_answers_and_finishes_the_interrupted_job(tmp_path, database_url):
    with serving(tmp_path, database_url=database_url) as server:
        dataset = server.upload(LOANS)
        server.train("loans", dataset=dataset, **ROLES)
        before = server.predict("loans", LOANS)
        server.suspended_fit(dataset=dataset, **ROLES)
        interrupted = server.started(server.submit("loans", dataset=dataset, **ROLES))
        family = server.descendants()
        assert server.stop() == 0
        assert all(map(has_ended, family))

    with serving(tmp_path, database_url=database_url, port=server.settings["port"]) as server:
        assert server.predict("loans", LOANS) == before
        assert server.finished(interrupted)["version"] == 2


def test_the_parts_run_as_separate_commands(tmp_path, database_url):
    with Command(tmp_path, "migrate", database_url=database_url) as migration:
        assert migration.process.wait() == 0
    with serving(tmp_path, "--no-worker", database_url=database_url, data_dir="api") as server:
        job = server.submit("loans", dataset=server.upload(LOANS), **ROLES)
        with Command(tmp_path, "worker", database_url=database_url, data_dir="worker") as worker:
            assert server.finished(job)["version"] == 1
            fit = worker.fit_process()
            assert worker.stop(signal.SIGINT) == 0
            assert has_ended(fit)


def test_a_job_past_its_time_fails_and_its_process_is_killed(tmp_path):
    with serving(tmp_path, job_seconds=2) as server:
        dataset = server.upload(LOANS)
        server.wait_for("worker ready")
        (fit := server.fit_process()).suspend()
        job = server.finished(server.submit("loans", dataset=dataset, **ROLES))
        assert (job["status"], job["error"]) == ("failed", "The job ran past its limit of 2 seconds.")
        until(lambda: has_ended(fit))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=lambda how: how.name)
def test_no_process_outlives_the_server(tmp_path, how):
    with serving(tmp_path) as server:
        server.fit_process()
        family = server.descendants()
        server.stop(how)
        until(lambda: all(map(has_ended, family)))
        assert "Traceback" not in server.output()


def test_a_server_stops_while_it_compiles(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))
    with Server(tmp_path) as server:
        until(lambda: any(tmp_path.glob("kernels/*/*.nbc")))
        assert server.stop() == 0
        assert "Traceback" not in server.output()


def test_the_supervisor_has_no_database_connection_for_its_children_to_inherit(tmp_path, database_url):
    with serving(tmp_path, "--no-worker", database_url=database_url) as server:
        supervisor = psutil.Process(server.process.pid)
        assert [file for file in supervisor.open_files() if "stolp.db" in file.path] == []
        assert supervisor.net_connections() == []


def test_a_server_loads_no_library_that_scoring_does_not_need_and_can_import_it_later():
    script = """
import sys
from stolp_service import loading
with loading.for_good():
    import stolp_service.server, stolp_service.web, stolp_service.jobs.worker
print(*sys.modules)
import rich
"""
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"rich", "gevent", "httpx", "polars", "plotly", "scipy.linalg", "alembic"} & set(modules)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the idle class")
def test_every_thread_of_a_fit_gives_way_to_scoring_but_the_keeper_of_its_lease_does_not(tmp_path):
    with serving(tmp_path) as server:
        server.wait_for("worker ready")
        fit = server.fit_process()
        assert {os.sched_getscheduler(thread.id) for thread in fit.threads()} == {os.SCHED_IDLE}
        assert os.sched_getscheduler(fit.ppid()) == os.sched_getscheduler(0)


def test_a_fit_process_that_cannot_even_record_a_failure_logs_no_message(tmp_path):
    command = [sys.executable, "-m", "stolp_service.jobs.runner"]
    without_tables = environment(database_url=f"sqlite:///{tmp_path / 'empty.db'}")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=without_tables, bufsize=0, **pipes) as fit:
        fit.stdin.write(b'["job", 1]\n')
        log = fit.stderr.read()
    assert json.loads(log.splitlines()[-1])["exception"] == "sqlalchemy.exc.OperationalError"
    assert b"no such table" not in log


def failure(folder, **settings):
    with Server(folder, **settings) as server:
        assert server.process.wait() == 1
        assert "Traceback" not in server.output()
        return server.output()


def test_a_busy_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert f"Cannot listen on 127.0.0.1 port {port}" in failure(tmp_path, port=port)


@pytest.mark.parametrize("url", ["sesame", "mysql://me:sesame@127.0.0.1/loans", "sqlite://"])
def test_an_unusable_database_url_is_explained_and_not_repeated(tmp_path, url):
    output = failure(tmp_path, database_url=url)
    assert "postgresql://user@host/name" in output
    assert "sesame" not in output


def test_a_database_that_does_not_answer_is_named_without_its_password(tmp_path):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{silent.getsockname()[1]}/loans"
        output = failure(tmp_path, database_url=f"postgresql://me:sesame@{place}?password=sesame")
    assert place in output
    assert "sesame" not in output


def test_the_command_line_starts_without_the_heavy_libraries():
    script = "import sys, stolp_service.cli; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert not {"flask", "numba", "numpy", "sqlalchemy"} & set(modules.split())


def test_two_servers_that_start_together_never_share_a_port(tmp_path):
    folders = [tmp_path / name for name in "ab"]
    for folder in folders:
        folder.mkdir()
    port = free_port()
    with (
        Server(folders[0], "--no-worker", port=port) as one,
        Server(folders[1], "--no-worker", port=port) as other,
    ):
        ended = until(lambda: [server for server in (one, other) if server.process.poll() is not None])
        (survivor,) = {one, other} - set(ended)
        assert ended[0].process.returncode == 1
        survivor.wait_for("Stolp is ready")
        assert survivor.http.get("/health/ready").status_code == 200
