import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from bench.server import Reply
from tests.hubs import on_both_databases
from tests.lab import Scripted, Site, form
from tests.runner.traffic.test_egress import Names, Trap
from trodden_platform.hub.db import tables
from trodden_platform.hub.fleet import hosted
from trodden_platform.hub.settings import Settings
from trodden_platform.hub.tasks import screening
from trodden_platform.hub.users import accounts
from trodden_runner.ports import Answer

SETTINGS = Settings(hosted=True, private_networks=("127.0.0.1/32",))
HOME = "<h1>Town</h1><nav><a href=/permits id=permits>Permits</a> <a href=/news>News</a></nav>"
GONE = "<h1>Town</h1><nav><a href=/news>News</a></nav>"
STEPS = """
    page.get_by_role("link", name="Permits").click()
    page.get_by_role("button", name="Renew").click()
"""


class Town:
    """A published task: open the site, follow a link, and send a form."""

    def __init__(self, api, lab):
        self.api, self.site, self.ada = api, lab.site, lab.member(api, "ada")
        api.tokens["ada"] = self.ada.hub.token
        self.site.pages |= {"/": HOME, "/permits": form("", "Renew", heading="Permits")}

    def publish(self, steps=STEPS, **terms):
        self.ada.teach_once(steps, "renew")
        self.ada.publish("renew", **terms)
        (self.id,) = [row.id for row in self.rows(tables.tasks)]

    def rows(self, table):
        with self.api.database.transaction() as connection:
            return connection.execute(select(table)).all()

    def check(self, settings=SETTINGS, resolver=None):
        """The reports that it added."""
        before = self.rows(tables.reports)
        self.site.requests.clear()
        hosted.validate(self.api.database, settings, self.id, resolver or Names())
        assert not self.site.posts
        return [row for row in self.rows(tables.reports) if row not in before]

    def stops(self, *arguments):
        return [(row.stop, row.stopped_step) for row in self.check(*arguments)]


@pytest.fixture
def database_url(request):
    """Most of these tests are about the browser, and SQLite is enough for them."""
    return request.getfixturevalue("postgres").scratch() if getattr(request, "param", "") == "postgresql" else None


@pytest.fixture
def town(lab, api, monkeypatch, impatient):
    monkeypatch.setattr(hosted, "SECOND_LOOK_SECONDS", 0)
    return Town(api, lab)


@pytest.fixture
def restless(monkeypatch):
    monkeypatch.setattr(hosted, "REST", timedelta(0))


@pytest.mark.long
@on_both_databases
def test_a_check_goes_up_to_the_commit_and_counts_once_under_the_hubs_own_account(town):
    town.api.token("hub")
    town.publish()
    (report,) = town.check()
    assert report.validation and report.stop is None and report.account_id == accounts.HUB_ACCOUNT_ID
    assert [step["followed"] for step in town.api.health()["steps"]][:2] == [1, 1]
    assert not town.check() and not town.site.requests

    (own,) = [row for row in town.rows(tables.accounts) if row.id == accounts.HUB_ACCOUNT_ID]
    assert own.trusted and own.name != "hub" and own.id not in [row.account_id for row in town.rows(tables.tokens)]
    with pytest.raises(accounts.Conflict):
        town.api.add_user(own.name)


@pytest.mark.long
@on_both_databases
def test_two_workers_with_one_job_record_one_report_and_hold_no_transaction(town):
    town.publish()
    both = threading.Barrier(2, lambda: town.api.add_user("bob"), timeout=60)

    def home(_):
        both.wait()
        return HOME

    town.site.pages["/"] = home
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: hosted.validate(town.api.database, SETTINGS, town.id, Names()), range(2)))
    assert [row.stop for row in town.rows(tables.reports)] == [None] and not both.broken


@pytest.mark.long
def test_a_check_needs_no_values(town):
    town.site.pages["/permits"] = form("<label>Permit number <input name=number></label>", "Renew")
    town.publish(STEPS.replace("click()\n", 'click()\n    page.get_by_label("Permit number").fill("P-2210")\n', 1))
    assert town.stops() == [(None, None)]
    assert town.api.health()["steps"][2]["followed"] == 1 and "P-2210" not in str(town.site.requests)


def test_only_a_public_standing_task_on_a_permitted_site_is_opened(town):
    town.publish()
    assert not town.check(Settings(origins=("https://*.example",), private_networks=SETTINGS.private_networks))
    assert not town.site.requests
    for state in ({"visibility": "private"}, {"visibility": "public", "taken_down": "spam"}):
        with town.api.database.transaction(write=True) as connection:
            connection.execute(update(tables.tasks).values(state))
        assert not town.check() and not town.site.requests
    town.id += 1
    assert not town.check()


