"""Transactions on SQLite or PostgreSQL, and the migration of either."""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any, Generic, TypeVar

from sqlalchemy import Connection, Select, create_engine, event, func, inspect, make_url, select, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import DeclarativeBase, Session

from stolp_migrations import HEAD
from stolp_service.errors import Conflict, Unavailable

Item = TypeVar("Item")

SQLITE_WAIT_SECONDS = 30
MOMENT_SECONDS = 0.005  # enough for another worker's commit
SPIN_SECONDS = 0.001  # a core that has gone to sleep wakes later than a quick commit ends
MAX_REBUILT_BYTES = 256 * 2**20  # writers wait while a file is rebuilt
ROWS_PER_INSERT = 64
_MIGRATION_LOCK = 0x53746F6C70  # any number that other users of the server are unlikely to lock


class Busy(Exception):
    """What was asked for at once would take waiting. Nothing has been done."""


class Database:
    """A pool of connections. Make one in each process, after any fork."""

    def __init__(self, url: str) -> None:
        address = make_url(url)
        if address.drivername in {"postgres", "postgresql"}:
            address = address.set(drivername="postgresql+psycopg")
        self.is_sqlite = address.get_backend_name() == "sqlite"
        self.engine = create_engine(
            address,
            hide_parameters=True,
            pool_size=16,  # a connection for each of a web worker's threads, opened when first needed
            pool_pre_ping=not self.is_sqlite,
            connect_args={"timeout": SQLITE_WAIT_SECONDS} if self.is_sqlite else {},
        )
        if self.is_sqlite:
            event.listen(self.engine, "connect", _configure_sqlite)
        self._impatient: sqlite3.Connection | None = None

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A session whose statements each see all that is committed. What it loads outlives it."""
        with Session(self.engine) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that commits unless an error leaves it. Keep it short: SQLite has one writer."""
        with Session(self.engine, expire_on_commit=False) as session, session.begin():
            if self.is_sqlite:
                _begin(session.connection())
            yield session

    @contextmanager
    def write_rows(self, at_once: bool = False) -> Iterator[Connection]:
        """The same without the ORM, which costs more than a small commit.

        With `at_once` it raises `Busy` rather than wait for a network, or more than a moment for the lock.
        """
        if at_once and not self.is_sqlite:
            raise Busy
        with self.engine.begin() as connection:
            if self.is_sqlite:
                _begin(connection, at_once)
            yield connection

    def glance(self, query: str) -> Any:
        """The query's first row if it can be had without waiting, else None. Only one thread may call it."""
        if not self.is_sqlite:
            return None
        try:
            if self._impatient is None:
                self._impatient = sqlite3.connect(self.engine.url.database or "", 0, check_same_thread=False)
            return self._impatient.execute(query).fetchone()
        except sqlite3.Error:
            return None

    def close(self) -> None:
        """Close the connections."""
        if self._impatient:
            self._impatient.close()
        self.engine.dispose()


@dataclass(frozen=True)
class Listing(Generic[Item]):
    """One page of a list, and the length of the whole."""

    items: list[Item]
    total: int


def listing(session: Session, query: Select[Item], limit: int, offset: int) -> Listing[Item]:
    """One page of an ordered query."""
    total = session.execute(select(func.count()).select_from(query.order_by(None).subquery())).scalar_one()
    return Listing(list(session.scalars(query.limit(limit).offset(offset))), total)


def insert_into(
    writer: Session | Connection, table: type[DeclarativeBase]
) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    bind = writer.get_bind() if isinstance(writer, Session) else writer
    return sqlite.insert(table) if bind.dialect.name == "sqlite" else postgresql.insert(table)


