"""The hub's pages over HTTP, as a stranger, an outsider, a member and the owner."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import httpx2
import pytest
from sqlalchemy import update

from tests.hubs import ago, on_both_databases, variant, version
from tests.pages import field, words
from trodden_platform.hub.db.tables import sessions, tasks, tokens
from trodden_platform.hub.users import accounts
from trodden_taskgraph.store.database import now

TASK = "/tasks/ada/renew"
HOSTILE = '<script>alert(1)</script>"><img src=x>'


class Browser(httpx2.Client):
    def __init__(self, api, who=None):
        super().__init__(base_url=api.url, follow_redirects=True, timeout=60)
        if who:
            self.send_form("/log-in", token=api.token(who)).raise_for_status()

    def send_form(self, path, headers=None, **fields):
        return self.post(path, data={"csrf": field(self.get("/account"), "csrf"), **fields}, headers=headers)


def listed(page):
    return re.findall(r'class="lead"><a href="/tasks/([^"]+)"', page.text)


@pytest.mark.sample("sqlite-private-1")
@pytest.mark.parametrize(("visibility", "readers"), [("public", 4), ("team", 2), ("private", 1)])
def test_a_tasks_pages_answer_to_its_audience(api, visibility, readers):
    api.ok("ada", "POST", "/teams", {"name": "crew"})
    api.token("member")
    api.ok("ada", "PUT", "/teams/crew/members/member")
    api.publish(visibility=visibility, team="crew" if visibility == "team" else None)
    run = api.report("ada", repair=variant("Licences"))["id"]
    ends = (
        "",
        "/runs",
        f"/runs/{run}",
        "/repairs",
        f"/repairs/{api.repairs()[0]['id']}",
        "/versions",
        "/script",
        "/script.py",
        "/badge.svg",
    )
    for place, who in enumerate(("ada", "member", "outsider", None)):
        browser, reads = Browser(api, who), place < readers
        assert {browser.get(TASK + end).status_code for end in ends} == {200 if reads else 404}
        assert ("ada/renew" in browser.get("/").text, "ada/renew" in browser.get("/library").text) == (reads, reads)
        assert ("town.example" in browser.get("/sites").text) == reads
        assert ("Permits" in browser.get("/sites/graph?origin=https://town.example").text) == reads
    assert ("1 of 1 run" in Browser(api, "ada").get("/").text) == (visibility == "public")


@pytest.mark.long
def test_the_overview_has_the_worst_first_and_filters_and_pages(api):
    for name in ("broken", "drifting", "stale", *(f"well{n}" for n in range(50))):
        api.publish("ada", name, "Permits", name.rstrip("0123456789"), site=f"https://{name[0]}.example")
    for name, result in (
        ("broken", {"stop": "target-gone"}),
        ("drifting", {"steps": ["followed", "adapted", "followed"]}),
    ):
        of = api.ok("ada", "GET", f"/tasks/ada/{name}/versions/1")["version"]
        api.report("ada", f"ada/{name}", of=of, **result)
    api.change(update(tasks).filter_by(name="stale").values(seen_at=now() - timedelta(days=20)))
    browser = Browser(api)
    assert listed(first := browser.get("/"))[:3] == ["ada/broken", "ada/drifting", "ada/stale"]
    assert len({*listed(first), *listed(browser.get("/?page=2"))}) == 53 and "Page 1 of 2" in first.text
    assert "50% 1 of 2 runs" in words(first) and "Tasks to look at 3 of 53" in words(first)
    for query in ("condition=stale", "q=stale", "site=https://s.example"):
        assert listed(browser.get(f"/?{query}")) == ["ada/stale"]
    assert listed(Browser(api, "ben").get("/?mine=true")) == []
    assert "broken" in browser.get("/tasks/ada/broken/badge.svg").text


@pytest.mark.long
def test_a_tasks_figures_count_only_trusted_runs_and_name_runners_only_to_the_owner(api):
    api.publish()
    api.report("ben", stop="target-gone", at=ago(hours=5))
    api.report("ben", repair=variant("Licences"), at=ago(hours=2))
    api.report("untrusted", stop="target-gone")
    said = words(Browser(api).get(TASK))
    assert "50% 1 of 2 runs" in said and "Time to repair 3 hours" in said
    assert ["by ben" in Browser(api, who).get(f"{TASK}/runs").text for who in ("ada", "cleo", None)] == [
        True,
        False,
        False,
    ]


def test_only_the_owner_reviews_and_rolls_back(api):
    api.publish()
    api.report("ben", repair=variant("Licences"))
    repair, ben, ada = f"{TASK}/repairs/{api.repairs()[0]['id']}", Browser(api, "ben"), Browser(api, "ada")
    assert Browser(api).send_form(repair, verdict="approve").url.path == "/log-in"
    assert ben.send_form(repair, verdict="approve").status_code == 403 and "Approve" not in ben.get(repair).text
    ada.send_form(repair, verdict="reject")
    assert api.repairs()[0]["status"] == "withdrawn"

    api.publish("ada", "renew", "Permits", "Extend")
    assert "+ step 3: Click &#39;Extend&#39;" in words(ada.get(f"{TASK}/versions"))
    assert ben.send_form(f"{TASK}/rollback", number=1, head=2).status_code == 403
    assert [ada.send_form(f"{TASK}/rollback", number=1, head=2).status_code for _ in range(2)] == [200, 409]
    ids = [one["id"] for one in api.ok("ada", "GET", f"{TASK}/versions")["items"]]
    assert len(ids) == 3 and ids[0] == ids[2]
    api.ok("ada", "DELETE", f"{TASK}/versions/1")
    assert api.ok("ada", "GET", TASK)["head"] == 2, "what is erased goes from its rollback too"


def test_a_form_from_elsewhere_changes_nothing(api):
    ada, ben = Browser(api, "ada"), Browser(api, "ben")
    refused = [
        ada.post("/account/teams", data={"name": "a"}),
        ada.post("/account/teams", data={"name": "a", "csrf": field(ben.get("/account"), "csrf")}),
        ada.send_form("/account/teams", {"Origin": "http://127.0.0.1:1"}, name="a"),
        ada.send_form("/account/teams", {"Sec-Fetch-Site": "same-site"}, name="a"),
        Browser(api).post("/log-in", data={"token": api.token("ada"), "csrf": ""}),
    ]
    assert {one.status_code for one in refused} == {403} and not api.ok("ada", "GET", "/teams")["items"]
    assert ada.get("/api/v1/account").status_code == 401, "a cookie opens no route of the API"


def test_a_session_ends_with_a_log_out_its_token_or_its_time(api):
    def is_in(browser):
        return browser.get("/account").url.path == "/account"

    ada = Browser(api, "ada")
    kept = dict(ada.cookies)
    assert is_in(ada) and api.token("ada") not in str(kept) and not Browser(api).get("/").cookies
    ada.send_form("/log-out")
    assert httpx2.get(f"{api.url}/account", cookies=kept).status_code == 303
    ben, cleo = Browser(api, "ben"), Browser(api, "cleo")
    ben.send_form(f"/account/tokens/{api.ok('ben', 'GET', '/account/tokens')['items'][0]['id']}/revoke")
    assert not is_in(ben) and is_in(cleo)
    api.change(update(sessions).values(expires_at=now()))
    assert not is_in(cleo) and "does not know that token" in cleo.send_form("/log-in", token="x").text


def test_an_invitation_gives_an_account_and_shows_its_token_once(api):
    browser = Browser(api)
    assert "by invitation only" in words(browser.send_form("/join", name="dee")).partition("Your token")[0]
    token = token_on(browser.send_form("/join", name=" Dee", invitation=invitation(api)))
    assert api(None, "GET", "/account", headers={"Authorization": f"Bearer {token}"}).json()["name"] == "dee"
    assert token not in browser.get("/account").text
    browser.send_form("/account/teams", name="crew")
    assert "no account named" in browser.send_form("/account/teams/crew", member="nobody").text


def filled_in(page, **fields):
    return {"csrf": field(page, "csrf"), "once": field(page, "once"), **fields}


def token_on(page):
    return found[1] if (found := re.search(r"TRODDEN_TOKEN=([\w-]+)", page.text)) else None


def invitation(api):
    with api.database.transaction(write=True) as connection:
        return accounts.invite(connection, True, timedelta(days=1))


@on_both_databases
def test_joining_twice_shows_the_one_token_both_times(api):
    browser = Browser(api)
    form = filled_in(browser.get("/log-in"), name="dee", invitation=invitation(api))
    with ThreadPoolExecutor() as pool:
        at_once = list(pool.map(lambda _: browser.post("/join", data=form), range(3)))
    (token,) = {token_on(page) for page in (*at_once, browser.post("/join", data=form))}
    assert api(None, "GET", "/account", headers={"Authorization": f"Bearer {token}"}).json()["name"] == "dee"
    assert len(api.rows(tokens)) == 1
    other = Browser(api)
    assert token_on(other.post("/join", data=form | {"csrf": field(other.get("/log-in"), "csrf")})) is None
    browser.send_form("/log-out")
    assert browser.post("/join", data=form).status_code == 403


def test_a_form_makes_one_token_and_does_not_show_it_later_or_revive_it(api):
    ada = Browser(api, "ada")
    form = filled_in(ada.get("/account"), label="laptop")
    first, second = (token_on(ada.post("/account/tokens", data=form)) for _ in range(2))
    assert first and first == second and len(api.rows(tokens)) == 2
    api.change(update(tokens).values(created_at=now() - timedelta(hours=1)))
    assert "made its token already" in ada.post("/account/tokens", data=form).text
    (made,) = (one for one in api.rows(tokens) if one.label == "laptop")
    ada.send_form(f"/account/tokens/{made.id}/revoke")
    assert token_on(ada.post("/account/tokens", data=form)) is None and len(api.rows(tokens)) == 1
    assert token_on(ada.post("/account/tokens", data=filled_in(ada.get("/account"), label="laptop"))) not in (
        None,
        first,
    )


def test_a_double_click_on_join_ends_at_the_token(api, me):
    me.page.goto(f"{api.url}/log-in")
    me.page.get_by_label("Choose a name").fill("dee")
    me.page.get_by_label("Invitation").fill(invitation(api))
    # A second press makes the browser drop the first one's answer, as this does.
    me.page.evaluate("fetch('/join', {method: 'POST', body: new URLSearchParams(new FormData(document.forms[1]))})")
    me.press("Join")
    me.sees("TRODDEN_TOKEN=trodden_")


def test_an_owner_who_follows_a_link_logs_in_and_reviews_every_repair_on_offer(api, me):
    api.publish("zoe", "hers", "Permits", "Print")
    for who in ("ben", "cleo", "dev"):
        api.report(who, "zoe/hers", of=version("Permits", "Print"), repair=variant("Licences"))
    api.publish("ada", "renew", "Bins", "Renew")
    api.report("eve", of=version("Bins", "Renew"), repair=variant("Waste"))
    api.publish(visibility="private")
    api.report("ada", repair=variant("Staff desk", attributes={"title": "Wombat"}))
    api.publish()
    me.page.goto(f"{api.url}{TASK}/repairs")
    me.follow("Licences")
    me.follow("Log in to review it")
    me.page.get_by_label("Your token").fill(api.token("ada"))
    me.press("Log in")
    me.press("Approve")
    me.sees("Proposed by ben, approved by ada")
    me.inspect("hub-audience-repairs")
    me.follow("Waste")
    me.press("Reject")
    me.sees("Withdrawn")
    me.follow("Staff desk")
    me.sees("Only the owner is offered this repair")
    me.sees("words that the task does not have: desk, staff, wombat.")
    me.inspect("hub-audience-repair")
    me.press("Approve")
    me.sees("Proposed by ada, approved by ada")
    assert [one["status"] for one in api.repairs(who=None)] == ["promoted", "promoted"]
    me.follow("Versions")
    me.sees("cannot be rolled back to")
    me.inspect("hub-audience-versions")


@pytest.mark.parametrize("path", ["//elsewhere.example", "https://elsewhere.example/tasks/a", "/tasks/\\a"])
def test_a_log_in_leads_to_no_other_site(api, path):
    assert Browser(api).send_form("/log-in", token=api.token("ada"), next=path).url == f"{api.url}/"


def test_a_runs_page_keeps_its_runners_name(api):
    api.publish()
    run = api.report("ben", at=ago(hours=1))["id"]
    api.report("eve", id=run)
    assert "by ben" in Browser(api, "ada").get(f"{TASK}/runs/{run}").text


@pytest.mark.parametrize(
    ("audience", "label"),
    [
        ({"visibility": "public"}, "Public"),
        ({"visibility": "private"}, "Private"),
        ({"visibility": "team", "team": "crew"}, "Team crew"),
    ],
)
def test_the_pages_say_who_can_see_a_task(api, audience, label):
    api.ok("ada", "POST", "/teams", {"name": "crew"})
    api.publish(**audience)
    ada = Browser(api, "ada")
    assert f"town.example {label}" in words(ada.get("/")) and f"· {label.lower()}" in words(ada.get("/library"))
    assert re.search(f"{label} [\\w&#; ]+ can see this task", words(ada.get(TASK)))
    assert f"Version 1 current {label}" in words(ada.get(f"{TASK}/versions"))


def test_no_page_shows_a_stranger_an_earlier_private_version(api):
    api.publish("ada", "renew", "Wombat", "Renew", visibility="private")
    run = api.report("ada", of=version("Wombat", "Renew"), repair=variant("Aardvark"))["id"]
    api.publish(visibility="public")
    ada, stranger = Browser(api, "ada"), Browser(api)
    repair = re.search(rf"{TASK}/repairs/\w+", ada.get(f"{TASK}/repairs").text)[0]
    for path in (f"{TASK}/versions", f"{TASK}/runs", f"{TASK}/runs/{run}", f"{TASK}/repairs", repair):
        shown = [bool(re.search(f"Wombat|Aardvark|runs/{run}", one.get(path).text)) for one in (ada, stranger)]
        assert shown == [True, False], path
    assert "Roll back" not in ada.get(f"{TASK}/versions").text
    assert ada.send_form(f"{TASK}/rollback", number=1, head=2).status_code == 409


def test_a_strangers_text_stays_text(api):
    api.publish("ada", "renew", HOSTILE, "Renew", description=HOSTILE + "\u202e")
    of = api.ok("ada", "GET", f"{TASK}/versions/1")["version"]
    run = api.report("ada", of=of, repair=variant(HOSTILE + "x", HOSTILE, section=[HOSTILE]))["id"]
    ends = ("", f"/runs/{run}", "/repairs", f"/repairs/{api.repairs()[0]['id']}", "/script")
    for path in (
        "/",
        "/library",
        "/sites/graph?origin=https://town.example",
        f"/?q={HOSTILE}",
        *(TASK + end for end in ends),
    ):
        page = Browser(api).get(path)
        assert "&lt;script&gt;" in page.text and not re.search("<script>|<img src=x|\u202e", page.text), path
        assert "default-src 'none'; script-src 'self';" in page.headers["content-security-policy"]


@pytest.mark.parametrize(
    "path", ["/?page=0", "/?q=%00", "/sites/graph", "/tasks/A/b", "/static/..%2Fpages.py", f"{TASK}/runs/x"]
)
def test_a_bad_address_gets_a_page(api, path):
    page = Browser(api).get(path)
    assert page.status_code == 404 and "Go to the overview" in page.text
