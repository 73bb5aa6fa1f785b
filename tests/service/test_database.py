import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from datetime import timedelta
from pathlib import Path

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import exc, make_url, select, text

import stolp_service.monitoring.schema  # noqa: F401  (declares its tables)
from stolp_service.database import Database, is_migrated, migrate, postgresql, sqlite
from stolp_service.errors import Conflict
from stolp_service.jobs.queue import Queue
from stolp_service.schema import Alias, Base, Job, RegisteredModel, now
from stolp_service.settings import Settings
from stolp_service.state import State
from tests.service.running import until

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
on_postgresql = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)

OUR_CONNECTIONS = "pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'"
MIGRATE_ON_CUE = """
import sys
from stolp_service.database import Database, migrate
print(flush=True)
migrate(Database(sys.stdin.read()))
"""


def test_the_migrations_build_exactly_the_schema(database):
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_processes_that_start_together_all_migrate(database_url):
    command = [sys.executable, "-c", MIGRATE_ON_CUE]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen(command, **pipes) for _ in range(3)]
    for process in processes:
        with process.stdout:
            process.stdout.readline()
    for process in processes:
        with process.stdin:
            process.stdin.write(database_url)
    assert [process.wait() for process in processes] == [0, 0, 0]
    database = Database(database_url)
    assert is_migrated(database)
    database.close()


def test_a_transaction_that_breaks_a_foreign_key_leaves_nothing(database):
    def write():
        with database.write() as session:
            session.add(RegisteredModel(name="loans"))
            session.flush()
            session.add(Alias(model="loans", name="champion", version=1))

    with pytest.raises(exc.IntegrityError):
        write()
    with database.read() as session:
        assert session.scalar(select(RegisteredModel)) is None


def test_times_come_back_in_utc_and_any_error_text_can_be_stored(database):
    moment = now()
    job = Job(kind="train", model="m", request={}, author="a", author_key_id="k", error="a\0b\ud800")
    job.lease_until = moment
    with database.write() as session:
        session.add(job)
    with database.read() as session:
        stored = session.get_one(Job, job.id)
    assert (stored.lease_until, stored.lease_until.utcoffset()) == (moment, timedelta(0))
    assert stored.error == "a?b?"


@on_sqlite
def test_sqlite_logs_ahead_and_syncs_every_commit(database):
    with database.read() as session:
        assert session.scalar(text("PRAGMA journal_mode")) == "wal"
        assert session.scalar(text("PRAGMA synchronous")) == 2
        assert session.scalar(text("PRAGMA fullfsync")) == 1


@on_sqlite
def test_sqlite_is_checkpointed_only_under_the_write_lock_and_its_log_stays_short(database):
    file = Path(database.engine.url.database)
    with database.engine.connect() as connection:
        connection.exec_driver_sql("CREATE TABLE ballast (bytes BLOB)")
        connection.exec_driver_sql(f"INSERT INTO ballast VALUES (zeroblob({2 * sqlite.LOG_BYTES}))")
    with database.write():
        sqlite.checkpoint(database.engine)
        assert file.stat().st_size < sqlite.LOG_BYTES
    assert file.stat().st_size > 2 * sqlite.LOG_BYTES
    with database.write_rows() as connection:
        connection.exec_driver_sql("INSERT INTO ballast VALUES (1)")
    assert Path(f"{file}-wal").stat().st_size <= sqlite.LOG_BYTES


