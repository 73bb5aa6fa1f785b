"""Monitoring's daily tallies, and outcomes."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

REQUEST_ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "tallies",
        sa.Column("model", sa.Text),
        sa.Column("version", sa.Integer),
        sa.Column("day", sa.Date),
        sa.Column("data", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("model", "version", "day", name="pk_tallies"),
    )
    op.create_table(
        "outcomes",
        sa.Column("applicant", sa.BigInteger),
        sa.Column("version", sa.Integer),
        sa.Column("request_id", REQUEST_ID, nullable=False),
        sa.Column("probability", sa.Double, nullable=False),
        sa.Column("bad", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("applicant", "version", name="pk_outcomes"),
        sa.ForeignKeyConstraint(
            ["applicant", "request_id"],
            ["mentions.applicant", "mentions.request_id"],
            name="fk_outcomes_applicant_request_id",
            ondelete="CASCADE",
        ),
        sqlite_with_rowid=False,
    )
