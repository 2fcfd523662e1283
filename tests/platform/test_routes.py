"""Every route, as a stranger with no token, an outsider, a member of the task's team, and its owner."""

from contextlib import closing

import pytest

from tests.hubs import Api, publication, report, variant
from trodden_platform.hub.db.store import open_database, open_postgresql
from trodden_platform.hub.settings import Settings

WHO = (None, "outsider", "member", "ada")
TASK = "/tasks/{owner}/{name}"
READS = {"public": (200, 200, 200, 200), "team": (404, 404, 200, 200), "private": (404, 404, 404, 200)}


def signed_in(done):
    return {"public": (401, done, done, done), "team": (401, 404, done, done), "private": (401, 404, 404, done)}


def owner_only(done):
    return {"public": (401, 403, 403, done), "team": (401, 404, 403, done), "private": (401, 404, 404, done)}


OF_TASKS = {
    ("GET", TASK): (None, READS),
    ("GET", f"{TASK}/versions"): (None, READS),
    ("GET", f"{TASK}/versions/{{number}}"): (None, READS),
    ("GET", f"{TASK}/versions/{{number}}/script"): (None, READS),
    ("GET", f"{TASK}/repairs"): (None, READS),
    ("GET", f"{TASK}/health"): (None, READS),
    ("GET", f"{TASK}/events"): (None, owner_only(200)),
    ("POST", f"{TASK}/forks"): ({"name": "copy"}, signed_in(201)),
    ("POST", f"{TASK}/flags"): ({"kind": "spam"}, signed_in(204)),
    ("POST", f"{TASK}/repairs"): (
        {"version": report()["version"], "repairs": [{"step": 2, "variant": variant("Passes")}]},
        signed_in(204),
    ),
    ("POST", f"{TASK}/repairs/{{repair}}/review"): ({"verdict": "approve"}, owner_only(204)),
    ("DELETE", f"{TASK}/versions/{{number}}"): (None, owner_only(204)),
    ("DELETE", TASK): (None, owner_only(204)),
}
OTHERS = {
    ("GET", "/tasks"): (None, (200, 200, 200, 200)),
    ("POST", "/tasks"): (publication("mine", visibility="team", team="crew"), (401, 404, 200, 200)),
    ("POST", "/reports"): ({"reports": [report()]}, (401, 200, 200, 200)),
    ("POST", "/leases"): ({"tasks": [{"task": "ada/renew", "version": "0" * 32}]}, (401, 200, 200, 200)),
    ("POST", "/accounts"): ({"name": "new"}, (403, 403, 403, 403)),
    ("GET", "/account"): (None, (401, 200, 200, 200)),
    ("GET", "/account/tokens"): (None, (401, 200, 200, 200)),
    ("POST", "/account/tokens"): ({}, (401, 201, 201, 201)),
    ("DELETE", "/account/tokens/{token}"): (None, (401, 404, 404, 204)),
    ("GET", "/predictor"): (None, (404, 404, 404, 404)),  # none has been trained
    ("POST", "/predictor/examples"): (
        {"examples": [{"id": "0" * 32, "signs": {}, "needed": True}]},
        (401, 204, 204, 204),
    ),
    ("DELETE", "/predictor/examples"): (None, (401, 204, 204, 204)),
    ("GET", "/teams"): (None, (401, 200, 200, 200)),
    ("POST", "/teams"): ({"name": "club"}, (401, 201, 409, 409)),
    ("PUT", "/teams/{team}/members/{member}"): (None, (401, 404, 403, 200)),
    ("DELETE", "/teams/{team}/members/{member}"): (None, (401, 404, 403, 204)),
}


@pytest.fixture(scope="module", params=["sqlite", pytest.param("postgresql", marks=pytest.mark.long)])
def api(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hub")
    url = request.param == "postgresql" and request.getfixturevalue("postgres").create()
    with (
        closing(open_postgresql(url) if url else open_database(folder)) as database,
        Api(folder, Settings(), database) as api,
    ):
        api.token("member"), api.token("third")
        api.ok("ada", "POST", "/teams", {"name": "crew"})
        api.ok("ada", "PUT", "/teams/crew/members/member")
        yield api


def test_no_route_is_left_out(api):
    paths = api.ok(None, "GET", "/openapi.json")["paths"]
    served = {(method.upper(), path.removeprefix("/api/v1")) for path, methods in paths.items() for method in methods}
    assert served == OF_TASKS.keys() | OTHERS.keys()


@pytest.mark.parametrize("path", ["/healthz", "/readyz", "/metrics"])
def test_the_probes_answer_anyone(api, path):
    assert [api(who, "GET", api.url + path).status_code for who in WHO] == [200] * 4


@pytest.mark.long
@pytest.mark.parametrize("visibility", READS)
@pytest.mark.parametrize(("method", "path"), OF_TASKS)
def test_a_task_answers_to_its_audience(api, method, path, visibility):
    name = f"{visibility}-{list(OF_TASKS).index((method, path))}"
    repairs = [{"step": 2, "variant": variant("Licences")}]
    api.publish("ada", name, visibility=visibility, team="crew" if visibility == "team" else None, repairs=repairs)
    body, expected = OF_TASKS[method, path]
    url = path.format(owner="ada", name=name, number=1, repair=api.repairs(f"ada/{name}")[0]["id"])
    body = {"name": f"{name}-copy"} if path.endswith("forks") else body
    assert tuple(api(who, method, url, body).status_code for who in WHO) == expected[visibility]


@pytest.mark.parametrize(("method", "path"), OTHERS)
def test_the_other_routes_know_their_caller(api, method, path):
    body, expected = OTHERS[method, path]
    url = path.format(team="crew", member="third", token=api.ok("ada", "POST", "/account/tokens", {})["id"])
    assert tuple(api(who, method, url, body).status_code for who in WHO) == expected


def test_search_and_reports_reach_only_what_the_caller_may_see(api):
    for visibility in READS:
        api.publish("ada", f"zebra-{visibility}", visibility=visibility, team="crew" if visibility == "team" else None)
    assert [len(api.ok(who, "GET", "/tasks?q=zebra")["items"]) for who in WHO] == [1, 1, 2, 3]
    assert [api.report(who, "ada/zebra-team")["result"] for who in WHO[1:]] == ["refused", "recorded", "recorded"]
