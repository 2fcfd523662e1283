"""Measures a hub on PostgreSQL over HTTP, at a tenth of a size and at that size.

usage: python -m bench.hub [--tasks 100000 --runs 1000000] [--samples 200] [--seconds 15] [--apis 2]

It starts its own PostgreSQL (with fsync on), Redis, worker, beat and API processes, all on this machine with the
load. Reads are made one at a time, signed in, and alternate between the sizes so that both meet the same noise.
"""

import argparse
import os
import random
import secrets
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import httpx2
import psycopg

from bench.hub_seed import STEPS, World, digest, repair, vocabulary
from tests.services import Hub, Postgres, Redis, until

SENDERS = 4
WARM_UP = 20
POSTGRES = {"shared_buffers": "1GB", "max_wal_size": "8GB", "random_page_cost": "1.1"}


class Client:
    def __init__(self, world: World, url: str, seed: object) -> None:
        self.world, self.chance = world, random.Random(str(seed))
        self.http = httpx2.Client(base_url=f"{url}/api/v1", timeout=120)

    def call(self, method: str, path: str, **options: Any) -> Any:
        headers = {"Authorization": f"Bearer {self.world.token(self.chance)}"}
        return self.http.request(method, path, headers=headers, **options).raise_for_status().json()

    def pull(self) -> None:
        path = f"/tasks/{self.world.pick(self.chance)[0]}"
        head = self.call("GET", path)["head"]
        self.call("GET", f"{path}/versions/{head}")
        self.call("GET", f"{path}/repairs", params={"version": head, "status": "promoted"})

    def health(self) -> None:
        self.call("GET", f"/tasks/{self.world.pick(self.chance)[0]}/health")

    def search(self, *choices: list[str]) -> None:
        self.call("GET", "/tasks", params={"q": " ".join(map(self.chance.choice, choices))})

    def run_report(self) -> dict[str, Any]:
        """Of a hundred runs, two stop and one brings a repair."""
        (task, site), luck, steps = self.world.pick(self.chance), self.chance.random(), ["followed"] * STEPS
        more: dict[str, Any] = {}
        if luck < 0.02:
            steps[1:], more = ["stopped", *["unseen"] * (STEPS - 2)], {"stop": "target-gone"}
        elif luck < 0.03:
            steps[1], more = "adapted", {"repairs": [{"step": 2, "variant": repair(site)}]}
        at = datetime.now(UTC).isoformat()
        return {"id": secrets.token_hex(16), "task": task, "version": digest(site), "at": at, "steps": steps, **more}

    def send(self, batch: int, end: float) -> int:
        recorded = 0
        while time.monotonic() < end:
            answer = self.call("POST", "/reports", json={"reports": [self.run_report() for _ in range(batch)]})
            recorded += sum(receipt["result"] == "recorded" for receipt in answer["receipts"])
        return recorded


READS: dict[str, Callable[[Client], None]] = {
    "pull (three requests)": Client.pull,
    "health": Client.health,
    "search, common word": lambda client: client.search(vocabulary()[:10]),
    "search, middling word": lambda client: client.search(vocabulary()[50:1_000]),
    "search, rare word": lambda client: client.search(vocabulary()[10_000:]),
    "search, absent word": lambda client: client.search(["xyzzyq", "qwghlm", "zzyzxq"]),
    "search, two words": lambda client: client.search(vocabulary()[:30], vocabulary()[:300]),
    "search, a sentence": lambda client: client.search(*[vocabulary()[:5_000]] * 8),
}


@dataclass(frozen=True)
class Fleet:
    world: World
    database: str
    apis: list[Hub]

    def count(self, rows: str) -> int:
        with psycopg.connect(self.database) as connection:
            return int(connection.execute(f"SELECT count(*) FROM {rows}").fetchall()[0][0])

    def backlog(self) -> int:
        return self.count("jobs WHERE kind IN ('health', 'promotion')")


