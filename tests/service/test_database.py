import subprocess
import sys
from datetime import timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import select, text
from sqlalchemy.exc import IntegrityError

import stolp_service.monitoring.schema  # noqa: F401  (declares its tables)
from stolp_service.database import Database, is_migrated
from stolp_service.schema import Alias, Base, Job, RegisteredModel, now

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

    with pytest.raises(IntegrityError):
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


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_sqlite_logs_ahead_and_syncs_every_commit(database):
    with database.read() as session:
        assert session.scalar(text("PRAGMA journal_mode")) == "wal"
        assert session.scalar(text("PRAGMA synchronous")) == 2
