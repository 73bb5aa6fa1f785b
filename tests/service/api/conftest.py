import pytest

from stolp_core import artifact
from stolp_service import keys
from stolp_service.api import create_app
from stolp_service.settings import Settings
from tests.core.tables import fit, loans
from tests.service.api.clients import ADMIN_KEY, LINEAGE, client_of, store


@pytest.fixture(scope="session")
def fitted():
    """Two models of the same columns that score differently."""
    ids = [f"A-{row}" for row in range(200)]
    return [fit(loans(200, seed, application=ids), id_column="application") for seed in (0, 1)]


@pytest.fixture(scope="session")
def model_files(fitted):
    return [artifact.dump(model, LINEAGE) for model in fitted]


@pytest.fixture
def start_worker(database, database_url):
    """Makes an application on the test's database, as each web worker does, and gives an admin's client."""
    settings = Settings(database_url=database_url, admin_key=ADMIN_KEY)
    keys.ensure_admin_key(database, settings)
    apps = []

    def start():
        apps.append(create_app(settings))
        return client_of(apps[-1], ADMIN_KEY)

    yield start
    for app in apps:
        app.extensions["database"].close()


@pytest.fixture
def admin(start_worker):
    return start_worker()


@pytest.fixture
def two_versions(admin, model_files):
    """The model `loans`, with version 1 as its champion and a version 2."""
    for file in model_files:
        store(admin, file)
