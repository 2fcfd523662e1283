import os
from contextlib import closing

import pytest

from tests.hubs import Api
from tests.services import Postgres, Redis, program
from trodden_platform.hub.db.store import open_database, open_postgresql
from trodden_platform.hub.db.tables import REVISION
from trodden_platform.hub.settings import Settings


def need(name, package):
    if not program(name):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{package} is not installed")


@pytest.fixture(autouse=True)
def no_hub_settings(monkeypatch):
    """Or a developer's own hub would be written to."""
    for name in [name for name in os.environ if name.startswith("TRODDEN_HUB_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def postgres():
    need("initdb", "PostgreSQL")
    # The tests crash the server and not the machine, so nothing needs to reach the disk.
    with Postgres(fsync="off") as server:
        yield server.ready()


@pytest.fixture
def redis():
    need("redis-server", "Redis")
    with Redis() as server:
        yield server.ready()


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.long)])
def database_url(request):
    """None for SQLite. The default run has the PostgreSQL case only of tests marked `on_both_databases`."""
    if request.param == "sqlite":
        return None
    postgres = request.getfixturevalue("postgres")
    return postgres.emptied(REVISION) if "database" in request.fixturenames else postgres.scratch()


@pytest.fixture
def database(tmp_path, database_url):
    with closing(open_postgresql(database_url) if database_url else open_database(tmp_path / "hub")) as database:
        yield database


@pytest.fixture
def hub_env(tmp_path, database_url):
    """What makes a command use the same database as `api`."""
    return {"TRODDEN_HOME": str(tmp_path / "hub"), "TRODDEN_HUB_DATABASE": database_url or ""}


@pytest.fixture
def settings():
    return Settings()


@pytest.fixture
def api(tmp_path, settings, database):
    with Api(tmp_path, settings, database) as api:
        yield api
