"""Daily tallies: reading them, and adding to them."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from stolp_core.arrays import Indices, Matrix
from stolp_core.credit import live
from stolp_service.database import Database
from stolp_service.monitoring.schema import Tally

_TALLY_LOCK = 0x53746F6C72


@dataclass(frozen=True)
class Counts:
    """Rows by drift bin, and outcomes by score. By default both are zeros, which add to any shape."""

    drift: Indices = field(default_factory=lambda: np.zeros(1, np.int64))
    outcomes: Matrix = field(default_factory=lambda: live.tally(np.empty(0), np.empty(0, bool)))

    def __add__(self, other: Counts) -> Counts:
        return Counts(self.drift + other.drift, self.outcomes + other.outcomes)

    def dump(self) -> bytes:
        file = io.BytesIO()
        np.savez_compressed(file, drift=self.drift, outcomes=self.outcomes)
        return file.getvalue()

    @staticmethod
    def load(data: bytes) -> Counts:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            return Counts(**arrays)


@contextmanager
def exclusive(database: Database) -> Iterator[Session]:
    """The one transaction, on any machine, that may now change tallies, outcomes and `counted` flags."""
    with database.write() as session:
        if not database.is_sqlite:
            session.execute(select(func.pg_advisory_xact_lock(_TALLY_LOCK)))
        yield session


def add(session: Session, model: str, version: int, day: date, counts: Counts) -> None:
    """Add to a day's tally, within `exclusive`."""
    if tally := session.get(Tally, (model, version, day)):
        tally.data = (Counts.load(tally.data) + counts).dump()
    else:
        session.add(Tally(model=model, version=version, day=day, data=counts.dump()))


def read(
    database: Database, model: str, version: int, since: date | None, until: date | None
) -> Iterator[tuple[date, Counts]]:
    """The days with traffic, oldest first. `since` is included and `until` is not."""
    span = Tally.day >= (since or date.min), Tally.day < (until or date.max)
    query = select(Tally.day, Tally.data).filter_by(model=model, version=version).where(*span)
    with database.read() as session:
        days = session.execute(query.order_by(Tally.day)).all()
    return ((day, Counts.load(data)) for day, data in days)
