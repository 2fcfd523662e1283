import json
import shutil
import sqlite3
from contextlib import closing

import jsonschema
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from tests.lab import FIXTURES
from trodden.demo.town import ACCOUNTS, Town
from trodden_taskgraph.editing import edits
from trodden_taskgraph.errors import BadInput, StoreError
from trodden_taskgraph.format import taskfile
from trodden_taskgraph.store.database import Database
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.tables import metadata


@pytest.fixture
def old_home(tmp_path):
    """Written by the first release: the demo's task, taught and then repaired."""
    return shutil.copytree(FIXTURES / "format-1" / "home", tmp_path / "home")


def test_a_home_of_format_1_opens_whole_and_runs(old_home, lab, document):
    first, second = lab.home.tasks.history("renew-permit")
    assert (first.note, second.note, second.consented) == ("taught by import", "repaired", True)
    assert second.version == taskfile.parse(document).version
    assert second.version.parent == first.version.digest()
    assert second.defaults["plate"] == "AB12 CDE"
    assert lab.home.runs.latest(second).status == "done"
    assert second.defaults.keys() - second.run_defaults.keys() == {"permit"}
    with Town() as town:
        for town.release in (1, 2):
            result = lab.run("renew-permit", sites={"main": town.url}, permit="P-1042", password=ACCOUNTS[0].password)
            assert (result.error, result.repairs) == (None, [])
        assert [renewal.permit for renewal in town.renewals] == ["P-1042"] * 2


@pytest.mark.long
def test_a_task_file_of_format_1_opens_whole_and_fits_the_schema(document):
    jsonschema.validate(document, taskfile.schema())
    file = taskfile.parse(document)
    assert json.loads(taskfile.dump(file.name, file.version)) == document | {"format": 2}


@pytest.mark.parametrize(
    ("damage", "says"),
    [
        (lambda v: v["body"][1]["step"]["action"].update(do="evaluate"), "evaluate"),
        (lambda v: v["body"][1]["step"].update(script="x"), "Extra inputs"),
        (lambda v: v["body"][1]["step"]["action"].update(value="{other}"), "nothing before it provides"),
        (lambda v: v["body"][0]["step"]["action"]["page"].update(url="@elsewhere.example/"), "starting with '/'"),
        (lambda v: v["body"][1]["step"].update(action={"do": "upload", "files": ["email"]}), "not a file parameter"),
        (lambda v: v["site"].update(main="file:///etc"), "site.main"),
        (lambda v: v.update(body=v["body"][:1] * 1001), "at most 1000"),
    ],
)
def test_an_invalid_task_is_refused_with_its_fault(document, damage, says):
    damage(document["version"])
    with pytest.raises(BadInput, match=says):
        taskfile.parse(document)


def test_the_migrations_make_the_tables_that_the_code_expects(tmp_path):
    database = Database(tmp_path / "new.db")
    with database.transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    database.close()


def test_a_newer_or_damaged_home_is_refused_and_left_alone(old_home):
    file = old_home / "trodden.db"
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    for content, says in ((file.read_bytes(), "newer Trodden"), (b"not a database" * 99, "restore the file")):
        file.write_bytes(content)
        with pytest.raises(StoreError, match=says):
            Home(old_home)
        assert file.read_bytes() == content


def test_an_edit_of_a_stale_version_changes_nothing(old_home):
    with Home(old_home) as home:
        task = home.tasks.get("renew-permit", 1)
        with pytest.raises(BadInput, match="meanwhile"):
            home.tasks.save(task.name, edits.drop(task.version, 9), "edited", {}, based_on=task.number)
        assert home.tasks.get(task.name).number == 2


def test_writes_that_are_made_together_are_stored_at_the_end_or_not_at_all():
    with Home() as home, Home() as other:
        with home.writing_together():
            home.logins.mark("https://a.example", "refused")
            assert (home.logins.why_not("https://a.example"), other.logins.why_not("https://a.example")) == (
                "refused",
                None,
            )
        with pytest.raises(KeyError), home.writing_together():
            home.logins.mark("https://a.example", None)
            raise KeyError
        assert other.logins.why_not("https://a.example") == "refused"
