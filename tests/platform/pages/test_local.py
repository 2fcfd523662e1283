"""`trodden ui` over HTTP: who gets in, and what the dashboard makes of real runs."""

import re
import signal
import subprocess
import time
from datetime import timedelta
from urllib.parse import urljoin

import httpx2
import pytest

from tests.lab import Scripted, command, form, trodden
from tests.members import as_user, stored_on
from tests.pages import Ui, field, words
from trodden_platform.dashboard.answers import reviewed
from trodden_runner.ports import Answer, Draft
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.sharing.open_sites import with_origins
from trodden_taskgraph.store import health

pytestmark = pytest.mark.usefixtures("impatient")

FIELD = "<label>Nickname <input name=nick></label>"
STEPS = "page.get_by_label('Nickname').fill('Zed')\npage.get_by_role('button').click()"


@pytest.fixture
def task(lab, site):
    site.pages["/"] = form(FIELD)
    return lab.teach_once(STEPS)


@pytest.fixture
def repaired(lab, site, task, ui):
    """The address of the repair's page."""
    site.pages["/"] = form(FIELD, "Save changes")
    assert lab.run().repairs
    return re.search(r'href="/\w+(/tasks/1/repairs/[^"]+)"', ui.http.get("/tasks/1/repairs").text)[1]


def condition(lab):
    return lab.home.health.of(1).condition


def until(ui, url, text):
    deadline = time.monotonic() + 60
    while text not in (page := ui.http.get(url)).text:
        assert time.monotonic() < deadline, words(page)
        time.sleep(0.1)
    return page


def addresses(ui):
    paths = ui.app.openapi()["paths"].items()
    filled = {"task_id": 1, "step": 1, "owner": "a", "name": "b"}
    return [
        (method, re.sub(r"{(\w+)}", lambda one: str(filled.get(one[1], "0" * 32)), path))
        for path, methods in paths
        for method in methods
    ]


@pytest.mark.long
def test_every_route_needs_the_token_the_host_and_the_origin(ui, task):
    cookies, routes = dict(ui.http.cookies), addresses(ui)
    assert len(routes) > 30
    for method, path in routes:

        def status(**options):
            return httpx2.request(method, ui.url + path, **options).status_code  # noqa: B023

        assert status() == status(params={"token": "é"}) == 403, path
        for header in ({"Host": "rebound.example"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}):
            assert status(cookies=cookies, headers=header) == 403, path
        if method == "post":
            assert status(cookies=cookies, data={"csrf": "x"}) in (403, 404), path
            assert "errands" in path or status(cookies=cookies) == 403, path


def test_the_token_leaves_the_address_and_a_browsers_own_works_once(ui):
    answer = httpx2.get(f"{ui.url}//elsewhere.example/?token={ui.key.token}&q=1")
    assert (
        answer.headers["location"] == f"{ui.key.prefix}/elsewhere.example/?q=1"
        and "HttpOnly" in answer.headers["set-cookie"]
    )
    spare = ui.key.single_use_token()
    assert [httpx2.get(f"{ui.url}/?token={spare}").status_code for _ in range(2)] == [303, 403]


@pytest.mark.long
def test_the_command_serves_on_loopback_and_stops_with_a_page_open():
    with subprocess.Popen(command("ui", "--no-browser"), stdout=subprocess.PIPE, text=True) as served:
        entrance = httpx2.URL(served.stdout.readline().strip())
        with httpx2.Client(follow_redirects=True, timeout=30) as http:
            first = http.get(entrance)
            assert entrance.host == "127.0.0.1" and "Teach your first task" in first.text
            assert "cannot listen" in trodden("ui", "--port", entrance.port).stderr
            with http.stream("GET", first.url.join("events")) as events:
                assert "event: changed" in (line for line in events.iter_lines())
                served.send_signal(signal.SIGTERM)
                assert served.wait(20) == 0


