import gc
import os
import shutil
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, settings

from tests.browsers import LOOP, sharing_browsers
from tests.lab import Lab, Site
from trodden_platform.web import server
from trodden_runner.browser.chromium import Chromium
from trodden_runner.timeouts import Timeouts
from trodden_taskgraph.store.database import Database
from trodden_taskgraph.store.home import Home

LOOPBACK_ONLY = "'--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost'"

os.environ |= {
    "TRODDEN_BROWSER_ARGS": LOOPBACK_ONLY,
    "HF_HUB_OFFLINE": "1",
    "OPENBLAS_NUM_THREADS": "1",  # NumPy's idle threads spin, and the test workers already fill the cores
    "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring",
    # No test speaks HTTPS to the world, and loading the system's certificates costs each HTTP client 50 ms.
    "SSL_CERT_DIR": str(Path(__file__).parent),
}
os.environ.pop("SSL_CERT_FILE", None)
for setting in [name for name in os.environ if name.startswith("TRODDEN_")]:
    if setting not in ("TRODDEN_BROWSER", "TRODDEN_BROWSER_ARGS", "TRODDEN_GALLERY"):
        del os.environ[setting]

# Chromium's headless shell costs half as much for each window. Tests that ask for `full_chromium` get what users get.
USERS_BROWSER = os.environ.get("TRODDEN_BROWSER", "")
SHELL = shutil.which("chromium-headless-shell")
# Fewer processes make it cheaper again. The first feature is Playwright's own.
CHEAP_SWITCHES = (
    "--disable-gpu --disable-software-rasterizer --in-process-gpu "
    "--enable-features=CDPScreenshotNewSurface,NetworkServiceInProcess2"
)
gc.set_threshold(50_000)

# The same examples on every run. `--hypothesis-profile=thorough` tries many more, and new ones.
PATIENT = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("seeded", derandomize=True, max_examples=100, **PATIENT)
settings.register_profile("thorough", derandomize=False, max_examples=2000, **PATIENT)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Marks as long the cases of a table that its `sample` does not name."""
    collected = {item.nodeid for item in items}
    has_whole_tables = not any("[" in argument for argument in config.args)
    for item in items:
        if sample := item.get_closest_marker("sample"):
            test = item.nodeid.partition("[")[0]
            if has_whole_tables and (unknown := [case for case in sample.args if f"{test}[{case}]" not in collected]):
                raise pytest.UsageError(f"The sample of {test} names cases that it does not have: {unknown}")
            if item.callspec.id not in sample.args:
                item.add_marker("long")


def pytest_collection_finish():
    gc.freeze()  # what has been imported stays, so the garbage collector need not search it again


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("TRODDEN_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session", autouse=True)
def cheap_browser():
    cheap = {"TRODDEN_BROWSER": SHELL, "TRODDEN_BROWSER_ARGS": f"{LOOPBACK_ONLY} {CHEAP_SWITCHES}"}
    with (
        patch.dict(os.environ, cheap if SHELL and not USERS_BROWSER else {"TRODDEN_BROWSER": USERS_BROWSER}),
        sharing_browsers(),
    ):
        yield


@pytest.fixture
def full_chromium(monkeypatch):
    monkeypatch.setenv("TRODDEN_BROWSER", USERS_BROWSER)
    monkeypatch.setenv("TRODDEN_BROWSER_ARGS", LOOPBACK_ONLY)


@pytest.fixture(scope="session")
def warm(cheap_browser):
    """One browser for all the tests of a process, and the loop that it lives on."""
    chromium = LOOP.run_until_complete(Chromium().__aenter__())
    LOOP.run_until_complete(chromium.browser())
    yield LOOP, chromium
    LOOP.run_until_complete(chromium.__aexit__())


@pytest.fixture(scope="session", autouse=True)
def migrated_once():
    """A process migrates its first new SQLite database of each schema. Later new ones are copies of that one."""
    migrate, migrated = Database._migrate, {}

    def migrate_or_copy(database):
        is_new = isinstance(database.place, Path) and database.place.stat().st_size == 0
        if is_new and database._schema in migrated:
            database.place.write_bytes(migrated[database._schema])
            return
        migrate(database)
        if is_new:
            migrated[database._schema] = database.place.read_bytes()

    with patch.object(Database, "_migrate", migrate_or_copy):
        yield


@pytest.fixture(scope="session", autouse=True)
def routes_built_once():
    """FastAPI analyses every route again for each new app. A hub's routes hold no state, so hubs share them."""
    serve, routers = server.in_background, {}

    def serve_with_shared_routes(app, *more):
        if app.title == "Trodden hub":
            app.router = routers.setdefault(app.title, app.router)
        return serve(app, *more)

    with patch.object(server, "in_background", serve_with_shared_routes):
        yield


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def lab(warm, site, tmp_path):
    with Home() as home:
        yield Lab(*warm, home, site, tmp_path)


@pytest.fixture
def impatient(monkeypatch):
    """For tests of stops: they need not wait as long as a user would for a page that will never change."""
    monkeypatch.setattr(Chromium, "timeouts", Timeouts(target=2.5, outcome=1.0, option=1.5, debounce=0.3))
