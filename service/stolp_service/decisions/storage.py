"""Entries going into the log and out of it, with their counts and their applicants' index."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

import msgspec
from msgspec.structs import astuple, replace
from sqlalchemy import Connection, bindparam, delete, update
from sqlalchemy.orm import Session

from stolp_service.database import Database, insert_rows
from stolp_service.decisions import counts, request_ids
from stolp_service.decisions.entries import ENTRIES, Entry, applicant_keys, fetch
from stolp_service.schema import PLAIN_BYTES, Decision, JsonArray, Mention

PURGED_REQUESTS = 500  # in one transaction, which scoring on SQLite waits for
PURGED_ROWS = 5_000

_DECISIONS = f"decisions (counted, {', '.join(Entry.__struct_fields__)})"
_COUNTS = "decision_counts (digits, prefix, model, share, requests)"
_ADDING = (
    "ON CONFLICT (digits, prefix, model, share)"
    " DO UPDATE SET requests = decision_counts.requests + excluded.requests"
)
_CLAIMING = "ON CONFLICT (idempotency) WHERE idempotency IS NOT NULL DO NOTHING RETURNING request_id"
_BY_IDEMPOTENCY = ENTRIES.where(
    Decision.idempotency.in_(bindparam("keys")), Decision.idempotency.is_not(None)
)
_UNMENTION = delete(Mention).filter_by(applicant=bindparam("applicant"), request_id=bindparam("request_id"))


def append(
    database: Database, additions: Sequence[tuple[Entry, set[int]]], at_once: bool = False
) -> dict[str, Entry]:
    """Store entries, each with its applicants' keys, in one commit.

    An entry whose idempotency key is taken is left out. Returns the entries that came first, by the request
    ids of those left out.
    """
    plain = _rows([entry for entry, _ in additions if not entry.idempotency])
    with database.write_rows(at_once) as connection:
        insert_rows(connection, _DECISIONS, plain)
        earlier = _claim(connection, [entry for entry, _ in additions if entry.idempotency])
        stored = [(entry, keys) for entry, keys in additions if entry.request_id not in earlier]
        mentions = [(key, entry.request_id) for entry, keys in stored for key in sorted(keys)]
        insert_rows(connection, "mentions (applicant, request_id)", mentions)
        _count(connection, (entry for entry, _ in stored), +1)
    return earlier


def first_with(connection: Connection, keys: Sequence[bytes | None]) -> dict[bytes | None, Entry]:
    """The entries that hold any of these idempotency keys, by key."""
    return {entry.idempotency: entry for entry in fetch(connection, _BY_IDEMPOTENCY.params(keys=keys))}


def remove(session: Session, entries: Sequence[Entry]) -> None:
    """Delete entries, which the transaction has locked."""
    ids = [[brief.id for brief in entry.briefs()] for entry in entries]
    keys = [applicant_keys(entry.model, applicants) for entry, applicants in zip(entries, ids, strict=True)]
    if mentions := _mentions(list(zip(entries, keys, strict=True))):
        session.connection().execute(_UNMENTION, mentions)
    session.execute(delete(Decision).where(Decision.request_id.in_([entry.request_id for entry in entries])))
    _count(session.connection(), entries, -1)


def remove_applicant(session: Session, entry: Entry, applicant: str) -> int:
    """Take an applicant's rows out of a locked entry, and say how many. The others stay byte for byte."""
    places = set(entry.places_of(applicant))
    if len(places) == entry.rows:
        remove(session, [entry])
    elif places:
        rest = {
            "inputs": _without(entry.inputs, places),
            "answers": _without(entry.answers, places),
            "rows": entry.rows - len(places),
            "erased": entry.erased + len(places),
            "fingerprint": None,  # it was made from the erased values too
        }
        session.execute(update(Decision).filter_by(request_id=entry.request_id).values(rest))
        session.connection().execute(
            _UNMENTION, _mentions([(entry, applicant_keys(entry.model, [applicant]))])
        )
    return len(places)


def purge(database: Database, before: datetime) -> bool:
    """Delete a few of the entries that are older than this moment, and say whether more may remain."""
    bound = request_ids.bound(before)
    oldest = ENTRIES.where(Decision.request_id < bound).order_by(Decision.request_id)
    sizes = oldest.with_only_columns(Decision.rows).limit(PURGED_REQUESTS)
    with database.write() as session:
        largest = max(session.scalars(sizes), default=None)
        if largest is None:
            counts.drop_before(session, bound)
            return False
        few = min(PURGED_REQUESTS, max(PURGED_ROWS // largest, 1))
        remove(session, fetch(session, oldest.limit(few).with_for_update()))
        return True


def _count(connection: Connection, entries: Iterable[Entry], sign: int) -> None:
    """Count entries in (+1) or out (-1), in the spans that `counts` describes."""
    seconds = Counter([(entry.request_id[: counts.DIGITS[-1]], entry.model) for entry in entries])
    spans: dict[tuple[int, str, str], int] = defaultdict(int)
    for (second, model), count in seconds.items():
        for digits in counts.DIGITS:
            spans[digits, second[:digits], model] += count
    share = os.getpid() % counts.SHARES
    # One order of locks, so no deadlock.
    rows = [(*span, share, sign * count) for span, count in sorted(spans.items())]
    insert_rows(connection, _COUNTS, rows, _ADDING)


def _claim(connection: Connection, entries: Sequence[Entry]) -> dict[str, Entry]:
    """Store entries, or else find those that hold their keys, by request id. A rival's commit is awaited."""
    earlier: dict[str, Entry] = {}
    entries = sorted(
        entries, key=lambda entry: entry.idempotency or b""
    )  # one order of locks, so no deadlock
    while entries:
        stored = insert_rows(connection, _DECISIONS, _rows(entries), _CLAIMING)
        entries = [entry for entry in entries if entry.request_id not in stored]
        firsts = first_with(connection, [entry.idempotency for entry in entries]) if entries else {}
        earlier |= {one.request_id: firsts[one.idempotency] for one in entries if one.idempotency in firsts}
        entries = [entry for entry in entries if entry.request_id not in earlier]  # the first was just erased
    return earlier


def _rows(entries: Sequence[Entry]) -> list[tuple[object, ...]]:
    return [(False, *astuple(_stored(entry))) for entry in entries]


def _stored(entry: Entry) -> Entry:
    """As the columns' type would store it. `insert_rows` goes round the types."""
    if len(entry.inputs) + len(entry.answers) <= PLAIN_BYTES:
        return entry
    return replace(entry, inputs=JsonArray.stored(entry.inputs), answers=JsonArray.stored(entry.answers))


def _mentions(entries: Sequence[tuple[Entry, set[int]]]) -> list[dict[str, object]]:
    return [
        {"applicant": key, "request_id": entry.request_id} for entry, keys in entries for key in sorted(keys)
    ]


def _without(array: bytes, places: set[int]) -> bytes:
    items = msgspec.json.decode(array, type=list[msgspec.Raw])
    return msgspec.json.encode([item for place, item in enumerate(items) if place not in places])
