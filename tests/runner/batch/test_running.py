import csv
import json
import os
import signal
import subprocess
import threading

import pytest

from bench.server import Reply
from tests.lab import command, form, ok, query, trodden
from tests.runner.batch.conftest import FIELDS


def rows_of(lab, *names):
    path = lab.folder / "claims.csv"
    path.write_text("Full name,Postcode,Day,Amount\n" + "".join(f"{name},01067,2026-11-03,2.50\n" for name in names))
    return path


def names(lab):
    return [post["name"] for post in lab.site.posts]


def statuses(done):
    return {row["row"]: row["status"] for row in json.loads(done.stdout)["rows"]}


def test_each_row_gets_a_result_and_a_mended_file_sends_only_the_rest(claims):
    refusal = Reply(form(f"<p role=alert>Error: that name is invalid</p>{FIELDS}", heading="New claim"), 422)
    thanks = Reply("", 303, {"Location": "/done"})
    claims.site.pages["POST /save"] = lambda request: refusal if "bad" in request.body else thanks
    results = claims.folder / "results.csv"
    done = trodden("run", "task", "--rows", rows_of(claims, "Al", "=bad", "Al", "Cy"), "--parallel", 2, "-o", results)
    assert done.returncode == 1 and "Rows: 3 done, 1 failed (row 3)." in done.stderr
    assert sorted(names(claims)) == ["=bad", "Al", "Al", "Cy"]
    assert claims.site.posts[0] == {
        "path": "/save",
        "name": "Al",
        "zip": "01067",
        "day": "03.11.2026",
        "amount": "2,50",
    }
    written = list(csv.DictReader(results.open(encoding="utf-8-sig")))
    assert [row["status"] for row in written] == ["done", "failed", "done", "done"]
    assert written[1]["full_name"] == "'=bad" and "that name is invalid" in written[1]["message"]

    claims.site.requests.clear()
    done = ok("run", "task", "--rows", rows_of(claims, "Cy", "Al", "Bo", "Al"), "--json")
    assert statuses(done) == {2: "done-before", 3: "done-before", 4: "done", 5: "done-before"}
    ok("run", "task", "--rows", rows_of(claims, "Cy"), "--batch", "december")
    assert names(claims) == ["Bo", "Cy"]


@pytest.mark.long
def test_rows_are_still_known_after_a_parameter_is_renamed(claims):
    ok("run", "task", "--rows", rows_of(claims, "Al"))
    ok("edit", "task", "--rename-param", "full_name=claimant")
    done = ok("run", "task", "--rows", rows_of(claims, "Bo", "Al"), "--json")
    assert (statuses(done), names(claims)) == ({2: "done", 3: "done-before"}, ["Al", "Bo"])


@pytest.mark.long
def test_a_file_is_the_same_whether_its_period_is_typed_or_computed(claims):
    def status(name, today="2026-12-05"):
        return statuses(ok("run", "task", "--rows", claims.folder / name, "--today", today, "--json"))[2]

    for month in (10, 11):
        rows_of(claims, "Al").rename(claims.folder / f"h-2026-{month}.csv")
    assert [status("h-2026-10.csv"), status("h-{last-month}.csv", "2026-11-05")] == ["done", "done-before"]
    assert [status("h-{last-month}.csv"), status("h-2026-11.csv")] == ["done", "done-before"]
    assert names(claims) == ["Al", "Al"]


@pytest.mark.long
def test_a_batch_that_is_killed_during_a_commit_names_that_row_and_sends_none_twice(claims):
    reached, killed = threading.Event(), threading.Event()

    def save(request):
        if "Bo" in request.body:
            reached.set()
            killed.wait(60)
        return Reply("", 303, {"Location": "/done"})

    claims.site.pages["POST /save"] = save
    words = ("run", "task", "--rows", rows_of(claims, "Al", "Bo", "Cy"), "--json")
    with subprocess.Popen(command(*words), stdin=subprocess.DEVNULL, start_new_session=True) as process:
        assert reached.wait(90)
        os.killpg(process.pid, signal.SIGKILL)
    killed.set()
    done = trodden(*words)
    assert (done.returncode, statuses(done)) == (3, {2: "done-before", 3: "unknown", 4: "done"})
    assert "1 of unknown result (row 3)" in done.stderr and "--settled 3" in done.stderr
    assert "Row 3: may have been saved" in done.stderr and "--not-made" in done.stderr and "--made" not in done.stderr
    assert set(statuses(ok(*words, "--settled", 3)).values()) == {"done-before"}
    assert names(claims) == ["Al", "Bo", "Cy"]


@pytest.mark.long
def test_a_fault_in_the_last_row_keeps_the_first_from_running(claims):
    path = rows_of(claims, "Al")
    path.write_text(path.read_text() + "Bo,1,2026-02-30,1\n")
    done = trodden("run", "task", "--rows", path)
    assert (done.returncode, claims.site.requests) == (2, []) and "Row 3: '2026-02-30'" in done.stderr


@pytest.mark.long
def test_a_dry_run_sends_and_notes_nothing(claims):
    path = rows_of(claims, "Al")
    assert "Dry run" in ok("run", "task", "--rows", path, "--dry-run").stderr and not names(claims)
    assert statuses(ok("run", "task", "--rows", path, "--json")) == {2: "done"}


def test_a_site_that_is_down_ends_the_batch_early(claims):
    claims.site.pages["/"] = Reply("<h1>Service unavailable</h1>", 503)
    done = trodden("run", "task", "--rows", rows_of(claims, *"ABCDE"), "--json")
    assert list(statuses(done).values()) == ["failed"] * 3 + ["not-run"] * 2


@pytest.mark.long
def test_a_records_own_words_are_no_terms_and_added_lines_need_the_users_word(lab, site):
    said = {
        "701": "The parcel came late and the box was wet.",
        "702": "I will not renew my subscription at 40 dollars.",
    }

    def ticket(request, more=""):
        reply = "<label>Reply <textarea name=reply></textarea></label>"
        return form(f"<p>{said[query(request)['id']]}</p>{reply}{more}", heading="Ticket")

    site.pages |= {"/": "<h1>Desk</h1>", "/t": ticket}
    lab.teach(f"page.goto('{site.url}/t?id=701')\npage.fill('textarea', 'Sorry')\npage.click('#go')", ticket="701")
    words = ("run", "task", "-p", "ticket=702", "--json")
    ok(*words)
    site.requests.clear()
    said["702"] += "</p><p>You have charged me a fee of $5 twice."
    assert json.loads(trodden(*words).stdout)["error"]["kind"] == "new-input-or-terms"
    site.pages["/t"] = lambda request: ticket(request, "<label><input type=checkbox name=x checked>Insurance</label>")
    assert trodden(*words, "--any-text").returncode == 3 and not site.posts
    site.pages["/t"] = ticket
    ok(*words, "--any-text")
    assert site.posts == [{"path": "/save", "reply": "Sorry"}]
