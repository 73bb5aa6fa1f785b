"""Moving aliases, and what a version needs to become the champion."""

import msgspec
from sqlalchemy.orm import Session

from stolp_core.credit.policy import Policy
from stolp_core.errors import refusal
from stolp_service.database import Database
from stolp_service.errors import Conflict, NotFound
from stolp_service.keys import Author
from stolp_service.model_cache import read_stored
from stolp_service.registry.events import record
from stolp_service.registry.lookup import (
    CHAMPION,
    MAX_NAME,
    find_model,
    is_alias,
    lock_version,
    policy_history,
    resolve,
)
from stolp_service.schema import Alias, RegisteredModel, Version

MAX_ALIASES = 100


def set_alias(database: Database, name: str, alias: str, number: int, author: Author) -> Alias:
    """Point an alias at a version."""
    if not is_alias(alias):
        raise refusal(f"An alias is up to {MAX_NAME} of A-Z a-z 0-9 . _ -, led by a letter.", "alias")
    with database.read() as session:
        version_id = resolve(session, name, str(number)).id
    read_stored(database, version_id)  # traffic must not move to a damaged version
    with database.write() as session:
        version = lock_version(session, name, str(number))
        if version.archived_at:
            raise Conflict(f"Version {number} is archived, so no alias can point at it.")
        if (
            session.get(Alias, (name, alias)) is None
            and len(find_model(session, name).aliases) >= MAX_ALIASES
        ):
            raise Conflict(f"A model has at most {MAX_ALIASES} aliases. Delete one first.")
        if alias == CHAMPION:
            _check_champion(session, version)
        return point_alias(session, version, alias, author)


def delete_alias(database: Database, name: str, alias: str, author: Author) -> None:
    """Remove an alias. Its version stays."""
    with database.write() as session:
        find_model(session, name, lock=True)
        found = session.get(Alias, (name, alias)) if is_alias(alias) else None
        if found is None:
            raise NotFound(f"The model {name!r} has no alias {alias[:100]!r}.")
        session.delete(found)
        record(session, name, "alias_deleted", found.version, author, alias=alias)


def point_alias(session: Session, version: Version, name: str, author: Author) -> Alias:
    """Create or move an alias of a model that the caller has locked."""
    alias = session.get(Alias, (version.model, name)) or Alias(model=version.model, name=name)
    previous = alias.version
    if previous != version.number:
        alias.version = version.number
        session.add(alias)
        record(session, version.model, "alias_set", version.number, author, alias=name, previous=previous)
    return alias


def check_approved(version: Version) -> None:
    """Refuse a version that cannot be the champion of a model that requires approval."""
    if version.approved_at is None:
        raise Conflict(
            f"Version {version.number} is not approved, and a model that requires approval must have an "
            "approved champion. Approve it first, with an admin key other than the one that made it."
        )


def check_positive_class(version: Version) -> None:
    """Refuse a version that gives no points for a policy to act on."""
    if version.details["positive_class"] is None:
        raise Conflict(
            f"Version {version.number} gives no points, which a policy needs. "
            "Train on a target of two classes, and state the adverse one as `positive_class`."
        )


def _check_champion(session: Session, version: Version) -> None:
    """Refuse a champion that lacks an approval, or whose every prediction the policy would refuse."""
    if session.get_one(RegisteredModel, version.model).requires_approval:
        check_approved(version)
    stored = session.scalar(policy_history(version.model).limit(1))
    if stored and msgspec.convert(stored.rules, Policy).cut_offs:
        check_positive_class(version)
