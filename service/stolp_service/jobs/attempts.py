"""Jobs as workers see them.

A worker claims a job for one numbered attempt, under a lease that it keeps renewing. Each later write names
the attempt and changes nothing if the job has since been cancelled or passed on.
"""

from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import Update, or_, select, update
from sqlalchemy.orm import Session

from stolp_service.database import Database
from stolp_service.jobs.queue import Queue
from stolp_service.schema import Job, now

LEASE = timedelta(seconds=20)
MAX_ATTEMPTS = 3
DIED = "its process died. The worker may lack memory"
NOT_STORED = "the database failed it. The database's disk may be full"
_IN_TRANSIT = timedelta(seconds=2)  # how long a sound message may be neither in the queue nor claimed


class Attempt(NamedTuple):
    job: str
    number: int


def claim(database: Database, job_id: str) -> Attempt | None:
    """Take a queued job. Of several callers, one gets it."""
    taken = (
        update(Job)
        .where(Job.id == job_id, Job.status == "queued")
        .values(status="running", attempt=Job.attempt + 1, started_at=now(), lease_until=now() + LEASE)
    )
    with database.write() as session:
        number = session.scalar(taken.returning(Job.attempt))
    return Attempt(job_id, number) if number else None


def renew(database: Database, attempt: Attempt, progress: float, stage: str | None) -> bool:
    """Extend the lease and record the progress. False means that the attempt is over."""
    renewed = _current(attempt).values(lease_until=now() + LEASE, progress=progress, stage=stage)
    with database.write() as session:
        return session.scalar(renewed.returning(Job.id)) is not None


def succeed(session: Session, attempt: Attempt) -> Job | None:
    """Finish the job in the transaction that stores its result. With None, store nothing."""
    finished = _current(attempt).values(status="succeeded", progress=1.0, stage=None, finished_at=now())
    return session.scalar(finished.returning(Job))


def fail(database: Database, attempt: Attempt, error: str) -> None:
    """End the job for a cause that another attempt would meet too."""
    with database.write() as session:
        session.execute(_failed(_current(attempt), error))


def hand_back(database: Database, attempt: Attempt) -> None:
    """Queue the job again, as its worker is stopping."""
    with database.write() as session:
        session.execute(_requeued(_current(attempt)))


def lose(database: Database, attempt: Attempt, cause: str = DIED) -> None:
    """Queue the job again after a mishap, unless that keeps happening."""
    _retry(database, _current(attempt), cause)


def reap(database: Database, queue: Queue) -> None:
    """Take back the jobs of workers gone silent, and send every queued job that the queue lacks."""
    settled = or_(Job.enqueued_at.is_(None), Job.enqueued_at < now() - _IN_TRANSIT)
    _retry(database, update(Job).where(Job.status == "running", Job.lease_until < now()), DIED)
    waiting = queue.waiting()
    with database.read() as session:
        queued = session.scalars(
            select(Job.id).where(Job.status == "queued", settled).order_by(Job.created_at)
        )
        lost = [job_id for job_id in queued if job_id not in waiting]
    for job_id in lost:
        queue.send(job_id)


def _current(attempt: Attempt) -> Update:
    return update(Job).where(Job.id == attempt.job, Job.attempt == attempt.number, Job.status == "running")


def _retry(database: Database, jobs: Update, cause: str) -> None:
    error = f"The job was started {MAX_ATTEMPTS} times and {cause}."
    with database.write() as session:
        session.execute(_failed(jobs.where(Job.attempt >= MAX_ATTEMPTS), error))
        session.execute(_requeued(jobs.where(Job.attempt < MAX_ATTEMPTS)))


def _failed(jobs: Update, error: str) -> Update:
    return jobs.values(status="failed", error=error, stage=None, finished_at=now())


def _requeued(jobs: Update) -> Update:
    return jobs.values(status="queued", progress=0.0, stage=None, enqueued_at=None)
