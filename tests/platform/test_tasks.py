from datetime import timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from tests.hubs import on_both_databases, publication, variant, version
from trodden_platform.hub.db.tables import metadata
from trodden_platform.hub.library import catalog, moderation
from trodden_platform.hub.settings import Settings
from trodden_platform.hub.users import accounts


def names(api, query):
    return [one["name"] for one in api.ok(None, "GET", f"/tasks?meaning=false&{query}")["items"]]


def test_the_migrations_make_the_schema(api):
    with api.database.transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_publishing_the_same_again_adds_no_version(api):
    heads = [
        api.publish()["head"],
        api.publish(description="Better words")["head"],
        api.publish("ada", "renew", "Other")["head"],
    ]
    assert heads == [1, 1, 2]


@pytest.mark.long
def test_search_goes_by_name_description_site_step_and_synonym(api):
    api.publish("ada", "renew-permit", description="Pay the yearly invoice")
    api.publish("ben", "bins", "Sign in", "Bulky waste", site="https://harbour.example")
    api.report("cleo", "ada/renew-permit")
    found = {
        query: names(api, f"q={query}")
        for query in ("PERMITS", "bill", "https://harbour.example/", "log in waste", "permit waste", "")
    }
    assert list(found.values()) == [
        ["ada/renew-permit"],
        ["ada/renew-permit"],
        ["ben/bins"],
        ["ben/bins"],
        [],
        ["ada/renew-permit", "ben/bins"],
    ]
    assert names(api, "owner=ben") == ["ben/bins"]


@pytest.mark.long
def test_a_common_word_finds_what_a_rare_one_would(api, monkeypatch):
    for name, words in (("one", "permit boat"), ("two", "permit car"), ("three", "permit car"), ("four", "car")):
        api.publish("ada", name, "Go", "On", description=words)
    api.report("ben", "ada/two", of=version("Go", "On"))
    queries = ("q=permit", "q=permit car", "q=permit boat", "q=permit zebra")
    as_rare = [names(api, query) for query in queries]
    monkeypatch.setattr(catalog, "RARE", 2)
    assert [names(api, query) for query in queries] == as_rare
    assert as_rare == [["ada/two", "ada/three", "ada/one"], ["ada/two", "ada/three"], ["ada/one"], []]


@pytest.mark.long
def test_lists_are_paged(api):
    for number in range(5):
        api.publish("ada", f"task{number}")
    pages = [api.ok(None, "GET", f"/tasks?limit=2&start={start}") for start in (0, 2, 4)]
    assert [page["next"] for page in pages] == [2, 4, None]
    assert len({one["name"] for page in pages for one in page["items"]}) == 5


@pytest.mark.long
@pytest.mark.parametrize(
    "text",
    [
        "Write to ada@example.org",
        "Card 4111 1111 1111 1111",
        "Signed in as Ada Lovelace",
        "GB82 WEST 1234 5698 7654 32",
        "key AKIAIOSFODNN7EXAMPLE",
    ],
)
@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("place", ["description", "label", "attribute", "repair"])
def test_what_looks_personal_or_secret_is_refused(api, tmp_path, text, place):
    body = publication("renew", text if place == "label" else "Permits")
    body["description"] = text * (place == "description")
    body["version"]["body"][1]["variants"][0]["target"]["element"]["attributes"] = {
        "site": text * (place == "attribute")
    }
    body["repairs"] = [{"step": 2, "variant": variant(text)}] * (place == "repair")
    response = api("ada", "POST", "/tasks", body)
    assert (response.status_code, "personal or secret" in response.text, text in response.text) == (422, True, False)
    assert names(api, "") == []


def test_a_step_that_aims_at_something_else_than_it_says_is_refused(api):
    body = publication()
    body["version"]["body"][1]["variants"] = [variant("Delete account")]
    assert "aims at 'Delete account'" in api("ada", "POST", "/tasks", body).json()["error"]


@pytest.mark.parametrize("settings", [Settings(origins=("https://*.gov.example",))])
def test_an_operator_can_list_the_permitted_origins(api):
    sites = ("https://tax.gov.example", "http://tax.gov.example", "https://tax.gov.example.evil.example")
    assert [api("ada", "POST", "/tasks", publication(site=site)).status_code for site in sites] == [200, 403, 403]


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_an_erased_version_is_gone_from_the_disk_and_from_forks(api, tmp_path):
    api.publish("ada", "renew", "Permits", "Wombat", repairs=[{"step": 2, "variant": variant("Aardvark")}])
    assert api.ok("ben", "POST", "/tasks/ada/renew/forks", {})["upstream"] == "ada/renew"
    api.publish()
    api.ok("ada", "DELETE", "/tasks/ada/renew/versions/1")
    paths = ("ada/renew/versions/1", "ada/renew/versions/2", "ben/renew")
    assert [api(None, "GET", f"/tasks/{path}").status_code for path in paths] == [410, 200, 410]
    stored = b"".join(file.read_bytes() for file in (tmp_path / "hub").iterdir()).lower()
    assert (b"permits" in stored, b"wombat" in stored, b"aardvark" in stored) == (True, False, False)
    assert api.publish("ada", "renew", "Third")["head"] == 3


