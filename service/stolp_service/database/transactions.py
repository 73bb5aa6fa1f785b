"""One process's connections, and the transactions on them."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from sqlalchemy import Connection, func, make_url, select, text
from sqlalchemy.orm import Session

from stolp_service.database import sqlite
lazy from stolp_service.database import postgresql  # only its users hold its driver in memory

_SCHEMA_LOCK = 0x53746F6C70  # any number that other users of the server are unlikely to lock


class Database:
    """A pool of connections. Make one in each process, after any fork.

    PostgreSQL's pool is small, so a thread must end one session before it opens another. Sessions also
    queue for a share of it, so all that scoring reads goes through `engine.connect` instead.
    """

    def __init__(self, url: str) -> None:
        address = make_url(url)
        self.is_sqlite = address.get_backend_name() == "sqlite"
        self._turn: AbstractContextManager[None]
        if self.is_sqlite:
            self.engine, self._turn = sqlite.engine_for(address), nullcontext()
        else:
            self.engine, self._turn = postgresql.engine_for(address), postgresql.Turn()
        self._impatient: sqlite3.Connection | None = None

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A session whose statements each see all that is committed. What it loads outlives it."""
        with self._turn, Session(self.engine) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that commits unless an error leaves it. Keep it short: SQLite has one writer."""
        with self._turn, Session(self.engine, expire_on_commit=False) as session, session.begin():
            if self.is_sqlite:
                sqlite.begin(session.connection())
            yield session
        if self.is_sqlite:
            sqlite.checkpoint(self.engine)

    @contextmanager
    def write_rows(self, at_once: bool = False) -> Iterator[Connection]:
        """The same without the ORM, which costs more than a small commit.

        With `at_once` it raises `Busy` rather than wait for a network, or more than a moment for the lock.
        """
        if at_once and not self.is_sqlite:
            raise sqlite.Busy
        with self.engine.begin() as connection:
            if self.is_sqlite:
                sqlite.begin(connection, at_once)
            yield connection
        if self.is_sqlite:
            sqlite.checkpoint(self.engine)

    @contextmanager
    def change_schema(self) -> Iterator[Session]:
        """A transaction for one process at a time. On PostgreSQL the others wait without a limit."""
        with self.write() as session:
            if not self.is_sqlite:
                session.execute(text("SET LOCAL lock_timeout = 0"))
                session.execute(select(func.pg_advisory_xact_lock(_SCHEMA_LOCK)))
            yield session

    def glance(self, query: str) -> Any:
        """The query's first row if it can be had without waiting, else None. Only one thread may call it."""
        if not self.is_sqlite:
            return None
        try:
            if self._impatient is None:
                file = self.engine.url.database or ""
                self._impatient = sqlite3.connect(file, timeout=0, check_same_thread=False)
            return self._impatient.execute(query).fetchone()
        except sqlite3.Error:
            return None

    def close(self) -> None:
        """Close the connections."""
        if self._impatient:
            self._impatient.close()
        self.engine.dispose()
