"""Every table. A change here needs a migration, and a test fails until it has one."""

from compression import zstd
from datetime import UTC, datetime
from typing import Any, ClassVar
from uuid import uuid4

from sqlalchemy import (
    JSON,
    BigInteger,
    DateTime,
    Dialect,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    LargeBinary,
    MetaData,
    Text,
    TypeDecorator,
    UniqueConstraint,
    column,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

Json = dict[str, Any]

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
PLAIN_BYTES = 4096


def now() -> datetime:
    """The present moment in UTC."""
    return datetime.now(UTC)


def new_id() -> str:
    """32 random hexadecimal digits."""
    return uuid4().hex


class Moment(TypeDecorator[datetime]):
    """A time in UTC, on SQLite too, which stores no zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


class Message(TypeDecorator[str]):
    """Text that may quote a column's name, with what PostgreSQL cannot store replaced."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "?").encode(errors="replace").decode()


class JsonArray(TypeDecorator[bytes]):
    """The bytes of a JSON array. A long one is stored as a Zstandard frame, which is quicker to commit."""

    impl = LargeBinary
    cache_ok = True

    @staticmethod
    def stored(array: bytes) -> bytes:
        return array if len(array) <= PLAIN_BYTES else zstd.compress(array, level=1)

    def process_bind_param(self, value: bytes | None, dialect: Dialect) -> bytes | None:
        return value and self.stored(value)

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> bytes | None:
        return zstd.decompress(value) if value and value.startswith(ZSTD_MAGIC) else value


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar = {str: Text, datetime: Moment, Json: JSON}


class Key(Base):
    """An API key, of which only a hash is kept. A `configured` one came from the settings."""

    __tablename__ = "keys"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    name: Mapped[str]
    role: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    configured: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)
    revoked_at: Mapped[datetime | None]


class SignIn(Base):
    """A browser's use of a key in the console. Only a hash of the token in its cookie is kept."""

    __tablename__ = "sign_ins"

    digest: Mapped[str] = mapped_column(primary_key=True)
    key_id: Mapped[str] = mapped_column(ForeignKey("keys.id"))
    expires_at: Mapped[datetime]


class Secret(Base):
    """A random value that all the servers of one database share."""

    __tablename__ = "secrets"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]


class Dataset(Base):
    """An uploaded table. It is not `visible` while its chunks are being written or removed."""

    __tablename__ = "datasets"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    rows: Mapped[int]
    sha256: Mapped[str]
    columns: Mapped[list[Json]] = mapped_column(JSON)
    warnings: Mapped[list[str]] = mapped_column(JSON)
    chunks: Mapped[int]
    visible: Mapped[bool] = mapped_column(default=False)
    author: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)


class Chunk(Base):
    """A piece of a data set's stored table."""

    __tablename__ = "chunks"

    dataset: Mapped[str] = mapped_column(ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class RegisteredModel(Base):
    """A name in the registry. `last_version` is the counter that numbers its versions."""

    __tablename__ = "models"

    name: Mapped[str] = mapped_column(primary_key=True)
    description: Mapped[str] = mapped_column(default="")
    last_version: Mapped[int] = mapped_column(default=0)
    requires_approval: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)

    aliases: Mapped[list[Alias]] = relationship(viewonly=True, lazy="selectin", order_by="Alias.name")


