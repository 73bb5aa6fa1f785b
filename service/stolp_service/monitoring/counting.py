"""Counting logged decisions into the daily tallies, each exactly once.

Rows are binned outside any transaction. One short transaction then adds the counts and flags the entries,
unless another process has flagged some first. A flag is needed because requests do not commit in order.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date

import structlog
from sqlalchemy import func, select, update
from sqlalchemy.exc import SQLAlchemyError

from stolp_core.model import Model, Predictions
from stolp_service import registry
from stolp_service.database import Database
from stolp_service.decisions import request_ids
from stolp_service.decisions.entries import Entry, cells_of, probabilities
from stolp_service.errors import Unavailable
from stolp_service.model_cache import ModelCache
from stolp_service.monitoring import tallies, traffic
from stolp_service.monitoring.tallies import Counts
from stolp_service.schema import UNCOUNTED, Decision

STEP_REQUESTS = 1_000  # at most so many are flagged in one transaction, which scoring on SQLite waits for

log = structlog.get_logger(__name__)


def catch_up(
    database: Database,
    models: ModelCache,
    only: str | None = None,
    give_way: Callable[[], None] = lambda: None,
) -> None:
    """Count all that was logged before this call, for every model or `only` one. Later traffic may wait.

    `give_way` is called before each piece of the work, outside any transaction.
    """
    with database.read() as session:
        last = session.scalar(select(func.max(Decision.request_id)).where(UNCOUNTED))
    after = ""
    while last and after < last:
        waiting = traffic.HEADINGS.where(UNCOUNTED, Decision.request_id > after)
        with database.read() as session:
            headings = session.execute(waiting.order_by(Decision.request_id).limit(STEP_REQUESTS)).all()
        groups: dict[tuple[str, int, date], list[tuple[str, int]]] = defaultdict(list)
        for request_id, rows, name, version in headings:
            if only in (None, name):  # in SQL, this would make SQLite walk all of the model's entries
                groups[name, version, request_ids.moment_of(request_id).date()].append((request_id, rows))
        if all(_count_day(database, models, *key, sizes, give_way) for key, sizes in groups.items()):
            after = headings[-1].request_id if headings else last


def _count_day(
    database: Database,
    models: ModelCache,
    name: str,
    version: int,
    day: date,
    sizes: list[tuple[str, int]],
    give_way: Callable[[], None],
) -> bool:
    """Count one version's entries of one day. False means that some of them were taken meanwhile."""
    with database.read() as session:
        version_id = registry.resolve(session, name, str(version)).id
    try:
        model = models.get(version_id)
        for entries in filter(None, traffic.pieces(database, sizes)):
            give_way()
            counts = _binned(model, entries)
            these = Decision.request_id.in_([entry.request_id for entry in entries])
            with tallies.exclusive(database) as session:
                flagged = session.connection().execute(
                    update(Decision).where(these, UNCOUNTED).values(counted=True)
                )
                if flagged.rowcount < len(entries):
                    session.rollback()
                    return False
                tallies.add(session, name, version, day, counts)
    except SQLAlchemyError:
        raise
    except Exception as error:  # one version, or one damaged entry, must not hold up the others
        if not isinstance(error, Unavailable):  # the cache has told of that
            log.exception("logged traffic not counted", model=name, version=version)
    return True


def _binned(model: Model, entries: Sequence[Entry]) -> Counts:
    cells = cells_of(model, entries)
    if model.positive_class is None:
        return Counts(model.drift.count(cells, model.predict(cells)))
    logged = probabilities([brief for entry in entries for brief in entry.briefs()])
    return Counts(model.drift.count(cells, Predictions([], None, logged, None, None)))