def start(stack: ExitStack, world: World, database: str, apis: int) -> Fleet:
    redis = stack.enter_context(Redis()).ready()
    env = {"TRODDEN_HUB_DATABASE": database, "TRODDEN_HUB_REDIS": redis.url}
    commands = [*[["serve"]] * apis, ["worker"], ["beat"]]
    processes = [stack.enter_context(Hub(env, *words)) for words in commands]
    return Fleet(world, database, [process.ready() for process in processes][:apis])


def measure_reads(fleets: list[Fleet], samples: int) -> None:
    print(f"\n{'ms':<24}{'p50 tenth':>11}{'p50 full':>11}{'p95 tenth':>11}{'p95 full':>11}{'p95 ratio':>11}")
    for name, read in READS.items():
        clients = [Client(fleet.world, fleet.apis[0].url, name) for fleet in fleets]
        times: list[list[float]] = [[] for _ in clients]
        for _ in range(WARM_UP + samples):
            for client, spent in zip(clients, times, strict=True):
                began = time.perf_counter()
                read(client)
                spent.append((time.perf_counter() - began) * 1000)
        small, full = (statistics.quantiles(spent[WARM_UP:], n=20) for spent in times)
        figures = "".join(f"{one:>11.1f}" for one in (small[9], full[9], small[18], full[18]))
        print(f"{name:<24}{figures}{full[18] / small[18]:>11.2f}", flush=True)


def _send(fleet: Fleet, batch: int, seconds: float) -> int:
    end, urls = time.monotonic() + seconds, [fleet.apis[n % len(fleet.apis)].url for n in range(SENDERS)]
    clients = [Client(fleet.world, url, (batch, seconds, number)) for number, url in enumerate(urls)]
    with ThreadPoolExecutor(SENDERS) as pool:
        return sum(pool.map(lambda client: client.send(batch, end), clients))


def measure_reports(fleet: Fleet, batch: int, seconds: float) -> None:
    _send(fleet, batch, 1)  # a process loads its detectors with the first repair that it is sent
    until(lambda: not fleet.backlog())
    before, began = fleet.count("reports"), time.monotonic()
    recorded = _send(fleet, batch, seconds)
    sent, behind = time.monotonic(), fleet.backlog()
    while fleet.backlog():
        time.sleep(0.2)
    done = time.monotonic()
    if (stored := fleet.count("reports") - before) != recorded:
        raise SystemExit(f"{recorded} reports were acknowledged, but {stored} were stored.")
    rates = f"{recorded / (sent - began):>11,.0f}{behind:>11,}{done - sent:>11.1f}{recorded / (done - began):>16,.0f}"
    print(f"{fleet.world.tasks:>9,}{batch:>7}{rates}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in (("tasks", 100_000), ("runs", 1_000_000), ("samples", 200), ("seconds", 15), ("apis", 2)):
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    if given.tasks < 100 or given.samples < 20 or min(given.runs, given.seconds, given.apis) < 1:
        parser.error("give at least 100 tasks and 20 samples, and at least 1 of the rest")
    print(f"{os.cpu_count()} cores, {given.apis} API processes, one worker of two processes, PostgreSQL {POSTGRES}")
    with ExitStack() as stack:
        postgres, began = stack.enter_context(Postgres(**POSTGRES)).ready(), time.monotonic()
        worlds = [World(given.tasks // share, given.runs // share) for share in (10, 1)]
        urls = [postgres.create() for _ in worlds]
        for world, url in zip(worlds, urls, strict=True):
            world.seed(url)
        fleets = [start(stack, world, url, given.apis) for world, url in zip(worlds, urls, strict=True)]
        for fleet in fleets:
            print(", ".join(f"{fleet.count(table):,} {table}" for table in ("tasks", "reports", "accounts", "repairs")))
        print(f"Seeded and started in {time.monotonic() - began:.0f} s.", flush=True)
        measure_reads(fleets, given.samples)
        print(f"\n{'tasks':>9}{'batch':>7}{'reports/s':>11}{'jobs left':>11}{'done in s':>11}{'with the jobs':>16}")
        for fleet in fleets:
            measure_reports(fleet, 100, given.seconds)
        measure_reports(fleets[-1], 1, given.seconds / 3)


if __name__ == "__main__":
    main()
