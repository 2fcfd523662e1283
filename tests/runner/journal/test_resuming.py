"""A run that stopped after a commit goes on from there."""

import json
from datetime import UTC, datetime

import pytest

from bench.server import Reply
from tests.lab import form, html_table, ok, trodden
from tests.pages import Ui, field, visiting
from tests.platform.pages.test_local import until
from tests.runner.journal.conftest import ORDER, rows_of
from tests.runner.schedule.clocks import Simulated
from trodden_runner.batch.job_options import JobOptions
from trodden_runner.schedule import planning
from trodden_runner.schedule.scheduler import Scheduler
from trodden_taskgraph.store.history.schedules import Schedule

pytestmark = pytest.mark.usefixtures("impatient")

DOWN = Reply("<h1>Service unavailable</h1>", 503)
SHIP = form(
    "<p role=status>Your order was placed.</p><label>Code <input name=code></label>", "Ship it", "/ship", "Order"
)
LOG_IN = form("<label>Password <input name=p type=password></label>", "Log in", "/in", "Log in")
STEPS = f"""
page.get_by_label('Password').fill('correct-horse-9')
page.click('#go')
code = page.locator('#code').inner_text()
{ORDER}
page.get_by_label('Code').fill(code)
page.click('#go')
"""


def sent(lab):
    return [post["path"] for post in lab.site.posts]


@pytest.fixture
def orders(lab, monkeypatch):
    """A task that logs in, reads a code, places an order, and ships it with that code. Its shipping form is gone."""
    monkeypatch.setenv("TRODDEN_SECRET_PASSWORD", "correct-horse-9")
    lab.site.pages |= {
        "/": LOG_IN,
        "POST /in": Reply("", 303, {"Location": "/new"}),
        "/new": form("<p id=code>K-4410</p><label>Item <input name=item></label>", "Place order", heading="New"),
        "POST /save": Reply("", 303, {"Location": "/orders/17"}),
        "/orders/17": SHIP,
    }
    lab.teach_once(STEPS)
    lab.site.pages |= {
        "/new": lab.site.pages["/new"].replace("K-4410", "K-7702"),
        "POST /save": Reply("", 303, {"Location": "/orders/18"}),
        "/orders/18": "<h1>Order</h1><p role=status>Your order was placed.</p>",
    }
    return lab


def test_a_run_that_stopped_after_its_commit_is_not_repeated_and_can_go_on(orders):
    stopped = orders.run()
    assert (stopped.error.step, sent(orders)) == (7, ["/in", "/save"]) and "--resume" in stopped.error.message
    assert (orders.run().error.kind, orders.site.requests) == ("result-unknown", [])

    orders.site.pages |= {"/orders/18": SHIP, "/new": orders.site.pages["/new"].replace("K-7702", "K-9000")}
    result = orders.request(resume=True)
    assert (result.error, result.outputs) == (None, {"code": "K-7702"})
    assert sent(orders) == ["/in", "/ship"] and orders.site.posts[1]["code"] == "K-7702"
    assert not orders.home.journal.unfinished()


@pytest.mark.long
def test_a_commit_that_is_settled_as_made_is_resumed_on_the_page_that_a_person_names(orders):
    orders.site.pages |= {"POST /save": DOWN, "/orders/18": SHIP}
    assert orders.run().error.kind == "result-unknown"
    assert (orders.request(resume=True).error.kind, orders.site.requests) == ("result-unknown", [])
    ok("settle", "task", "--made")
    assert "--url URL" in orders.request(resume=True).error.message and sent(orders) == ["/in"]
    assert "not on the run's site" in trodden("settle", "task", "--made", "--url", "https://other.example/").stderr
    ok("settle", "task", "--made", "--url", f"{orders.site.url}/orders/18")
    assert (orders.request(resume=True).error, sent(orders)) == (None, ["/in", "/ship"])


@pytest.mark.long
def test_a_batch_resumes_its_unfinished_row(orders):
    batch = ("run", "task", "--rows", rows_of(orders, "Rye"), "--json")
    for _ in range(2):
        assert json.loads(trodden(*batch).stdout)["rows"][0]["status"] == "unknown"
    orders.site.pages["/orders/18"] = SHIP
    ok(*batch, "--resume")
    ok(*batch)
    assert sent(orders) == ["/in", "/save", "/in", "/ship"]


@pytest.mark.long
def test_a_schedule_holds_back_later_runs_and_resumes_the_one_that_stopped(orders):
    schedule = Schedule("daily", "task", "0 7 * * *", "UTC", {}, datetime(2027, 1, 1, tzinfo=UTC))
    planning.add(orders.home, schedule, JobOptions({"item": "Rye"}).settled(), "last")
    assert (
        orders.wait(Scheduler(orders.home, clock=Simulated(datetime(2027, 1, 2, tzinfo=UTC))).once()).status != "done"
    )
    later = orders.wait(Scheduler(orders.home, clock=Simulated(datetime(2027, 1, 3, tzinfo=UTC))).once())
    assert later.status == "needs-person"
    orders.site.pages["/orders/18"] = SHIP
    assert trodden("schedule", "retry", "daily").returncode == 3
    ok("schedule", "retry", "daily", "--resume")
    assert sent(orders) == ["/in", "/save", "/in", "/ship"]


