"""Keys, data sets, the registry, jobs, policies and the decision log."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

MOMENT = sa.DateTime(timezone=True)
# Request ids sort by time only byte by byte. A Danish or Norwegian database would put "aa" after "ff".
REQUEST_ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
# What can outdate a worker's memory. It remembers only what it found, so a new key or alias cannot.
REVISING = (
    ("keys", "UPDATE"),
    ("keys", "DELETE"),
    ("aliases", "UPDATE"),
    ("aliases", "DELETE"),
    ("versions", "UPDATE"),
    ("policies", "INSERT"),
)


def upgrade() -> None:
    _create_keys()
    _create_sign_ins()
    _create_datasets()
    _create_versions()
    _create_aliases_and_events()
    _create_jobs()
    _create_policies()
    _create_revision()
    _create_decisions()
    _create_decision_lookups()


def _create_keys() -> None:
    op.create_table(
        "keys",
        sa.Column("id", sa.Text),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("configured", sa.Boolean, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("revoked_at", MOMENT),
        sa.PrimaryKeyConstraint("id", name="pk_keys"),
        sa.UniqueConstraint("digest", name="uq_keys_digest"),
    )


def _create_sign_ins() -> None:
    op.create_table(
        "sign_ins",
        sa.Column("digest", sa.Text),
        sa.Column("key_id", sa.Text, sa.ForeignKey("keys.id", name="fk_sign_ins_key_id"), nullable=False),
        sa.Column("expires_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_sign_ins"),
    )
    op.create_table(
        "secrets",
        sa.Column("name", sa.Text),
        sa.Column("value", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_secrets"),
    )


def _create_datasets() -> None:
    op.create_table(
        "datasets",
        sa.Column("id", sa.Text),
        sa.Column("rows", sa.Integer, nullable=False),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("columns", sa.JSON, nullable=False),
        sa.Column("warnings", sa.JSON, nullable=False),
        sa.Column("chunks", sa.Integer, nullable=False),
        sa.Column("visible", sa.Boolean, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_datasets"),
    )
    op.create_table(
        "chunks",
        sa.Column(
            "dataset", sa.Text, sa.ForeignKey("datasets.id", name="fk_chunks_dataset", ondelete="CASCADE")
        ),
        sa.Column("position", sa.Integer),
        sa.Column("data", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("dataset", "position", name="pk_chunks"),
    )


def _create_versions() -> None:
    op.create_table(
        "models",
        sa.Column("name", sa.Text),
        sa.Column("description", sa.Text, nullable=False),
        sa.Column("last_version", sa.Integer, nullable=False),
        sa.Column("requires_approval", sa.Boolean, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_models"),
    )
    op.create_table(
        "versions",
        sa.Column("id", sa.Text),
        sa.Column("model", sa.Text, sa.ForeignKey("models.name", name="fk_versions_model"), nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("description", sa.Text, nullable=False),
        sa.Column("tags", sa.JSON, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("author_key_id", sa.Text, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("archived_at", MOMENT),
        sa.Column("approved_by", sa.Text),
        sa.Column("approved_by_key_id", sa.Text),
        sa.Column("approved_at", MOMENT),
        sa.Column("lineage", sa.JSON, nullable=False),
        sa.Column("details", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_versions"),
        sa.UniqueConstraint("model", "number", name="uq_versions_model_number"),
    )
    op.create_table(
        "artifacts",
        sa.Column("version_id", sa.Text, sa.ForeignKey("versions.id", name="fk_artifacts_version_id")),
        sa.Column("data", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("version_id", name="pk_artifacts"),
    )


def _create_aliases_and_events() -> None:
    op.create_table(
        "aliases",
        sa.Column("model", sa.Text, sa.ForeignKey("models.name", name="fk_aliases_model")),
        sa.Column("name", sa.Text),
        sa.Column("version", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("model", "name", name="pk_aliases"),
        sa.ForeignKeyConstraint(
            ["model", "version"], ["versions.model", "versions.number"], name="fk_aliases_model_version"
        ),
    )
    op.create_table(
        "events",
        sa.Column("id", sa.Integer),
        sa.Column("model", sa.Text, sa.ForeignKey("models.name", name="fk_events_model"), nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("version", sa.Integer),
        sa.Column("details", sa.JSON, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("author_key_id", sa.Text, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_events"),
    )
    op.create_index("ix_events_model", "events", ["model"])


def _create_jobs() -> None:
    op.create_table(
        "jobs",
        sa.Column("id", sa.Text),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("request", sa.JSON, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("author_key_id", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("progress", sa.Double, nullable=False),
        sa.Column("stage", sa.Text),
        sa.Column("version", sa.Integer),
        sa.Column("error", sa.Text),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("lease_until", MOMENT),
        sa.Column("enqueued_at", MOMENT),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("started_at", MOMENT),
        sa.Column("finished_at", MOMENT),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
    )
    op.create_index("ix_jobs_status", "jobs", ["status"])
    op.create_table(
        "result_chunks",
        sa.Column("job", sa.Text, sa.ForeignKey("jobs.id", name="fk_result_chunks_job", ondelete="CASCADE")),
        sa.Column("attempt", sa.Integer),
        sa.Column("position", sa.Integer),
        sa.Column("data", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("job", "attempt", "position", name="pk_result_chunks"),
    )


def _create_policies() -> None:
    op.create_table(
        "policies",
        sa.Column("model", sa.Text, sa.ForeignKey("models.name", name="fk_policies_model")),
        sa.Column("number", sa.Integer),
        sa.Column("rules", sa.JSON, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("author_key_id", sa.Text, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("model", "number", name="pk_policies"),
    )


def _create_revision() -> None:
    op.create_table(
        "revision",
        sa.Column("number", sa.BigInteger, autoincrement=False),
        sa.PrimaryKeyConstraint("number", name="pk_revision"),
    )
    op.execute("INSERT INTO revision VALUES (0)")
    step = "UPDATE revision SET number = number + 1;"
    action = f"BEGIN {step} END"
    if op.get_bind().dialect.name == "postgresql":
        body = f"BEGIN {step} RETURN NULL; END"
        op.execute(f"CREATE FUNCTION revise() RETURNS trigger LANGUAGE plpgsql AS '{body}'")
        action = "EXECUTE FUNCTION revise()"
    for table, change in REVISING:
        op.execute(f"CREATE TRIGGER {table}_{change.lower()} AFTER {change} ON {table} FOR EACH ROW {action}")


def _create_decisions() -> None:
    op.create_table(
        "decisions",
        sa.Column("request_id", REQUEST_ID),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("policy", sa.Integer),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("author_key_id", sa.Text, nullable=False),
        sa.Column("explained", sa.Boolean, nullable=False),
        sa.Column("confidential", sa.Boolean, nullable=False),
        sa.Column("rows", sa.Integer, nullable=False),
        sa.Column("erased", sa.Integer, nullable=False),
        sa.Column("idempotency", sa.LargeBinary),
        sa.Column("fingerprint", sa.LargeBinary),
        sa.Column("counted", sa.Boolean, nullable=False),
        sa.Column("inputs", sa.LargeBinary, nullable=False),
        sa.Column("answers", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("request_id", name="pk_decisions"),
    )
    op.create_index("ix_decisions_model", "decisions", ["model", "request_id"])
    for name, column, unique, where in (
        ("ix_decisions_uncounted", "request_id", False, ~sa.column("counted", sa.Boolean)),
        ("ix_decisions_idempotency", "idempotency", True, sa.column("idempotency").is_not(None)),
    ):
        op.create_index(
            name, "decisions", [column], unique=unique, sqlite_where=where, postgresql_where=where
        )


def _create_decision_lookups() -> None:
    op.create_table(
        "mentions",
        sa.Column("applicant", sa.BigInteger),
        sa.Column("request_id", REQUEST_ID),
        sa.PrimaryKeyConstraint("applicant", "request_id", name="pk_mentions"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "decision_counts",
        sa.Column("digits", sa.Integer),
        sa.Column("prefix", REQUEST_ID),
        sa.Column("model", sa.Text),
        sa.Column("share", sa.Integer),
        sa.Column("requests", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("digits", "prefix", "model", "share", name="pk_decision_counts"),
        sqlite_with_rowid=False,
    )
