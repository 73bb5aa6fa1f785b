"""The registry's Alembic migrations."""

HEAD = "0002"  # the last revision, so that a database can be checked without loading Alembic
