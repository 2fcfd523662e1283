import asyncio
import json
from dataclasses import replace
from datetime import timedelta

import pytest

from bench.server import Reply
from tests.lab import Site, form, trodden
from tests.sso import LOG_IN, PASSWORD, WORK
from trodden.demo.community import Community
from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.pool import Browsers
from trodden_runner.hub.client import Hub
from trodden_runner.watch.watcher import Plan, Watcher, next_due
from trodden_taskgraph.store.database import now

pytestmark = pytest.mark.usefixtures("impatient")

NOTE = "<label>Note <input name=note></label>"
STEPS = "page.get_by_label('Note').fill('hello')\npage.click('#go')"
PLAN = Plan(recheck_seconds=0, site_gap_seconds=0)


@pytest.fixture(scope="module")
def browsers(warm):
    browsers = Browsers(2)
    yield browsers
    warm[0].run_until_complete(browsers.__aexit__())


@pytest.fixture
def watch(lab, browsers):
    def once(who=lab, **changes):
        lab.site.requests.clear()
        statuses = lab.wait(Watcher(who.home, browsers, replace(PLAN, hub=who.hub, **changes)).once())
        once.detail = statuses[0].last and statuses[0].last.detail
        return [one.doing or one.last.state for one in statuses]

    return once


@pytest.fixture
def notes(lab):
    lab.site.pages["/"] = form(NOTE)
    lab.teach_once(STEPS)
    return lab.site.pages


@pytest.mark.long
def test_a_change_is_repaired_before_the_next_run_and_the_site_is_not_touched(lab, notes, watch):
    autosave = "<script>oninput = () => fetch('/draft', {method: 'POST'}); navigator.sendBeacon('/seen')</script>"
    notes["/"] = form(f"<details><summary>More</summary>{NOTE}</details>", "Save changes") + autosave
    assert (watch(), lab.site.posts) == (["repaired"], [])
    assert [node.latest.provisional for node in lab.home.tasks.get("task").version.body] == [None, "checked", "checked"]
    assert (watch(), lab.site.posts) == (["ok"], [])
    result = lab.run()
    assert (result.ok, result.repairs, lab.site.posts[-1]) == (True, [], {"path": "/save", "note": "hello"})
    task = lab.home.tasks.get("task")
    assert (task.note, [(len(node.variants), node.latest.provisional) for node in task.version.body[1:]]) == (
        "proved by a run",
        [(2, None)] * 2,
    )


@pytest.mark.long
def test_one_blank_answer_is_no_news(lab, notes, watch):
    answers = iter([Reply("", 502), form(NOTE)])
    notes["/"] = lambda _: next(answers)
    assert watch() == ["ok"]


@pytest.mark.long
def test_a_site_that_asks_for_patience_gets_it(lab, notes, watch):
    lab.teach(STEPS, "twin")
    notes["/"] = Reply("", 429, {"Retry-After": "86000"})
    assert (watch(), len([one for one in lab.site.requests if one.path == "/"])) == (["down", "down"], 1)
    assert lab.home.checks.last(lab.home.tasks.get("twin").id).due > now() + timedelta(hours=23)


def test_failures_back_off_with_jitter():
    hours = [
        (next_due(timedelta(hours=1), failures, 0) - now()) / timedelta(hours=1) for failures in (0, 0, 1, 2, 3, 9999)
    ]
    assert hours == pytest.approx([1, 1, 1, 2, 4, 8], rel=0.11) and abs(hours[0] - hours[1]) > 1e-7


def test_each_change_of_state_is_told_once_even_if_a_channel_is_down(lab, notes, watch):
    with Site() as hook:
        hook.pages |= {"POST /a": Reply("{}"), "POST /b": Reply("", 500)}
        alerts = [f"json://127.0.0.1:{hook.port}/{path}" for path in "ab"]
        for page in (
            form(NOTE),
            form(NOTE, "Delete Zofia"),
            form(NOTE, "Delete Zofia"),
            form(NOTE),
            form(NOTE, "Save changes"),
            form(NOTE, "Save changes"),
        ):
            notes["/"] = page
            watch(alerts=alerts)
        hook.pages["POST /b"], refused = Reply("{}"), len(hook.requests)
        watch(alerts=alerts)
    told = [
        [json.loads(one.body)["message"] for one in requests if one.path == path]
        for path, requests in (("/a", hook.requests), ("/b", hook.requests[refused:]))
    ]
    assert (
        told
        == [
            [
                "task is broken: step 3: meaning changed.",
                "task has recovered.",
                "task was repaired: step 3, now version 2.",
            ]
        ]
        * 2
    )


