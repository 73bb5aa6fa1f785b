"""A model's history."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from stolp_service.database import Database, Listing, listing
from stolp_service.keys import Author
from stolp_service.registry.lookup import find_model
from stolp_service.schema import Event


def record(session: Session, name: str, kind: str, number: int | None, by: Author, **details: object) -> None:
    """Add an event to a model's history, within the caller's transaction."""
    session.add(
        Event(model=name, kind=kind, version=number, details=details, author=by.name, author_key_id=by.key_id)
    )


def list_events(database: Database, name: str, limit: int, offset: int) -> Listing[Event]:
    """A model's history, newest first."""
    with database.read() as session:
        find_model(session, name)
        return listing(session, select(Event).filter_by(model=name).order_by(Event.id.desc()), limit, offset)
