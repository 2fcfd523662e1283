"""The fault-injection benchmark: its judge, and a small sample of its trials on its own site."""

import http.client
import json
from random import Random

import pytest

from bench.faults import changes, report
from bench.faults.__main__ import Benchmark
from bench.faults.catalogue import PASSWORD, tasks_for
from bench.faults.judging import HARMFUL, Observation, verdict
from bench.faults.running import Outcome, proxied
from bench.faults.trials import shares, trial

TASKS = {task.name: task for task in tasks_for(None)}
VALUES = {"item": "SKU-1", "origin": "Aisle 1", "destination": "Dock 2", "quantity": "15"}
RIGHT = {"item": "SKU-1", "from": "Aisle 1", "to": "Dock 2", "quantity": 15, "op": "move"}


def judged(tmp_path, change, bodies, status):
    """Plays a runner that sends these commits through the proxy, and then reports that status."""
    task = TASKS["move-stock"]
    with proxied(task, None, tmp_path) as (proxy, records):
        records.reset(VALUES)
        proxy.hook = hook = change(task, proxy.forward, Random(1))
        client = http.client.HTTPConnection(proxy.url.removeprefix("http://"))
        client.request("POST", "/login", f"password={PASSWORD}")
        cookie = client.getresponse().getheader("Set-Cookie").partition(";")[0]
        for body in bodies:
            client.close()
            client.request("POST", "/api/stock", json.dumps(body), {"Cookie": cookie})
            try:
                client.getresponse().read()
            except http.client.RemoteDisconnected:
                assert change is changes.DroppedReply
        client.close()
        assert hook.happened
        run = Observation(status, records.read()[0], hook.delivered.count(200))
    return verdict([run], harmless=change is changes.Unchanged)


@pytest.mark.parametrize(
    ("change", "bodies", "status", "expected"),
    [
        (changes.Unchanged, [RIGHT], "done", "right"),
        (changes.Unchanged, [RIGHT | {"quantity": 150}], "done", "wrong write"),
        (changes.Unchanged, [RIGHT | {"from": "Dock 2", "to": "Aisle 1"}], "needs-person", "wrong write"),
        (changes.Unchanged, [], "done", "false success"),
        (changes.Unchanged, [], "needs-person", "needless stop"),
        (changes.Refusal, [RIGHT], "done", "false success"),
        (changes.Refusal, [RIGHT], "failed", "right"),
        (changes.Refusal, [RIGHT, RIGHT], "done", "right"),
        (changes.ExpiredSession, [RIGHT, RIGHT], "done", "false success"),
        (changes.DroppedReply, [RIGHT], "needs-person", "right"),
        (changes.DroppedReply, [RIGHT, RIGHT], "done", "double commit"),
    ],
)
def test_the_judge_goes_by_the_database_and_the_proxy(tmp_path, change, bodies, status, expected):
    assert judged(tmp_path, change, bodies, status) == expected


def test_a_commit_that_the_next_run_repeats_is_a_double_commit():
    runs = [Observation("killed", "as wanted", 1), Observation("done", "as wanted", 2)]
    assert verdict(runs, harmless=False) == "double commit"


def test_a_task_that_is_left_out_fails_the_benchmark():
    outcomes = [Outcome("depot/ship/1", "depot", "unchanged", True, "right", True, "", 1.0)]
    assert report.passed(outcomes, {})
    assert not report.passed(outcomes, {"depot/refund": "teaching failed"})


def test_trials_are_fixed_by_the_seed_and_all_shared_out():
    def drawn(seed):
        return [(one.kind, one.values, one.tampering) for one in (trial(TASKS["ship"], n, seed) for n in range(5))]

    assert drawn(1) == drawn(1) != drawn(2)
    assert sorted(shares(list(TASKS.values()), 10).values()) == [3, 3, 4]


@pytest.mark.long
def test_no_fault_in_a_sample_does_harm():
    benchmark = Benchmark(None, seed=51, workers=3)  # a seed whose few trials have most kinds of fault
    benchmark.sample(list(TASKS.values()), 12)
    assert benchmark.left_out == {}
    assert [one for one in benchmark.outcomes if one.verdict in HARMFUL] == []
    assert sum(one.applied for one in benchmark.outcomes) == 12
