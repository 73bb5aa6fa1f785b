"""Models, their immutable versions, aliases and events.

Every change first locks its model's row. Changes to one model therefore happen one at a time, which keeps
version numbers distinct, and stops an alias from landing on a version that is being archived or from
slipping past the rule of approval as it is switched on.
"""

import hashlib
import re
from collections.abc import Mapping, Sequence
from datetime import datetime

import msgspec
from sqlalchemy import Connection, Row, Select, bindparam, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from stolp_core import artifact
from stolp_core.cells import Label
from stolp_core.credit.policy import Policy
from stolp_core.errors import refusal
from stolp_core.model import Model
from stolp_service import briefs
from stolp_service.database import Database, Listing, listing
from stolp_service.errors import Conflict, Forbidden, NotFound
from stolp_service.keys import Author
from stolp_service.schema import Alias, Artifact, Event, Json, RegisteredModel, StoredPolicy, Version, now

CHAMPION = "champion"
MAX_TAGS = 100

_is_name = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}").fullmatch
_is_alias = re.compile(r"[A-Za-z][A-Za-z0-9._-]{0,99}").fullmatch
_is_number = re.compile(r"[0-9]{1,9}").fullmatch

# Built once, as every prediction runs one of them.
_OF_MODEL = select(Version.id, Version.number, Version.archived_at).where(Version.model == bindparam("model"))
_BY_NUMBER = _OF_MODEL.where(Version.number == bindparam("ref"))
_BY_ALIAS = _OF_MODEL.join(Version.aliases).where(Alias.name == bindparam("ref"))


def check_name(name: str) -> None:
    """Refuse a name that a new model cannot have."""
    if not _is_name(name):
        raise refusal("A model's name is up to 100 of A-Z a-z 0-9 . _ -, led by a letter or digit.", "name")


def list_models(database: Database, limit: int, offset: int, part: str = "") -> Listing[RegisteredModel]:
    """The models whose name contains `part`, in any case, by name."""
    if part and not _is_name(f"a{part[:99]}"):
        return Listing([], 0)
    query = select(RegisteredModel).where(RegisteredModel.name.icontains(part[:100], autoescape=True))
    with database.read() as session:
        return listing(session, query.order_by(RegisteredModel.name), limit, offset)


def champions(database: Database, names: Sequence[str]) -> dict[str, Version]:
    """The champion of each of these models that has one."""
    query = select(Version).join(Version.aliases).where(Alias.name == CHAMPION, Alias.model.in_(names))
    with database.read() as session:
        return {version.model: version for version in session.scalars(query)}


def get_model(database: Database, name: str) -> RegisteredModel:
    """A model with its aliases."""
    with database.read() as session:
        return find_model(session, name)


def set_up_model(
    database: Database,
    name: str,
    author: Author,
    description: str | None = None,
    requires_approval: bool | None = None,
) -> RegisteredModel:
    """Create a model if need be, and change what is given: silence never lifts the rule of approval."""
    with database.write() as session:
        model = _lock_or_create(session, name, author)
        if requires_approval not in (None, model.requires_approval):
            champion = session.get(Alias, (name, CHAMPION))
            if requires_approval and champion:
                _check_approved(_lock_version(session, name, str(champion.version)))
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


def list_events(database: Database, name: str, limit: int, offset: int) -> Listing[Event]:
    """A model's history, newest first."""
    with database.read() as session:
        find_model(session, name)
        return listing(session, select(Event).filter_by(model=name).order_by(Event.id.desc()), limit, offset)


def add_version(session: Session, name: str, model: Model, lineage: Json, author: Author) -> int:
    """Store a fitted model within the caller's transaction, and return its number."""
    registered = _lock_or_create(session, name, author)
    registered.last_version += 1
    version = Version(
        model=name,
        number=registered.last_version,
        author=author.name,
        author_key_id=author.key_id,
        lineage=lineage,
        details=model.describe(),
    )
    session.add(version)
    session.flush()
    origin = {"model": name, "version": version.number, "author": author.name}
    session.add(Artifact(version_id=version.id, data=artifact.dump(model, lineage | {"origin": origin})))
    record(session, name, "version_created", version.number, author, method=model.method)
    if version.number == 1 and not registered.requires_approval:
        _point_alias(session, version, CHAMPION, author)
    return version.number