@pytest.mark.long
def test_health_follows_what_runs_say_of_the_site(lab, site, task, monkeypatch):
    assert condition(lab) == "new"
    assert lab.run().ok and condition(lab) == "healthy"
    site.pages["POST /save"] = form(FIELD) + "<p role=alert>That nickname is invalid.</p>"
    assert lab.run().error.kind == "site-refused" and condition(lab) == "healthy"
    site.pages["/"] = "<h1>Settings</h1><p>Nothing here</p>"
    assert not lab.run(sites={"main": f"http://localhost:{site.port}"}).ok and condition(lab) == "healthy"
    assert not lab.run().ok and condition(lab) == "broken" and len(lab.home.waiting.runs()) == 1
    site.pages = {"/": form(FIELD), "/done": site.pages["/done"]}
    assert lab.run().ok and condition(lab) == "healthy" and not lab.home.waiting.runs()
    monkeypatch.setattr(health, "STALE_AFTER", timedelta(0))
    assert condition(lab) == "stale"


@pytest.mark.long
def test_a_repair_leaves_a_task_drifting_until_it_is_approved(lab, ui, repaired):
    assert condition(lab) == "drifting" and lab.run().ok
    said = words(ui.http.get(repaired))
    assert re.search(r"Evidence It\w* ", said) and "Confirmations 1" in said and "This step commits" in said
    assert "Approved" in ui.post(repaired, verdict="approve").text and condition(lab) == "healthy"
    assert ui.post(repaired, verdict="approve").status_code == 422


def test_many_repairs_are_reviewed_in_turn_or_at_once(lab, site, ui, task):
    site.pages["/"] = form(FIELD.replace("Nickname", "Your nickname"), "Save changes")
    assert len(lab.run().repairs) == 2
    first = re.search(r'href="/\w+(/tasks/1/repairs/[^"]+)"', ui.http.get("/tasks/1/repairs").text)[1]
    assert "Repair of step 3" in ui.post(first, verdict="approve").text and condition(lab) == "drifting"
    assert [ui.post("/tasks/1/repairs", head=head).status_code for head in (1, 2)] == [422, 200]
    assert condition(lab) == "healthy"


@pytest.mark.long
def test_a_run_that_is_stopped_as_it_commits_says_so(lab, site, ui, task):
    def slowly(_):
        ui.post(f"/errands/{'1' * 32}/stop")
        return "<h1>Late</h1>"

    site.pages["POST /save"] = slowly
    errand = ui.post(
        "/tasks/1/run", errand="1" * 32, scope=field(ui.http.get("/tasks/1/run"), "scope"), **{"value.nickname": "Zed"}
    )
    until(ui, errand.url, "Step 3 may have been sent")
    assert condition(lab) == "needs-person" and "did the site make this commit" in ui.http.get("/inbox").text.lower()
    assert lab.run().error.kind == "result-unknown" and not site.posts


@pytest.mark.long
def test_a_run_that_stopped_is_gone_on_with_only_once(lab, site, ui, task):
    site.pages["/"] = form(FIELD + "<label>Age <input name=age required></label>")
    assert lab.run().status == "needs-person"
    site.pages["/"] = form(FIELD)
    tabs = [ui.http.get(f"/tasks/1/run?after={lab.home.waiting.runs()[0].run_id}") for _ in range(2)]
    assert "must be filled" in tabs[0].text and "terminal" not in tabs[0].text
    forms = [{key: field(tab, key) for key in ("errand", "scope", "after")} | {"value.nickname": "Q"} for tab in tabs]
    first, again, other = (ui.post("/tasks/1/run", **fields) for fields in (forms[0], *forms))
    assert first.url == again.url and "gone on with already" in other.text
    assert f"{site.url}/done" in until(ui, first.url, "See its timeline").text and len(site.posts) == 1


@pytest.mark.long
def test_a_check_asks_for_the_password_and_without_it_hides_no_break(lab, site, ui):
    fields = "<label>User <input name=u></label><label>Password <input type=password name=p></label>"
    site.pages |= {"/": form(fields, "Log in", "/login"), "POST /login": form(FIELD)}
    log_in = "page.fill('[name=u]', 'ann')\npage.fill('[name=p]', 'Opal-77-sesame')\npage.click('#go')\n"
    lab.teach(log_in + STEPS)
    lab.home.health.tell(1, "broken", "step 5")
    for password, said, left, counted in (
        ("", "cannot log in", "broken", 0),
        ("Opal-77-sesame", "It works", "healthy", 1),
    ):
        errand = ui.post("/tasks/1/check").url.path.removeprefix(ui.key.prefix)
        ui.post(f"{errand}/answer", ask=field(until(ui, errand, "A value is needed"), "ask"), value=password, reply="y")
        until(ui, errand, said)
        assert (condition(lab), lab.home.health.of(1).runs) == (left, counted)


