import gzip
import json
import threading
from contextlib import closing

import pytest
from sqlalchemy import update

from tests.hubs import Api, variant
from tests.lab import trodden
from trodden_platform.hub.db import backup
from trodden_platform.hub.db.store import open_database, open_postgresql
from trodden_platform.hub.db.tables import REVISION, metadata, reports, tasks
from trodden_platform.hub.users import accounts
from trodden_taskgraph.errors import BadInput


def contents(database):
    with database.transaction() as connection:
        return {
            name: connection.execute(table.select().order_by(*table.primary_key)).all()
            for name, table in metadata.tables.items()
        }


def fill(api):
    api.publish(description="Prüfung \N{GRINNING FACE}")
    api.publish("ada", "gone")
    api.ok("ada", "DELETE", "/tasks/ada/gone")
    api.ok("ada", "POST", "/teams", {"name": "crew"})
    api.ok("ben", "POST", "/tasks/ada/renew/forks", {})
    api.change(update(tasks).filter_by(name="gone").values(upstream_id=3))
    for who in ("ben", "cleo", "dev"):
        api.report(who, repair=variant("Licences"))
    with api.database.transaction(write=True) as connection:
        accounts.hub_account(connection)


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr(backup, "BATCH", 2)
    with Api(tmp_path / "source") as api:
        fill(api)
        backup.write(api.database, tmp_path / "hub.backup")
    return tmp_path / "hub.backup"


@pytest.mark.long
def test_a_hub_moves_from_sqlite_to_postgresql_and_back(tmp_path, postgres):
    file, url = tmp_path / "hub.backup", postgres.scratch()
    with Api(tmp_path) as old:
        fill(old)
        assert trodden("hub", "backup", file, env={"TRODDEN_HOME": str(tmp_path / "hub")}).returncode == 0
        before, health = contents(old.database), old.health()
    assert file.stat().st_mode & 0o777 == 0o600
    assert trodden("hub", "restore", file, env={"TRODDEN_HUB_DATABASE": url}).returncode == 0
    with closing(open_postgresql(url)) as database, Api(tmp_path, database=database) as new:
        new.tokens = old.tokens
        assert (contents(database), new.health()) == (before, health)
        assert new.publish("newcomer")["name"] == "newcomer/renew"
        new.ok("ben", "POST", "/teams", {"name": "club"})
        backup.write(database, file)
        with closing(open_database(tmp_path / "back")) as back:
            backup.restore(back, file)
            assert contents(back) == contents(database)


def test_a_backup_made_while_reports_arrive_is_of_one_moment(api, tmp_path):
    api.publish()
    done = threading.Event()

    def keep_reporting():
        while not done.is_set():
            api.report(f"user{len(api.tokens)}")

    (writer := threading.Thread(target=keep_reporting)).start()
    try:
        seen = set()
        while len(seen) < 3 and writer.is_alive():
            backup.write(api.database, tmp_path / "hub.backup")
            counts = json.loads(gzip.decompress((tmp_path / "hub.backup").read_bytes()).splitlines()[-1])["counts"]
            assert counts.get("reports") == counts.get("sightings")
            seen.add(counts.get("reports"))
    finally:
        done.set()
        writer.join()
    assert len(seen) == 3


def test_a_bad_file_or_a_database_in_use_is_refused_and_nothing_changes(api, file):
    whole = file.read_bytes()
    lines = gzip.decompress(whole).splitlines(keepends=True)
    for content, says in [
        (whole[: len(whole) // 2], "cut short"),
        (whole[:-4], "cut short"),
        (gzip.compress(b"".join(lines[:-1])), "cut short"),
        (gzip.compress(b"".join(lines[:1] + lines[2:])), "damaged"),
        (gzip.compress(b"".join(lines).replace(f'"{REVISION}"'.encode(), b'"9999"', 1)), "newer Trodden"),
        (b"SQLite format 3", "not a backup"),
        (b"", "not a backup"),
    ]:
        file.write_bytes(content)
        with pytest.raises(BadInput, match=says):
            backup.restore(api.database, file)
        assert not any(contents(api.database).values())
    file.write_bytes(whole)
    api.token("zoe")
    with pytest.raises(BadInput, match="not empty"):
        backup.restore(api.database, file)
    assert api.rows(reports) == []


def test_a_backup_does_not_overwrite_its_database(tmp_path):
    with closing(open_database(tmp_path)) as database, pytest.raises(BadInput, match="own database"):
        backup.write(database, tmp_path / "hub.db")


@pytest.mark.parametrize("content", [b"name,price\n", gzip.compress(b'{"other": 1}\n'), gzip.compress(b"x" * 99)[:12]])
def test_a_backup_replaces_an_earlier_one_and_no_other_file(tmp_path, content):
    (other := tmp_path / "other").write_bytes(content)
    with closing(open_database(tmp_path)) as database:
        with pytest.raises(BadInput, match="left as it is"):
            backup.write(database, other)
        assert other.read_bytes() == content
        before = backup.write(database, tmp_path / "hub.backup")
        with database.transaction(write=True) as connection:
            accounts.create(connection, "ada", True, "operator")
        assert backup.write(database, tmp_path / "hub.backup") > before


def test_a_wrong_home_does_not_replace_the_last_backup_with_an_empty_one(tmp_path):
    with closing(open_database(tmp_path)) as database:
        with database.transaction(write=True) as connection:
            accounts.create(connection, "ada", True, "operator")
        backup.write(database, file := tmp_path / "hub.backup")
    before = file.read_bytes()
    done = trodden("hub", "backup", file, env={"TRODDEN_HOME": str(tmp_path / "mistyped")})
    assert (done.returncode, file.read_bytes()) == (2, before)
    assert "There is no hub" in done.stderr
