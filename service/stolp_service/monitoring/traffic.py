"""Reading the decision log in pieces that fit in memory, however large its requests were."""

from collections.abc import Iterable, Iterator

from sqlalchemy import Select, select

from stolp_service.database import Database
from stolp_service.decisions.entries import ENTRIES, Entry, fetch
from stolp_service.schema import Decision

PIECE_ROWS = 5_000

# What is known of an entry without reading its rows.
HEADINGS: Select[str, int, str, int] = select(
    Decision.request_id, Decision.rows, Decision.model, Decision.version
)


def pieces(database: Database, sizes: Iterable[tuple[str, int]]) -> Iterator[list[Entry]]:
    """The entries with these request ids and numbers of rows, in the order given, less any erased since."""
    request_ids: list[str] = []
    held = 0
    for request_id, rows in sizes:
        request_ids.append(request_id)
        held += rows
        if held >= PIECE_ROWS:
            yield _entries(database, request_ids)
            request_ids, held = [], 0
    if request_ids:
        yield _entries(database, request_ids)


def _entries(database: Database, request_ids: list[str]) -> list[Entry]:
    with database.read() as session:
        found = fetch(session, ENTRIES.where(Decision.request_id.in_(request_ids)))
    by_id = {entry.request_id: entry for entry in found}
    return [by_id[request_id] for request_id in request_ids if request_id in by_id]