def insert_rows(
    connection: Connection, into: str, rows: Sequence[Sequence[object]], ending: str = ""
) -> set[Any]:
    """`INSERT INTO into VALUES rows ending`, where `into` is a table with its list of columns.

    Returns the values of any one column that `ending` is `RETURNING`.
    `executemany` would give up the GIL for each row, and wait to get it back while holding SQLite's lock.
    """
    mark = "?" if connection.dialect.name == "sqlite" else "%s"
    returned: set[Any] = set()
    for start in range(0, len(rows), ROWS_PER_INSERT):
        some = rows[start : start + ROWS_PER_INSERT]
        statement = f"INSERT INTO {into} VALUES {_marks(mark, len(some), len(some[0]))} {ending}"
        result = connection.exec_driver_sql(statement, tuple(chain.from_iterable(some)))
        returned.update(result.scalars() if result.returns_rows else ())
    return returned


@lru_cache(512)
def _marks(mark: str, rows: int, columns: int) -> str:
    return ",".join([f"({','.join([mark] * columns)})"] * rows)


def drop_old_pages(database: Database) -> None:
    """Leave nothing that was deleted in SQLite's file or its write-ahead log.

    `secure_delete` misses a copy that a row left behind when it moved between pages. Only VACUUM drops those.
    """
    if not database.is_sqlite:
        return
    with database.read() as session:
        size = session.scalar(text("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"))
        if size <= MAX_REBUILT_BYTES:
            session.execute(text("VACUUM"))
        deadline = time.monotonic() + SQLITE_WAIT_SECONDS
        while session.scalar(text("PRAGMA wal_checkpoint(TRUNCATE)")):  # 1 if busy
            if time.monotonic() > deadline:
                raise Unavailable("The rows are deleted, but a reader holds old pages. Send this again.")
            time.sleep(0.05)


def migrate(database: Database) -> None:
    """Bring the schema up to date in one transaction. Processes that start together take turns."""
    if database.is_sqlite:
        _enable_write_ahead_log(database)
    if is_migrated(database):
        return
    from alembic import command, config, util  # a server would hold them in memory for good

    with database.write() as session:
        if not database.is_sqlite:
            session.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        options = config.Config(attributes={"connection": session.connection()})
        options.set_main_option("script_location", "stolp_migrations:")
        try:
            command.upgrade(options, "head")
        except util.CommandError as error:
            raise Conflict(f"The database is from a later release of Stolp. {error}") from None


def is_migrated(database: Database) -> bool:
    """Whether the schema is the one that this code expects."""
    with database.engine.connect() as connection:
        if not inspect(connection).has_table("alembic_version"):
            return False
        return bool(connection.scalar(text("SELECT version_num FROM alembic_version")) == HEAD)


def _begin(connection: Connection, at_once: bool = False) -> None:
    """Take SQLite's one write lock now: a transaction that began by reading would fail on meeting a writer.

    SQLite's own waiting sleeps for up to 100 ms at a time, and so starves behind commits of less than one.
    """
    driver: Any = connection.connection.driver_connection
    patience = f"PRAGMA busy_timeout = {SQLITE_WAIT_SECONDS * 1000:.0f}"
    started = time.monotonic()
    while True:
        try:
            driver.executescript(f"PRAGMA busy_timeout = 0; BEGIN IMMEDIATE; {patience}")
            return
        except sqlite3.Error as error:
            waited = time.monotonic() - started
            limit = MOMENT_SECONDS if at_once else SQLITE_WAIT_SECONDS
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or waited > limit:
                driver.execute(patience)
                raise Busy if at_once else OperationalError("BEGIN IMMEDIATE", None, error) from error
            if at_once and waited < SPIN_SECONDS:
                os.sched_yield()
            else:
                time.sleep(min(0.0001 + waited / 20, 0.01))


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # `Database.write` begins transactions itself
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA secure_delete = ON")  # what is deleted is overwritten
    connection.execute("PRAGMA wal_autocheckpoint = 2000")  # so that under 1 in 100 small commits ends in one


def _enable_write_ahead_log(database: Database) -> None:
    """The mode is kept in the file. Switching to it ignores the busy timeout, so the waiting is done here."""
    deadline = time.monotonic() + SQLITE_WAIT_SECONDS
    with closing(database.engine.raw_connection()) as connection:
        connection.execute("PRAGMA page_size = 8192")  # of a new file; a batch's entry takes half the writes
        while True:
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)
