"""The commit journal in the store, and what it takes over from a home of schema 0007."""

import json
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import pytest

from tests.lab import FIXTURES
from trodden_taskgraph.store.history.commits import Sender
from trodden_taskgraph.store.home import Home

SENT = (3, "sending", {})


@pytest.fixture
def folder(tmp_path):
    shutil.unpack_archive(FIXTURES / "release-c12d862" / "home.zip", tmp_path / "home")
    return tmp_path / "home"


def test_a_released_home_keeps_its_doubts(folder):
    with closing(sqlite3.connect(folder / "trodden.db")) as old, old:
        assert old.execute("SELECT version_num FROM alembic_version").fetchone() == ("0007",)
        (task,) = old.execute("SELECT id FROM tasks WHERE name = 'note'").fetchone()
        times = (f"2026-12-01 10:00:{second:02}.000000" for second in count())

        def run(name, status, *attempts, job=None, row=False):
            columns = "runs (id, task_id, version, job, dry_run, started_at, status)"
            old.execute(
                f"INSERT INTO {columns} VALUES (?, ?, 1, ?, 0, ?, ?)", (name, task, job or name, next(times), status)
            )
            for step, result, evidence in attempts:
                values = (name, step, result, json.dumps(evidence), next(times))
                old.execute("INSERT INTO attempts (run_id, step, result, evidence, at) VALUES (?, ?, ?, ?, ?)", values)
            if row:
                old.execute("INSERT INTO batch_rows VALUES (?, ?, 'b', '{}', ?, NULL)", (name, task, next(times)))

        run("killed", None, SENT)
        run("unknown", "needs-person", SENT, (3, "result-unknown", {}))
        run("stopped-later", "failed", SENT, (3, "done", {}), (4, "site-refused", {"unsent": True}))
        run("refused", "failed", SENT, (3, "site-refused", {}))
        run("withdrawn", "failed", SENT, (3, "not-sent", {}), (3, "target-gone", {}))
        run("sent-again", None, SENT, job="again")
        run("row", None, SENT, job="again", row=True)
        run("success", "done", SENT, (3, "done", {}), job="again")
        round_done = (0, "round-done", {"round": "a", "outputs": {"n": "1"}})
        run("loop", "failed", (3, "sending", {"round": "a"}), (3, "done", {}), round_done)
        teaching = json.dumps({"goal": "Pay", "url": "https://shop.example", "in_doubt": "Click 'Pay'"})
        old.execute("INSERT INTO teachings VALUES (9, 'open', ?, ?)", (teaching, next(times)))

    with Home(folder) as home:
        expected = {
            "unknown": ["killed", "unknown", "row"],
            "unfinished": ["stopped-later", "loop"],
            "unsent": ["refused", "withdrawn"],
            "done": ["sent-again", "success"],
        }
        for status, names in expected.items():
            assert [home.journal.chain_of(name).status for name in names] == [status] * len(names)
        assert [one.in_doubt.step for one in home.journal.rivals(task, "killed")] == [3]
        (loop,) = home.journal.rivals(task, "loop")
        assert (loop.finished_rounds, loop.repeatable) == ({"a": {"n": "1"}}, [])
        assert home.journal.chain_of(home.teachings.get(9).chain).in_doubt.what == "Click 'Pay'"
        assert home.journal.settle("killed", "not-made").status == "unsent"


def test_one_of_several_claims_on_a_job_succeeds(folder):
    with Home(folder) as home:
        task = home.tasks.get("note")
    together = threading.Barrier(4)

    def claim(name):
        with Home(folder) as own, own.running(name):
            together.wait(30)
            won = own.journal.claim(Sender(name, name, task.id, "job"), task.number, [], ())
            together.wait(30)
        return won

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(claim, "abcd")) == [False, False, False, True]
    with Home(folder) as home:
        assert home.journal.rivals(task.id, "job") == []  # the winner has gone without sending anything


def test_a_transaction_is_synced_as_its_journal_mode_needs(tmp_path):
    with Home(tmp_path) as home, home._database.transaction() as connection:
        found = [connection.exec_driver_sql(f"PRAGMA {name}").scalar() for name in ("journal_mode", "synchronous")]
    assert found == ["delete", 3]