@pytest.mark.long
def test_a_check_goes_as_far_as_its_values_allow(lab, watch):
    lab.site.pages |= {
        "/": form("<label>Day <input type=date name=d required></label>" + NOTE).replace(
            "method=post action=/save", "action=/next"
        ),
        "/next": form(""),
    }
    lab.teach(
        "page.get_by_label('Day').fill('2026-01-02')\npage.get_by_label('Note').fill('hello')\npage.click('#go')\npage.click('#go')"
    )
    assert (watch(), "no value for {day}" in watch.detail, lab.site.posts) == (["ok"], True, [])
    lab.site.pages["/"] = form("<label>Day <input type=date name=d required></label>")
    assert watch() == ["broken"]


@pytest.mark.long
@pytest.mark.parametrize("change", ["rename", "delete"])
def test_a_task_may_go_while_it_is_being_checked(lab, notes, watch, change):
    lab.teach(STEPS, "twin")

    def page(_):
        if "twin" in lab.home.tasks.names():
            lab.home.tasks.rename("twin", "new") if change == "rename" else lab.home.tasks.delete("twin")
        return form(NOTE)

    notes["/"] = page
    assert watch() == ["ok"]


def test_a_browser_that_has_died_is_replaced(lab, notes, watch, browsers):
    async def kill():
        async with browsers.lend() as chromium:
            await (await chromium.browser()).close()

    lab.wait(kill())
    assert watch() == ["ok"]


@pytest.mark.long
def test_it_keeps_checking_with_bounded_concurrency(lab, monkeypatch):
    started, launch = [], Chromium.__aenter__
    monkeypatch.setattr(Chromium, "__aenter__", lambda self: (started.append(self), launch(self))[1])
    with Site() as one, Site() as other:
        for name, site in (("one", one), ("other", other)):
            site.pages["/"] = form(NOTE)
            lab.teach_source(site.script(STEPS), name)
        seen = asyncio.Queue()

        async def until_twice_each():
            async with Browsers(1) as browsers:
                watching = asyncio.create_task(
                    Watcher(lab.home, browsers, replace(PLAN, every=timedelta(seconds=1)), seen.put_nowait).forever()
                )
                names = []
                while min(map(names.count, ("one", "other"))) < 2:
                    status = await asyncio.wait_for(seen.get(), 60)
                    names += [] if status.doing else [status.name]
                watching.cancel()
                await asyncio.wait([watching])

        lab.wait(until_twice_each())
    assert len(started) == 1


class TestLoggingIn:
    @pytest.fixture(autouse=True)
    def password(self, monkeypatch):
        monkeypatch.setenv("TRODDEN_SECRET_PASSWORD", PASSWORD)

    @pytest.mark.long
    def test_a_refused_password_is_not_tried_again_until_it_is_changed(
        self, lab, provider, wiki, watch, monkeypatch, vault
    ):
        for name in ("task", "twin"):
            lab.teach_source(wiki.script(LOG_IN + WORK), name)
        provider.passwords_sent = 0
        monkeypatch.setenv("TRODDEN_SECRET_PASSWORD", "an old password")
        assert [watch(), watch(), provider.passwords_sent] == [["needs-person"] * 2] * 2 + [1]
        monkeypatch.delenv("TRODDEN_SECRET_PASSWORD")
        trodden("secret", "set", "task", stdin=PASSWORD)
        assert (watch(), len(wiki.saved)) == (["ok", "ok"], 2)

    @pytest.mark.long
    @pytest.mark.parametrize(
        ("answer", "sent"),
        [
            (Reply("<h1>Oops</h1>", 500), 1),
            ("<h1>Nearly there</h1><p>Open the link in your inbox.</p>", 1),
            (Reply("", 503), 4),
        ],
        ids=["fault", "unknown page", "gateway"],
    )
    def test_a_log_in_is_sent_again_only_if_the_site_never_heard_it(self, lab, provider, wiki, watch, answer, sent):
        lab.teach_source(wiki.script(LOG_IN + WORK))
        provider.pages["POST /login"] = answer
        provider.requests.clear()
        watch(), watch()
        assert len(provider.posts) == sent

    @pytest.mark.long
    def test_a_taught_second_factor_is_never_started_and_a_session_makes_it_needless(self, lab, provider, wiki, watch):
        provider.factor = "code"
        task = lab.teach_source(
            wiki.script(f"{LOG_IN}page.get_by_label('Verification code').fill('135790')\npage.click('#go')\n{WORK}")
        )
        lab.home.logins.set_profile(task.id, "work")
        assert (watch(), provider.passwords_sent, "second factor" in watch.detail) == (["needs-person"], 1, True)
        assert lab.run(code="135790").ok
        assert (watch(), provider.passwords_sent) == (["ok"], 2)

    @pytest.mark.long
    def test_a_second_factor_that_a_run_has_met_is_never_started(self, lab, provider, wiki, watch):
        lab.teach_source(wiki.script(LOG_IN + WORK))
        provider.factor = "push"
        assert lab.run().error.kind == "log-in-needed"
        assert (watch(), provider.passwords_sent) == (["needs-person"], 2)

    def test_one_sites_password_is_not_typed_into_anothers(self, lab, provider, wiki, watch):
        lab.teach_source(wiki.script(LOG_IN + WORK))
        lab.site.pages["/"] = form("<label>Password <input type=password name=p></label>", "Sign in", "/login")
        lab.teach("page.get_by_label('Password').fill('another-one-1')\npage.click('#go')", "other")
        assert (watch(), lab.site.posts, provider.passwords_sent) == (["needs-person"] * 2, [], 1)
        assert watch(names=["task"]) == ["ok"]


