"""Every table. A change here needs a migration, and a test fails until it has one."""

from datetime import UTC, datetime
from typing import Any, ClassVar
from uuid import uuid4

from sqlalchemy import (
    JSON,
    DateTime,
    Dialect,
    ForeignKey,
    ForeignKeyConstraint,
    MetaData,
    Text,
    TypeDecorator,
    UniqueConstraint,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

Json = dict[str, Any]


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
    created_at: Mapped[datetime] = mapped_column(default=now)

    aliases: Mapped[list["Alias"]] = relationship(viewonly=True, lazy="selectin", order_by="Alias.name")


class Version(Base):
    """A fitted model. Only its description, tags and `archived_at` ever change."""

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
    lineage: Mapped[Json]
    details: Mapped[Json]  # `Model.describe()`

    aliases: Mapped[list["Alias"]] = relationship(viewonly=True, lazy="selectin", order_by="Alias.name")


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
