"""New, empty databases, for fixtures of any scope."""

import os
from contextlib import closing, contextmanager
from uuid import uuid4

import pytest
from sqlalchemy import make_url, text

from stolp_service.database import Database

ENGINES = ["sqlite", "postgresql"]
# PostgreSQL as other people's machines set it up.
UNUSUAL = {
    "danish": "TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'da'",
    "no-encoding": "TEMPLATE template0 LOCALE 'C' ENCODING 'SQL_ASCII'",
    "latin-1": "TEMPLATE template0 LOCALE 'C' ENCODING 'LATIN1'",
}


@contextmanager
def new_database(engine, folder):
    """The address of a database that lasts as long as the block."""
    if engine == "sqlite":
        yield f"sqlite:///{folder / 'stolp.db'}"
        return
    server_url = os.environ.get("STOLP_TEST_POSTGRES")
    if not server_url:
        pytest.skip("set STOLP_TEST_POSTGRES to the URL of a PostgreSQL server")
    name = f"stolp_test_{uuid4().hex}"
    with closing(Database(server_url)) as server, server.engine.connect() as connection:
        if engine == "danish" and connection.dialect.server_version_info < (15,):
            pytest.skip("use PostgreSQL 15 or later, for its ICU locales")
        creation = text(f"CREATE DATABASE {name} {UNUSUAL.get(engine, '')}")
        connection.execution_options(isolation_level="AUTOCOMMIT").execute(creation)
        try:
            yield make_url(server_url).set(database=name).render_as_string(hide_password=False)
        finally:
            connection.execute(text(f"DROP DATABASE {name} WITH (FORCE)"))
