"""What the log keeps of one request, and how it is read back."""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from itertools import starmap
from typing import Any

import msgspec
import numpy as np
from sqlalchemy import Connection, Select, select
from sqlalchemy.orm import Session

from stolp_core.arrays import Matrix, Vector
from stolp_core.cells import Cell, to_text
from stolp_core.model import Model
from stolp_service.decisions import request_ids
from stolp_service.schema import Decision, Json, Mention


class Brief(msgspec.Struct, gc=False):
    """The part of a logged answer that is read in bulk."""

    id: Cell = None
    probability: float | None = None
    decision: str | None = None


_decode_briefs = msgspec.json.Decoder(list[Brief]).decode


class Entry(msgspec.Struct, frozen=True, gc=False):
    """One row of the table `decisions`."""

    request_id: str
    model: str
    version: int
    policy: int | None
    author: str
    author_key_id: str
    explained: bool  # the request had explain=true
    confidential: bool  # its key was a scorer's
    rows: int
    inputs: bytes  # JSON: for each row, the values as they were sent, in the order of the version's columns
    answers: bytes  # JSON: the reply's `predictions`, which hold the ids
    idempotency: bytes | None = None  # a hash of the key's id and its Idempotency-Key
    fingerprint: bytes | None = None  # a hash of the request, kept only beside `idempotency`
    erased: int = 0  # rows taken out since

    @property
    def created_at(self) -> datetime:
        return request_ids.moment_of(self.request_id)

    def records(self, model: Model, places: Sequence[int] | None = None) -> list[Json]:
        """All rows or those at `places`, by feature and without ids. `model` is the version that answered.

        Any version's `columns.encode_records` turns them into its cells, if it needs no other feature.
        """
        names = [column.name for column in model.columns.all]
        return [dict(zip(names, values, strict=True)) for values in _items(self.inputs, places)]

    def predictions(self, places: Sequence[int] | None = None) -> list[Json]:
        """The answers for all rows or for those at `places`."""
        return _items(self.answers, places)

    def briefs(self) -> list[Brief]:
        """Each row's id, probability and decision."""
        return _decode_briefs(self.answers)

    def places_of(self, applicant: str) -> list[int]:
        """The rows, from 0, that have this id."""
        wanted = to_text(applicant)
        return [place for place, brief in enumerate(self.briefs()) if to_text(brief.id) == wanted]


# Narrow it with conditions on `Decision`, and give it to `fetch`.
ENTRIES: Select[Any] = select(*(getattr(Decision, name) for name in Entry.__struct_fields__))


def fetch(reader: Session | Connection, query: Select[Any]) -> list[Entry]:
    """The entries that a narrowing of `ENTRIES` finds."""
    return list(starmap(Entry, reader.execute(query).all()))


def mentioning(model: str, applicants: Sequence[Cell]) -> Select[Any]:
    """The query for a model's entries that hold any of these ids."""
    mentions = select(Mention.request_id).where(Mention.applicant.in_(applicant_keys(model, applicants)))
    return ENTRIES.where(Decision.request_id.in_(mentions))


def cells_of(model: Model, entries: Sequence[Entry]) -> Matrix:
    """The cells of all their rows, for the version that answered them."""
    if model.reader and (rows := model.reader.of_values(entry.inputs for entry in entries)):
        return rows.cells
    return model.columns.encode_records([record for entry in entries for record in entry.records(model)])


def probabilities(briefs: Sequence[Brief]) -> Vector:
    """The probability of the positive class by row, or NaN where the version gave none."""
    return np.array([brief.probability for brief in briefs], dtype=np.float64)


def applicant_key(model: str, applicant: Cell) -> int:
    """A 64-bit hash of an id within a model, alike for 17, 17.0 and "17".

    Indexes hold this and not the id, since a database leaves stale copies of index entries in its pages.
    """
    digest = hashlib.blake2b(f"{model}/{to_text(applicant)}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def applicant_keys(model: str, applicants: Sequence[Cell]) -> set[int]:
    """The keys of the ids that are not blank."""
    return {applicant_key(model, text) for text in map(to_text, applicants) if text}


def _items(array: bytes, places: Sequence[int] | None) -> list[Any]:
    if places is None:
        return msgspec.json.decode(array, type=list)
    items = msgspec.json.decode(array, type=list[msgspec.Raw])
    return [msgspec.json.decode(items[place]) for place in places]
