"""Pages of a list, and inserts, written once for both databases."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any

from sqlalchemy import Connection, Select, func, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import DeclarativeBase, Session

ROWS_PER_INSERT = 64


@dataclass(frozen=True)
class Listing[Item]:
    """One page of a list, and the length of the whole."""

    items: list[Item]
    total: int


def listing[Item](session: Session, query: Select[Item], limit: int, offset: int) -> Listing[Item]:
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
    After an error the transaction must be rolled back: OR FAIL saves SQLite a copy of each page for undoing.
    """
    verb, mark = ("INSERT OR FAIL", "?") if connection.dialect.name == "sqlite" else ("INSERT", "%s")
    returned: set[Any] = set()
    for start in range(0, len(rows), ROWS_PER_INSERT):
        some = rows[start : start + ROWS_PER_INSERT]
        statement = f"{verb} INTO {into} VALUES {_marks(mark, len(some), len(some[0]))} {ending}"
        result = connection.exec_driver_sql(statement, tuple(chain.from_iterable(some)))
        returned.update(result.scalars() if result.returns_rows else ())
    return returned


@lru_cache(512)
def _marks(mark: str, rows: int, columns: int) -> str:
    return ",".join([f"({','.join([mark] * columns)})"] * rows)
