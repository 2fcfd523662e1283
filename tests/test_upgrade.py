"""What each release wrote opens whole with today's code, and its task still runs. See tests/fixtures/make.py."""

import json
import shutil
from contextlib import closing
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from tests.fixtures.make import serve_notes
from tests.hubs import Api
from tests.lab import FIXTURES
from tests.platform.conftest import postgres  # noqa: F401
from trodden.cli import trodden
from trodden.demo.community import Member
from trodden_platform.hub.db import backup, tables
from trodden_platform.hub.db.store import open_database, open_postgresql
from trodden_runner.hub.transport import Address
from trodden_runner.schedule import calendar, planning
from trodden_runner.suite.running import Options, Suite
from trodden_taskgraph.format import taskfile

STEPS = ["Type {note} into 'Note'", "Click 'Save'  [commit]"]


@pytest.fixture(params=sorted(FIXTURES.glob("release-*")), ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture
def old_home(release, tmp_path):
    """Must come before `lab` among a test's arguments, which then opens this home."""
    shutil.unpack_archive(release / "home.zip", tmp_path / "home")


@pytest.fixture(params=["its SQLite file", "its backup in PostgreSQL"])
def old_hub(request, release, tmp_path):
    if request.param == "its SQLite file":
        shutil.unpack_archive(release / "hub.zip", tmp_path / "hub")
        database = open_database(tmp_path / "hub")
    else:
        database = open_postgresql(request.getfixturevalue("postgres").scratch())
        backup.restore(database, release / "hub-backup.gz")
    with closing(database), Api(tmp_path, database=database) as api:
        api.tokens["user"] = (release / "hub-token.txt").read_text()
        yield api


def cli(*words):
    result = CliRunner().invoke(trodden, list(map(str, words)), standalone_mode=False, catch_exceptions=False)
    assert not result.return_value, result.output
    return result.stdout


def exported_version(release):
    return taskfile.parse(json.loads((release / "task.json").read_text())).version


def runs_with_its_repair(lab, name, sources=()):
    """Runs on the redesigned site. Had the stored repair been lost, the run would report a `local` one."""
    serve_notes(lab.site, redesigned=True)
    result = lab.run(name, sites={"main": lab.site.url}, note="After the upgrade")
    assert (result.error, [one.source for one in result.repairs]) == (None, list(sources))
    assert lab.site.posts == [{"path": "/save", "note": "After the upgrade"}]


def test_a_home_keeps_all_its_data(release, old_home, lab):
    home = lab.home
    taught, task = home.tasks.history("note")
    assert (taught.note, task.note, task.consented) == ("taught by import", "repaired", True)
    assert (task.version, task.version.parent) == (exported_version(release), taught.version.digest())
    assert (lab.steps("note"), task.defaults) == (STEPS, {"note": "Water the plants"})
    assert home.descriptions.get(task.id).description == "Save a note"
    assert home.repairs.to_review(task.id) == 1
    assert len(home.tasks.names(workflows=True)) == 1

    runs = home.runs.newest(task.id, 10)
    assert [(one.status, one.version, one.checking) for one in runs] == [("done", 2, True), *[("done", 1, False)] * 3]
    assert {one.step for one in home.runs.get(runs[1].id)[1] if one.result == "done"} == {1, 2, 3}
    assert (home.checks.last(task.id).state, len(home.experience.newest())) == ("ok", 11)

    link = home.links.get(task.id)
    assert (link.name, link.number, link.can_report) == ("owner/note", 1, True)
    assert cli("terms").split("\n") == ["remove  Project Kestrel", "keep    Notes", ""]

    (schedule,) = home.schedules.all()
    due = calendar.next_due(schedule, datetime(2040, 1, 15, tzinfo=UTC))
    assert (due, planning.orders_of(schedule, due).params) == (datetime(2040, 2, 1, 7, tzinfo=UTC), {"note": "Monthly"})


def test_a_home_still_knows_the_rows_that_its_batch_sent(old_home, lab, monkeypatch):
    # Rows are recorded for each site, so this uses the stored address. The browser cannot reach it.
    monkeypatch.setenv("TRODDEN_BROWSER_ARGS", "'--host-resolver-rules=MAP * ~NOTFOUND'")
    (rows := lab.folder / "rows.csv").write_text("note\nFirst row\nSecond row\n")
    monkeypatch.chdir(lab.folder)

    def statuses(*words):
        result = json.loads(CliRunner().invoke(trodden, ["run", "note", "--rows", *map(str, words), "--json"]).stdout)
        return [row["status"] for row in result["rows"]]

    # The stored path is /proc/self/cwd/rows.csv, which is this file. In any other file, its rows are held.
    assert statuses(shutil.copy(rows, lab.folder / "copy.csv")) == ["held"] * 2
    assert statuses(rows) == statuses(rows, "--key", "note") == ["done-before"] * 2
    rows.write_text("note\nFirst row\nSecond row!\n")
    assert statuses(rows) == ["done-before", "held"]


def test_a_homes_task_runs_in_its_profile(old_home, lab):
    runs_with_its_repair(lab, "note")
    assert lab.site.requests[0].cookie == "theme=dark"


def test_a_hub_keeps_its_data_and_serves_a_task_that_runs(old_hub, lab):
    api = old_hub
    assert api.ok("user", "GET", "/account") == {"name": "user", "trusted": True}
    (listing,) = api.ok(None, "GET", "/tasks?q=note&meaning=false")["items"]
    assert (listing["name"], listing["description"], listing["users"]) == ("owner/note", "Save a note", 2)
    (repair,) = api.repairs("owner/note", "user")
    assert (repair["step"], repair["status"], repair["approved_by"]) == (3, "promoted", "owner")
    assert len(api.rows(tables.reports)) == 5

    lab.wait(Member("user", lab.home, Address(api.url, api.token("user"))).pull("owner/note"))
    assert lab.steps("owner/note") == STEPS
    runs_with_its_repair(lab, "owner/note", ["crowd"])

    api.publish("newcomer")  # new rows get ids after the old ones
    assert len(api.rows(tables.tasks)) == 2


def test_a_task_file_is_imported_whole_and_runs(release, lab):
    cli("import", release / "task.json", "--name", "note", "--yes")
    assert lab.home.tasks.get("note").version.body == exported_version(release).body
    runs_with_its_repair(lab, "note")


def test_a_test_file_passes_with_its_own_values(release, lab):
    path = shutil.copy(release / "test.json", lab.folder / "note.trodden.json")
    serve_notes(lab.site, redesigned=False)

    async def run():
        async with Suite.open(Options(lab.folder / "results", sites={"main": lab.site.url})) as suite:
            return await suite.run(path)

    verdict = lab.wait(run())
    assert verdict.status == "passed" and '"contracts": [' in verdict.patch
    assert lab.site.posts == [{"path": "/save", "note": "Water the plants"}]
