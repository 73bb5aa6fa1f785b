"""Signing in to the console. A browser holds a random token in place of its key."""

import secrets
from datetime import timedelta

from sqlalchemy import delete, select

from stolp_service import keys
from stolp_service.database import Database, insert_into
from stolp_service.keys import Caller, Role
from stolp_service.schema import Key, Secret, SignIn, now

LIFETIME = timedelta(hours=12)


def begin(database: Database, key: str) -> str:
    """A new token that stands for this API key."""
    caller = keys.identify(database, keys.digest_of(key))
    token = secrets.token_urlsafe(32)
    with database.write() as session:
        session.execute(delete(SignIn).where(SignIn.expires_at <= now()))
        session.add(SignIn(digest=keys.digest_of(token), key_id=caller.key_id, expires_at=now() + LIFETIME))
    return token


def identify(database: Database, token: str) -> Caller | None:
    """The key behind a token, unless it has been revoked or the sign-in has ended."""
    current = (SignIn.digest == keys.digest_of(token), SignIn.expires_at > now(), Key.revoked_at.is_(None))
    with database.read() as session:
        key = session.scalar(select(Key).join(SignIn).where(*current))
    return Caller(key.name, key.id, Role(key.role)) if key else None


def end(database: Database, token: str) -> None:
    """Make a token worthless, and so every copy of its cookie."""
    with database.write() as session:
        session.execute(delete(SignIn).filter_by(digest=keys.digest_of(token)))


def cookie_secret(database: Database) -> str:
    """What signs the cookies. The first process to ask draws it, for all that use this database."""
    with database.write() as session:
        drawn = insert_into(session, Secret).values(name="cookies", value=secrets.token_urlsafe(32))
        session.execute(drawn.on_conflict_do_nothing())
        return session.get_one(Secret, "cookies").value
