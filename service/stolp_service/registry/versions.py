"""A version's life: stored or imported, edited, approved, archived."""

import hashlib
from collections.abc import Mapping

import msgspec
from sqlalchemy.orm import Session

from stolp_core import artifact
from stolp_core.errors import refusal
from stolp_core.model import Model
from stolp_service.database import Database
from stolp_service.errors import Conflict, Forbidden
from stolp_service.keys import Author
from stolp_service.model_cache import read_stored
from stolp_service.registry.aliases import point_alias
from stolp_service.registry.events import record
from stolp_service.registry.lookup import CHAMPION, check_name, get_version, lock_version, resolve
from stolp_service.registry.models import lock_or_create
from stolp_service.schema import Artifact, Json, Version, now

MAX_TAGS = 100
MAX_LINEAGE_BYTES = 2 * 2**20  # room for the largest train request


def add_version(session: Session, name: str, model: Model, lineage: Json, author: Author) -> int:
    """Store a fitted model within the caller's transaction, and return its number."""
    registered = lock_or_create(session, name, author)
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
        point_alias(session, version, CHAMPION, author)
    return version.number


def import_version(database: Database, name: str, data: bytes, author: Author) -> Version:
    """Store an exported model as a new version. It keeps its lineage, which also says where it came from."""
    check_name(name)
    model, lineage = artifact.load(data)
    if len(msgspec.json.encode(lineage)) > MAX_LINEAGE_BYTES:
        raise refusal(f"A file's lineage may have {MAX_LINEAGE_BYTES // 2**20} MiB.", "lineage")
    source = {"imported_from": lineage.pop("origin", None), "file_sha256": hashlib.sha256(data).hexdigest()}
    with database.write() as session:
        number = add_version(session, name, model, lineage | source, author)
    return get_version(database, name, str(number))


def export_version(database: Database, name: str, ref: str) -> tuple[int, bytes]:
    """A version's number and its model file."""
    with database.read() as session:
        version = resolve(session, name, ref)
    return version.number, read_stored(database, version.id)[1]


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
        version = lock_version(session, name, ref)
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
        version = lock_version(session, name, ref)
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
        version = lock_version(session, name, ref)
        if version.aliases:
            names = ", ".join(alias.name for alias in version.aliases)
            raise Conflict(f"Version {version.number} is in use as {names}. Move or delete the alias first.")
        if version.archived_at is None:
            version.archived_at = now()
            record(session, name, "version_archived", version.number, author)
        return version