def test_erasing_a_fork_spares_its_upstream(api):
    api.publish()
    api.ok("ben", "POST", "/tasks/ada/renew/forks", {})
    api.ok("ben", "DELETE", "/tasks/ben/renew")
    assert names(api, "") == ["ada/renew"]


def test_a_task_that_is_taken_down_says_why_and_cannot_be_put_back_by_its_owner(api):
    api.publish()
    api.ok("ben", "POST", "/tasks/ada/renew/flags", {"kind": "harmful", "remark": "It spams"})
    with api.database.transaction(write=True) as connection:
        assert [(one.task, one.account, one.kind) for one in moderation.open_flags(connection)] == [
            ("ada/renew", "ben", "harmful")
        ]
        moderation.take_down(connection, moderation.any_task(connection, "ada/renew"), "spam")
    assert api(None, "GET", "/tasks/ada/renew").json()["error"].endswith("operator: spam")
    assert (names(api, ""), api("ada", "POST", "/tasks", publication()).status_code) == ([], 403)


@on_both_databases
def test_a_task_that_is_handed_over_keeps_its_name_and_repairs_but_not_its_approvals(api, settings):
    api.publish(repairs=[{"step": 3, "variant": variant("Extend")}])
    for who in ("ben", "cleo", "dev"):
        api.report(who, repair=variant("Licences"))
    with api.database.transaction(write=True) as connection:
        moderation.hand_over(connection, settings, moderation.any_task(connection, "ada/renew"), "ben")
    assert api.ok(None, "GET", "/tasks/ada/renew")["name"] == "ben/renew"
    assert [(one["step"], one["status"], one["approved_by"]) for one in api.repairs()] == [
        (2, "promoted", None),
        (3, "candidate", None),
    ]
    assert api.report("cleo")["result"] == "recorded"
    assert [
        api("ada", "DELETE", "/tasks/ada/renew").status_code,
        api("ada", "POST", "/tasks", publication()).status_code,
    ] == [403, 409]


class TestAccounts:
    @pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
    def test_a_token_is_stored_as_a_hash_and_can_be_revoked(self, api, tmp_path):
        assert api.token("ada").encode() not in (tmp_path / "hub" / "hub.db").read_bytes()
        api.ok("ada", "DELETE", f"/account/tokens/{api.ok('ada', 'GET', '/account/tokens')['items'][0]['id']}")
        assert api("ada", "GET", "/tasks").status_code == 401

    def test_an_invitation_is_good_once_and_is_not_spent_on_a_name_that_is_taken(self, api):
        api.token("ada")
        with api.database.transaction(write=True) as connection:
            code, old = (accounts.invite(connection, False, timedelta(days=days)) for days in (1, -1))
        tries = [("ben", old), ("ada", code), ("ben", code), ("cleo", code)]
        assert [api(None, "POST", "/accounts", {"name": n, "invitation": c}).status_code for n, c in tries] == [
            403,
            409,
            201,
            403,
        ]

    @pytest.mark.parametrize("settings", [Settings(sign_up=True)])
    def test_who_signs_up_is_not_trusted(self, api):
        api.tokens["new"] = api.ok(None, "POST", "/accounts", {"name": "new"})["token"]
        assert api.ok("new", "GET", "/account") == {"name": "new", "trusted": False}

    def test_who_leaves_a_team_loses_sight_of_its_tasks(self, api):
        api.token("ben")
        api.ok("ada", "POST", "/teams", {"name": "crew"})
        api.ok("ada", "PUT", "/teams/crew/members/ben")
        api.publish(visibility="team", team="crew")
        assert api.ok("ben", "POST", "/tasks/ada/renew/forks", {})["team"] == "crew"
        api.ok("ben", "DELETE", "/teams/crew/members/ben")
        assert api("ben", "GET", "/tasks/ada/renew").status_code == 404


def test_a_task_that_no_plain_script_can_follow_has_none(api):
    body = publication()
    body["version"]["body"][1]["variants"][0]["target"]["element"]["listed"] = True
    api.ok("ada", "POST", "/tasks", body)
    answer = api("ada", "GET", "/tasks/ada/renew/versions/1/script")
    assert answer.status_code == 422 and "no locator" in answer.text
