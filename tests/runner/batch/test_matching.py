"""Which rows count as sent, as new, or as held. The ledger and the store are real, and no row is run."""

import os
import secrets
import time
from dataclasses import replace
from datetime import date, timedelta

import pytest

from trodden_runner.batch import held_rows, keys, rows
from trodden_runner.batch.edits import Values, pair_edits
from trodden_runner.batch.job_options import JobOptions
from trodden_runner.batch.ledger import Ledger
from trodden_runner.runs.plan import set_up
from trodden_runner.runs.request import Request
from trodden_taskgraph.errors import BadInput

HEADER = "Full name,Postcode,Day,Amount"
AL, BO, CY = "Al Ames,01067,2026-11-03,2.50", "Bo Berg,20095,2026-11-04,7.00", "Cy Cole,80331,2026-11-05,9.10"
DI, ED = "Di Dunn,50667,2026-11-06,4.20", "Ed Eyre,60311,2026-11-09,3.30"
TODAY = date(2026, 12, 1)


@pytest.fixture
def run(claims):
    """Goes through a file as a batch would. Returns a letter for each row: Sent, Before, sKipped, Held or Failed."""

    def run(*lines, name="claims.csv", header=HEADER, fail=(), send=(), skip=(), days=0, key=(), saved=True, **options):
        path, home = claims.folder / name, claims.home
        if saved:
            path.write_text("\n".join([header, *lines]) + "\n")
            os.utime(path, (time.time() + 1,) * 2)
        else:
            os.utime(path, (0, 0))
        job = JobOptions(rows=str(path), key=key, **options)
        plan, today = job.plan((), send, skip), TODAY + timedelta(days)
        setup = set_up(home, Request("task", job.params, job.sites, profile=job.profile, today=today, hub=None))
        read = rows.read(setup.task, plan.reading, job.params, today, set())
        found = keys.read(setup.task, plan.reading, key, read, job.params)
        ledger = Ledger(home, setup, plan.reading.source, read, found, job.batch, False)
        ledger.load()
        ledger.begin(matches := ledger.match(plan.answers))
        run.said = [held_rows.reason(ledger, number, hold) for number, hold in matches.held.items()]
        run.said += held_rows.idle_answers(plan.answers, matches)
        letters = ""
        for row in read:
            number = row.number
            entry = matches.sent.get(number)
            letters += "BK"[entry.skipped] if entry else "H" if number in matches.held else "SF"[number in fail]
            if letters[-1] == "S":
                ledger.enter(row, run_id := f"{time.time_ns():016x}{secrets.token_hex(8)}")
                home.batches.keep_outputs(run_id, {})
        if not set(letters) & set("HF"):
            ledger.finish()
        return letters

    return run


def test_resuming_sorting_mending_and_appending_ask_nothing(run):
    assert run(AL, BO, CY, AL, fail=(3, 4)) == "SFFS"
    assert run(CY, AL, BO.replace("7.00", "7.10"), AL, DI) == "SBSBS"
    assert run(CY, AL, BO.replace("7.00", "7.1"), AL, DI, ED, days=1) == "BBBBBS"


def test_deleting_the_sent_rows_leaves_the_waiting_ones_new_however_alike(run):
    waiting = AL.replace("2.50", "2.60")
    assert run(AL, waiting, fail=(3,)) == "SF"
    assert run(waiting) == "S"


@pytest.mark.parametrize(
    "edited", [BO.replace("Berg", "Borg"), BO.replace("7.00", "70.00"), "Bea Berg,20095,2026-11-04,8.00"]
)
def test_an_edit_of_a_sent_row_is_held_until_the_user_says_that_it_is_the_same(run, edited):
    run(AL, BO, CY)
    assert [run(AL, edited, CY, DI) for _ in range(2)] == ["BHBS", "BHBB"]
    assert [run(AL, edited, CY, DI, skip=(3,)), run(AL, edited, CY, DI)] == ["BKBB"] * 2


def test_an_edit_is_held_if_it_is_the_only_row_left(run):
    run(AL, BO, CY)
    assert run(BO.replace("Berg", "Borg")) == "H"


def test_an_edit_that_is_called_new_puts_the_equal_rows_in_doubt_and_no_answer_sends_twice(run):
    run(AL, BO)
    december = (AL.replace("2.50", "3.00"), BO)
    assert run(*december, send=(2,)) == "SH"
    assert run(*december, send=(2,)) == "BH"
    assert [run(*december, send=(2, 3)) for _ in range(2)] == ["BS", "BB"]


def test_answers_in_the_other_order_send_nothing_twice(run):
    run(AL, BO, CY)
    december = (AL.replace("2.50", "3.00"), BO)
    assert run(*december) == "HH"
    assert run(*december, send=(3,)) == "HS"
    assert [run(*december, send=(2, 3)) for _ in range(2)] == ["SB", "BB"]


