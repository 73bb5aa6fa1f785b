"""API keys and their roles."""

import hashlib
import secrets
from dataclasses import dataclass
from enum import StrEnum

import structlog
from sqlalchemy import bindparam, select, text, update
from sqlalchemy.orm import Session

from stolp_service.database import Database, Listing, listing
from stolp_service.errors import Conflict, Forbidden, NotFound, Unauthenticated
from stolp_service.schema import Key, now
from stolp_service.settings import Settings

log = structlog.get_logger(__name__)

_LIVE = Key.revoked_at.is_(None)
_BY_DIGEST = select(Key.id, Key.name, Key.role).where(Key.digest == bindparam("digest"), _LIVE)


class Role(StrEnum):
    """Each role may do all that the earlier ones may."""

    SCORER = "scorer"
    MODELLER = "modeller"
    ADMIN = "admin"

    def covers(self, needed: Role) -> bool:
        roles = list(Role)
        return roles.index(self) >= roles.index(needed)


@dataclass(frozen=True)
class Author:
    """The key behind a change, as the records name it."""

    name: str
    key_id: str


@dataclass(frozen=True)
class Caller(Author):
    """The key behind a request."""

    role: Role

    def require(self, needed: Role) -> None:
        """Refuse a key whose role does not cover `needed`."""
        if not self.role.covers(needed):
            raise Forbidden(f"This needs the role {needed}, and the key's role is {self.role}.")


def authorize(database: Database, authorization: str | None, needed: Role) -> Caller:
    """The caller that an `Authorization` header names, provided that its role covers `needed`."""
    caller = identify(database, digest_of_header(authorization))
    caller.require(needed)
    return caller


def digest_of_header(authorization: str | None) -> str:
    """The hash of the secret in an `Authorization` header."""
    scheme, _, secret = (authorization or "").partition(" ")
    if scheme.lower() != "bearer":
        raise Unauthenticated("Send an API key in the header 'Authorization: Bearer KEY'.")
    return digest_of(secret)


def identify(database: Database, digest: str) -> Caller:
    """The caller whose secret has this hash."""
    with database.engine.connect() as connection:
        key = connection.execute(_BY_DIGEST, {"digest": digest}).first()
    if key is None:
        raise Unauthenticated("This API key is unknown or revoked.")
    return Caller(key.name, key.id, Role(key.role))


def create(database: Database, name: str, role: Role) -> tuple[Key, str]:
    """A new key and its secret, which cannot be shown again."""
    with database.write() as session:
        return _generate(session, name, role)


def list_keys(database: Database, limit: int, offset: int) -> Listing[Key]:
    """The keys that are not revoked, oldest first."""
    with database.read() as session:
        return listing(session, select(Key).where(_LIVE).order_by(Key.created_at, Key.id), limit, offset)


def get(database: Database, key_id: str) -> Key:
    """A key that is not revoked."""
    with database.read() as session:
        return _find(session, key_id)


def revoke(database: Database, key_id: str) -> None:
    """Revoke a key, unless that would leave nobody able to make another."""
    with database.write() as session:
        if _lock_admins(session) == [key_id]:
            raise Conflict("This is the last admin key. Create another before revoking it.")
        _find(session, key_id).revoked_at = now()


def ensure_admin_key(database: Database, settings: Settings) -> str | None:
    """Store the configured admin key, or else generate one if there is none. Returns a generated secret."""
    with database.write() as session:
        admins = _lock_admins(session)
        if settings.admin_key:
            _adopt(session, settings.admin_key)
        elif not admins:
            return _generate(session, "admin", Role.ADMIN)[1]
    return None


def _find(session: Session, key_id: str) -> Key:
    key = session.scalar(select(Key).where(Key.id == key_id, _LIVE))
    if key is None:
        raise NotFound("There is no such key.")
    return key


def _adopt(session: Session, secret: str) -> None:
    """A newly configured key replaces the one configured before it. A revoked key stays revoked."""
    known = session.scalar(select(Key).where(Key.digest == digest_of(secret)))
    if known is None:
        session.execute(update(Key).where(Key.configured, _LIVE).values(revoked_at=now()))
        session.add(Key(name="admin", role=Role.ADMIN.value, digest=digest_of(secret), configured=True))
    elif known.revoked_at:
        log.warning("STOLP_ADMIN_KEY holds a revoked key, which stays revoked; set a new one")


def _generate(session: Session, name: str, role: Role) -> tuple[Key, str]:
    secret = f"stolp_{secrets.token_urlsafe(32)}"
    key = Key(name=name, role=role.value, digest=digest_of(secret))
    session.add(key)
    return key, secret


def _lock_admins(session: Session) -> list[str]:
    """The ids of the admin keys, which no other transaction can change until this one ends."""
    if session.get_bind().dialect.name == "postgresql":
        session.execute(text("LOCK TABLE keys IN EXCLUSIVE MODE"))  # readers are not held up
    return list(session.scalars(select(Key.id).where(Key.role == Role.ADMIN.value, _LIVE)))


def digest_of(secret: str) -> str:
    """A fast hash is enough: a generated secret is 256 random bits, not a password."""
    return hashlib.sha256(secret.strip().encode(errors="surrogateescape")).hexdigest()
