"""Alembic's entry point. The caller supplies the connection, and owns its transaction and lock."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
