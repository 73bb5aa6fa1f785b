"""Jobs as their authors see them: submitted, read and cancelled."""

from contextlib import closing

import structlog
from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from stolp_service.database import Database, Listing, listing
from stolp_service.errors import Conflict, NotFound, Unavailable
from stolp_service.jobs.queue import Queue
from stolp_service.schema import Job, now

UNFINISHED = ("queued", "running")
STATUSES = (*UNFINISHED, "succeeded", "failed", "cancelled")
MAX_QUEUED = 1000

log = structlog.get_logger(__name__)


def check_room(session: Session) -> None:
    """Refuse another job while the queue is full."""
    if session.execute(select(func.count()).where(Job.status == "queued")).scalar_one() >= MAX_QUEUED:
        raise Unavailable(f"{MAX_QUEUED:,} jobs are queued already. Cancel some, or try again later.")


def submit(database: Database, job: Job) -> Job:
    """Record a new job, and tell the workers."""
    with database.write() as session:
        check_room(session)
        job.enqueued_at = now()
        session.add(job)
    try:
        with closing(Queue(database)) as queue:
            queue.send(job.id)
    except Exception:  # the job is on record and the reaper will send it, so its author must not repeat it
        log.exception("job not sent to the queue", job=job.id)
    return job


def get(database: Database, job_id: str) -> Job:
    with database.read() as session:
        if job := session.get(Job, job_id):
            return job
    raise NotFound("There is no such job.")


def list_jobs(
    database: Database, limit: int, offset: int, model: str | None = None, status: str | None = None
) -> Listing[Job]:
    """The jobs, newest first."""
    query = select(Job).order_by(Job.created_at.desc(), Job.id)
    if model:
        query = query.where(Job.model == model)
    if status:
        query = query.where(Job.status == status)
    with database.read() as session:
        return listing(session, query, limit, offset)


def cancel(database: Database, job_id: str) -> Job:
    """Once this returns, the job can store nothing. Its worker notices at the next heartbeat."""
    unfinished = update(Job).where(Job.id == job_id, Job.status.in_(UNFINISHED))
    with database.write() as session:
        session.execute(unfinished.values(status="cancelled", stage=None, finished_at=now()))
    job = get(database, job_id)
    if job.status != "cancelled":
        raise Conflict(f"The job has already {job.status}.")
    return job
