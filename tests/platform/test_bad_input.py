import json
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import ValidationError

from tests.bodies import HONEST, HOSTILE, PUBLISHED, encoded, unknown_keys
from tests.hubs import publication, report, variant
from trodden_platform.hub.api import shapes
from trodden_platform.hub.settings import Settings
from trodden_taskgraph import limits
from trodden_taskgraph.api.tasks import Publication

JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("content", "status", "said"),
    [
        (b"[" * 100_000, 400, "nested"),
        (b'{"a":' * 61 + b"1" + b"}" * 61, 400, "nested"),
        (b'{"name": "\\u0000"}', 400, "NUL"),
        (b'{"description": "\\ud800"}', 400, "surrogate"),
        (b"\xff\xfe{}", 400, "UTF-8"),
        (b"{nonsense", 422, "not valid"),
        (json.dumps(publication(unknown=1)).encode(), 422, "unknown"),
        (json.dumps(publication("a/b")).encode(), 422, "name"),
        (json.dumps(publication(visibility="team")).encode(), 422, "team"),
        (json.dumps(publication(site="https://" + "a" * 300)).encode(), 422, "300 characters"),
        (json.dumps(publication(description="a " * 500 + "b")).encode(), 422, "at most 1000 characters"),
        (b"", 422, "not valid"),
    ],
    ids=range(12),
)
@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_bad_body_gets_a_clear_refusal(api, content, status, said):
    response = api("ada", "POST", "/tasks", content=content, headers=JSON)
    assert (response.status_code, said in response.json()["error"]) == (status, True)


@pytest.mark.parametrize("query", ["%00", "a%00b", "%25", "%ED%A0%80", "x" * 300])
def test_an_odd_search_is_answered(api, query):
    assert api(None, "GET", f"/tasks?q={query}").json()["items"] == []


def test_brackets_and_escapes_in_text_are_text(api):
    description = '\\u0000 "' + "[" * 200 + "\N{GRINNING FACE}\\"
    response = api("ada", "POST", "/tasks", content=json.dumps(publication(description=description)), headers=JSON)
    assert response.json()["description"] == description


@pytest.mark.parametrize("declared", [True, False])
def test_a_large_body_is_refused(api, declared):
    chunks = [b" " * (limits.BODY_BYTES // 10)] * 11
    assert (
        api("ada", "POST", "/tasks", content=b"".join(chunks) if declared else iter(chunks), headers=JSON).status_code
        == 413
    )


def test_a_description_can_have_the_documented_length(api):
    assert len(api.publish(description="a " * 500)["description"]) == 1_000


def send(api, path, make):
    return api("ada", "POST", api.url + path, content=encoded(make()), headers=JSON)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_body_gets_a_short_refusal(api, name):
    api.publish()
    response = send(api, *HOSTILE[name])
    assert response.status_code in (413, 422) and len(response.content) < 2_500
    assert not re.search(r"and \d{3,} more", response.text)


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("empty form elements", "form.0.role"),
        ("numbers for labels", "others.0"),
        ("wrong attributes", "attributes"),
        ("tree of filters", "filter.has"),
    ],
)
def test_a_large_body_is_checked_only_up_to_its_first_fault(name, place):
    with pytest.raises(ValidationError) as refusal:
        shapes.check(Publication, HOSTILE[name][1]())
    assert refusal.value.error_count() <= 5
    assert ".".join(map(str, refusal.value.errors()[0]["loc"])).endswith(place)


@pytest.mark.long
@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("name", HONEST)
def test_the_largest_honest_bodies_are_taken(api, name):
    for task in PUBLISHED:
        api.ok("ada", "POST", "/tasks", task)
    response = send(api, *HONEST[name])
    assert response.is_success and '"refused"' not in response.text


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_no_route_waits_for_a_large_body_from_a_stranger(api):
    """Only the headers are sent, so a route that read its body first would not answer."""
    documented = api.ok(None, "GET", "/openapi.json")["paths"]
    routes = [(method.upper(), path) for path in documented for method in documented[path] if method != "get"]
    forms = ["/log-out", "/account/tokens", "/account/teams", "/account/teams/a", "/tasks/a/a/rollback"]
    statuses = {}
    for method, path in [*routes, *(("POST", path) for path in forms)]:
        with socket.create_connection((api.http.base_url.host, api.http.base_url.port), timeout=30) as connection:
            head = f"{method} {re.sub(r'{[a-z]+}', '1', path)} HTTP/1.1\r\nHost: hub\r\nContent-Length: 9000000\r\n\r\n"
            connection.sendall(head.encode())
            statuses[method, path] = int(connection.recv(100).split()[1])
    expected = dict.fromkeys(routes, 401) | {("POST", path): 303 for path in forms}
    assert statuses == expected | {("POST", "/api/v1/accounts"): 413}


@pytest.mark.parametrize(
    "path",
    ["/account/tokens", "/teams", "/tasks/a/a/forks", "/tasks/a/a/flags", f"/tasks/a/a/repairs/{'0' * 32}/review"],
)
def test_a_route_that_needs_little_takes_little(api, path):
    assert api("ada", "POST", path, unknown_keys(5_000)).status_code == 413


@pytest.mark.long
@pytest.mark.parametrize(
    "changes",
    [
        {"at": "0001-01-01T00:00:00+14:00"},
        {"at": "9999-12-31T23:59:59-14:00"},
        {"at": "8000-01-01T00:00:00+23:59"},
        {"steps": ["followed"]},
        {"failed": ["0" * 32]},
    ],
)
def test_an_odd_report_is_answered(api, changes):
    api.publish()
    assert api.report("ben", **changes)["result"] in ("recorded", "refused")


@pytest.mark.parametrize("changes", [{"stop": "target-gone"}, {"repairs": [{"step": 9, "variant": variant("Far")}]}])
def test_a_report_that_contradicts_itself_is_refused(api, changes):
    assert api("ben", "POST", "/reports", {"reports": [report() | changes]}).status_code == 422


@pytest.mark.parametrize("settings", [Settings(requests_per_minute=3)])
def test_each_caller_has_a_rate_of_its_own(api):
    api.tokens["guesser"] = "wrong"
    assert [api("ada", "GET", "/tasks").status_code for _ in range(4)] == [200, 200, 200, 429]
    assert [api("guesser", "GET", "/tasks").status_code for _ in range(4)] == [401, 401, 401, 429]
    assert int(api("ada", "GET", "/tasks").headers["Retry-After"]) > 0
    assert api("ben", "GET", "/tasks").status_code == 200


@pytest.mark.parametrize("settings", [Settings(sign_up=True, requests_per_minute=1_000_000)])
@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
@pytest.mark.long
def test_schemathesis_finds_no_server_error(api, tmp_path):
    api.publish(repairs=[{"step": 2, "variant": variant("Licences")}])
    # Mostly a task that exists, or nearly every request would end at 404.
    (tmp_path / "schemathesis.toml").write_text('[parameters]\n"path.owner" = "ada"\n"path.name" = "renew"\n')
    words = [
        *(Path(sys.executable).with_name("schemathesis"), "run", f"{api.url}/api/v1/openapi.json", "--url", api.url),
        *("--checks", "not_a_server_error,response_schema_conformance", "--phases", "examples,fuzzing"),
        *("--max-examples", "15", "--generation-deterministic", "--suppress-health-check", "all"),
        *("--header", f"Authorization: Bearer {api.token('ben')}", "--exclude-operation-id", "revoke_token"),
    ]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-2000:]
