import json

import httpx2
import pytest

from tests.lab import Site, form, ok, trodden
from trodden_runner.browser import resends
from trodden_runner.hub import sharing
from trodden_runner.llm.endpoint import Endpoint
from trodden_taskgraph import settings
from trodden_taskgraph.errors import BadInput

FACTS = "[navigator.language, innerWidth, Intl.DateTimeFormat().resolvedOptions().timeZone].join()"
PAGE = f"<h1>About you</h1><p>Seen as: <output id=facts></output></p><script>facts.textContent = {FACTS}</script>"


def configure(text):
    settings.config_path().parent.mkdir(exist_ok=True)
    settings.config_path().write_bytes(text if isinstance(text, bytes) else text.encode())


def test_the_config_file_sets_the_browser_up_and_the_environment_goes_first(lab):
    lab.site.pages["/"] = PAGE
    lab.teach("facts = page.locator('#facts').inner_text()")
    configure('locale = "de-DE"\nviewport = "900x700"\ntimezone = "Asia/Tokyo"\n'.encode("utf-16"))
    assert ok("run", "task", env={"TRODDEN_LOCALE": "fr-FR"}).stdout == "facts: fr-FR,900,Asia/Tokyo\n"


@pytest.mark.parametrize(
    ("text", "says"),
    [("local = 'de'", "Did you mean 'locale'"), ("viewport = 900", "text in quotes"), ("locale = de", "as TOML")],
)
def test_a_faulty_config_file_is_named(text, says):
    configure(text)
    with pytest.raises(BadInput, match=f"config.toml.*{says}"):
        settings.get("locale")


@pytest.mark.parametrize(("text", "on"), [("", True), ("reports = true", True), ("reports = 'No'", False)])
def test_a_switch_is_read_from_the_file(text, on):
    configure(text)
    assert settings.is_on("reports", unset=True, unclear=not on) is on


def test_a_mistyped_switch_gives_the_cautious_choice(monkeypatch):
    for name in ("REPORTS", "PREVENT_RESENDS", "MODEL_REMOTE", "MODEL"):
        monkeypatch.setenv(f"TRODDEN_{name}", "of")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")
    assert resends.prevents_resends() and not sharing.reports_are_on() and not Endpoint.configured().local


@pytest.mark.long
def test_all_traffic_goes_through_the_proxy(lab):
    lab.site.pages["/"] = form("<label>Note <input name=n></label>")
    lab.teach("page.get_by_label('Note').fill('hello')\npage.click('#go')")
    with Site() as proxy:
        proxy.pages = lab.site.pages
        ok("run", "task", env={"TRODDEN_PROXY": proxy.url})
    assert {"path": f"{lab.site.url}/save", "n": "hello"} in proxy.posts and not lab.site.requests


def test_a_run_in_ones_own_chrome_has_its_session_and_leaves_its_tabs_alone(lab, request):
    lab.site.pages["/"] = form("<label>Note <input name=n></label>")
    lab.teach("page.get_by_label('Note').fill('hello')\npage.click('#go')")
    port = request.getfixturevalue("own_chrome")
    ok("run", "task", "--cdp", port, "--dry-run")
    assert not any(one.path == "/save" for one in lab.site.requests)
    ok("run", "task", "--cdp", port)
    assert [one.cookie for one in lab.site.requests if one.path == "/save"] == ["who=ada"]
    paths = [one.path for one in lab.site.requests]
    assert "/draft" in paths[paths.index("/") : paths.index("/save")]
    tabs = httpx2.get(f"http://127.0.0.1:{port}/json", trust_env=False).json()
    assert [tab["url"] for tab in tabs if tab["type"] == "page"] == [f"{lab.site.url}/mine"]


def doctor(**env):
    done = trodden("doctor", "--json", env=env)
    return done.returncode, {one["about"]: one for one in json.loads(done.stdout)["findings"]}


def test_doctor_passes_a_sound_machine_and_names_each_fault_with_its_remedy():
    assert doctor()[0] == 0
    with Site() as gone:
        pass
    amiss = {"TRODDEN_BROWSER": "/no/such", "TRODDEN_VIEWPORT": "big", "TRODDEN_HUB": gone.url}
    status, found = doctor(**amiss, TRODDEN_MODEL="m", OPENAI_BASE_URL=gone.url)
    faults = {about: one["text"] for about, one in found.items() if one["state"] == "fault"}
    assert (status, list(faults)) == (1, ["settings", "browser", "language model", "hub"])
    assert "1440x900" in faults["settings"] and "OPENAI_BASE_URL" in faults["language model"]
