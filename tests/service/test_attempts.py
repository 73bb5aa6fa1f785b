"""The rules by which workers share jobs, on a real database and queue."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import update

from stolp_service.errors import Conflict, Unavailable
from stolp_service.jobs import attempts, records
from stolp_service.jobs.kinds import perform
from stolp_service.jobs.queue import Queue
from stolp_service.schema import Job, now


@pytest.fixture
def queue(database):
    with closing(Queue(database)) as queue:
        queue.set_up()
        yield queue


@pytest.fixture
def job(database, queue):
    """The id of a job whose message a worker has just received."""
    job_id = records.submit(database, new_job()).id
    assert queue.receive() == job_id
    return job_id


def new_job():
    return Job(kind="train", model="loans", request={}, author="tests", author_key_id="key")


def let_time_pass(database):
    past = now() - timedelta(minutes=1)
    with database.write() as session:
        session.execute(update(Job).values(lease_until=past, enqueued_at=past))


def succeeds(database, attempt):
    with database.write() as session:
        return attempts.succeed(session, attempt) is not None


def test_of_many_workers_one_claims_a_job(database, job):
    with ThreadPoolExecutor(8) as pool:
        claims = list(pool.map(lambda _: attempts.claim(database, job), range(8)))
    assert [claim for claim in claims if claim] == [(job, 1)]


def test_a_heartbeat_records_progress_and_keeps_the_job(database, queue, job):
    attempt = attempts.claim(database, job)
    let_time_pass(database)
    assert attempts.renew(database, attempt, 0.4, "fitting")
    attempts.reap(database, queue)
    record = records.get(database, job)
    assert (record.status, record.progress, record.stage) == ("running", 0.4, "fitting")


def test_a_silent_worker_loses_its_job_and_can_no_longer_touch_it(database, queue, job):
    stale = attempts.claim(database, job)
    let_time_pass(database)
    attempts.reap(database, queue)
    fresh = attempts.claim(database, queue.receive())

    attempts.fail(database, stale, "Too late.")
    assert not attempts.renew(database, stale, 0.9, "fitting")
    assert not succeeds(database, stale)
    assert succeeds(database, fresh)


def test_a_lost_message_is_sent_again_once(database, queue, job):
    let_time_pass(database)
    attempts.reap(database, queue)
    attempts.reap(database, queue)
    assert [queue.receive(), queue.waiting()] == [job, set()]


def test_a_job_that_never_reached_the_queue_is_sent_later(database):
    job = records.submit(database, new_job())  # the queue has no tables yet
    let_time_pass(database)
    with closing(Queue(database)) as queue:
        queue.set_up()
        attempts.reap(database, queue)
        assert queue.receive() == job.id


def test_a_job_whose_process_keeps_dying_fails(database, job):
    statuses = []
    for _ in range(3):
        attempts.lose(database, attempts.claim(database, job))
        statuses.append(records.get(database, job).status)
    assert statuses == ["queued", "queued", "failed"]


def test_a_cancelled_job_is_never_started(database, job):
    records.cancel(database, job)
    assert attempts.claim(database, job) is None


def test_a_cancelled_job_cannot_succeed(database, job):
    attempt = attempts.claim(database, job)
    records.cancel(database, job)
    assert not succeeds(database, attempt)


def test_a_job_that_succeeded_cannot_be_cancelled(database, job):
    assert succeeds(database, attempts.claim(database, job))
    with pytest.raises(Conflict, match="already succeeded"):
        records.cancel(database, job)


def test_a_full_queue_refuses_a_job_until_one_leaves(database, job):
    with database.write() as session:
        session.add_all(new_job() for _ in range(records.MAX_QUEUED - 1))
    with pytest.raises(Unavailable):
        records.submit(database, new_job())
    records.cancel(database, job)
    assert records.submit(database, new_job()).status == "queued"


def test_an_unexpected_error_fails_the_job_without_quoting_its_message(database, job):
    with database.write() as session:
        session.execute(update(Job).values(request={"method": "a private value"}))
    perform(database, attempts.claim(database, job), lambda fraction, stage: None)
    record = records.get(database, job)
    assert (record.status, record.version) == ("failed", None)
    assert "KeyError" in record.error
    assert "private" not in record.error
