"""No way of starting a task sends a commit that another has sent and not seen through."""

import asyncio
import json
from datetime import UTC, datetime

import pytest

from bench.server import HANG_UP, Reply
from tests.lab import Site, form, ok, trodden
from tests.runner.journal.conftest import ORDER, THANKS, in_mid_commit, rows_of
from tests.runner.schedule.clocks import Simulated
from trodden_runner.batch.job_options import JobOptions
from trodden_runner.runs.plan import prepare
from trodden_runner.runs.request import Request
from trodden_runner.runs.run import Run
from trodden_runner.schedule import planning
from trodden_runner.schedule.scheduler import Scheduler
from trodden_taskgraph.store.history.schedules import Schedule

HALF_DONE = "Order 17 was saved, but the confirmation e-mail could not be sent"
OOPS = Reply(f"<h1>{HALF_DONE}</h1>", 500)


@pytest.fixture
def site():
    with Site(keep_alive=True) as site:
        yield site


def items(lab):
    return [post["item"] for post in lab.site.posts]


def statuses(done):
    return [row["status"] for row in json.loads(done.stdout)["rows"]]


def test_a_commit_whose_connection_is_dropped_arrives_once_and_is_in_doubt(shop):
    shop.site.pages["POST /save"] = lambda _: HANG_UP if len(shop.site.posts) == 1 else THANKS
    result = shop.run()
    assert items(shop) == ["Tea"] and result.error.kind == "result-unknown"
    assert (shop.run().error.kind, shop.site.requests) == ("result-unknown", [])


def test_an_error_message_alone_does_not_show_that_a_row_was_not_made(shop):
    alert = f"<p role=alert class=error>{HALF_DONE}</p><label>Item <input name=item></label>"
    shop.site.pages["POST /save"] = form(alert, "Place order")
    batch = ("run", "task", "--rows", rows_of(shop, "Rye"), "--json")
    assert [statuses(trodden(*batch)) for _ in range(2)] == [["unknown"]] * 2
    assert items(shop) == ["Rye"]


def test_a_run_that_is_going_or_was_killed_blocks_every_other_with_its_values(shop):
    with in_mid_commit(shop, "run", "task", "-p", "item=Rye"):
        second = trodden("run", "task", "-p", "item=Rye")
        assert second.returncode == 3 and "still going" in second.stderr
        assert "still going" in trodden("settle", "task", "--not-made").stderr
    batch = ("run", "task", "--rows", rows_of(shop, "Rye", "Oats"), "--json")
    done = trodden(*batch)
    assert statuses(done) == ["unknown", "done"] and "trodden settle task" in done.stderr

    schedule = Schedule("daily", "task", "0 7 * * *", "UTC", {}, datetime(2027, 1, 1, tzinfo=UTC))
    planning.add(shop.home, schedule, JobOptions({"item": "Rye"}).settled(), "last")
    summary = shop.wait(Scheduler(shop.home, clock=Simulated(datetime(2027, 1, 2, tzinfo=UTC))).once())
    assert summary.status == "needs-person"

    (listed,) = json.loads(ok("settle", "--json").stdout)["runs"]
    assert (listed["status"], listed["step"], listed["values"]) == ("unknown", 3, {"item": "Rye"})
    ok("settle", "task", listed["run"], "--made")
    assert statuses(ok(*batch)) == ["done-before"] * 2
    assert "went through" in trodden("schedule", "retry", "daily").stderr
    assert items(shop) == ["Rye", "Oats"] and "Nothing is in doubt" in ok("settle").stderr


@pytest.mark.long
def test_a_batch_that_was_killed_blocks_a_run_whose_success_then_ends_the_row(shop):
    batch = ("run", "task", "--rows", rows_of(shop, "Rye"), "--json")
    with in_mid_commit(shop, *batch):
        pass
    assert (trodden("run", "task", "-p", "item=Rye").returncode, items(shop)) == (3, ["Rye"])
    ok("run", "task", "-p", "item=Rye", "--again")
    assert (statuses(ok(*batch)), items(shop)) == (["done-before"], ["Rye", "Rye"])


def test_of_two_runs_that_were_planned_together_only_one_starts(shop):
    async def both():
        plans = [await prepare(shop.home, Request("task", hub=None), attached=False) for _ in range(2)]
        return await asyncio.gather(*(Run(shop.home, shop.chromium, plan).execute() for plan in plans))

    assert sorted(one.status for one in shop.wait(both())) == ["done", "needs-person"]
    assert items(shop) == ["Tea"]


def test_a_row_of_unknown_result_is_sent_again_only_when_a_person_says_that_it_was_not_made(shop):
    shop.site.pages["POST /save"] = lambda _: OOPS if len(shop.site.posts) == 1 else THANKS
    batch = ("run", "task", "--rows", rows_of(shop, "Rye", "Rye"), "--json")
    assert statuses(trodden(*batch)) == ["unknown", "done"]  # an equal row is another row
    assert (sorted(statuses(trodden(*batch))), len(items(shop))) == (["done-before", "unknown"], 2)
    ok("settle", "task", "--not-made")
    assert (sorted(statuses(ok(*batch))), len(items(shop))) == (["done", "done-before"], 3)


@pytest.mark.long
def test_equal_rows_are_all_sent_in_parallel(shop):
    ok("run", "task", "--rows", rows_of(shop, "Rye", "Rye", "Rye"), "--parallel", 2)
    assert items(shop) == ["Rye"] * 3


@pytest.mark.long
def test_a_doubt_outlasts_an_again_that_sent_nothing(shop):
    shop.site.pages["POST /save"] = OOPS
    shop.run()
    page, shop.site.pages["/"] = shop.site.pages["/"], Reply("<h1>Service unavailable</h1>", 503)
    assert shop.run(again=True).error.kind == "site-down"
    shop.site.pages["/"] = page
    assert (shop.run().error.kind, shop.site.requests) == ("result-unknown", [])


@pytest.mark.long
def test_an_import_that_was_killed_is_not_repeated_until_it_is_settled(shop):
    (script := shop.folder / "order.py").write_text(shop.site.script(ORDER))
    words = ("import", script, "--name", "order", "--yes")
    with in_mid_commit(shop, *words):
        pass
    refused = trodden(*words)
    assert (refused.returncode, items(shop)) == (1, ["Tea"]) and "trodden settle order" in refused.stderr
    ok("settle", "order", "--not-made")
    ok(*words)
    assert not shop.home.journal.unfinished()


@pytest.mark.long
@pytest.mark.parametrize(("steps", "doubts"), [("", 0), (ORDER, 1)])
def test_an_import_that_fails_is_in_doubt_only_if_it_has_sent_something(shop, steps, doubts):
    (script := shop.folder / "order.py").write_text(shop.site.script(steps + "\npage.goto('@SITE/down')"))
    shop.site.pages["/down"] = OOPS
    assert trodden("import", script, "--name", "order", "--yes").returncode == 1
    assert len(shop.home.journal.unfinished("order")) == doubts


def test_what_cannot_be_settled_or_resumed_is_refused(shop):
    for words, says in {
        ("settle", "task", "--made"): "no such run in doubt",
        ("settle", "tusk"): "tusk",
        ("settle", "task", "--made", "--not-made"): "one of",
        ("run", "task", "--resume"): "nothing to resume",
        ("run", "task", "--resume", "--again"): "does not go with",
    }.items():
        done = trodden(*words)
        assert done.returncode == 2 and says in done.stderr
    assert not shop.site.requests