class Version(Base):
    """A fitted model. Only its description, tags, approval and `archived_at` ever change."""

    __tablename__ = "versions"
    __table_args__ = (UniqueConstraint("model", "number"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    model: Mapped[str] = mapped_column(ForeignKey("models.name"))
    number: Mapped[int]
    description: Mapped[str] = mapped_column(default="")
    tags: Mapped[dict[str, str]] = mapped_column(JSON, default=dict)
    author: Mapped[str]
    author_key_id: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    archived_at: Mapped[datetime | None]
    approved_by: Mapped[str | None]
    approved_by_key_id: Mapped[str | None]
    approved_at: Mapped[datetime | None]
    lineage: Mapped[Json]
    details: Mapped[Json]  # `Model.describe()`

    aliases: Mapped[list[Alias]] = relationship(viewonly=True, lazy="selectin", order_by="Alias.name")


class Artifact(Base):
    """A version's model file, apart so that looking a version up never reads it."""

    __tablename__ = "artifacts"

    version_id: Mapped[str] = mapped_column(ForeignKey("versions.id"), primary_key=True)
    data: Mapped[bytes]


class Alias(Base):
    """A movable name for one version of a model."""

    __tablename__ = "aliases"
    __table_args__ = (ForeignKeyConstraint(["model", "version"], ["versions.model", "versions.number"]),)

    model: Mapped[str] = mapped_column(ForeignKey("models.name"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    version: Mapped[int]


class Event(Base):
    """One change to a model. Events are never edited or removed."""

    __tablename__ = "events"

    id: Mapped[int] = mapped_column(primary_key=True)
    model: Mapped[str] = mapped_column(ForeignKey("models.name"), index=True)
    kind: Mapped[str]
    version: Mapped[int | None]
    details: Mapped[Json]
    author: Mapped[str]
    author_key_id: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)


class Job(Base):
    """The record of a piece of background work. The queue carries only its id."""

    __tablename__ = "jobs"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    kind: Mapped[str]
    model: Mapped[str]
    request: Mapped[Json]
    author: Mapped[str]
    author_key_id: Mapped[str]
    status: Mapped[str] = mapped_column(default="queued", index=True)
    progress: Mapped[float] = mapped_column(default=0.0)
    stage: Mapped[str | None]
    version: Mapped[int | None]
    error: Mapped[str | None] = mapped_column(Message)
    attempt: Mapped[int] = mapped_column(default=0)
    lease_until: Mapped[datetime | None]
    enqueued_at: Mapped[datetime | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]


class ResultChunk(Base):
    """A piece of the file that a job produced."""

    __tablename__ = "result_chunks"

    job: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    attempt: Mapped[int] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class StoredPolicy(Base):
    """One of a model's policies, numbered from 1. The last is in force, and none ever changes."""

    __tablename__ = "policies"

    model: Mapped[str] = mapped_column(ForeignKey("models.name"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    rules: Mapped[Json]
    author: Mapped[str]
    author_key_id: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)


class Revision(Base):
    """One row. Triggers raise its number with any change to a key, an alias, a version or a policy."""

    __tablename__ = "revision"

    number: Mapped[int] = mapped_column(BigInteger, primary_key=True, autoincrement=False)


class Decision(Base):
    """One scored request; `decisions.entries.Entry` explains the columns.

    The log has no foreign keys: on PostgreSQL each would lock its model's row for every request.
    There the migrations give request ids the collation "C". Stated here, it would break SQLAlchemy's BETWEEN.
    """

    __tablename__ = "decisions"

    request_id: Mapped[str] = mapped_column(primary_key=True)
    model: Mapped[str]
    version: Mapped[int]
    policy: Mapped[int | None]
    author: Mapped[str]
    author_key_id: Mapped[str]
    explained: Mapped[bool]
    confidential: Mapped[bool]
    rows: Mapped[int]
    erased: Mapped[int]
    idempotency: Mapped[bytes | None]
    fingerprint: Mapped[bytes | None]
    counted: Mapped[bool] = mapped_column(default=False)  # by monitoring
    inputs: Mapped[bytes] = mapped_column(JsonArray)
    answers: Mapped[bytes] = mapped_column(JsonArray)


UNCOUNTED = ~Decision.counted
_KEYED = column("idempotency").is_not(None)
Index("ix_decisions_model", Decision.model, Decision.request_id)
Index("ix_decisions_uncounted", Decision.request_id, sqlite_where=UNCOUNTED, postgresql_where=UNCOUNTED)
Index(
    "ix_decisions_idempotency",
    Decision.idempotency,
    unique=True,
    sqlite_where=_KEYED,
    postgresql_where=_KEYED,
)


class Mention(Base):
    """A logged request holds a row of this applicant, known here only by `entries.applicant_key`."""

    __tablename__ = "mentions"
    __table_args__ = ({"sqlite_with_rowid": False},)

    applicant: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    request_id: Mapped[str] = mapped_column(primary_key=True)


class DecisionCount(Base):
    """A share of the number of a model's logged requests whose ids start with `prefix`."""

    __tablename__ = "decision_counts"
    __table_args__ = ({"sqlite_with_rowid": False},)

    digits: Mapped[int] = mapped_column(primary_key=True)  # the length of `prefix`
    prefix: Mapped[str] = mapped_column(primary_key=True)
    model: Mapped[str] = mapped_column(primary_key=True)
    share: Mapped[int] = mapped_column(primary_key=True)
    requests: Mapped[int] = mapped_column(BigInteger)