def import_version(database: Database, name: str, data: bytes, author: Author) -> Version:
    """Store an exported model as a new version. It keeps its lineage, which also says where it came from."""
    check_name(name)
    model, lineage = artifact.load(data)
    source = {"imported_from": lineage.pop("origin", None), "file_sha256": hashlib.sha256(data).hexdigest()}
    with database.write() as session:
        number = add_version(session, name, model, lineage | source, author)
    return get_version(database, name, str(number))


def export_version(database: Database, name: str, ref: str) -> tuple[int, bytes]:
    """A version's number and its model file."""
    with database.read() as session:
        version = resolve(session, name, ref)
        return version.number, session.get_one(Artifact, version.id).data


def list_versions(database: Database, name: str, limit: int, offset: int) -> Listing[Version]:
    """A model's versions, newest first, the archived among them, as `briefs`."""
    query = select(Version).filter_by(model=name).order_by(Version.number.desc())
    with database.read() as session:
        total = find_model(session, name).last_version  # no version is ever removed
        return Listing(briefs.fetch(session, query.limit(limit).offset(offset)), total)


def get_version(database: Database, name: str, ref: str) -> Version:
    """The version with this number or alias."""
    with database.read() as session:
        return session.get_one(Version, resolve(session, name, ref).id)


def resolve(reader: Session | Connection, name: str, ref: str) -> Row[str, int, datetime | None]:
    """The `id`, `number` and `archived_at` of the version with this number or alias, in one query."""
    found = None
    if _is_name(name) and _is_number(ref):
        found = reader.execute(_BY_NUMBER, {"model": name, "ref": int(ref)}).first()
    elif _is_name(name) and _is_alias(ref):
        found = reader.execute(_BY_ALIAS, {"model": name, "ref": ref}).first()
    if found:
        return found
    if reader.execute(_model_query(name)).first() is None:
        raise _no_model(name)
    raise NotFound(f"The model {name!r} has no version or alias {ref[:100]!r}.")


def champion_positive_class(database: Database, name: str) -> Label | None:
    """The positive class of the model's champion, if there is a champion and it has one."""
    try:
        label: Label | None = get_version(database, name, CHAMPION).details["positive_class"]
    except NotFound:
        return None
    return label


def policy_history(name: str) -> Select[StoredPolicy]:
    """The query for a model's policies, the one in force first."""
    return select(StoredPolicy).filter_by(model=name).order_by(StoredPolicy.number.desc())


def check_positive_class(version: Version) -> None:
    """Refuse a version that gives no points for a policy to act on."""
    if version.details["positive_class"] is None:
        raise Conflict(
            f"Version {version.number} gives no points, which a policy needs. "
            "Train on a target of two classes, and state the adverse one as `positive_class`."
        )


def edit_version(
    database: Database,
    name: str,
    ref: str,
    author: Author,
    description: str | None = None,
    tags: Mapping[str, str | None] | None = None,
) -> Version:
    """Set the description, and merge the tags into the present ones: a tag set to None is removed."""
    with database.write() as session:
        version = _lock_version(session, name, ref)
        merged = {tag: value for tag, value in {**version.tags, **(tags or {})}.items() if value is not None}
        if len(merged) > MAX_TAGS:
            raise refusal(f"A version has at most {MAX_TAGS} tags.", "tags")
        changes: Json = {}
        if merged != version.tags:
            changes["tags"] = version.tags = merged
        if description is not None and description != version.description:
            changes["description"] = version.description = description
        if changes:
            record(session, name, "version_edited", version.number, author, **changes)
        return version


def approve_version(database: Database, name: str, ref: str, author: Author) -> Version:
    """Sign a version off, with a key other than the one that made it. The first approval stands."""
    with database.write() as session:
        version = _lock_version(session, name, ref)
        if version.author_key_id == author.key_id:
            raise Forbidden(f"This key made version {version.number}, so another admin key must approve it.")
        if version.archived_at:
            raise Conflict(f"Version {version.number} is archived, so it cannot be approved.")
        if version.approved_at is None:
            version.approved_by, version.approved_by_key_id = author.name, author.key_id
            version.approved_at = now()
            record(session, name, "version_approved", version.number, author)
        return version


