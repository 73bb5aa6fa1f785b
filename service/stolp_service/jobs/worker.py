"""The worker: it takes one job at a time, has its fit process do it, and keeps the lease meanwhile."""

import threading
import time
from contextlib import closing

import structlog
from sqlalchemy.exc import OperationalError

from stolp_service.database import Database
from stolp_service.jobs import attempts, records, upkeep
from stolp_service.jobs.attempts import Attempt
from stolp_service.jobs.fit_process import Died, FitProcess
from stolp_service.jobs.queue import Queue

HEARTBEAT_SECONDS = 0.25
REAP_SECONDS = 3.0
RETRY_SECONDS = 1.0

log = structlog.get_logger(__name__)


class Worker:
    """Works until `stop` is called, through failures of its fit process and of the database."""

    def __init__(self, database: Database, job_seconds: float, retention_days: float | None) -> None:
        self._database = database
        self._job_seconds = job_seconds
        self._retention_days = retention_days
        self._stopping = False
        self._next_reap = 0.0

    def stop(self) -> None:
        """Hand back any job in progress and return from `run`. Safe in a signal handler."""
        self._stopping = True

    def run(self) -> None:
        stopped = threading.Event()
        upkeep.start(self._database, self._retention_days, stopped)
        while not self._stopping:
            try:
                with closing(FitProcess(self._database)) as fit, closing(Queue(self._database)) as queue:
                    self._take_jobs(fit, queue)
            except Exception:
                log.exception("worker starts afresh")
                time.sleep(RETRY_SECONDS)
        stopped.set()

    def _take_jobs(self, fit: FitProcess, queue: Queue) -> None:
        """Take jobs for as long as this fit process can be used. None is claimed before it is warm."""
        while not fit.wait(HEARTBEAT_SECONDS):
            if self._stopping:
                return
        log.info("worker ready")
        while not self._stopping and fit.wait(0):
            if attempt := self._claim(queue):
                self._watch(fit, attempt)
                job = records.get(self._database, attempt.job)
                log.info(
                    "attempt ended", job=job.id, attempt=attempt.number, model=job.model, status=job.status
                )

    def _claim(self, queue: Queue) -> Attempt | None:
        """The next job, or None after a short wait. A failure here is no reason to end a warm fit process."""
        try:
            if time.monotonic() >= self._next_reap:
                attempts.reap(self._database, queue)
                self._next_reap = time.monotonic() + REAP_SECONDS
            job_id = queue.receive()
            return attempts.claim(self._database, job_id) if job_id else None
        except Exception:
            log.exception("queue not read")
            queue.close()
            time.sleep(RETRY_SECONDS)
            # Leases may have run out in the outage. Workers that are alive get time to renew theirs.
            self._next_reap = time.monotonic() + REAP_SECONDS
            return None

    def _watch(self, fit: FitProcess, attempt: Attempt) -> None:
        """See an attempt to its end. A fit process that is left busy gets killed."""
        deadline = time.monotonic() + self._job_seconds
        try:
            fit.begin(attempt)
            while not fit.wait(HEARTBEAT_SECONDS):
                if self._stopping:
                    attempts.hand_back(self._database, attempt)
                    return
                if not self._goes_on(fit, attempt, deadline):
                    fit.wait(RETRY_SECONDS)  # it may just have finished, and a warm process is worth keeping
                    return
        except Died:
            attempts.lose(self._database, attempt)
            raise

    def _goes_on(self, fit: FitProcess, attempt: Attempt, deadline: float) -> bool:
        """Renew the lease. A fit outlasts an outage: if its job has passed on, it stores nothing anyway."""
        try:
            if time.monotonic() > deadline:
                error = f"The job ran past its limit of {self._job_seconds:g} seconds."
                attempts.fail(self._database, attempt, error)
            return attempts.renew(self._database, attempt, fit.progress, fit.stage)
        except OperationalError as outage:
            log.error("lease not renewed", job=attempt.job, cause=str(outage.orig))
            fit.wait(RETRY_SECONDS)
            return True
