"""Held rows, from the command line and in schedules."""

from datetime import UTC, datetime

import pytest

from tests.lab import ok, trodden
from tests.runner.batch.test_running import names, rows_of, statuses
from tests.runner.schedule.test_scheduler import Simulated
from tests.runner.teach.test_holding import in_terminal
from trodden_runner.schedule.scheduler import Scheduler


def test_a_corrected_typing_error_makes_no_second_record(claims):
    ok("run", "task", "--rows", rows_of(claims, "Jon Smith", "Bo"))
    words = ("run", "task", "--rows", rows_of(claims, "Cy", "John Smith", "Bo"), "--json")
    done = trodden(*words)
    assert (done.returncode, statuses(done)) == (3, {2: "done", 3: "held", 4: "done-before"})
    assert "with full_name 'Jon Smith'" in done.stderr and "1 held back (row 3)" in done.stderr
    assert "To send this row, add --send 3. To leave the site as it is, add --skip 3." in done.stderr
    assert trodden(*words, "--skip", 3, "--dry-run").returncode == 0 and trodden(*words).returncode == 3
    ok(*words, "--skip", 3)
    done = ok(*words)
    assert statuses(done)[3] == "skipped" and "1 skipped at your request" in done.stderr
    assert names(claims) == ["Jon Smith", "Bo", "Cy"]
    ok(*words, "--send", 3)
    assert "Row 3 was sent already, so --send has no effect." in ok(*words, "--send", 3).stderr
    assert names(claims) == ["Jon Smith", "Bo", "Cy", "John Smith"]


@pytest.mark.long
def test_a_terminal_asks_about_an_edit_and_then_about_the_equal_rows(claims):
    ok("run", "task", "--rows", rows_of(claims, "Al", "Bo"))
    edit = [("Skip row 2", "n"), ("Send row 2 to the site", "y")]
    in_terminal(["run", "task", "--rows", rows_of(claims, "Ali", "Bo")], *edit, ("Row 3 is held back", "y"))
    assert names(claims) == ["Al", "Bo", "Ali"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("--send", "2", "--skip", "2"), "both sent and skipped"),
        (("--send", "2-9"), "no row 3"),
        (("--skip", "5-2"), "give row numbers"),
    ],
)
def test_answers_that_cannot_be_meant_are_refused(claims, words, said):
    done = trodden("run", "task", "--rows", rows_of(claims, "Al"), *words)
    assert (done.returncode, claims.site.requests) == (2, []) and said in done.stderr


@pytest.mark.long
def test_a_schedule_holds_a_changed_row_until_it_is_retried_with_an_answer(claims):
    ok("run", "task", "--rows", path := rows_of(claims, "Al"))
    ok("schedule", "add", "task", "--cron", "0 7 * * *", "--rows", path, "--key", "Full name")
    path.write_text(path.read_text().replace("2.50", "3.50"))
    summary = claims.wait(Scheduler(claims.home, clock=Simulated(datetime(2090, 1, 2, tzinfo=UTC))).once())
    assert "A row with this key was sent" in summary.text(details=True) and summary.status == "needs-person"
    ok("schedule", "retry", "task", "--send", 2)
    assert [post["amount"] for post in claims.site.posts] == ["2,50", "3,50"]
