"""The worker's background chores: counting logged traffic for monitoring, and retention."""

import threading
import time
from collections.abc import Callable
from datetime import timedelta

import structlog

from stolp_service import monitoring
from stolp_service.database import Database
from stolp_service.decisions import storage
from stolp_service.model_cache import ModelCache
from stolp_service.schema import now

REST_SECONDS = 2.0
YIELD_SECONDS = 0.1  # between two purges, in which scoring can write
GIVE_WAY = 20  # seconds of rest for each second that counting had to wait

log = structlog.get_logger(__name__)


def keep_up(database: Database, retention_days: float | None, stopped: threading.Event) -> None:
    """Do the chores again and again until `stopped` is set, through any failure of either."""
    models = ModelCache(database)
    while not stopped.wait(REST_SECONDS):
        try:
            monitoring.catch_up(database, models, rest=_giving_way(stopped))
        except Exception:
            log.exception("logged traffic not counted")
        try:
            while retention_days and storage.purge(database, now() - timedelta(days=retention_days)):
                if stopped.wait(YIELD_SECONDS):
                    return
        except Exception:
            log.exception("decision log not purged")


def _giving_way(stopped: threading.Event) -> Callable[[], None]:
    """A rest that grows with the time spent waiting for a core or a lock, which scoring then needs.

    A low priority would not do: a thread that is starved while it holds the log's lock stops all scoring.
    """

    def off_core() -> float:
        return time.monotonic() - time.thread_time()

    mark = off_core()

    def rest() -> None:
        nonlocal mark
        stopped.wait(min(GIVE_WAY * (off_core() - mark), REST_SECONDS))
        mark = off_core()

    return rest
