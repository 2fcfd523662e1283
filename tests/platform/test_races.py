"""Writers that meet on PostgreSQL, where nothing but their own locks keeps them apart."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.hubs import publication, report, variant
from trodden_platform.hub.db import tables
from trodden_platform.hub.settings import Settings

pytestmark = [
    pytest.mark.parametrize("database_url", ["postgresql"], indirect=True),
    pytest.mark.parametrize("settings", [Settings(requests_per_minute=100_000)]),
]


def at_once(api, calls):
    for call in calls:
        api.token(call[0])
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(lambda call: api(*call), calls))


@pytest.mark.long
def test_a_batch_that_is_sent_many_times_at_once_counts_once(api):
    api.publish()
    batch = {"reports": [report() for _ in range(5)]}
    answers = at_once(api, [("ben", "POST", "/reports", batch)] * 8)
    assert [one["result"] for answer in answers for one in answer.json()["receipts"]].count("recorded") == 5


@pytest.mark.long
def test_versions_published_at_once_each_get_a_number(api):
    answers = at_once(api, [("ada", "POST", "/tasks", publication("renew", f"Step {letter}")) for letter in "abcdefgh"])
    assert sorted(answer.json()["head"] for answer in answers) == list(range(1, 9))


@pytest.mark.long
def test_no_fork_made_during_an_erasure_keeps_the_version(api):
    for name in ("one", "two", "three"):
        api.publish("ada", name)
        calls = [(f"user{number}", "POST", f"/tasks/ada/{name}/forks", {}) for number in range(7)]
        answers = at_once(api, [*calls[:4], ("ada", "DELETE", f"/tasks/ada/{name}"), *calls[4:]])
        assert {answer.status_code for answer in answers} <= {201, 204, 410}
    assert [row for row in api.rows(tables.versions) if row.document] == []


@pytest.mark.long
def test_crossing_reports_leases_publications_and_erasures_do_not_deadlock(api):
    names, chance, calls = (
        [api.publish(owner, name)["name"] for owner in ("ada", "zoe") for name in "ab"],
        random.Random(1),
        [],
    )
    for number in range(48):
        chance.shuffle(names)
        owner, short = names[0].split("/")
        batch = [report(name, repair=variant(chance.choice(["Red", "Green"]))) for name in names]
        watched = [{"task": one["task"], "version": one["version"]} for one in batch]
        calls += [
            (f"user{number % 8}", "POST", "/reports", {"reports": batch}),
            [
                (f"watcher{number % 5}", "POST", "/leases", {"tasks": watched, "most": 4}),
                (owner, "POST", "/tasks", publication(short, repairs=[{"step": 2, "variant": variant("Red")}])),
                (owner, "DELETE", f"/tasks/{names[0]}"),
            ][number % 3],
        ]
    assert {answer.status_code for answer in at_once(api, calls)} == {200, 204}
    assert api.rows(tables.jobs) == []