@pytest.mark.long
def test_a_deleted_task_takes_its_runs_and_its_address_with_it(lab, ui, task):
    assert lab.run().ok
    lab.home.delete_task("task")
    lab.home.tasks.save("other", task.version, "taught", {})
    assert lab.run("other", nickname="Q").ok and "1 of 1 run" in words(ui.http.get("/"))
    assert "may have been deleted" in ui.http.get("/tasks/1").text


def test_a_rejected_repair_is_not_made_again_unless_a_person_chooses_it(lab, site, ui, repaired):
    assert "Rejected" in ui.post(repaired, verdict="reject").text
    result = lab.run()
    assert "a repair that you have rejected" in result.error.found and not site.posts
    assert lab.run(person=Scripted(Answer("pick", 0))).ok and lab.run().ok and condition(lab) == "healthy"


def test_a_rollback_is_of_the_version_that_was_shown(lab, ui, repaired):
    assert "is now &#39;Save changes&#39;" in ui.http.get("/tasks/1/versions").text
    assert [ui.post("/tasks/1/rollback", number=1, head=2).status_code for _ in range(2)] == [200, 422]
    assert lab.home.tasks.get("task").number == 3 and ui.http.get(repaired).status_code == 404
    assert ui.http.get("/tasks/1/script.py").text == lab.export()


def test_the_overview_finds_and_filters(lab, ui, repaired, task):
    lab.home.tasks.save("other", task.version, "taught", {})

    def listed(query):
        return re.findall(r'class="lead"><a [^>]*>([^<]+)', ui.http.get(f"/?{query}").text)

    assert listed("") == listed("q=127.0") == ["task", "other"] and listed("q=%25") == []
    assert listed("q=OTH") == listed("condition=new") == ["other"] and listed("page=2") == []


@pytest.mark.long
def test_a_run_form_that_is_sent_twice_runs_once(lab, site, ui, task):
    page = ui.http.get("/tasks/1/run")
    fields = {"errand": field(page, "errand"), "scope": field(page, "scope"), "value.nickname": "<i>Q</i>"}
    first, second = (ui.post("/tasks/1/run", **fields).url for _ in range(2))
    until(ui, first, "See its timeline")
    assert first == second and site.posts == [{"path": "/save", "nick": "<i>Q</i>"}]
    assert "has been changed" in ui.post("/tasks/1/run", **fields | {"scope": "old"}).text


def test_an_answer_counts_only_for_the_question_that_it_names(lab, site, ui, task):
    site.pages["/"] = form(FIELD, "Etch forever plaque").replace("id=go", "name=e").replace("/save", "/etch")
    errand = ui.post(
        "/tasks/1/run", scope=field(ui.http.get("/tasks/1/run"), "scope"), **{"value.nickname": "Q"}
    ).url.path.removeprefix(ui.key.prefix)
    ask = field(until(ui, errand, "needs you"), "ask")
    assert field(ui.post(f"{errand}/answer", ask="earlier", reply="1"), "ask") == ask
    assert "not one of the answers" in ui.post(f"{errand}/answer", ask=ask, reply="x").text
    ui.post(f"{errand}/stop")
    until(ui, errand, "No commit had been sent")
    assert not site.posts and "Cut off" in ui.http.get("/tasks/1/runs").text


def test_a_question_that_nobody_answers_ends_its_run(lab, site, ui, task):
    site.pages["/"] = form(FIELD, "Etch forever plaque").replace("id=go", "name=e").replace("/save", "/etch")
    done = trodden("run", "task", "--wait", "1s")
    assert done.returncode == 3 and "Waiting for your answer" in done.stderr and not site.posts
    assert not lab.home.waiting.questions() and "Go on" in ui.http.get("/inbox").text


