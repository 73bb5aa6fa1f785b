"""Creating a model, and its own settings."""

from sqlalchemy.orm import Session

from stolp_service.database import Database, insert_into
from stolp_service.keys import Author
from stolp_service.registry.aliases import check_approved
from stolp_service.registry.events import record
from stolp_service.registry.lookup import CHAMPION, check_name, find_model, lock_version
from stolp_service.schema import Alias, RegisteredModel


def set_up_model(
    database: Database,
    name: str,
    author: Author,
    description: str | None = None,
    requires_approval: bool | None = None,
) -> RegisteredModel:
    """Create a model if need be, and change what is given: silence never lifts the rule of approval."""
    with database.write() as session:
        model = lock_or_create(session, name, author)
        if requires_approval not in (None, model.requires_approval):
            champion = session.get(Alias, (name, CHAMPION))
            if requires_approval and champion:
                check_approved(lock_version(session, name, str(champion.version)))
            model.requires_approval = not model.requires_approval
            record(session, name, "model_edited", None, author, requires_approval=requires_approval)
        if description is not None:
            _describe(session, model, description, author)
        return model


def describe_model(database: Database, name: str, description: str, author: Author) -> RegisteredModel:
    """Set the description of a model that exists."""
    with database.write() as session:
        model = find_model(session, name, lock=True)
        _describe(session, model, description, author)
        return model


def lock_or_create(session: Session, name: str, author: Author) -> RegisteredModel:
    """A model's row, locked until the transaction ends. Of several who create it at once, one does."""
    check_name(name)
    creation = insert_into(session, RegisteredModel).values(name=name).on_conflict_do_nothing()
    if session.scalar(creation.returning(RegisteredModel.name)):
        record(session, name, "model_created", None, author)
    return find_model(session, name, lock=True)


def _describe(session: Session, model: RegisteredModel, description: str, author: Author) -> None:
    if model.description != description:
        model.description = description
        record(session, model.name, "model_edited", None, author, description=description)
