"""Finding entries, and showing them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from stolp_core.model import Model
from stolp_service import registry
from stolp_service.database import Database, Listing
from stolp_service.decisions import counts, request_ids
from stolp_service.decisions.entries import ENTRIES, Entry, applicant_key, fetch
from stolp_service.errors import NotFound
from stolp_service.model_cache import ModelCache
from stolp_service.schema import Decision, Json, Mention, RegisteredModel

# All that is shown of a batch in a list. Its rows could fill the memory.
_HEADING = ("request_id", "model", "version", "policy", "author", "author_key_id", "rows", "erased")
_HEADINGS = select(*(getattr(Decision, name) for name in _HEADING)).order_by(Decision.request_id.desc())


@dataclass(frozen=True)
class Query:
    """Each condition is optional. `since` is included and `until` is not."""

    model: str | None = None
    applicant: str | None = None
    since: datetime | None = None
    until: datetime | None = None


def search(database: Database, models: ModelCache, query: Query, limit: int, offset: int) -> Listing[Json]:
    """Entries, newest first: with the applicant's rows if one is asked for, else with a lone row."""
    with database.read() as session:
        found, total = _matches(session, query)
        page = session.scalars(found.order_by(found.selected_columns[0].desc()).limit(limit).offset(offset))
        listed = Decision.request_id.in_(page.all())
        items = [dict(row) for row in session.execute(_HEADINGS.where(listed)).mappings()]
        lone = {
            entry.request_id: entry for entry in fetch(session, ENTRIES.where(listed, Decision.rows == 1))
        }
    loaded: dict[tuple[str, int], Model] = {}
    for item in items:
        item["created_at"] = request_ids.moment_of(item["request_id"])
        entry = lone.get(item["request_id"])
        if entry is None and query.applicant is not None:
            entry = _find(database, item["request_id"])  # one batch in memory at a time
        if entry:
            version = entry.model, entry.version
            loaded[version] = loaded.get(version) or model_of(database, models, entry)
            places = [0] if query.applicant is None else entry.places_of(query.applicant)
            item |= _rows(entry, loaded[version], places)
    return Listing(items, total)


def get(database: Database, request_id: str) -> Entry:
    """The entry of a request."""
    if not (entry := request_ids.is_valid(request_id) and _find(database, request_id)):
        raise NotFound("The decision log holds no such request.")
    return entry


def show(database: Database, models: ModelCache, request_id: str, rows: slice = slice(None)) -> Json:
    """An entry with all its rows, or a slice of them."""
    entry = get(database, request_id)
    heading = {name: getattr(entry, name) for name in (*_HEADING, "created_at")}
    return heading | _rows(entry, model_of(database, models, entry), range(entry.rows)[rows])


def model_of(database: Database, models: ModelCache, entry: Entry) -> Model:
    """The version that answered, though it be archived since."""
    with database.engine.connect() as connection:
        version = registry.resolve(connection, entry.model, str(entry.version))
    return models.get(version.id)


def _matches(session: Session, query: Query) -> tuple[Select[str], int]:
    """The query for the request ids, and their number."""
    start = request_ids.bound(query.since) if query.since else ""
    end = request_ids.bound(query.until) if query.until else request_ids.END
    if query.applicant is None:
        found = select(Decision.request_id).where(Decision.request_id.between(start, end))
        found = found.filter_by(model=query.model) if query.model else found
        return found, counts.between(session, query.model, start, end)
    names = [query.model] if query.model else session.scalars(select(RegisteredModel.name))
    keys = [applicant_key(name, query.applicant) for name in names]
    found = select(Mention.request_id).where(
        Mention.applicant.in_(keys), Mention.request_id.between(start, end)
    )
    return found, session.execute(select(func.count()).select_from(found.subquery())).scalar_one()


def _find(database: Database, request_id: str) -> Entry | None:
    with database.read() as session:
        return next(iter(fetch(session, ENTRIES.where(Decision.request_id == request_id))), None)


def _rows(entry: Entry, model: Model, places: Sequence[int]) -> Json:
    records, predictions = entry.records(model, places), entry.predictions(places)
    if model.id_column:
        pairs = zip(records, predictions, strict=True)
        records = [{model.id_column: prediction["id"]} | record for record, prediction in pairs]
    return {"classes": model.classes, "records": records, "predictions": predictions}