@pytest.mark.long
def test_a_run_is_settled_on_its_page_by_keyboard(orders):
    orders.site.pages |= {"POST /save": DOWN, "/orders/18": SHIP}
    orders.run()
    run = orders.home.runs.latest(orders.home.tasks.get("task")).id
    with Ui(orders.home) as ui, visiting(orders.wait, orders.chromium) as visitor:
        visitor.page.goto(ui.entrance)
        visitor.page.goto(f"{ui.url}/runs/{run}")
        visitor.inspect("settle")
        visitor.page.get_by_label("The page that it led to").fill(f"{orders.site.url}/orders/18")
        visitor.press("It was made")
        visitor.sees("This run can go on")
        visitor.inspect("settled")
        visitor.press("The rest is done")
        visitor.expect(visitor.page.get_by_text("This run can go on")).to_have_count(0)
    assert orders.home.journal.chain_of(run).status == "done"


@pytest.mark.long
def test_the_dashboard_settles_a_run_and_goes_on_without_committing_again(orders):
    orders.site.pages |= {"POST /save": DOWN, "/orders/18": SHIP}
    orders.run()
    run = orders.home.runs.latest(orders.home.tasks.get("task")).id
    with Ui(orders.home) as ui:
        page = ui.http.get(f"/tasks/1/run?after={run}")
        assert "Did the site make this commit?" in page.text
        verdict = {"verdict": "made", "url": f"{orders.site.url}/orders/18"}
        assert "has changed" in ui.post(f"/runs/{run}/settle", commit="0", **verdict).text
        assert "This run can go on" in ui.post(f"/runs/{run}/settle", commit=field(page, "commit"), **verdict).text
        page = ui.http.get(f"/tasks/1/run?after={run}")
        fields = {name: field(page, name) for name in ("errand", "scope", "after", "value.item")}
        until(ui, ui.post("/tasks/1/run", **fields).url, "See its timeline")
    assert sent(orders) == ["/in", "/save", "/in", "/ship"]


@pytest.mark.long
def test_a_url_that_was_itself_the_commit_is_never_opened(lab):
    deleted = "<h1>Trash</h1><p role=status>The note was deleted.</p>"
    lab.site.pages |= {
        "/": "<h1>Notes</h1><a href=/delete?id=3>Delete</a>",
        "/delete": deleted + "<a href=/done>Help</a>",
    }
    lab.teach("page.get_by_role('link', name='Delete').click()\npage.get_by_role('link', name='Help').click()")
    assert "[commit]" in lab.steps()[0]
    lab.site.pages["/delete"] = deleted
    assert lab.run().error.step == 3
    assert "cannot go on" in lab.request(resume=True).error.message and not lab.site.requests
    assert "could send that again" in trodden("settle", "task", "--made", "--url", f"{lab.site.url}/delete?id=3").stderr
    ok("settle", "task", "--finished")
    assert not lab.home.journal.unfinished()


@pytest.mark.long
def test_a_loop_goes_on_in_the_middle_of_a_round_even_after_an_edit(lab):
    def receipt(_):
        bill = lab.site.posts[-1]["bill"] if lab.site.posts else "B-23"
        return f"<h1>Receipt</h1><p id=r>Receipt for {bill}</p>"

    lab.site.pages |= {
        "/": "<h1>Bills</h1>" + html_table(("Number", "Sum"), [("A-17", "1"), ("B-23", "2"), ("C-31", "3")]),
        "/pay": form("<label>Bill <input name=bill></label>", "Pay", "/pay", "Pay a bill"),
        "/receipt": receipt,
    }
    lab.teach("""
        page.goto('@SITE/?again')
        rows = read_table(page.locator('table'))
        page.goto('@SITE/pay')
        page.get_by_label('Bill').fill('Z-99')
        page.click('#go')
        page.goto('@SITE/receipt')
        receipt = page.locator('#r').inner_text()
    """)
    ok("compose", "each", "task", "4-8", "--in", "rows", "--take", "bill=Number")
    lab.site.pages["/receipt"] = lambda request: DOWN if len(lab.site.posts) == 2 else receipt(request)
    assert lab.run().error.kind == "site-down"
    assert (lab.run().error.kind, lab.site.requests) == ("result-unknown", [])
    lab.site.pages["/receipt"] = receipt
    ok("edit", "task", "--drop", 2)
    result = lab.request(resume=True)
    assert (result.error, [post["bill"] for post in lab.site.posts]) == (None, ["C-31"])
    assert result.outputs["receipt"] == [f"Receipt for {bill}" for bill in ("A-17", "B-23", "C-31")]
