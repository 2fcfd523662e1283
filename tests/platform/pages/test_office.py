"""A run's page, batches and schedules."""

import csv
import io
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from bench.server import Reply
from tests.lab import Site, form, ok, pdf
from tests.pages import words
from trodden_platform.web.advice import for_page
from trodden_runner.runs.conclusion import HELD_REQUEST, REMEDIES

pytestmark = pytest.mark.usefixtures("impatient")

FIELDS = "<label>Name <input name=name></label><label>Amount <input type=number step=any name=amount></label>"
STEPS = "page.get_by_label('Name').fill('Ada')\npage.get_by_label('Amount').fill('1.50')\npage.get_by_role('button').click()"


@pytest.fixture
def taught(lab, site):
    site.pages["/"] = form(FIELDS)
    lab.teach(STEPS)


def test_a_runs_page_shows_what_it_did_and_runs_it_again_with_its_own_values(lab, site, me, ui):
    site.pages["/"] = form(FIELDS + "<label>PIN <input type=password name=pin></label>")
    site.pages |= {
        "/done": "<h1>All done</h1><b id=n>R-77</b> <a href=/r.pdf>Receipt</a>",
        "/r.pdf": pdf("paid", "r.pdf"),
    }
    receipt = "\nreference = page.locator('#n').inner_text()\nwith page.expect_download():\n    page.get_by_role('link').click()"
    lab.teach(f"page.get_by_label('PIN').fill('hunter-77')\n{STEPS}{receipt}")
    assert lab.run(name="Bo", amount="7.25", pin="hunter-78").ok
    me.page.goto(ui.entrance)
    me.page.goto(f"{ui.url}/tasks/1/runs")
    me.page.locator(".lead a").click()
    for text in ("Bo", "7.25", "R-77", "POST /save", "HTTP 303, a redirect to /done", "(hidden)"):
        me.sees(text)
    me.inspect("run-details")
    assert "hunter-78" not in me.page.content() and b"hunter-78" not in (lab.home.path / "trodden.db").read_bytes()
    assert b"paid" in ui.http.get(ui.origin + me.page.get_by_role("link", name="r.pdf").get_attribute("href")).content
    site.requests.clear()
    me.follow("Run again")
    me.page.get_by_label("Pin").fill("hunter-79")
    me.page.get_by_label("Folder").fill(str(lab.folder))
    me.page.get_by_role("button", name="Run", exact=True).click()
    me.sees("See its timeline")
    assert site.posts == [{"path": "/save", "name": "Bo", "amount": "7.25", "pin": "hunter-79"}]


def test_a_value_that_becomes_a_secret_is_erased_from_earlier_runs(lab, site, taught):
    assert lab.run(name="hunter-78").ok
    ok("edit", "task", "--secret", "name")
    assert b"hunter-78" not in (lab.home.path / "trodden.db").read_bytes()


def upload(me, ui, path):
    me.page.goto(ui.entrance)
    me.page.goto(f"{ui.url}/tasks/1/batches")
    me.page.get_by_label("Sheet").set_input_files(path)
    me.inspect("batches")
    me.press("Upload")


def test_a_sheet_is_uploaded_understood_run_and_its_results_downloaded(lab, site, me, ui, taught, tmp_path):
    (sheet := tmp_path / "fees.csv").write_text(
        "Payer;Amount;Remark\nZoë;1.234,50;x\nBad;2,00;\nCy;3,10;\n", "utf-8-sig"
    )
    refused = Reply(form(FIELDS) + "<p role=alert>Error: that name is invalid.", 422)
    site.pages["POST /save"] = lambda request: (
        refused if "Bad" in request.body else Reply("", 303, {"Location": "/done"})
    )
    upload(me, ui, sheet)
    me.sees("1234.50", ".sheet")
    me.page.get_by_label("Name", exact=True).select_option(label="Column Payer")
    me.press("Run 3 rows")
    me.sees("Look at them again")
    me.sees("Zoë", ".sheet")
    me.inspect("batch-preview")
    assert not site.posts
    me.press("Run 3 rows")
    me.sees("2 done, 1 failed (row 3)")
    me.sees("Back to the sheet")
    me.inspect("batch")
    assert [(one["name"], one["amount"]) for one in site.posts] == [("Zoë", "1234.50"), ("Bad", "2.00"), ("Cy", "3.10")]
    results = ui.http.get(ui.origin + me.page.get_by_role("link", name="Download").get_attribute("href"))
    assert [row["status"] for row in csv.DictReader(io.StringIO(results.content.decode("utf-8-sig")))] == [
        "done",
        "failed",
        "done",
    ]
    me.press("Back to the sheet")
    me.sees("Run 1 row")


