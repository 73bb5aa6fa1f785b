"""What is particular to SQLite: its settings, its one write lock, and its file."""

import os
import sqlite3
import time
from contextlib import closing, suppress
from types import NoneType
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, text
from sqlalchemy.exc import OperationalError, SQLAlchemyError

from stolp_service.errors import Conflict, Unavailable

OLDEST = (3, 35)  # the first with RETURNING
WAIT_SECONDS = 30
MOMENT_SECONDS = 0.005  # enough for another worker's commit
SPIN_SECONDS = 0.001  # a core that has gone to sleep wakes later than a quick commit ends
LOG_BYTES = 16 * 2**20  # of the write-ahead log: under 1 in 100 small commits is followed by a checkpoint
MAX_REBUILT_BYTES = 256 * 2**20  # writers wait while a file is rebuilt

# Without an adapter, the driver fails to find one in two ways for each such value, while we hold the lock.
for _kind in (bool, bytes, NoneType):
    sqlite3.register_adapter(_kind, lambda value: value)


class Busy(Exception):
    """What was asked for at once would take waiting. Nothing has been done."""


def engine_for(address: URL) -> Engine:
    """A pool with a connection for each of a web worker's threads, opened when first needed.

    The last one returned is the next one lent, as its pages and statements are at hand.
    """
    engine = create_engine(
        address,
        hide_parameters=True,
        pool_size=16,
        pool_use_lifo=True,
        connect_args={"timeout": WAIT_SECONDS},
    )
    event.listen(engine, "connect", _configure)
    return engine


def prepare(engine: Engine) -> None:
    """Check the library, and have the file keep a write-ahead log. That switch ignores the busy timeout."""
    if sqlite3.sqlite_version_info < OLDEST:
        raise Conflict(
            f"Stolp needs SQLite {OLDEST[0]}.{OLDEST[1]} or later, and this Python has"
            f" {sqlite3.sqlite_version}. Use another Python, or PostgreSQL."
        )
    deadline = time.monotonic() + WAIT_SECONDS
    with closing(engine.raw_connection()) as connection:
        while True:
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)


def begin(connection: Connection, at_once: bool = False) -> None:
    """Take SQLite's one write lock now: a transaction that began by reading would fail on meeting a writer.

    SQLite's own waiting sleeps for up to 100 ms at a time, and so starves behind commits of less than one.
    """
    driver: Any = connection.connection.driver_connection
    patience = f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000:.0f}"
    started = time.monotonic()
    while True:
        try:
            driver.executescript(f"PRAGMA busy_timeout = 0; BEGIN IMMEDIATE; {patience}")
            return
        except sqlite3.Error as error:
            waited = time.monotonic() - started
            limit = MOMENT_SECONDS if at_once else WAIT_SECONDS
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or waited > limit:
                driver.execute(patience)
                raise Busy if at_once else OperationalError("BEGIN IMMEDIATE", None, error) from error
            if at_once and waited < SPIN_SECONDS:
                os.sched_yield()
            else:
                time.sleep(min(0.0001 + waited / 20, 0.01))


def checkpoint(engine: Engine) -> None:
    """Copy a write-ahead log that has outgrown its size into the file. The next commit then starts it anew.

    This holds the write lock, as SQLite's automatic checkpoints do not: before 3.51.3, one that races with
    another connection's commit can lose pages (the "WAL-reset bug"). What fails is left to the next writer.
    """
    file = engine.url.database
    with suppress(Busy, OSError, SQLAlchemyError, sqlite3.Error):
        if os.path.getsize(f"{file}-wal") > LOG_BYTES:  # noqa: PTH202, as a Path costs more than the call
            with engine.begin() as holder, closing(sqlite3.connect(f"{file}")) as copier:
                _configure(copier)
                begin(holder, at_once=True)
                copier.execute("PRAGMA wal_checkpoint(PASSIVE)")


def drop_old_pages(engine: Engine) -> None:
    """Leave nothing that was deleted in the file or its write-ahead log.

    `secure_delete` misses a copy that a row left behind when it moved between pages. Only VACUUM drops those.
    """
    with engine.connect() as connection:
        size = connection.scalar(
            text("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        )
        if size <= MAX_REBUILT_BYTES:
            connection.execute(text("VACUUM"))
        deadline = time.monotonic() + WAIT_SECONDS
        while connection.scalar(text("PRAGMA wal_checkpoint(TRUNCATE)")):  # 1 if busy
            if time.monotonic() > deadline:
                raise Unavailable("The rows are deleted, but a reader holds old pages. Send this again.")
            time.sleep(0.05)


def _configure(connection: sqlite3.Connection, _record: object = None) -> None:
    connection.isolation_level = None  # `Database.write` begins transactions itself
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA fullfsync = ON")  # macOS's plain fsync leaves a commit in the drive's cache
    connection.execute("PRAGMA secure_delete = ON")  # what is deleted is overwritten
    connection.execute("PRAGMA wal_autocheckpoint = 0")  # see `checkpoint`
    connection.execute(f"PRAGMA journal_size_limit = {LOG_BYTES}")  # a log that starts anew is cut to this
