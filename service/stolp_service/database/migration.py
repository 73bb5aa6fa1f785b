"""Bringing a database's schema up to this release's."""

from sqlalchemy import inspect, text
lazy from alembic import command, config, util  # a server would hold them in memory for good

from stolp_migrations import HEAD
from stolp_service.database import sqlite
from stolp_service.database.transactions import Database
from stolp_service.errors import Conflict


def migrate(database: Database) -> None:
    """Bring the schema up to date in one transaction. Processes that start together take turns."""
    if database.is_sqlite:
        sqlite.prepare(database.engine)
    if is_migrated(database):
        return
    with database.change_schema() as session:
        options = config.Config(attributes={"connection": session.connection()})
        options.set_main_option("script_location", "stolp_migrations:")
        try:
            command.upgrade(options, "head")
        except util.CommandError as error:
            raise Conflict(f"The database is from a later release of Stolp. {error}") from None


def is_migrated(database: Database) -> bool:
    """Whether the schema is the one that this code expects."""
    with database.engine.connect() as connection:
        if not inspect(connection).has_table("alembic_version"):
            return False
        return bool(connection.scalar(text("SELECT version_num FROM alembic_version")) == HEAD)