def test_a_sites_text_stays_text(lab, site, ui):
    hostile = "&lt;script&gt;alert(1)&lt;/script&gt;&quot;&gt;&lt;img src=x&gt;"
    site.pages["/"] = form(FIELD, f"Save {hostile}", heading=hostile)
    lab.teach(STEPS)
    site.pages["/"] = form(FIELD, f"Delete {hostile}", heading=hostile)
    assert not lab.run().ok
    run = lab.home.runs.latest(lab.home.tasks.get("task")).id
    for path in (
        "/",
        "/inbox",
        "/tasks/1",
        "/tasks/1/run",
        "/tasks/1/script",
        f"/runs/{run}",
        f"/sites/graph?origin={site.url}",
    ):
        page = ui.http.get(path)
        assert "&lt;script&gt;" in page.text and not re.search("<script>|<img src=x", page.text), path


@pytest.mark.long
def test_publishing_shows_what_is_taken_out_and_sends_only_what_was_shown(lab, site, community):
    site.pages["/"] = form(FIELD.replace("Nickname", "Nickname of Ingrid Halvorsen"))
    lab.teach(STEPS)
    with Ui(lab.home, community.join("ada", lab.home).address) as ui:
        page = ui.http.get("/tasks/1/publish")
        assert "Halvorsen" in page.text.partition("as others will see")[0].partition("<del>")[2]
        assert "Halvorsen" not in page.text.partition("as others will see")[2]
        terms = {"do": "publish", "name": "nick", "visibility": "private"}
        page = ui.post("/tasks/1/publish", previewed=field(page, "previewed"), **terms)
        assert "Read it again" in page.text and not lab.home.links.get(1)
        ui.post("/tasks/1/publish", previewed=field(page, "previewed"), **terms)
        assert lab.home.links.get(1).terms["visibility"] == "private"


@pytest.mark.long
def test_a_caller_on_an_intranet_is_published_over_another_and_taken_with_an_address(lab, site, me, community):
    site.pages["/"] = form(FIELD)
    ada, ben = lab.member(community, "ada"), lab.member(community, "ben")
    ada.teach(STEPS, "old")
    as_user(ada, "publish", "old", "--as", "all", "--yes")
    ada.teach(STEPS)
    ada.change(with_origins, {site.url: "https://hr.acme.internal"})
    as_user(ada, "compose", "call", "all", "task")
    with Ui(ada.home, ada.hub) as ui:
        me.page.goto(ui.entrance)
        me.page.goto(urljoin(me.page.url, f"tasks/{ada.home.tasks.get('all').id}/publish"))
        me.sees("which is not your 'all'")
        me.page.get_by_label("Make this the next version").check()
        me.page.get_by_label("Who can see it").select_option("public")
        me.press("Update the preview")
        me.sees("which is published with it, for everyone")
        me.inspect("publish-caller")
        me.press("Publish")
        me.sees("trodden pull ada/all")
    assert "acme" not in stored_on(community)
    with Ui(ben.home, ben.hub) as ui:
        me.page.goto(ui.entrance)
        me.page.goto(urljoin(me.page.url, "library/ada/all"))
        me.sees("It calls version 1 of ada/task")
        me.inspect("take-caller")
        me.page.get_by_label("Address of the site").fill(site.url)
        me.press("Take this task")
        me.page.wait_for_url("**/tasks/*")
    assert ben.run("ada/all", nickname="Q").ok and len(site.posts) == 1


def test_a_review_renames_swaps_hides_and_drops(lab, site):
    site.pages["/"] = form(
        "<label>A <input name=a></label><label>B <input name=b></label><label>C <input name=c></label>"
    )
    task = lab.teach(
        "\n".join(f"page.get_by_label('{one}').fill('{one * 3}')" for one in "ABC")
        + "\npage.get_by_role('button').click()"
    )
    draft = Draft(task.version, task.defaults)
    assert reviewed(draft, {"name.a": "b", "name.b": "a", "how.4": "drop"}).defaults == {"b": "AAA", "a": "BBB"}
    hidden = reviewed(draft, {"name.a": "pin", "secret.a": "on", "default.a": "AAA", "success": "Thanks {b}"})
    assert [one.name for one in hidden.version.secrets] == ["pin"] and hidden.defaults == {"b": "BBB", "c": "CCC"}
    for wrong in ({"name.a": "b"}, {"name.a": "A b"}, {"success": "{z}"}):
        with pytest.raises(BadInput):
            reviewed(draft, wrong)
