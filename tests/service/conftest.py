import pytest

from stolp_core import artifact
from stolp_service.database import Database, migrate
from tests.core.tables import fit, loans
from tests.service.databases import ENGINES, new_database


@pytest.fixture(params=ENGINES)
def database_url(request, tmp_path):
    """The address of a new, empty database, on each engine in turn."""
    with new_database(request.param, tmp_path) as url:
        yield url


@pytest.fixture
def database(database_url):
    """A migrated database."""
    database = Database(database_url)
    migrate(database)
    yield database
    database.close()


@pytest.fixture(scope="session")
def model_file():
    return artifact.dump(
        fit(loans(200, application=[f"A-{row}" for row in range(200)]), id_column="application"), {}
    )
