import asyncio
import gc
import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests.lab import Lab, Site
from trodden_runner.browser.chromium import Chromium
from trodden_runner.timeouts import Timeouts
from trodden_taskgraph.store.home import Home

LOOPBACK_ONLY = "'--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost'"

os.environ |= {
    "TRODDEN_BROWSER_ARGS": LOOPBACK_ONLY,
    "HF_HUB_OFFLINE": "1",
    "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring",
}
for setting in [name for name in os.environ if name.startswith("TRODDEN_")]:
    if setting not in ("TRODDEN_BROWSER", "TRODDEN_BROWSER_ARGS", "TRODDEN_GALLERY"):
        del os.environ[setting]

# Chromium's headless shell costs half as much for each window. Tests that ask for `full_chromium` get what users get.
USERS_BROWSER = os.environ.get("TRODDEN_BROWSER", "")
SHELL = shutil.which("chromium-headless-shell")
gc.set_threshold(50_000)

# The same examples on every run. `--hypothesis-profile=thorough` tries many more, and new ones.
PATIENT = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("seeded", derandomize=True, max_examples=100, **PATIENT)
settings.register_profile("thorough", derandomize=False, max_examples=2000, **PATIENT)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("TRODDEN_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session", autouse=True)
def cheap_browser():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRODDEN_BROWSER", USERS_BROWSER or SHELL or "")
        yield


@pytest.fixture
def full_chromium(monkeypatch):
    monkeypatch.setenv("TRODDEN_BROWSER", USERS_BROWSER)


@pytest.fixture(scope="session")
def warm():
    """One browser for all the tests of a process, and the loop that it lives on."""
    loop, chromium = asyncio.new_event_loop(), Chromium()
    loop.run_until_complete(chromium.__aenter__())
    yield loop, chromium
    loop.run_until_complete(chromium.__aexit__())
    loop.close()


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture(scope="session")
def empty_home(tmp_path_factory):
    with Home(tmp_path_factory.mktemp("empty-home")) as home:
        return home.path


@pytest.fixture
def lab(warm, site, tmp_path, empty_home):
    if not (tmp_path / "home").exists():
        shutil.copytree(empty_home, tmp_path / "home")  # quicker than its migrations
    with Home() as home:
        yield Lab(*warm, home, site, tmp_path)


@pytest.fixture
def impatient(monkeypatch):
    """For tests of stops: they need not wait as long as a user would for a page that will never change."""
    monkeypatch.setattr(Chromium, "timeouts", Timeouts(target=2.5, outcome=1.0, option=1.5))
