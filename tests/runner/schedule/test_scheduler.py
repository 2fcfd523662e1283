import json
import os
import signal
import subprocess
import threading
from datetime import UTC, datetime, timedelta

import pytest

from bench.server import Reply
from tests.lab import command, form, ok, trodden
from tests.runner.schedule.clocks import Simulated
from trodden_runner.batch.job_options import JobOptions
from trodden_runner.schedule import planning
from trodden_runner.schedule.scheduler import Scheduler
from trodden_taskgraph.store.history.schedules import Schedule

PAGE = form("<label>Month <input name=month></label>", "Send report")
JANUARY, APRIL = datetime(2027, 1, 15, tzinfo=UTC), datetime(2027, 4, 20, tzinfo=UTC)


@pytest.fixture
def reports(lab):
    lab.site.pages["/"] = PAGE
    lab.teach_once("page.get_by_label('Month').fill('2026-10')\npage.click('#go')")
    return lab


def add(lab, month="last-month", missed="distinct", cron="0 7 1 * *", since=JANUARY):
    planning.add(
        lab.home, Schedule("report", "task", cron, "UTC", {}, since), JobOptions({"month": month}).settled(), missed
    )


def wake(lab, clock):
    return lab.wait(Scheduler(lab.home, clock=clock).once())


def months(lab):
    return [post["month"] for post in lab.site.posts]


@pytest.mark.long
@pytest.mark.parametrize(
    ("month", "missed", "sent", "title"),
    [
        ("last-month", "distinct", ["2027-01", "2027-02", "2027-03"], "3 done"),
        ("last-month", "last", ["2027-03"], "1 done, 1 passed over"),
        ("2026-12", "distinct", ["2026-12"], "1 done, 1 passed over"),
        ("2026-12", "each", ["2026-12"] * 3, "3 done"),
    ],
)
def test_after_a_sleep_each_missed_run_has_its_own_dates_and_happens_once(reports, month, missed, sent, title):
    add(reports, month, missed)
    assert wake(reports, Simulated(APRIL)).title == title
    assert not wake(reports, Simulated(APRIL + timedelta(1))).occurrences
    assert months(reports) == sent


@pytest.mark.long
def test_a_site_that_is_down_is_tried_again_before_the_summary(reports):
    add(reports, missed="last")
    reports.site.pages["/"] = Reply("<h1>Service unavailable</h1>", 503)
    summary = wake(reports, Simulated(APRIL, lambda: reports.site.pages.update({"/": PAGE})))
    assert (summary.status, months(reports)) == ("done", ["2027-03"])


@pytest.mark.long
def test_a_commit_that_the_site_failed_on_is_not_tried_again(reports, impatient):
    add(reports, missed="last")
    reports.site.pages["POST /save"] = Reply("<h1>Service unavailable</h1>", 503)
    assert (wake(reports, Simulated(APRIL)).status, months(reports)) == ("needs-person", ["2027-03"])


def test_a_run_that_is_killed_during_its_commit_is_left_to_a_person(reports):
    reached, killed = threading.Event(), threading.Event()

    def save(_):
        reached.set()
        killed.wait(60)
        return Reply("", 303, {"Location": "/done"})

    reports.site.pages["POST /save"] = save
    now = datetime.now(UTC)
    add(reports, cron=f"0 {(now.hour + 12) % 24} * * *", since=now - timedelta(1))
    assert "overdue" in ok("schedule", "list").stdout
    with subprocess.Popen(command("schedule", "run"), stdin=subprocess.DEVNULL, start_new_session=True) as process:
        assert reached.wait(90)
        second = trodden("schedule", "run", "--once")
        os.killpg(process.pid, signal.SIGKILL)
    killed.set()
    assert second.returncode == 1 and "Another `trodden schedule run`" in second.stderr
    done = trodden("schedule", "run", "--once", "--json")
    assert done.returncode == 3 and "result is unknown" in json.loads(done.stdout)["runs"][0]["lines"][0]
    assert (trodden("schedule", "retry", "report").returncode, len(months(reports))) == (3, 1)
    assert "1 done" in ok("schedule", "retry", "report", "--again").stdout and len(months(reports)) == 2


def test_a_run_whose_output_could_not_be_written_is_not_sent_again(reports):
    output = reports.folder / "sent.json"
    reports.site.pages["POST /save"] = lambda _: output.mkdir() or Reply("", 303, {"Location": "/done"})
    orders = JobOptions({"month": "last-month"}, output=str(output)).settled()
    planning.add(reports.home, Schedule("report", "task", "0 7 1 * *", "UTC", {}, JANUARY), orders, "last")
    assert wake(reports, Simulated(APRIL)).status == "failed"
    output.rmdir()
    refused = trodden("schedule", "retry", "report")
    assert (refused.returncode, months(reports)) == (2, ["2027-03"]) and "went through" in refused.stderr


def test_what_would_fail_unattended_is_refused_when_it_is_added(reports):
    for words, says in {
        (): "needs a date for 'month'",
        ("-p", "month=last-year"): "is several",
        ("-p", "month=today", "--zone", "Mars/Olympus"): "no time zone",
        ("-p", "month=today", "--output", "x.txt"): "End it with",
    }.items():
        done = trodden("schedule", "add", "task", "--every", "month", *words)
        assert done.returncode == 2 and says in done.stderr
    assert not reports.home.schedules.all()
