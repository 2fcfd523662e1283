import pytest

from tests.pages import Ui, visiting
from trodden.demo.community import Community
from trodden_runner.browser.chromium import Chromium


@pytest.fixture(scope="session")
def own_browser(warm):
    """Not the lab's: a run's guard sees every request of its browser."""
    loop, chromium = warm[0], Chromium()
    loop.run_until_complete(chromium.__aenter__())
    yield loop.run_until_complete, chromium
    loop.run_until_complete(chromium.__aexit__())


@pytest.fixture
def me(own_browser):
    with visiting(*own_browser) as visitor:
        yield visitor


@pytest.fixture
def community(tmp_path):
    with Community(tmp_path / "community") as community:
        yield community


@pytest.fixture
def ui(lab):
    with Ui(lab.home) as ui:
        yield ui
