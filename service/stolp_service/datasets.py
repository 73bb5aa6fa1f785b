"""Data sets: tables kept in the database, in chunks, so that no commit holds up other writers for long.

The table's blocks of rows are the chunks from position 0 on, and its head fills those before 0.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import timedelta
from functools import partial
from itertools import chain

import sqlalchemy
from sqlalchemy import select
from sqlalchemy.orm import Session

from stolp_core.errors import refusal
from stolp_core.sheets import Inferred
from stolp_core.table import Table
from stolp_service.database import Database, Listing, listing
from stolp_service.errors import NotFound
from stolp_service.keys import Author
from stolp_service.schema import Chunk, Dataset, Json, now
from stolp_service.tables import blocks, read_table

CHUNK_BYTES = 2**20
ABANDONED_AFTER = timedelta(hours=6)

_DELETED = "The data set was deleted while it was being read."


def create(database: Database, body: bytes, media_type: str | None, author: Author) -> Dataset:
    """Read a file and store its table, which appears only once all of it is written."""
    table, warnings = read_table(body, media_type)
    head, rows = blocks.split(table, CHUNK_BYTES)
    pieces = [head[start : start + CHUNK_BYTES] for start in range(0, len(head), CHUNK_BYTES)]
    dataset = Dataset(
        rows=len(table),
        sha256=hashlib.sha256(body).hexdigest(),
        columns=_describe_columns(table),
        warnings=warnings,
        chunks=0,
        author=author.name,
    )
    _remove_abandoned(database)
    with database.write() as session:
        session.add(dataset)
    for position, data in enumerate(chain(pieces, rows), -len(pieces)):
        with database.write() as session:
            session.add(Chunk(dataset=dataset.id, position=position, data=data))
        dataset.chunks += 1
    with database.write() as session:
        dataset.visible = True
        session.add(dataset)
    return dataset


def get(database: Database, dataset_id: str) -> Dataset:
    """What is known of a data set, without its rows."""
    with database.read() as session:
        return _find(session, dataset_id)


def named(database: Database, dataset_id: str) -> Dataset:
    """The data set that a request's field `dataset` names. An unknown one is a fault of that field."""
    try:
        return get(database, dataset_id)
    except NotFound as error:
        raise refusal(str(error), "dataset") from None


def list_datasets(database: Database, limit: int, offset: int) -> Listing[Dataset]:
    """The data sets, newest first."""
    query = select(Dataset).where(Dataset.visible).order_by(Dataset.created_at.desc(), Dataset.id)
    with database.read() as session:
        return listing(session, query, limit, offset)


def load(database: Database, dataset_id: str) -> Table:
    """A data set's table."""
    dataset = get(database, dataset_id)
    return _head(database, dataset).read(partial(_chunk, database, dataset), range(dataset.rows))


def slices(database: Database, dataset: Dataset, rows: int) -> Iterator[tuple[int, Table]]:
    """A data set's table, so many rows at a time, each slice after the place of its first row."""
    head = _head(database, dataset)
    for start in range(0, dataset.rows, rows):
        wanted = range(start, min(start + rows, dataset.rows))
        yield start, head.read(partial(_chunk, database, dataset), wanted).take(slice(None))


def _head(database: Database, dataset: Dataset) -> blocks.Head:
    with database.read() as session:
        positions = _positions(session, dataset)
    if len(positions) < dataset.chunks:
        raise NotFound(_DELETED)
    return blocks.head_of(b"".join(_chunk(database, dataset, one) for one in positions if one < 0))


def _positions(session: Session, dataset: Dataset) -> Sequence[int]:
    return session.scalars(
        select(Chunk.position).filter_by(dataset=dataset.id).order_by(Chunk.position)
    ).all()


def _chunk(database: Database, dataset: Dataset, position: int) -> bytes:
    with database.read() as session:
        data = session.scalar(select(Chunk.data).filter_by(dataset=dataset.id, position=position))
    if data is None:
        raise NotFound(_DELETED)
    return data


def delete(database: Database, dataset_id: str) -> None:
    """Hide a data set, then remove its rows. Versions trained on it keep its id and hash."""
    with database.write() as session:
        dataset = _find(session, dataset_id, lock=True)
        dataset.visible = False
    _remove(database, dataset)


def _find(session: Session, dataset_id: str, lock: bool = False) -> Dataset:
    query = select(Dataset).where(Dataset.id == dataset_id, Dataset.visible)
    # An id is letters and digits. Anything else may hold a character that the database rejects.
    dataset = session.scalar(query.with_for_update() if lock else query) if dataset_id.isalnum() else None
    if dataset is None:
        raise NotFound("There is no such data set.")
    return dataset


def _describe_columns(table: Inferred) -> list[Json]:
    return [
        {"name": name, "type": series.type, "missing": int(series.blanks.sum()), "distinct": series.distinct}
        | ({"errors": list(map(asdict, table.faults[name]))} if name in table.faults else {})
        for name, series in table.series.items()
    ]


def _remove(database: Database, dataset: Dataset) -> None:
    with database.read() as session:
        positions = _positions(session, dataset)
    for position in positions:
        with database.write() as session:
            session.execute(sqlalchemy.delete(Chunk).filter_by(dataset=dataset.id, position=position))
    with database.write() as session:
        session.execute(sqlalchemy.delete(Dataset).filter_by(id=dataset.id))


def _remove_abandoned(database: Database) -> None:
    """Finish off the uploads and deletions that a crash interrupted."""
    query = select(Dataset).where(~Dataset.visible, Dataset.created_at < now() - ABANDONED_AFTER)
    with database.read() as session:
        abandoned = session.scalars(query).all()
    for dataset in abandoned:
        _remove(database, dataset)