def archive_version(database: Database, name: str, ref: str, author: Author) -> Version:
    """End a version's predictions for good. It can still be read and exported."""
    with database.write() as session:
        version = _lock_version(session, name, ref)
        if version.aliases:
            names = ", ".join(alias.name for alias in version.aliases)
            raise Conflict(f"Version {version.number} is in use as {names}. Move or delete the alias first.")
        if version.archived_at is None:
            version.archived_at = now()
            record(session, name, "version_archived", version.number, author)
        return version


def set_alias(database: Database, name: str, alias: str, number: int, author: Author) -> Alias:
    """Point an alias at a version."""
    if not _is_alias(alias):
        raise refusal("An alias is up to 100 of A-Z a-z 0-9 . _ -, led by a letter.", "alias")
    with database.write() as session:
        version = _lock_version(session, name, str(number))
        if version.archived_at:
            raise Conflict(f"Version {number} is archived, so no alias can point at it.")
        if alias == CHAMPION:
            _check_champion(session, version)
        return _point_alias(session, version, alias, author)


def delete_alias(database: Database, name: str, alias: str, author: Author) -> None:
    """Remove an alias. Its version stays."""
    with database.write() as session:
        find_model(session, name, lock=True)
        found = session.get(Alias, (name, alias)) if _is_alias(alias) else None
        if found is None:
            raise NotFound(f"The model {name!r} has no alias {alias[:100]!r}.")
        session.delete(found)
        record(session, name, "alias_deleted", found.version, author, alias=alias)


def _describe(session: Session, model: RegisteredModel, description: str, author: Author) -> None:
    if model.description != description:
        model.description = description
        record(session, model.name, "model_edited", None, author, description=description)


def _check_champion(session: Session, version: Version) -> None:
    """Refuse a champion that lacks an approval, or whose every prediction the policy would refuse."""
    if session.get_one(RegisteredModel, version.model).requires_approval:
        _check_approved(version)
    stored = session.scalar(policy_history(version.model).limit(1))
    if stored and msgspec.convert(stored.rules, Policy).cut_offs:
        check_positive_class(version)


def _check_approved(version: Version) -> None:
    if version.approved_at is None:
        raise Conflict(
            f"Version {version.number} is not approved, and a model that requires approval must have an "
            "approved champion. Approve it first, with an admin key other than the one that made it."
        )


def _point_alias(session: Session, version: Version, name: str, author: Author) -> Alias:
    alias = session.get(Alias, (version.model, name)) or Alias(model=version.model, name=name)
    previous = alias.version
    if previous != version.number:
        alias.version = version.number
        session.add(alias)
        record(session, version.model, "alias_set", version.number, author, alias=name, previous=previous)
    return alias


def _model_query(name: str) -> Select[RegisteredModel]:
    if not _is_name(name):
        raise _no_model(name)
    return select(RegisteredModel).filter_by(name=name)


def _no_model(name: str) -> NotFound:
    return NotFound(f"There is no model named {name[:100]!r}.")


def find_model(session: Session, name: str, lock: bool = False) -> RegisteredModel:
    """A model's row. With `lock`, other changes to the model wait until the transaction ends."""
    query = _model_query(name)
    model = session.scalar(query.with_for_update(key_share=True) if lock else query)
    if model is None:
        raise _no_model(name)
    return model


def _lock_or_create(session: Session, name: str, author: Author) -> RegisteredModel:
    check_name(name)
    insert = sqlite.insert if session.get_bind().dialect.name == "sqlite" else postgresql.insert
    creation = insert(RegisteredModel).values(name=name).on_conflict_do_nothing()
    if session.scalar(creation.returning(RegisteredModel.name)):
        record(session, name, "model_created", None, author)
    return find_model(session, name, lock=True)


def _lock_version(session: Session, name: str, ref: str) -> Version:
    find_model(session, name, lock=True)
    return session.get_one(Version, resolve(session, name, ref).id)


def record(session: Session, name: str, kind: str, number: int | None, by: Author, **details: object) -> None:
    """Add an event to a model's history, within the caller's transaction."""
    session.add(
        Event(model=name, kind=kind, version=number, details=details, author=by.name, author_key_id=by.key_id)
    )
