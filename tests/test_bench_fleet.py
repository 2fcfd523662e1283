"""The fleet experiment's own plan, judge and sums."""

import sqlite3
from collections import Counter
from contextlib import closing
from itertools import islice, permutations

import pytest

from bench.fleet import plan
from bench.fleet.breaks.catalogue import load_breaks
from bench.fleet.breaks.report import table
from bench.fleet.breaks.trial import CONTROL
from bench.fleet.breaks.trial import Row as BreakRow
from bench.fleet.figures import Figures, Rate
from bench.fleet.judging import Database
from bench.fleet.trial import Row

DJANGO, SWAGGER = map(plan.App.named, ("django-admin", "swagger-ui"))


@pytest.mark.long
def test_every_task_has_equal_runs_on_every_release_and_a_sample_is_a_part_of_the_whole():
    whole = {release: list(plan.visits(DJANGO, release, DJANGO.runners, seed=1)) for release in DJANGO.releases}
    counts = Counter((release, visit.job.name) for release, visits in whole.items() for visit in visits)
    assert set(counts.values()) == {32} and counts.total() >= 1000
    sample = list(plan.visits(DJANGO, "4.2", DJANGO.sample, seed=1, watchers=2))
    runs = [visit for visit in whole["4.2"] if visit.user in plan.users(DJANGO.sample)]
    assert [visit for visit in sample if not visit.watching] == runs
    assert list(plan.visits(DJANGO, "4.2", DJANGO.sample, seed=2)) != runs


RIGHT = ["delete from pet where id = 1", "insert into calls values ('DELETE', '/api/pets/1')"]


@pytest.mark.parametrize(
    ("done", "succeeded", "verdict"),
    [
        (RIGHT, True, "right"),
        (RIGHT, False, "stopped"),
        ([], False, "stopped"),
        ([], True, "wrong"),
        (["delete from pet where id = 2"], False, "wrong"),
        ([*RIGHT, RIGHT[1]], True, "wrong"),
    ],
)
def test_a_run_is_judged_by_the_database(tmp_path, done, succeeded, verdict):
    with closing(sqlite3.connect(tmp_path / "db", isolation_level=None)) as site:
        site.executescript("create table pet(id integer, name, status); create table calls(method, path)")
        site.execute("insert into pet values (1, 'Rex', 'sold'), (2, 'Tom', 'sold')")
        database = Database(SWAGGER, tmp_path / "db", [])
        for _ in range(2):  # the second begins from fresh data again
            database.begin(SWAGGER.jobs[-1], {"id": "1"})
            site.executescript(";".join(done))
            assert database.judge(succeeded)[0] == verdict


def test_the_interval_is_wilsons():
    assert Rate(0, 10).interval == pytest.approx((0, 0.2775), abs=1e-4)
    assert Rate(5, 10).interval == pytest.approx((0.2366, 0.7634), abs=1e-4)


def test_a_checks_answers_count_and_its_stops_are_no_runs():
    def row(verdict="right", answers=0, watching=False, release="2"):
        return Row(release, 0, "ada", "add", watching, verdict, "", ["point"] * answers, [], 0, 1)

    figures = Figures([row(release="1"), row("stopped", 1, True), row(), row("wrong"), row(answers=2), row()])
    assert (figures.errors, figures.troubled, figures.wrong) == (Rate(1, 5), Rate(2, 5), 1)
    assert (figures.answers_per_break, figures.runs_until_mended) == (3, 3)


def test_no_users_value_in_a_break_is_part_of_another():
    for one in load_breaks().values():
        drawn = list(islice(one.users_values(), 20))
        texts = [text for values in (one.taught, *drawn) for text in values.values() if not text.isdigit()]
        assert drawn[:3] == list(islice(one.users_values(), 3))
        assert not [(part, whole) for part, whole in permutations(texts, 2) if part in whole]


def test_a_break_wants_only_the_users_own_record_changed():
    one = load_breaks()["mlflow/delete-experiment"]
    before = {"rows": Counter([("Mine", "active"), ("Theirs", "active")])}
    assert one.wanted(before, {"experiment": "Mine"}) == {"rows": Counter([("Mine", "deleted"), ("Theirs", "active")])}
    with pytest.raises(AssertionError, match="is not there"):
        one.wanted(before, {"experiment": "Nobody's"})


def test_the_figures_of_a_break_are_sums_over_its_first_users():
    def run(arm, questions, calls, verdict="right"):
        return BreakRow(arm, "ada", verdict, ["point"] * questions, calls, [], "", 1)

    rows = [run(CONTROL, 9, 9), run("crowd", 2, 3), *[run("crowd", 0, 1)] * 4, run("crowd", 1, 0, "wrong")]
    assert table({"a": rows, "b": rows}, 6).splitlines()[2:] == [
        "| a | crowd | 2 / 2 / 3 | 3 / 7 / 7 | 5 | 0 | 1 |",
        "| b | crowd | 2 / 2 / 3 | 3 / 7 / 7 | 5 | 0 | 1 |",
        "| All | crowd | 4 / 4 / 6 | 6 / 14 / 14 | 10 | 0 | 2 |",
    ]
