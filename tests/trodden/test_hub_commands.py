"""The commands that talk to a hub, and the operator's, on tasks that need no browser."""

import json

import pytest

from tests.hubs import Api, variant, version
from tests.lab import ok, trodden
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.store.home import Home


@pytest.fixture
def api(tmp_path):
    with Api(tmp_path) as api:
        yield api


@pytest.fixture
def as_(api, tmp_path):
    """The options for a command that is run by that user, or by the "operator"."""

    def options(name):
        if name == "operator":
            return {"env": {"TRODDEN_HOME": tmp_path / "hub", "TRODDEN_HUB_DATABASE": ""}}
        return {"env": {"TRODDEN_HOME": tmp_path / name, "TRODDEN_HUB": api.url, "TRODDEN_TOKEN": api.token(name)}}

    return options


def test_a_task_is_published_pulled_followed_and_erased(api, as_, tmp_path):
    ada, bo = as_("ada"), as_("bo")
    with Home(tmp_path / "ada") as home:
        home.tasks.save("renew", Version(**version()), "taught", {})
    assert "is private" in trodden("sharing", "renew", **ada).stderr
    assert json.loads(ok("publish", "renew", "--dry-run", **ada).stdout)["name"] == "renew"
    unconfirmed = trodden("publish", "renew", **ada)
    assert unconfirmed.returncode and "Every text that leaves" in unconfirmed.stderr
    assert api("bo", "GET", "/tasks/ada/renew").status_code == 404
    assert (
        ok("publish", "renew", "--yes", "--visibility", "public", "-d", "Renew a permit", **ada).stdout.strip()
        == "ada/renew"
    )

    assert "No step is marked as a commit" in ok("pull", "ada/renew", "--yes", **bo).stderr
    assert "You have version 1" in ok("pull", "ada/renew", **bo).stderr
    assert "Reports: no" in ok("sharing", "ada/renew", "--no-reports", **bo).stdout
    assert "ada/renew: 0 promoted." in ok("sync", **bo).stderr
    assert ok("fork", "ada/renew", "--as", "mine", **bo).stdout.strip() == "bo/mine"
    assert len(ok("versions", "ada/renew", **bo).stdout.splitlines()) == 2

    assert "Erased every version" in ok("erase", "renew", "--yes", **ada).stderr
    assert api("bo", "GET", "/tasks/ada/renew").status_code == 410
    assert "erased" in ok("sync", **bo).stderr


def test_an_owner_reviews_the_crowds_repair(api, as_):
    api.publish()
    ada = as_("ada")
    assert "There are no repairs" in ok("repairs", "ada/renew", **ada).stderr
    api.report("bo", repair=variant("Licences", "Menu"))
    (offer,) = json.loads(ok("repairs", "ada/renew", "--json", **ada).stdout)["items"]
    assert "promoted  from bo" in ok("repairs", "ada/renew", "--approve", offer["id"][:8], **ada).stdout
    assert "withdrawn  from bo" in ok("repairs", "ada/renew", "--reject", offer["id"][:8], **ada).stdout
    assert trodden("repairs", "ada/renew", "--approve", offer["id"][:8], **as_("bo")).returncode
    assert api.repairs()[0]["status"] == "withdrawn"
    assert "Click 'Permits'" in ok("health", "ada/renew", **ada).stdout
    assert json.loads(ok("health", "ada/renew", "--json", **ada).stdout)["steps"][1]["adapted"] == 1
    assert " bo " in ok("audit", "ada/renew", **ada).stdout


def test_an_invited_user_manages_tokens_and_a_team(api, as_):
    invitation = ok("hub", "invite", **as_("operator")).stdout.strip()
    hub = {"TRODDEN_HUB": api.url}
    token = ok("account", "join", "cy", f"--invitation={invitation}", env=hub).stdout.strip()
    cy = {"env": hub | {"TRODDEN_TOKEN": token}}
    assert "once the operator trusts you" in ok("account", "show", **cy).stderr

    laptop = {"env": hub | {"TRODDEN_TOKEN": ok("account", "new-token", "laptop", **cy).stdout.strip()}}
    assert ok("account", "show", **laptop).stdout.strip() == "cy"
    listed = next(line for line in ok("account", "tokens", **cy).stdout.splitlines() if "laptop" in line)
    ok("account", "revoke", listed.split()[0], **cy)
    assert trodden("account", "show", **laptop).returncode

    api.token("bo")
    ok("team", "create", "office", **cy)
    ok("team", "add", "office", "bo", **cy)
    assert "office" in ok("team", "list", **as_("bo")).stdout
    ok("team", "remove", "office", "bo", **cy)
    assert "office" not in ok("team", "list", **as_("bo")).stdout


def test_an_operator_moderates_tasks_and_accounts(api, as_):
    operator, status = as_("operator"), lambda: api("bo", "GET", "/tasks/ada/renew").status_code
    api.publish()
    ok("flag", "ada/renew", "spam", "It is an advert", **as_("bo"))
    assert "It is an advert" in ok("hub", "flags", **operator).stdout
    assert "ada/renew" not in ok("hub", "flags", "--dismiss", "ada/renew", **operator).stdout

    assert trodden("hub", "take-down", "ada/renew", "--erase", "--undo", **operator).returncode == 2
    ok("hub", "take-down", "ada/renew", **operator)
    assert status() == 410
    ok("hub", "take-down", "ada/renew", "--undo", **operator)
    assert status() == 200
    assert "It is now bo/renew" in ok("hub", "hand-over", "ada/renew", "bo", **operator).stderr
    assert " ada " in ok("hub", "audit", "bo/renew", **operator).stdout

    ok("hub", "suspend", "ada", **operator)
    assert "suspended" in ok("hub", "users", **operator).stdout
    old, api.tokens["bo"] = api.tokens["bo"], ok("hub", "reset-token", "bo", **operator).stdout.strip()
    assert api(None, "GET", "/tasks/bo/renew", headers={"Authorization": f"Bearer {old}"}).status_code == 401
    assert status() == 200


def test_privacy_rules_are_set_listed_and_forgotten():
    assert "There are no terms" in ok("terms").stderr
    assert ok("terms", "--remove", "Falcon", "--keep", "Acme").stdout.split() == ["remove", "Falcon", "keep", "Acme"]
    assert trodden("terms", "--remove", "Acme", "--keep", "acme").returncode == 2
    assert trodden("terms", "--forget", "Osprey").returncode == 2
    assert ok("terms", "--forget", "Falcon").stdout.split() == ["keep", "Acme"]
