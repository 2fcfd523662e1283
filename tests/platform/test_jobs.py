from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy import update

from tests.examples import made_up
from tests.hubs import Api, ago, publication, report, variant
from tests.services import Hub, until
from trodden_platform.hub import jobs
from trodden_platform.hub.db import tables
from trodden_platform.hub.db.store import open_postgresql
from trodden_platform.hub.fleet import job_types, retention, workers
from trodden_platform.hub.health import recompute, reports
from trodden_platform.hub.settings import Settings
from trodden_platform.hub.users import accounts
from trodden_runner.predictor.exporting import for_a_hub
from trodden_taskgraph import limits
from trodden_taskgraph.signs import SIGNS
from trodden_taskgraph.store.database import now

MOVED = variant("Permits", "Motoring")
MINUTE = timedelta(minutes=1)


def writing(database, function, *arguments):
    with database.transaction(write=True) as connection:
        return function(connection, *arguments)


def drain(api, settings, browsers=False):
    while job_types.run_due(api.database, settings, browsers):
        pass


def waiting(api, kind="health"):
    return sorted(job.subject for job in api.rows(tables.jobs) if job.kind == kind)


def test_a_change_that_is_rolled_back_leaves_no_job(api, settings):
    with pytest.raises(ZeroDivisionError), api.database.transaction(write=True) as connection:
        recompute.queue(connection, settings, tasks=[1])
        raise ZeroDivisionError
    assert waiting(api) == []


def test_equal_jobs_are_taken_as_one_and_a_change_made_meanwhile_is_kept(api):
    for _ in range(3):
        writing(api.database, jobs.add, "health", [1, 2])
    taken = writing(api.database, jobs.take, "health", 2, MINUTE)
    assert (waiting(api), writing(api.database, jobs.take, "health", 9, MINUTE)) == (["1", "2"], [])
    writing(api.database, jobs.add, "health", [1])
    writing(api.database, jobs.finish, taken)
    assert waiting(api) == ["1"]


def test_a_slow_worker_cannot_finish_a_job_that_another_has_taken_over(api):
    writing(api.database, jobs.add, "health", [1])
    slow = writing(api.database, jobs.take, "health", 9, timedelta(0))
    assert [job.subject for job in writing(api.database, jobs.take, "health", 9, MINUTE)] == ["1"]
    writing(api.database, jobs.finish, slow)
    assert waiting(api) == ["1"]


def test_a_job_whose_workers_keep_dying_is_taken_alone(api):
    writing(api.database, jobs.add, "health", [1, 2, 3])
    assert [len(writing(api.database, jobs.take, "health", 9, timedelta(0))) for _ in range(3)] == [3, 3, 1]


def test_a_job_that_fails_waits_and_blocks_no_other(api, settings):
    api.publish()
    api.report("ada", stop="target-gone")
    api.change(update(tables.tasks).values(condition="healthy"))
    writing(api.database, jobs.add, "health", ["poison", 1, 999])
    drain(api, settings)
    assert (waiting(api), api.rows(tables.tasks)[0].condition) == (["poison"], "broken")


def test_a_hub_with_no_redis_runs_what_a_crash_left_behind(api, settings):
    api.publish()
    api.change(update(tables.tasks).values(users=99))
    writing(api.database, jobs.add, "health", [1])
    with workers.in_process(api.database, settings):
        until(lambda: not waiting(api))
    assert (api.rows(tables.tasks)[0].users, waiting(api, "retention")) == (0, [""])


def test_jobs_wait_for_a_real_worker_and_outlast_an_emptied_redis(tmp_path, database, hub_env, redis):
    env = hub_env | {"TRODDEN_HUB_REDIS": redis.url}
    redis.kill()
    with Api(tmp_path, Settings(redis=redis.url), database) as api:
        api.publish()
        for who in ("ben", "cleo", "dev"):
            api.report(who, repair=MOVED)
        assert api(None, "GET", f"{api.url}/readyz").status_code == 200
        assert 'trodden_jobs_waiting{kind="promotion"} 3.0' in api(None, "GET", f"{api.url}/metrics").text
        assert api.repairs()[0]["status"] == "candidate"
        writing(database, jobs.add, "validation", [1])
        redis.start().ready()
        with Hub(env, "worker", "--concurrency", 1) as worker:
            with Hub(env, "beat") as beat:
                until(lambda: waiting(api, "retention") and not waiting(api, "promotion") and not waiting(api))
            assert api.repairs()[0]["status"] == "promoted"
            # With beat gone, only the hub's nudge can bring the worker to this.
            api.report("ada", stop="target-gone")
            until(lambda: api.ok(None, "GET", "/tasks/ada/renew")["condition"] == "broken")
            assert waiting(api, "validation") == ["1"]
            assert (worker.stop(), beat.process.returncode) == (0, 0), worker.log


