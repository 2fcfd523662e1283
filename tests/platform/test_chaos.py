"""Two API processes and two workers under load, while each part of the fleet is killed in turn."""

import json
import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import httpx2
import pytest
from sqlalchemy import select, text

from tests.hubs import Api, report, variant, version
from tests.services import PASSWORD, Hub, until
from trodden_platform.hub.db import tables
from trodden_platform.hub.db.store import open_postgresql

USERS = ("ben", "cleo", "dev", "eve")
SITES = 9
# What every run of a kind of task reports, and the condition that must come of it.
FATES = {
    "fine": ({}, "healthy"),
    "gone": ({"stop": "target-gone"}, "broken"),
    "moved": ({"repair": variant("Permits", "Motoring")}, "healthy"),
}


class Load:
    """Each user reports on one task after another, and sends a batch again until some hub acknowledges it."""

    def __init__(self, urls, tokens, tasks):
        self.urls, self.tokens, self.tasks = urls, tokens, tasks
        self.reach, self.done = 1, threading.Event()
        self.acknowledged, self.recorded, self.failures = [], [], []

    def send(self, http, batch):
        try:
            answer = http.post(f"{random.choice(self.urls)}/api/v1/reports", json={"reports": batch})
        except httpx2.TransportError as error:
            return self.failures.append(type(error).__name__)
        if answer.status_code == 503:
            return self.failures.append(503)
        receipts = answer.raise_for_status().json()["receipts"]
        assert "refused" not in {one["result"] for one in receipts}, receipts
        self.recorded += [one["id"] for one in receipts if one["result"] == "recorded"]
        return True

    def run(self, who):
        with httpx2.Client(headers={"Authorization": f"Bearer {self.tokens[who]}"}, timeout=60) as http:
            while not self.done.is_set():
                # Earlier tasks are left alone, so that no later job can make up for one of theirs that was lost.
                tasks = self.tasks[self.reach - 1]
                batch = [report(name, of=of, **FATES[fate][0]) for name, of, fate in tasks for _ in range(3)]
                for _ in range(2):
                    until(lambda batch=batch: self.send(http, batch))
                self.acknowledged += [one["id"] for one in batch]

    def move_on(self, runs):
        """Waits for some more acknowledgements, then turns to the next site's tasks."""
        enough = len(self.acknowledged) + 9 * len(USERS)
        until(lambda: len(self.acknowledged) >= enough or any(run.done() and run.result() for run in runs))
        self.reach += 1


@pytest.mark.long
def test_no_report_is_lost_or_counted_twice_and_every_verdict_comes_out_right(tmp_path, postgres, redis):
    url = postgres.create()
    env = {"DATABASE": url, "REDIS": redis.url, "LOG": "json", "REQUESTS_PER_MINUTE": "1000000"}
    env = {f"TRODDEN_HUB_{key}": value for key, value in env.items()}
    with ExitStack() as stack:
        api = stack.enter_context(Api(tmp_path, database=stack.enter_context(closing(open_postgresql(url)))))
        apis = [stack.enter_context(Hub(env, "serve")) for _ in range(2)]
        workers = [stack.enter_context(Hub(env, "worker", "--concurrency", 1)) for _ in range(2)]
        fleet = [*apis, *workers, stack.enter_context(Hub(env, "beat"))]
        tasks = [[published(api, fate, number) for fate in FATES] for number in range(SITES)]
        load = Load([one.url for one in apis], {who: api.token(who) for who in USERS}, tasks)
        for one in fleet:
            one.ready()

        with ThreadPoolExecutor(len(USERS)) as pool:
            runs = [pool.submit(load.run, who) for who in USERS]
            try:
                load.move_on(runs)
                # Both workers are held up in the middle of a job, so that the kill surely takes one with it.
                with api.database.transaction(write=True) as connection:
                    connection.execute(select(tables.tasks.c.id).with_for_update(key_share=True))
                    until(lambda: held_up(api) == 2)
                    load.move_on(runs)
                    workers[0].kill()
                workers[0].start()
                for victim in (apis[0], redis):
                    victim.kill()
                    load.move_on(runs)
                    victim.start().ready()
                    load.move_on(runs)
                postgres.stop()
                postgres.start().ready()
                for _ in range(2):
                    load.move_on(runs)
            finally:
                load.done.set()
            for run in runs:
                run.result()

        until(lambda: not [job for job in api.rows(tables.jobs) if job.subject])
        stored = api.rows(tables.reports)
        assert sorted(one.id for one in stored) == sorted(load.acknowledged)
        assert max(Counter(load.recorded).values()) == 1 and load.failures
        users = Counter(task_id for task_id, _ in {(one.task_id, one.account_id) for one in stored})
        for task in api.rows(tables.tasks):
            fate, count = task.name.partition("-")[0], users[task.id]
            drifting = fate == "moved" and count == 2
            condition = "drifting" if drifting else FATES[fate][1] if count > 1 else "healthy"
            assert (task.name, task.users, task.condition) == (task.name, count, condition)
            standings = ["promoted" if count > 2 else "candidate"] * (fate == "moved" and count > 0)
            assert [one["status"] for one in api.repairs(f"ada/{task.name}")] == standings
        promotions = [one.task_id for one in api.rows(tables.events) if one.what == "promoted"]
        assert promotions and len(promotions) == len(set(promotions))
        assert [one.process.poll() for one in fleet] == [None] * 5
        assert all(json.loads(line)["message"] for one in fleet for line in one.log.splitlines())
        assert not any(word in one.log for one in fleet for word in (PASSWORD, "deadlock", "Traceback"))


def published(api, fate, number):
    site = f"https://{fate}{number}.example"
    return api.publish("ada", f"{fate}-{number}", site=site)["name"], version(site=site), fate


def held_up(api):
    with api.database.transaction() as connection:
        return connection.scalar(text("SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"))