@on_sqlite
def test_an_sqlite_without_returning_is_refused_by_its_version(database, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(Conflict, match=r"needs SQLite 3\.35"):
        migrate(database)


def opened(url, **query):
    return closing(Database(make_url(url).update_query_dict(query).render_as_string(hide_password=False)))


@on_postgresql
@pytest.mark.parametrize(
    ("setting", "inherited", "used"),
    [
        ("synchronous_commit", "off", "on"),
        ("synchronous_commit", "remote_apply", "remote_apply"),
        ("default_transaction_isolation", "serializable", "read committed"),
        ("lock_timeout", "7s", "7s"),
        ("DateStyle", "German, DMY", "ISO, DMY"),
    ],
)
def test_postgresqls_settings_are_overridden_only_where_they_break_a_promise(
    database_url, setting, inherited, used
):
    with opened(database_url) as database, database.write() as session:
        session.execute(text(f"ALTER DATABASE {database.engine.url.database} SET {setting} = '{inherited}'"))
    with opened(database_url) as database:
        for _ in range(2):  # the first ends in a rollback
            with database.read() as session:
                assert session.scalar(text(f"SHOW {setting}")) == used


@pytest.mark.parametrize("database_url", ["no-encoding"], indirect=True)
def test_a_database_made_without_a_locale_stores_any_text(database):
    with database.write() as session:
        session.add(RegisteredModel(name="loans", description="Займы"))
    with database.read() as session:
        assert session.scalar(select(RegisteredModel.description)) == "Займы"


@pytest.mark.parametrize("database_url", ["latin-1"], indirect=True)
def test_a_database_that_cannot_store_every_text_is_refused(database_url):
    with opened(database_url) as database, pytest.raises(Conflict, match="LATIN1"):
        migrate(database)


@pytest.mark.parametrize("name", ["feature%2Fscores", "why?"])
def test_sqlites_file_is_in_the_data_folder_whatever_its_name(tmp_path, name):
    (folder := tmp_path / name).mkdir()
    with closing(Database(Settings(data_dir=folder).database_url)) as database:
        migrate(database)
    assert (folder / "stolp.db").exists()


@on_postgresql
def test_postgresql_has_time_limits_and_those_of_the_url_win(database_url):
    def limits(**query):
        with opened(database_url, **query) as database, database.read() as session:
            given = session.connection().connection.driver_connection.info.get_parameters()
            shown = [session.scalar(text(f"SHOW {name}")) for name in ("lock_timeout", "tcp_keepalives_idle")]
            return given["connect_timeout"], given["tcp_user_timeout"], *shown

    assert limits() == ("5", "30000", "30s", "10")
    own = {"connect_timeout": "9", "tcp_user_timeout": "8000", "options": "-c lock_timeout=0"}
    assert limits(**own) == ("9", "8000", "0", "10")


@on_postgresql
def test_a_slow_statement_on_a_live_server_is_waited_for(database, monkeypatch):
    monkeypatch.setattr(postgresql, "QUIET_SECONDS", 0.01)
    with database.read() as session:
        assert session.scalar(text("SELECT 1 FROM pg_sleep(0.3)")) == 1


@on_postgresql
def test_a_migration_is_awaited_past_the_limit_on_locks(database, database_url):
    def set_up():
        with opened(database_url, options="-c lock_timeout=1") as other, other.change_schema():
            return True

    def has_waited():
        waiting = "wait_event = 'advisory' AND now() - query_start > '50 ms' AND datname = current_database()"
        with database.engine.connect() as connection:
            return connection.scalar(text(f"SELECT count(*) FROM pg_stat_activity WHERE {waiting}"))

    with ThreadPoolExecutor(1) as pool, database.change_schema():
        second = pool.submit(set_up)
        until(lambda: second.done() or has_waited())
    assert second.result()


@on_postgresql
def test_sessions_leave_connections_for_scoring(database, monkeypatch):
    monkeypatch.setattr(postgresql, "WAIT_SECONDS", 0.01)
    with ExitStack() as held:
        for _ in range(postgresql.SESSIONS):
            held.enter_context(database.read()).connection()
        with pytest.raises(exc.TimeoutError):
            held.enter_context(database.read())
        with database.write_rows():
            State(database).refreshed()


@on_postgresql
def test_many_threads_share_five_connections(database):
    def work(number):
        with closing(Queue(database)) as queue:
            queue.send(str(number))
            with database.write_rows() as connection:
                return connection.scalar(text(f"SELECT count(*) FROM pg_sleep(0.02), {OUR_CONNECTIONS}"))

    Queue(database).set_up()
    until(lambda: work(0) == 1)
    with ThreadPoolExecutor(24) as pool:
        assert max(pool.map(work, range(48))) <= 5
    with closing(Queue(database)) as queue:
        assert queue.waiting() == set(map(str, range(48)))


@on_postgresql
def test_the_queue_replaces_lost_connections_and_keeps_its_messages(database):
    def received():
        with suppress(psycopg.OperationalError):
            return [queue.receive()]

    with closing(Queue(database)) as queue:
        queue.set_up()
        assert queue.receive() is None
        queue.send("job")
        with database.read() as session:
            others = f"{OUR_CONNECTIONS} AND pid != pg_backend_pid()"
            assert session.scalars(text(f"SELECT pg_terminate_backend(pid, 60000) FROM {others}")).all()
        assert [received() for _ in range(4)] == [None, ["job"], None, [None]]  # each of two fails once


def test_a_big_machine_starts_few_web_workers_on_postgresql_unless_told(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    assert Settings().workers == 64
    assert Settings(database_url="postgresql:///loans").workers == 8
    assert Settings(database_url="postgresql:///loans", workers=20).workers == 20
