import pytest

from tests.sso import Application, Provider


@pytest.fixture
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture
def wiki(provider):
    with Application(provider, "Wiki") as site:
        yield site


@pytest.fixture
def diary(provider):
    with Application(provider, "Diary") as site:
        yield site


@pytest.fixture
def vault(monkeypatch):
    monkeypatch.setenv("TRODDEN_VAULT_KEY", "a key that is long enough")
