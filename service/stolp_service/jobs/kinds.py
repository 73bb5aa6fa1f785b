"""What each kind of job does. Only the fit process imports this, as it brings in scikit-learn.

A kind does its long work outside any transaction, and returns the short step that stores the result.
"""

import time
from collections.abc import Callable
from importlib.metadata import version

import structlog
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from stolp_core import kernels
from stolp_core.errors import InputError
from stolp_core.training import Progress, train
from stolp_service import datasets, registry
from stolp_service.database import Database
from stolp_service.errors import Refused
from stolp_service.jobs import attempts, records, results, scoring, training
from stolp_service.jobs.attempts import Attempt
from stolp_service.keys import Author
from stolp_service.schema import Job

Store = Callable[[Session, Job], None]

CODE_VERSION = version("stolp")
STORE_SECONDS = 60  # for which finished work waits for the database

log = structlog.get_logger(__name__)


def _train(database: Database, job: Job, progress: Progress) -> Store:
    progress(0.0, "reading")
    task = training.task_of(database, job)
    dataset = datasets.get(database, job.request["dataset"])
    lineage = {
        "job": job.id,
        "dataset": dataset.id,
        "dataset_sha256": dataset.sha256,
        "request": job.request,
        "code_version": CODE_VERSION,
    }
    model = train(task, job.request["seed"], progress)

    def store(session: Session, finished: Job) -> None:
        author = Author(job.author, job.author_key_id)
        finished.version = registry.add_version(session, job.model, model, lineage, author)

    return store


def _score(database: Database, job: Job, progress: Progress) -> Store:
    scoring.run(database, job, progress)
    return lambda _session, _finished: None  # the job's success is what makes its chunks a result


KINDS: dict[str, Callable[[Database, Job, Progress], Store]] = {training.KIND: _train, scoring.KIND: _score}


def warm_up() -> None:
    """Load every kernel that a job may call."""
    kernels.load(kernels.SCORING + kernels.FITTING)


def perform(database: Database, attempt: Attempt, progress: Progress) -> None:
    """Do a claimed job. Its result and its success are committed together, and only if it is still ours."""
    try:
        job = records.get(database, attempt.job)
        job.attempt = attempt.number  # the record may have moved on to another attempt
        _finish(database, attempt, KINDS[job.kind](database, job, progress))
    except (InputError, Refused) as error:
        attempts.fail(database, attempt, str(error))
    except OperationalError:  # no fault of the job's
        log.exception("job lost the database", job=attempt.job)
        attempts.lose(database, attempt, attempts.NOT_STORED)
    except Exception as error:  # its message may quote an applicant's value
        log.exception("job failed", job=attempt.job)
        cause = f"The job met an unexpected {type(error).__name__}. The worker's log has the trace."
        attempts.fail(database, attempt, cause)
    results.remove_abandoned(database)


def _finish(database: Database, attempt: Attempt, store: Store) -> None:
    """A fit may have taken hours, so it is not thrown away for a short outage or a moment's full disk."""
    deadline = time.monotonic() + STORE_SECONDS
    while True:
        try:
            with database.write() as session:
                if finished := attempts.succeed(session, attempt):
                    store(session, finished)
            return
        except OperationalError as outage:
            if time.monotonic() >= deadline:
                raise
            log.error("job not stored yet", job=attempt.job, cause=str(outage.orig))
            time.sleep(1)
