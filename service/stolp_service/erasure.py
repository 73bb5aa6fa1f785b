"""Erasing one applicant from the decision log, the outcomes and the results of scoring jobs."""

from sqlalchemy import func, select

from stolp_core.cells import to_text
from stolp_core.errors import refusal
from stolp_service import registry
from stolp_service.database import Database, sqlite
from stolp_service.decisions import storage
from stolp_service.decisions.entries import ENTRIES, applicant_key, fetch, mentioning
from stolp_service.jobs import results
from stolp_service.keys import Author
from stolp_service.monitoring.schema import Outcome
from stolp_service.schema import Decision, Json


def erase(database: Database, name: str, applicant: str, author: Author) -> Json:
    """Erase, and say how much. The event holds the same numbers, and not the id."""
    if not to_text(applicant):
        raise refusal("Expected the id of an applicant.", "id")
    held = mentioning(name, [applicant]).with_only_columns(Decision.request_id).order_by(Decision.request_id)
    judged = select(func.count()).where(Outcome.applicant == applicant_key(name, applicant))
    registry.get_model(database, name)
    lines = results.erase(database, name, applicant)
    with database.write() as session:
        registry.find_model(session, name, lock=True)
        outcomes = session.scalar(judged)  # each is deleted with its decision
        rows = [
            storage.remove_applicant(session, entry, applicant)
            for request_id in session.scalars(held).all()  # one at a time, as each may be a large batch
            for entry in fetch(
                session, ENTRIES.filter_by(request_id=request_id, model=name).with_for_update()
            )
        ]
        erased = {"requests": sum(map(bool, rows)), "rows": sum(rows), "outcomes": outcomes, "results": lines}
        if any(erased.values()):
            registry.record(session, name, "applicant_erased", None, author, **erased)
    if database.is_sqlite:
        sqlite.drop_old_pages(database.engine)
    return erased
