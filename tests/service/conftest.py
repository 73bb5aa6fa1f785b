import os
from uuid import uuid4

import pytest
from sqlalchemy import make_url, text

from stolp_service.database import Database, migrate


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """The address of a new, empty database, on each engine in turn."""
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path / 'stolp.db'}"
        return
    server_url = os.environ.get("STOLP_TEST_POSTGRES")
    if not server_url:
        pytest.skip("set STOLP_TEST_POSTGRES to the URL of a PostgreSQL server")
    server, name = Database(server_url), f"stolp_test_{uuid4().hex}"
    with server.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(text(f"CREATE DATABASE {name}"))
        yield make_url(server_url).set(database=name).render_as_string(hide_password=False)
        connection.execute(text(f"DROP DATABASE {name} WITH (FORCE)"))
    server.close()


@pytest.fixture
def database(database_url):
    """A migrated database."""
    database = Database(database_url)
    migrate(database)
    yield database
    database.close()