@pytest.mark.parametrize("settings", [Settings(keep_reports=timedelta(days=1), keep_events=timedelta(days=40))])
def test_retention_removes_only_what_is_old_and_no_report_can_count_again(api, settings, monkeypatch):
    api.publish()
    batch = {"reports": [report(), report(), report(at=ago(minutes=-4))]}
    api.ok("ben", "POST", "/reports", batch)
    api.ok("cleo", "POST", "/tasks", publication("hers"))
    writing(api.database, accounts.invite, False, timedelta(days=35))
    writing(api.database, lambda c: c.execute(tables.leases.insert().values(account_id=1, task_id=2, expires_at=now())))
    monkeypatch.setattr(retention, "BATCH", 1)
    seen = []
    for days in (29, 50):
        for module in (retention, reports):
            monkeypatch.setattr(module, "now", lambda days=days: now() + timedelta(days=days))
        writing(api.database, jobs.add, "retention", [""])
        drain(api, settings)
        again = [one["result"] for one in api.ok("ben", "POST", "/reports", batch)["receipts"]]
        seen.append(
            (again, [len(api.rows(one)) for one in (tables.reports, tables.events, tables.invitations, tables.leases)])
        )
    assert seen == [(["duplicate"] * 3, [3, 6, 1, 0]), (["refused"] * 3, [0, 0, 0, 0])]
    assert api.health()["steps"][0]["followed"] == 1


def test_only_due_public_tasks_without_secrets_are_scheduled_and_only_if_hosted(api, settings):
    api.publish()
    api.publish("ada", "private", visibility="private")
    api.publish("ada", "checked")
    api.report("ben", "ada/checked")
    locked = publication("locked")
    locked["version"]["parameters"] = [{"name": "password", "kind": "secret", "slots": ["main"]}]
    api.ok("ada", "POST", "/tasks", locked)
    scheduled = []
    for hosted in (False, True, True):
        writing(api.database, jobs.add, "scheduling", [""])
        drain(api, replace(settings, hosted=hosted))
        scheduled.append(waiting(api, "validation"))
    assert scheduled == [[], ["1"], ["1"]]


@pytest.mark.long
@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_browser_worker_checks_a_due_task_under_a_lease(api, hub_env, redis, site, settings):
    for name in ("renew", "second"):
        api.publish("ada", name, site=site.url)
    hosted = {"HOSTED": "1", "PRIVATE_NETWORKS": "127.0.0.1/32", "SITE_CHECKS_PER_MINUTE": "1", "REDIS": redis.url}
    env = hub_env | {f"TRODDEN_HUB_{key}": value for key, value in hosted.items()}
    writing(api.database, jobs.add, "scheduling", [""])
    with Hub(env, "worker", "--concurrency", 1), Hub(env, "worker", "--browsers"), Hub(env, "beat"):
        until(lambda: api.rows(tables.reports) and not waiting(api, "validation"), 180)
    assert [(one.account_id, one.validation) for one in api.rows(tables.reports)] == [(accounts.HUB_ACCOUNT_ID, True)]
    assert (api.rows(tables.leases), bool(site.requests)) == ([], True)


@pytest.mark.long
def test_a_worker_retrains_the_predictor_on_each_accounts_newest_examples(tmp_path, postgres, redis, monkeypatch):
    monkeypatch.setattr(limits, "EXAMPLES_PER_ACCOUNT", 100)
    url = postgres.create()
    with closing(open_postgresql(url)) as database, Api(tmp_path, database=database) as api:
        for name in ("ada", "ben", "cleo", "dev"):
            for examples in (made_up(100, 1, fails_on="twins"), made_up(100, 2)):
                api.ok(name, "POST", "/predictor/examples", {"examples": [one.data() for one in for_a_hub(examples)]})
        with database.transaction(write=True) as connection:
            jobs.add(connection, "training", [""])
        env = {"TRODDEN_HUB_DATABASE": url, "TRODDEN_HUB_REDIS": redis.url}
        with Hub(env, "worker"), Hub(env, "beat"):
            until(lambda: api(None, "GET", "/predictor").is_success)
        weights = api.ok(None, "GET", "/predictor")["weights"]
    assert weights["changed"] > 4 and weights["twins"] == SIGNS["twins"].weight
