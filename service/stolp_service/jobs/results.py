"""The file that a job produces, kept in chunks so that any machine can serve it and no commit is long."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy
from sqlalchemy import Select, func, or_, select

from stolp_core.cells import to_text
from stolp_service import briefs, tables
from stolp_service.database import Database
from stolp_service.errors import Conflict, NotFound
from stolp_service.jobs import records
from stolp_service.schema import Job, ResultChunk, Version

_CHUNKS = select(ResultChunk.job, ResultChunk.attempt, ResultChunk.position)


def append(database: Database, job: Job, position: int, data: bytes) -> None:
    """Store a chunk under the job's present attempt."""
    with database.write() as session:
        session.add(ResultChunk(job=job.id, attempt=job.attempt, position=position, data=data))


def stream(database: Database, job_id: str) -> tuple[int, Iterator[bytes]]:
    """The result's size in bytes, and its chunks, each read when it is asked for."""
    job = _succeeded(database, job_id)
    sizes = select(ResultChunk.position, func.length(ResultChunk.data))
    with database.read() as session:
        stored = dict(session.execute(sizes.filter_by(job=job.id, attempt=job.attempt)).all())
    if 0 not in stored:
        raise NotFound("This job has no result file: it was not a scoring, or the file has been deleted.")

    def chunks() -> Iterator[bytes]:
        for position in sorted(stored):
            with database.read() as session:
                data = session.get_one(ResultChunk, (job.id, job.attempt, position)).data
            yield data

    return sum(stored.values()), chunks()


def delete(database: Database, job_id: str) -> None:
    """Remove a result. The job's record stays."""
    _remove(database, _CHUNKS.filter_by(job=_succeeded(database, job_id).id))


def erase(database: Database, name: str, applicant: str) -> int:
    """Blank an id's lines in a model's results, and count them. The other lines keep their places."""
    with database.read() as session:
        versions = briefs.fetch(session, select(Version).filter_by(model=name))
        identified = [version.number for version in versions if version.details["id_column"] is not None]
        query = _CHUNKS.join(Job).where(Job.model == name, Job.version.in_(identified))
        keys = session.execute(query).all()
    _, alone = tables.csv_lines(tables.write_csv({"id": [to_text(applicant)]}))
    start, erased = alone.removesuffix(b"\r\n") + b",", 0
    for key in keys:
        with database.read() as session:
            chunk = session.get(ResultChunk, tuple(key))
        if chunk and start in chunk.data:
            with database.write() as session:
                if chunk := session.get(ResultChunk, tuple(key), with_for_update=True):
                    erased += _blank(chunk, start)
    return erased


def remove_abandoned(database: Database) -> None:
    """Remove what was written by attempts that failed, were cancelled or were overtaken."""
    over = or_(Job.status.in_(("failed", "cancelled")), ResultChunk.attempt < Job.attempt)
    _remove(database, _CHUNKS.join(Job).where(over))


def _blank(chunk: ResultChunk, start: bytes) -> int:
    lines = list(tables.csv_lines(chunk.data))
    own = [place for place in range(0 if chunk.position else 1, len(lines)) if lines[place].startswith(start)]
    for place in own:
        lines[place] = tables.blanked(lines[place])
    chunk.data = b"".join(lines)
    return len(own)


def _succeeded(database: Database, job_id: str) -> Job:
    job = records.get(database, job_id)
    if job.status != "succeeded":
        raise Conflict(f"Only a job that has succeeded has a result, and this one's status is {job.status}.")
    return job


def _remove(database: Database, chunks: Select[Any, Any, Any]) -> None:
    """The first chunk goes first, so that a part of a file is never served as the whole."""
    with database.read() as session:
        found = session.execute(chunks.order_by(ResultChunk.position)).mappings().all()
    for chunk in found:
        with database.write() as session:
            session.execute(sqlalchemy.delete(ResultChunk).filter_by(**chunk))
