"""Huey's queue, beside the registry. A message is a job's id as plain bytes, so nothing is unpickled.

A message may be lost or repeated: `attempts.reap` sends it again, and only one `attempts.claim` succeeds.
"""

import time
from functools import partial
from typing import cast

from huey.storage import PostgresStorage, SqliteStorage

from stolp_service.database import Database
lazy from stolp_service.database.postgresql import connect

NAME = "jobs"
POLL_SECONDS = 0.02
LISTEN_SECONDS = 0.5  # a notice that was missed delays a job no longer than this


class Queue:
    """A connection to the queue, opened on first use. Huey replaces one that was lost at the next use."""

    def __init__(self, database: Database) -> None:
        self._database = database
        url = database.engine.url
        if database.is_sqlite:
            # A write-ahead log would need the care of `sqlite.checkpoint`.
            self._storage = SqliteStorage(
                NAME, filename=f"{url.database}.queue", journal_mode="delete", create_tables=False
            )
        else:
            _, parameters = database.engine.dialect.create_connect_args(url)
            self._storage = PostgresStorage(
                NAME,
                connection=partial(connect, parameters),
                read_timeout=LISTEN_SECONDS,
                create_tables=False,
            )

    def set_up(self) -> None:
        """Create huey's tables where they are missing. Processes that start together take turns."""
        with self._database.change_schema():
            self._storage.initialize_schema()

    def send(self, job_id: str) -> None:
        """On PostgreSQL it borrows from the pool, so that a burst of requests opens no more connections."""
        if self._database.is_sqlite:
            self._storage.enqueue(job_id.encode())
            return
        with self._database.read() as session:
            lent = session.connection(execution_options={"isolation_level": "AUTOCOMMIT"}).connection
            storage = PostgresStorage(NAME, connection=lambda: lent.driver_connection, create_tables=False)
            storage.enqueue(job_id.encode())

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