@pytest.mark.parametrize("name", ["claims.csv", "december.csv"])
def test_an_equal_row_in_next_months_file_is_held(run, name):
    run(AL, BO, CY)
    assert [run(AL, DI, name=name) for _ in range(2)] == ["HS", "HB"]
    assert [run(AL, DI, name=name, send=(2,)) for _ in range(2)] == ["SB", "BB"]
    assert run(AL, DI, name=name) == "BB"


def test_a_row_that_comes_back_after_a_month_without_it_is_held(run):
    assert [run(AL), run(BO), run(AL, BO)] == ["S", "S", "HB"]


@pytest.mark.parametrize(
    ("later", "wanted"),
    [
        ({"days": 1}, "HH"),
        ({"days": 1, "saved": False}, "BB"),
        ({"days": 30, "saved": False}, "HH"),
        ({"days": 30, "batch": "december"}, "SS"),
    ],
)
def test_the_same_rows_under_the_same_name_are_held_once_they_may_be_another_periods(run, later, wanted):
    run(AL, BO)
    assert run(AL, BO, **later) == wanted
    assert run(AL, BO, **later) == wanted.replace("S", "B")


def test_a_daily_file_with_the_same_people_and_a_new_date_is_sent_but_a_corrected_date_is_held(run):
    def day(text):
        return [",".join([*one.split(",")[:2], text, one.split(",")[3]]) for one in (AL, BO)]

    assert [run(*day("2026-11-03")), run(*day("2026-11-04"), days=1)] == ["SS", "SS"]
    assert run(*day("2026-04-11"), days=1) == "HH"


def test_a_renamed_copy_sends_no_row_twice(run):
    run(AL, BO, CY, fail=(4,))
    edited = (AL, BO.replace("Berg", "Borg"), CY)
    assert run(*edited, name="copy.csv") == "HHS"
    assert run(*edited, name="copy.csv", skip=(2,)) == "KHB"
    assert run(*edited, name="copy.csv") == "KHB"
    assert run(*edited, name="copy.csv", skip=(3,)) == "KKB"
    assert run(AL, BO, CY) == "HHH"


def test_another_profile_holds_the_rows_and_another_site_sends_them(run):
    run(AL, BO)
    assert [run(AL, BO, profile="other"), run(AL, BO, profile="other", send=(2, 3))] == ["HH", "SS"]
    assert [run(AL, BO, profile="other"), run(AL, BO)] == ["BB", "BB"]
    assert run(AL, BO, sites={"main": "http://127.0.0.1:1"}) == "SS"


def test_another_param_is_never_skipped(run):
    short = {"header": "Full name,Day,Amount"}
    lines = ("Al,2026-11-03,2.50", "Bo,2026-11-04,7.00")
    assert run(*lines, **short) == "SS"
    assert run(*lines, **short, params={"postcode": "10115"}) == "BB"  # the default that they were sent with
    assert run(*lines, **short, params={"postcode": "20095"}) == "SS"


def test_a_param_that_replaces_a_default_or_mends_a_stopped_batch_holds_the_sent_rows(run):
    short, lines = {"header": "Full name,Day,Amount"}, ("Al,2026-11-03,2.50", "Bo,2026-11-04,7.00")
    run(*lines, **short)
    assert run(*lines, **short, params={"postcode": "20095"}) == "HH"
    assert run.said[0].endswith("without the value that you now give for postcode.")
    assert run(*lines, **short, params={"postcode": "1"}, batch="b", fail=(3,)) == "SF"
    assert run(*lines, **short, params={"postcode": "01067"}, batch="b") == "HS"


def test_a_relative_date_that_has_moved_on_holds_the_rows(run):
    daily = {"header": "Full name,Postcode,Amount", "params": {"day": "today"}}
    run("Al,01067,2.50", **daily)
    assert [run(**daily, saved=False), run(**daily, saved=False, days=1)] == ["B", "H"]


def test_a_key_holds_a_changed_row_in_any_file_and_skips_an_unchanged_one(run):
    key, changed = {"key": ["Full name"]}, "Bo Berg,99999,2027-01-01,1.00"
    run(AL, BO)
    assert run(AL, changed, CY, name="later.csv", days=40, **key) == "BHS"
    assert [run(changed, send=(2,), **key) for _ in range(2)] == ["S", "B"]
    assert run(BO, **key) == "H"
    assert run(AL, profile="other", **key) == "H"


def test_a_key_may_be_a_column_that_the_task_does_not_use(run):
    header, key = f"ID,{HEADER}", ["id"]
    assert run(f"1,{AL}", header=header) == "S"
    assert run(f"1,{AL}", f"2,{AL}", header=header, key=key) == "BS"
    assert run(f"3,{AL}", f"1,{BO}", header=header, key=key, name="other.csv") == "SH"


