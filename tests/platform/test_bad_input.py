import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.hubs import publication, report, variant
from trodden_platform.hub.settings import Settings
from trodden_taskgraph import limits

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
    ],
    ids=range(10),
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
