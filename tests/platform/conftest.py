import pytest

from tests.hubs import Api
from trodden_platform.hub.settings import Settings


@pytest.fixture
def settings():
    return Settings()


@pytest.fixture
def api(tmp_path, settings):
    with Api(tmp_path, settings) as api:
        yield api
