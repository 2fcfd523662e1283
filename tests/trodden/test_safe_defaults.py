"""With no option given, a forgotten value writes nothing, and no file of the user's is replaced."""

import json

import pytest

from tests.lab import form, html_table, ok, trodden
from trodden_platform.dashboard.answers import reviewed
from trodden_runner.ports import Draft
from trodden_taskgraph.errors import BadInput

TICKETS = ("T-101", "T-102")
STEPS = """
page.get_by_role('link', name='T-101').click()
page.get_by_label('Note').fill('Taught note')
page.get_by_label('Team').fill('Support')
page.get_by_role('button').click()
"""


@pytest.fixture
def tickets(lab):
    lab.site.pages["/"] = "<h1>Tickets</h1>" + html_table(
        ["Ticket"], [[f"<a href=/{one}>{one}</a>"] for one in TICKETS]
    )
    fields = "<label>Note <input name=note></label><label>Team <input name=team></label>"
    lab.site.pages |= {f"/{one}": form(fields, "Close", f"/{one}/close", one) for one in TICKETS}
    lab.teach(STEPS, ticket="T-101", note="Taught note")
    return lab


def test_a_named_parameter_is_required_until_it_is_given_a_default(tickets):
    refused = trodden("run", "task", "-p", "note=x")
    assert refused.returncode == 2 and "--param ticket=" in refused.stderr and "--default ticket=" in refused.stderr
    assert not tickets.site.requests
    assert "ticket  text    required" in ok("show", "task").stdout
    ok("edit", "task", "--default", "note=Closed")
    assert tickets.run(ticket="T-102").ok
    assert tickets.site.posts == [{"path": "/T-102/close", "note": "Closed", "team": "Support"}]


@pytest.mark.long
def test_a_named_parameter_may_be_blank_and_a_dry_run_may_use_the_taught_values(tickets):
    assert tickets.run(dry_run=True).would_send.path == "/T-101/close"
    assert tickets.run(ticket="T-102", note="").ok


@pytest.mark.long
def test_batches_schedules_and_calls_refuse_a_missing_value_before_they_start(tickets, tmp_path):
    (rows := tmp_path / "rows.csv").write_text("note\nFirst\nSecond\n")
    ok("compose", "call", "outer", "task", "-p", "note=x")
    for words in (
        ("run", "task", "--rows", rows),
        ("schedule", "add", "task", "--every", "day", "-p", "note=x"),
        ("run", "outer"),
    ):
        refused = trodden(*words)
        assert (refused.returncode, "ticket" in refused.stderr, tickets.site.requests) == (2, True, [])


def test_in_a_task_that_does_not_say_a_parameter_that_picks_the_record_is_required(tickets):
    tickets.change(lambda old: old.replace(parameters=tuple(one.replace(uses_taught=None) for one in old.parameters)))
    assert tickets.home.tasks.get("task").run_defaults == {"note": "Taught note", "team": "Support"}
    with pytest.raises(BadInput, match="ticket"):
        tickets.run(note="x")


@pytest.mark.long
def test_naming_a_parameter_in_the_review_makes_it_required_unless_a_default_is_typed(tickets):
    task = tickets.home.tasks.get("task")
    typed = {"name.team": "queue", "default.team": "Support", "default.note": "Closed", "default.ticket": ""}
    draft = reviewed(Draft(task.version, task.defaults), typed)
    assert (draft.run_defaults, draft.defaults["ticket"]) == ({"note": "Closed"}, "T-101")


@pytest.fixture
def report(lab):
    lab.site.pages["/"] = "<h1>Stock</h1>" + html_table(["Item", "Count"], [["Tea", "4"], ["Ink", "7"]])
    lab.teach("rows = read_table(page.locator('table'))")
    return lab


def test_output_replaces_only_the_tasks_own_unchanged_result(report, tmp_path):
    (path := tmp_path / "stock.json").write_text("my notes")
    refused = trodden("run", "task", "--output", path)
    assert (refused.returncode, path.read_text(), report.site.requests) == (2, "my notes", [])
    ok("run", "task", "--output", path, "--overwrite")
    report.site.pages["/"] = report.site.pages["/"].replace("7", "8")
    ok("run", "task", "--output", path)
    assert json.loads(path.read_text())["rows"][1] == {"Item": "Ink", "Count": "8"}
    path.write_text(path.read_text() + "checked")
    assert "--overwrite" in trodden("run", "task", "--output", path).stderr


@pytest.mark.long
def test_a_file_that_is_saved_during_the_run_is_kept(report, tmp_path):
    path, page = tmp_path / "stock.csv", report.site.pages["/"]
    report.site.pages["/"] = lambda _: path.write_text("my notes") and page
    assert "stock (1).csv" in ok("run", "task", "--output", path).stderr
    assert path.read_text() == "my notes" and "Tea" in (tmp_path / "stock (1).csv").read_text()


@pytest.mark.long
def test_a_video_replaces_only_the_tasks_own(report, tmp_path):
    (path := tmp_path / "holiday.mp4").write_text("my film")
    with pytest.raises(BadInput, match="--overwrite"):
        report.request(video=path)
    assert path.read_text() == "my film"
    path.unlink()
    assert report.request(video=path).ok and report.request(video=path).ok


def test_a_variable_that_may_hold_another_sites_password_is_not_typed(lab, monkeypatch, tmp_path):
    lab.site.pages["/"] = form("<label>Password <input type=password name=password></label>", "Log in")
    task = lab.teach("page.get_by_label('Password').fill('taught-Pa55')\npage.click('#go')", "ann/task")
    monkeypatch.setenv("TRODDEN_SECRET_PASSWORD", "for-the-bank")
    lab.home.tasks.save("bank", task.version.replace(site={"main": "https://bank.example"}), "", {})
    with pytest.raises(BadInput, match="trodden secret set"):
        lab.run("ann/task")
    lab.home.tasks.save("mine", task.version, "", {})
    (key := tmp_path / "key").write_text("9fK2" * 16)
    key.chmod(0o600)
    monkeypatch.setenv("TRODDEN_VAULT_KEY_FILE", str(key))
    ok("secret", "set", "mine", "password", stdin="stored-Pa55\n")
    assert lab.run("mine").ok and [one["password"] for one in lab.site.posts] == ["stored-Pa55"]


def test_a_patch_or_a_plot_replaces_no_other_file(tickets, tmp_path):
    (tmp_path / "close.trodden.json").write_text(tickets.export("test"))
    (mine := tmp_path / "logo.svg").write_text("<svg/>")
    for words in (("test", tmp_path, "--patch", mine), ("predictor", "evaluate", "--plot", mine)):
        refused = trodden(*words)
        assert (refused.returncode, "logo.svg exists" in refused.stderr, mine.read_text()) == (2, True, "<svg/>")
