"""The worker's background chores: counting logged traffic for monitoring, and retention."""

import threading
import time
from collections.abc import Callable
from datetime import timedelta

import psutil
import structlog

from stolp_service import monitoring
from stolp_service.database import Database
from stolp_service.decisions import storage
from stolp_service.model_cache import ModelCache
from stolp_service.schema import now

REST_SECONDS = 2.0
YIELD_SECONDS = 0.1  # between two purges, in which scoring can write
GLANCE_SECONDS, STINT_SECONDS = 0.05, 0.1  # for which counting watches the cores, and then trusts what it saw
LEAST_SPARE_CORES, BUSY_REST_SECONDS = 0.5, 0.5

log = structlog.get_logger(__name__)


def start(database: Database, retention_days: float | None, stopped: threading.Event) -> None:
    """Do the chores until `stopped` is set. Each has a thread, so a backlog to count delays no purge."""
    models = ModelCache(database)

    def count() -> None:
        monitoring.catch_up(database, models, give_way=_giving_way(stopped))

    def purge() -> None:
        while retention_days and storage.purge(database, now() - timedelta(days=retention_days)):
            if stopped.wait(YIELD_SECONDS):
                return

    def repeat(chore: Callable[[], None], failure: str) -> None:
        while not stopped.wait(REST_SECONDS):
            try:
                chore()
            except Exception:
                log.exception(failure)

    for chore in (count, "logged traffic not counted"), (purge, "decision log not purged"):
        threading.Thread(target=repeat, args=chore, daemon=True).start()


def spare_cores() -> float:
    """Watch the machine for a moment: the cores that are idle, or do only work of low priority, as a fit."""
    before, started = psutil.cpu_times(), time.monotonic()
    time.sleep(GLANCE_SECONDS)
    after = psutil.cpu_times()
    return float(after.idle + after.nice - before.idle - before.nice) / (time.monotonic() - started)


def _giving_way(stopped: threading.Event) -> Callable[[], None]:
    """What counting does before each piece. While no core is spare, it gets one piece for each rest.

    A low priority would not do: a thread that is starved while it holds the log's lock stops all scoring.
    """
    free_until = 0.0

    def give_way() -> None:
        nonlocal free_until
        if time.monotonic() < free_until:
            return
        if spare_cores() > LEAST_SPARE_CORES:
            free_until = time.monotonic() + STINT_SECONDS
        else:
            stopped.wait(BUSY_REST_SECONDS)

    return give_way