@pytest.mark.parametrize("key", [(), ["Full name"]])
def test_a_skipped_correction_can_be_sent_after_all_but_only_once(run, key):
    lines = (AL, BO.replace("7.00", "7.50"), CY)
    run(AL, BO, CY, key=key)
    assert [run(*lines, key=key, skip=(3,)), run(*lines, key=key)] == ["BKB"] * 2
    assert run(*lines, key=key, send=(3,), fail=(3,)) == "BFB"
    assert [run(*lines, key=key, send=(3,)) for _ in range(3)] == ["BSB", "BBB", "BBB"]
    assert run(*lines, key=key) == "BBB"


def test_of_two_equal_skipped_rows_one_is_sent_once(run):
    run(AL, AL)
    assert run(AL, AL, name="copy.csv", skip=(2, 3)) == "KK"
    assert [run(AL, AL, name="copy.csv", send=(3,)) for _ in range(3)] == ["KS", "KB", "KB"]


def test_skipped_values_are_not_said_to_have_been_sent(run):
    edited = AL.replace("2.50", "2.60")
    assert [run(AL), run(edited, skip=(2,)), run(edited, name="other.csv")] == ["S", "K", "H"]
    assert "was skipped at your request" in run.said[0]


def test_an_answer_that_changes_nothing_is_pointed_out(run):
    run(AL, BO)
    assert run(AL, BO, CY, send=(2, 3), skip=(4,)) == "BBS"
    assert run.said == [
        "Rows 2-3 were sent already, so --send has no effect.",
        "Row 4 is not held and will be run, so --skip has no effect.",
    ]


BY_ID = {"header": f"ID,{HEADER}", "key": ["ID"]}


@pytest.mark.parametrize(
    ("old", "new"), [("007", "7"), ("7", "007"), ("ab-1", "AB-1"), ("AB 1", "AB1"), ("12", "12.0"), ("1.50", "1.5")]
)
def test_a_key_that_a_spreadsheet_has_rewritten_is_held_in_any_file(run, old, new):
    run(f"{old},{AL}", **BY_ID)
    assert [run(f"{new},{BO}", f"99,{CY}", name="saved.csv", **BY_ID) for _ in range(2)] == ["HS", "HB"]
    assert [run(f"{new},{BO}", name="saved.csv", send=(2,), **BY_ID) for _ in range(2)] == ["S", "B"]


@pytest.mark.parametrize("name", ["claims.csv", "copy.csv"])
def test_a_new_key_in_place_of_a_sent_row_is_held_until_it_is_answered(run, name):
    run(f"1,{AL}", f"2,{BO}", **BY_ID)
    lines = (f"1,{AL}", f"20,{BO}", f"3,{CY}")
    assert [run(*lines, name=name, **BY_ID) for _ in range(3)] == ["BHS", "BHB", "BHB"]
    assert [run(*lines, name=name, skip=(3,), **BY_ID), run(*lines, name=name, **BY_ID)] == ["BKB"] * 2
    assert run(f"2,{BO}", name="older.csv", **BY_ID) == "H"


@pytest.mark.parametrize("name", ["claims.csv", "december.csv"])
def test_next_months_file_with_only_new_keys_is_sent_however_equal_its_values(run, name):
    run(f"1,{AL}", f"2,{BO}", **BY_ID)
    assert run(f"10,{AL}", f"20,{BO}", name=name, fail=(3,), **BY_ID) == "SF"
    assert run(f"10,{AL}", f"20,{BO}", name=name, **BY_ID) == "BS"


@pytest.mark.parametrize(
    ("lines", "key", "said"),
    [
        ((AL, BO, AL.replace("2.50", "1.00")), ["Full name"], "Row 4: it has the same key as row 2, 'Al Ames'"),
        ((AL, BO.replace("20095", "")), ["full_name", "Postcode"], "Row 3: the key column 'Postcode' is blank"),
        ((AL,), ["Number"], "The key 'Number' must name one column of the file"),
    ],
)
def test_keys_that_cannot_tell_rows_apart_are_refused(run, lines, key, said):
    with pytest.raises(BadInput, match=said):
        run(*lines, key=key)


@pytest.mark.parametrize(
    ("old", "new", "is_edit"),
    [("Jon Smith", "John Smith", True), ("Ticket 4711", "Ticket 4712", False), ("Rye", "Oats", False)],
)
def test_in_a_file_of_one_column_only_a_typing_error_is_an_edit(old, new, is_edit):
    gone, come = (Values({"name": text}, {"name": text}) for text in (old, new))
    assert pair_edits([gone], {2: come}, replaced=True) == ({2: 0} if is_edit else {})


def test_every_row_of_a_long_file_is_paired_when_a_whole_column_has_changed():
    gone = [Values({"name": f"n{n}", "town": "t", "price": "1"}) for n in range(5000)]
    come = {n: replace(one, marks={**one.marks, "price": "2"}) for n, one in enumerate(reversed(gone))}
    assert pair_edits(gone, come, replaced=True) == {n: 4999 - n for n in range(5000)}


def test_row_numbers_are_written_as_the_options_take_them():
    assert held_rows.ranges([9, 2, 3, 4, 7, 10]) == "2-4,7,9-10"