@pytest.mark.long
def test_a_row_whose_key_was_sent_with_other_values_is_held_and_asked_about(lab, site, me, ui, taught, tmp_path):
    for name, text, tally in (("a.csv", "Al,1.00", "1 done"), ("b.csv", "Al,2.00", None)):
        (sheet := tmp_path / name).write_text(f"Name,Amount\n{text}\n")
        upload(me, ui, sheet)
        me.page.get_by_label("Key: Name").check()
        me.press("Update the rows")
        if tally:
            me.press("Run 1 row")
            me.sees(tally)
    me.sees("A row with this key was sent", ".sheet")
    assert " --" not in me.page.inner_text(".sheet")
    me.press("Run 1 row")
    me.page.get_by_role("link", name="Answer").click()
    me.sees("Skip row 2, and leave the site as it is?")
    me.press("Yes")
    me.sees("1 skipped at your request")
    assert [one["amount"] for one in site.posts] == ["1.00"]
    upload(me, ui, sheet)
    me.page.get_by_label("Key: Name").check()
    me.press("Update the rows")
    me.page.get_by_label("Send the skipped row 2").check()
    me.press("Update the rows")
    me.press("Run 1 row")
    me.sees("1 done")
    assert [one["amount"] for one in site.posts] == ["1.00", "2.00"]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "is empty"),
        (b"name,amount\nAl,1.00\n```\n", "looks like a remark"),
        (b"a,b\n1,2\n", "Choose below which is which"),
        (b"name,amount\nAl,lots\n", "Row 2"),
        (b"\0\1\2\xff" * 9, "cannot be read"),
    ],
)
def test_a_sheet_that_cannot_be_used_says_why(site, ui, taught, content, said):
    page = ui.post("/tasks/1/batches", files={"sheet": ("x.csv", content)})
    assert said in words(page) and " --" not in words(page) and not site.posts


def test_a_schedule_is_added_paused_and_resumed(lab, site, me, ui, taught):
    me.page.goto(ui.entrance)
    me.page.goto(f"{ui.url}/tasks/1")
    me.page.get_by_role("link", name="Schedule", exact=True).click()
    me.page.get_by_label("Name", exact=True).fill("Bo")
    me.inspect("schedule")
    me.press("Add the schedule")
    me.sees("with name Bo")

    def two_days_pass():
        (schedule,) = lab.home.schedules.all()
        lab.home.schedules.remove("task")
        lab.home.schedules.add(replace(schedule, since=datetime.now(UTC) - timedelta(days=2)), 1)

    me.press("Pause")
    me.sees("Paused")
    two_days_pass()
    assert "Nothing is due" in ok("schedule", "run", "--once").stderr and "paused" in ok("schedule", "list").stdout
    me.press("Resume")
    me.sees("Next:")
    assert "Nothing is due" in ok("schedule", "run", "--once").stderr and not site.posts
    two_days_pass()
    me.press("Run them from this dashboard")
    me.sees("Done", "#schedules")
    me.inspect("schedules")
    assert site.posts == [{"path": "/save", "name": "Bo", "amount": "1.50"}]


def test_no_other_server_on_loopback_is_sent_the_token(me, ui):
    me.page.goto(ui.entrance)
    me.sees("Overview")
    with Site() as other:
        other.pages["/"] = (
            "<img src=/static/x><script>fetch('/tasks/1').then(() => document.title = 'fetched')</script>"
        )
        me.page.goto(other.url)
        me.expect(me.page).to_have_title("fetched")
        assert me.page.evaluate("document.cookie + document.referrer") == ""
        seen = repr([one.headers for one in other.requests])
    assert len(other.requests) > 2 and ui.key.token not in seen and ui.key.prefix not in seen
    assert ui.key.prefix not in ui.http.get(f"{ui.origin}/", follow_redirects=False).text


@pytest.mark.parametrize("remedy", [*REMEDIES.values(), HELD_REQUEST])
def test_advice_for_a_terminal_is_left_out_and_the_cause_stays(remedy):
    cause = "Found: the page says 'Use --force. Or `trodden run x`'"
    assert for_page(f"{cause}\n{remedy}").startswith(cause)
    assert not any(one in for_page(remedy) for one in ("--", "terminal", "`trodden"))
