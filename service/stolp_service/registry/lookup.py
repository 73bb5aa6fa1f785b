"""Names, and finding what they name."""

import re
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, Row, Select, bindparam, select
from sqlalchemy.orm import Session

from stolp_core.cells import Label
from stolp_core.errors import refusal
from stolp_service import briefs
from stolp_service.database import Database, Listing, listing
from stolp_service.errors import NotFound
from stolp_service.schema import Alias, RegisteredModel, StoredPolicy, Version

CHAMPION = "champion"
MAX_NAME = 100

_REST = rf"[A-Za-z0-9._-]{{0,{MAX_NAME - 1}}}"
NAME = f"[A-Za-z0-9]{_REST}"
ALIAS = f"[A-Za-z]{_REST}"

is_alias = re.compile(ALIAS).fullmatch
_is_name = re.compile(NAME).fullmatch
_is_number = re.compile(r"[0-9]{1,9}").fullmatch

# Built once, as every prediction runs one of them.
_OF_MODEL = select(Version.id, Version.number, Version.archived_at).where(Version.model == bindparam("model"))
_BY_NUMBER = _OF_MODEL.where(Version.number == bindparam("ref"))
_BY_ALIAS = _OF_MODEL.join(Version.aliases).where(Alias.name == bindparam("ref"))


def check_name(name: str) -> None:
    """Refuse a name that a new model cannot have."""
    if not _is_name(name):
        raise refusal(
            f"A model's name is up to {MAX_NAME} of A-Z a-z 0-9 . _ -, led by a letter or digit.", "name"
        )


def list_models(database: Database, limit: int, offset: int, part: str = "") -> Listing[RegisteredModel]:
    """The models whose name contains `part`, in any case, by name."""
    if part and not _is_name(f"a{part[:99]}"):
        return Listing([], 0)
    query = select(RegisteredModel).where(RegisteredModel.name.icontains(part[:100], autoescape=True))
    with database.read() as session:
        return listing(session, query.order_by(RegisteredModel.name), limit, offset)


def get_model(database: Database, name: str) -> RegisteredModel:
    """A model with its aliases."""
    with database.read() as session:
        return find_model(session, name)


def find_model(session: Session, name: str, lock: bool = False) -> RegisteredModel:
    """A model's row. With `lock`, other changes to the model wait until the transaction ends."""
    query = _model_query(name)
    model = session.scalar(query.with_for_update(key_share=True) if lock else query)
    if model is None:
        raise _no_model(name)
    return model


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


def lock_version(session: Session, name: str, ref: str) -> Version:
    """A version's row, with its model locked until the transaction ends."""
    find_model(session, name, lock=True)
    return session.get_one(Version, resolve(session, name, ref).id)


def resolve(reader: Session | Connection, name: str, ref: str) -> Row[str, int, datetime | None]:
    """The `id`, `number` and `archived_at` of the version with this number or alias, in one query."""
    found = None
    if _is_name(name) and _is_number(ref):
        found = reader.execute(_BY_NUMBER, {"model": name, "ref": int(ref)}).first()
    elif _is_name(name) and is_alias(ref):
        found = reader.execute(_BY_ALIAS, {"model": name, "ref": ref}).first()
    if found:
        return found
    if reader.execute(_model_query(name)).first() is None:
        raise _no_model(name)
    raise NotFound(f"The model {name!r} has no version or alias {ref[:100]!r}.")


def champions(database: Database, names: Sequence[str]) -> dict[str, Version]:
    """The champion of each of these models that has one."""
    query = select(Version).join(Version.aliases).where(Alias.name == CHAMPION, Alias.model.in_(names))
    with database.read() as session:
        return {version.model: version for version in session.scalars(query)}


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


def _model_query(name: str) -> Select[RegisteredModel]:
    if not _is_name(name):
        raise _no_model(name)
    return select(RegisteredModel).filter_by(name=name)


def _no_model(name: str) -> NotFound:
    return NotFound(f"There is no model named {name[:100]!r}.")
