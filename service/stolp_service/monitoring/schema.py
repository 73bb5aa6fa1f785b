"""Monitoring's own tables."""

from datetime import date

from sqlalchemy import BigInteger, Double, ForeignKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from stolp_service.schema import Base


class Tally(Base):
    """What one version decided on one day in UTC, as counts that name nobody and add up over days."""

    __tablename__ = "tallies"

    model: Mapped[str] = mapped_column(primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    day: Mapped[date] = mapped_column(primary_key=True)
    data: Mapped[bytes]  # `tallies.Counts`


class Outcome(Base):
    """How the applicant behind a logged decision turned out. It is erased or purged with that decision."""

    __tablename__ = "outcomes"
    __table_args__ = (
        ForeignKeyConstraint(
            ["applicant", "request_id"], ["mentions.applicant", "mentions.request_id"], ondelete="CASCADE"
        ),
        {"sqlite_with_rowid": False},
    )

    applicant: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    request_id: Mapped[str]
    probability: Mapped[float] = mapped_column(Double)
    bad: Mapped[bool]
