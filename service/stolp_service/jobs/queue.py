"""Huey's queue, beside the registry. A message is a job's id as plain bytes, so nothing is unpickled.

A message may be lost or repeated: `attempts.reap` sends it again, and only one `attempts.claim` succeeds.
"""

import time
from typing import cast

from huey.storage import PostgresStorage, SqliteStorage
from sqlalchemy import func, select

from stolp_service.database import Database

POLL_SECONDS = 0.02
_SET_UP_LOCK = 0x53746F6C71


class Queue:
    """A connection to the queue, opened on first use."""

    def __init__(self, database: Database) -> None:
        self._database = database
        url = database.engine.url
        if database.is_sqlite:
            self._storage = SqliteStorage("jobs", filename=f"{url.database}.queue", create_tables=False)
        else:
            _, parameters = database.engine.dialect.create_connect_args(url)
            self._storage = PostgresStorage("jobs", read_timeout=0.5, create_tables=False, **parameters)

    def set_up(self) -> None:
        """Create huey's tables where they are missing. Processes that start together take turns."""
        with self._database.write() as session:
            if not self._database.is_sqlite:
                session.execute(select(func.pg_advisory_xact_lock(_SET_UP_LOCK)))
            self._storage.initialize_schema()

    def send(self, job_id: str) -> None:
        self._storage.enqueue(job_id.encode())

    def receive(self) -> str | None:
        """The next job's id, or None after a short wait. PostgreSQL wakes its listeners; SQLite is polled."""
        if message := self._storage.dequeue():
            return cast(bytes, message).decode()
        if not self._storage.blocking:
            time.sleep(POLL_SECONDS)
        return None

    def waiting(self) -> set[str]:
        return {message.decode() for message in self._storage.enqueued_items()}

    def close(self) -> None:
        self._storage.close()