class TestWithAHub:
    @pytest.fixture
    def people(self, lab, tmp_path):
        with Community(tmp_path / "community") as community:
            lab.site.pages["/"] = form(NOTE)
            ada, ben = (lab.member(community, name) for name in ("ada", "ben"))
            ada.teach_once(STEPS)
            ben.pull(ada.publish())
            ben.home.tasks.set_defaults("ada/task", {"note": "his"})
            yield ada, ben

    def ask(self, who, question):
        async def asking():
            async with Hub(who.hub) as hub:
                return await question(hub)

        return who.wait(asking())

    def test_a_task_that_somebody_has_just_checked_is_left_to_them(self, people, watch):
        ada, ben = people
        assert [watch(ada), watch(ben)] == [["ok"], ["ok"]]  # a first check is always one's own
        assert (watch(ben), ben.site.requests) == (["with others"], [])
        assert watch(ben, leases=False) == ["ok"]

    @pytest.mark.long
    def test_a_checks_repair_is_marked_until_a_run_proves_it(self, people, watch):
        ada, ben = people
        ben.site.pages["/"] = form(NOTE, "Save changes")
        marks = []
        for prove in (lambda: watch(ben), lambda: ben.run("ada/task")):
            prove()
            marks += [
                one.validation_only for one in self.ask(ada, lambda hub: hub.offers("ada/task", 1, ["candidate"]))
            ]
        assert marks == [True, False]

    @pytest.mark.long
    def test_only_a_failure_that_was_seen_twice_is_reported(self, people, watch):
        ada, _ = people
        answers = iter(["<h1>Settings</h1>", form(NOTE)])
        ada.site.pages["/"] = lambda _: next(answers, "<h1>Settings</h1>")
        seen = [
            (watch(ada, leases=False), self.ask(ada, lambda hub: hub.health("ada/task")).condition) for _ in range(2)
        ]
        assert seen == [(["ok"], "healthy"), (["broken"], "broken")]


@pytest.mark.long
@pytest.mark.parametrize(
    ("page", "status", "state"),
    [(form(NOTE), 0, "ok"), (Reply("", 503), 1, "down"), ("<h1>Are you human?</h1>", 3, "needs-person")],
)
def test_once_has_a_telling_exit_status(lab, notes, page, status, state):
    notes["/"] = page
    done = trodden("watch", "--once", "--json", "--recheck", "0s")
    assert (done.returncode, [one["state"] for one in json.loads(done.stdout)["tasks"]]) == (status, [state])


@pytest.mark.long
@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["nope"], "no task named"),
        (["--every", "5"], "a number and a unit"),
        (["--alert", "http://x/token-123"], "Apprise"),
    ],
)
def test_bad_usage_is_told_before_any_check(lab, notes, words, said):
    done = trodden("watch", "--once", *words)
    assert (done.returncode, said in done.stderr, "token-123" in done.stderr, lab.site.requests) == (2, True, False, [])


def test_a_home_has_one_watcher(lab, notes):
    with lab.home.watching():
        assert "Another `trodden watch`" in trodden("watch", "--once").stderr


@pytest.mark.long
def test_watching_a_task_checks_those_that_it_calls(lab, notes, watch):
    assert trodden("compose", "call", "outer", "task").returncode == 0
    notes["/"] = "<h1>Settings</h1>"
    assert watch(names=("outer",)) == ["ok", "broken"]
