"""Loops, branches and calls, made as a user makes them."""

import pytest

from bench.server import Reply
from tests.lab import Scripted, Site, form, html_table, ok, trodden
from trodden_runner.ports import Answer
from trodden_runner.replay.asking import WindowWanted

BILLS = [("A-17", "40.00"), ("B-23", "900.00"), ("C-31", "15.50")]
PAY = form("<label>Bill <input name=bill></label>", "Pay", "/pay", "Pay a bill")
READ = "rows = read_table(page.locator('table'))\n"
PAYING = "page.goto('@SITE/pay')\npage.get_by_label('Bill').fill('Z-99')\npage.click('#go')"
TAKE = ("--in", "rows", "--take", "bill=Number", "--take", "sum=Sum")


@pytest.fixture
def bills(lab):
    lab.site.pages |= {"/": "<h1>Bills</h1>" + html_table(("Number", "Sum"), BILLS), "/pay": PAY}
    return lab


def paid(lab):
    return [post["bill"] for post in lab.site.posts]


def test_steps_repeat_for_the_rows_that_pass_a_test(bills):
    bills.teach(READ + PAYING)
    ok("compose", "each", "task", "3-5", *TAKE)
    shown = ok("compose", "if", "task", "3-5", "sum", "--below", "{most}").stderr
    assert "       If {sum} is below {most}:\n  3.     Open /pay" in shown
    assert bills.run(most="100").ok and paid(bills) == ["A-17", "C-31"]
    assert bills.run(most="1").ok and paid(bills) == []
    result = bills.run(most="plenty")
    assert (result.status, paid(bills)) == ("failed", []) and "no number" in result.error.message


def test_the_exported_script_loops_and_branches_too(bills):
    bills.teach(READ + PAYING)
    ok("compose", "each", "task", "3-5", *TAKE)
    ok("compose", "if", "task", "3-5", "bill", "--not", "--contains", "B-")
    bills.run_export()
    assert paid(bills) == ["A-17", "C-31"]


@pytest.mark.long
def test_a_loop_that_stopped_goes_on_without_paying_twice_even_after_an_edit(bills, impatient):
    bills.teach("page.goto('@SITE/?again')\n" + READ + PAYING)
    ok("compose", "each", "task", "4-6", *TAKE)
    bills.site.pages["/pay"] = lambda _: Reply("<h1>Service unavailable</h1>", 503) if bills.site.posts else PAY
    assert (bills.run().error.kind, paid(bills)) == ("site-down", ["A-17"])
    bills.site.pages["/pay"] = PAY.replace("Pay<", "Pay now<")
    ok("edit", "task", "--drop", 2)
    result = bills.run()
    assert (result.error, paid(bills), len(result.repairs)) == (None, ["B-23", "C-31"], 1)


@pytest.mark.long
def test_a_yes_sends_a_round_in_doubt_again(bills, impatient):
    class Sure(Scripted):
        async def confirm(self, question):
            return True

    bills.teach(READ + PAYING)
    ok("compose", "each", "task", "3-5", *TAKE)
    bills.site.pages["POST /pay"] = Reply("<h1>Oops</h1>", 500)
    assert (bills.run().error.kind, paid(bills)) == ("result-unknown", ["A-17"])
    del bills.site.pages["POST /pay"]
    assert (bills.run(person=Sure()).error, paid(bills)) == (None, ["A-17", "B-23", "C-31"])


@pytest.mark.long
def test_a_remark_is_no_row_and_a_row_of_equal_cells_is_no_remark(bills):
    bills.teach(READ + PAYING)
    ok("compose", "each", "task", "3-5", *TAKE)
    table = html_table(("Number", "Sum"), [("17", "17")]).replace("</table>", "<tr><td colspan=2>No more bills</table>")
    bills.site.pages["/"] = f"<h1>Bills</h1>{table}"
    assert bills.run().outputs["rows"] == [{"Number": "17", "Sum": "17"}, {"(remark)": "No more bills"}]
    assert paid(bills) == ["17"]
    bills.run_export()
    assert paid(bills) == ["17"]


@pytest.mark.long
def test_a_called_task_moves_with_its_caller(bills):
    bills.teach(PAYING, "pay")
    ok("compose", "call", "all", "pay")
    with Site() as staging:
        staging.pages |= bills.site.pages
        assert bills.run("all", sites={"main": staging.url}).ok
        assert (len(staging.posts), bills.site.requests) == (1, [])


def test_the_environments_secret_is_not_typed_into_two_sites(lab, monkeypatch, vault):
    monkeypatch.setenv("TRODDEN_SECRET_PASSWORD", "only-for-the-first")
    lab.site.pages["/"] = form("<label>Password <input name=p type=password></label>", "Log in", heading="Log in")
    steps = "page.get_by_label('Password').fill('taught-word')\npage.click('#go')"
    lab.teach(steps, "first")
    ok("compose", "call", "all", "first")
    assert lab.run("all").ok and lab.site.posts[0]["p"] == "only-for-the-first"
    with Site() as other:
        other.pages |= lab.site.pages
        lab.teach_source(other.script(steps), "second")
        other.requests.clear()
        ok("compose", "call", "all", "second")
        assert "is not used among several sites" in lab.run("all").error.message
        assert other.requests == []


def test_a_window_for_a_called_task_starts_the_caller_again_with_its_own_values(bills, impatient, monkeypatch):
    monkeypatch.setattr("trodden_runner.replay.asking.has_display", lambda: True)
    bills.teach(PAYING, "pay")
    ok("compose", "call", "all", "pay", "--param", "bill={number}")
    bills.site.pages["/pay"] = "<h1>Pay a bill</h1>"
    with pytest.raises(WindowWanted) as wanted:
        bills.run("all", person=Scripted(Answer("window")), number="Q-5")
    assert wanted.value.values == {"number": "Q-5"}


@pytest.mark.long
def test_a_task_calls_others_and_passes_their_outputs_on(bills):
    bills.teach(READ, "list")
    bills.teach(PAYING, "pay")
    ok("compose", "call", "all", "list", "--keep", "rows")
    ok("compose", "call", "all", "pay", "--param", "bill={bill}")
    ok("compose", "each", "all", "2", *TAKE)
    assert bills.run("all", dry_run=True).ok and paid(bills) == []
    assert bills.run("all").ok and paid(bills) == ["A-17", "B-23", "C-31"]
    circle = trodden("compose", "call", "pay", "all")
    assert circle.returncode == 2 and "in a circle" in circle.stderr


def test_what_cannot_be_composed_is_refused_and_changes_nothing(bills):
    bills.teach(READ + PAYING)
    for words, says in {
        ("each", "task", "3-9", *TAKE): "no step 9",
        ("each", "task", "3-5", "--in", "bill", "--take", "x"): "reads a list or table",
        ("each", "task", "3-5", "--in", "rows", "--take", "No Name=Sum"): "cannot be stored",
        ("if", "task", "3", "bill"): "one kind of test",
        ("release", "task", "3"): "do not stand in one",
        ("call", "task", "task"): "in a circle",
    }.items():
        done = trodden("compose", *words)
        assert done.returncode == 2 and says in done.stderr
    assert bills.home.tasks.get("task").number == 1