@pytest.mark.long
def test_a_task_with_a_secret_is_left_to_its_users(town):
    town.site.pages["/"] = form("<label>Password <input name=password type=password></label>", "Log in")
    town.publish('page.get_by_label("Password").fill("correct-horse-9")\npage.get_by_role("button").click()')
    assert not hosted.eligible(town.ada.home.tasks.get("renew").version)
    assert not town.check() and not town.site.requests


@pytest.mark.long
def test_a_repair_is_anonymized_and_marked_as_proved_by_a_check_alone(town):
    town.publish()
    town.site.pages["/"] = HOME.replace("Permits</a>", "Parking permits</a> <a href=/me>ada.king@example.org</a>")
    assert [row.repairs for row in town.check()] == [1]
    (offer,) = town.api.repairs()
    assert offer["validation_only"] and offer["status"] == "candidate" and offer["proposed_by"].startswith("hub-")
    assert "Parking permits" in str(offer) and "ada.king" not in str(offer)


def test_a_check_follows_and_confirms_the_way_that_a_person_showed(town, lab):
    town.publish()
    bob = lab.member(town.api, "bob")
    bob.pull("ada/renew")
    town.site.pages |= {
        "/": "<h1>Town</h1><a href=/done>Leisure</a> <a class=btn href=/streets>Environment</a>",
        "/streets": "<h1>Environment</h1><a href=/kerbs>Kerbside matters</a>",
        "/kerbs": town.site.pages.pop("/permits"),
    }

    async def shows(question):
        if "link 'Environment'" in question.ways:
            return Answer("follow", question.ways.index("link 'Environment'"))
        return Answer("pick", ["Kerbside" in one for one in question.candidates].index(True))

    assert [one.source for one in bob.run("ada/renew", person=Scripted(shows, shows)).repairs] == ["person"]
    assert town.stops() == [(None, None)]
    (offer,) = town.api.repairs()
    assert (offer["proposed_by"], offer["confirmations"], offer["validation_only"]) == ("bob", 1, False)


@pytest.mark.long
def test_a_check_counts_even_if_the_hub_refuses_its_repair(town, monkeypatch):
    def refuse(_):
        raise accounts.Refused("It looks personal.")

    town.publish()
    town.site.pages["/"] = HOME.replace("Permits<", "Parking permits<")
    monkeypatch.setattr(screening, "check_no_personal_data", refuse)
    assert [(row.stop, row.repairs) for row in town.check()] == [(None, 0)]
    assert town.api.health()["steps"][1]["adapted"] == 1 and not town.api.repairs()


@pytest.mark.long
def test_drift_is_believed_only_when_it_is_seen_twice(town, restless):
    town.publish()
    looks = [GONE]
    town.site.pages["/"] = lambda _: looks.pop() if looks else HOME
    assert town.stops() == [(None, None)] and not looks
    town.site.pages["/"] = GONE
    assert town.stops() == [("target-gone", 2)]
    assert town.api.health()["steps"][1]["stopped"] == 1


def test_what_the_guard_refuses_is_an_outage_and_not_drift(town, restless, caplog):
    town.publish()
    assert town.stops(Settings(hosted=True)) == [("site-down", 1)] and not town.site.requests
    assert "127.0.0.1 is not a public address" in caplog.text
    with closing(Trap("127.0.0.2")) as inside:
        town.site.pages["/permits"] = Reply("", 302, {"Location": f"http://{inside.address}/"})
        assert [stop for stop, _ in town.stops()] == ["site-down"] and not inside.sprung
    assert not any(step["stopped"] for step in town.api.health()["steps"])


@pytest.mark.long
def test_a_step_that_another_sites_script_may_draw_is_not_drift_until_it_was_seen_without_it(town, restless):
    with Site() as other:
        town.publish()
        script = f"<script src={other.url}/app.js></script>"
        stops = []
        for page in (GONE, HOME, GONE):
            town.site.pages["/"] = page + script
            stops += town.stops()
        assert stops == [("site-down", 2), (None, None), ("target-gone", 2)] and not other.requests


@pytest.mark.long
def test_a_page_that_never_yields_is_given_up(town, monkeypatch):
    town.publish()
    monkeypatch.setattr(hosted, "RUN_SECONDS", 3)
    town.site.pages["/"] = HOME + "<script>while (true);</script>"
    assert [stop for stop, _ in town.stops()] == ["site-down"]
