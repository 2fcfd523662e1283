"""Replay on an unchanged site, beside the plain Playwright script that the task exports to."""

import asyncio
import os
import runpy
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import sync_playwright

import trodden
from bench.memory import weigh
from bench.serving import TRODDEN
from trodden_runner.browser.chromium import Chromium
from trodden_runner.runs.request import Request
from trodden_runner.runs.run import run_task
from trodden_taskgraph.store.home import Home

WEIGHINGS = 5


@dataclass(frozen=True)
class Taught:
    """A task that is safe to repeat, and its exported script."""

    home: Home
    script: Path
    secrets: Mapping[str, str]

    @classmethod
    def by(cls, source: str, secrets: Mapping[str, str], home: Home) -> "Taught":
        (script := home.path / "script.py").write_text(source, encoding="utf-8")
        trodden.import_task(script, "task", secrets, home=home.path)
        script.write_text(trodden.export("task", home=home.path), encoding="utf-8")
        return cls(home, script, secrets)

    @property
    def defaults(self) -> dict[str, str]:
        return self.home.tasks.get("task").defaults

    def commands(self) -> tuple[list[str], list[str]]:
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in self.defaults.items()]
        return [sys.executable, str(self.script), *flags], [*TRODDEN, "run", "task"]

    def start(self, words: Sequence[str]) -> "subprocess.Popen[bytes]":
        secrets = {f"TRODDEN_SECRET_{name.upper()}": value for name, value in self.secrets.items()}
        environment, quiet = os.environ | secrets | {"TRODDEN_HOME": str(self.home.path)}, subprocess.DEVNULL
        return subprocess.Popen(words, env=environment, stdin=quiet, stdout=quiet, stderr=quiet)


def compare(pairs: int, plain: Callable[[], object], ours: Callable[[], object]) -> str:
    times: dict[Callable[[], object], list[float]] = {plain: [], ours: []}
    for pair in range(pairs + 1):
        for run in (plain, ours) if pair % 2 else (ours, plain):
            began = time.perf_counter()
            run()
            times[run].append(time.perf_counter() - began)
    theirs, mine = times[plain][1:], times[ours][1:]  # the first pair warms the caches
    low, ratio, high = statistics.quantiles([a / b for a, b in zip(mine, theirs, strict=True)], n=4)
    medians = f"Playwright {statistics.median(theirs):.2f} s, Trodden {statistics.median(mine):.2f} s"
    return f"{medians}: {ratio:.2f}x (quartiles {low:.2f} to {high:.2f}; {pairs} pairs)"


def in_one_process(taught: Taught, pairs: int) -> str:
    """Both keep their browser, and take a fresh context for each run."""
    exported, values = runpy.run_path(str(taught.script)), {**taught.defaults, **taught.secrets}
    loop, chromium = asyncio.new_event_loop(), Chromium()
    # Playwright's sync API wants a thread with no other loop in it.
    with ThreadPoolExecutor(1) as thread:
        playwright = thread.submit(lambda: sync_playwright().start()).result()
        browser = thread.submit(exported["launch"], playwright).result()
        loop.run_until_complete(chromium.__aenter__())

        def plain() -> None:
            with browser.new_context() as context:
                exported["run"](context.new_page(), **values)

        def ours() -> None:
            result = loop.run_until_complete(run_task(taught.home, chromium, Request("task", values)))
            assert result.ok and not result.repairs, result

        try:
            return compare(pairs, lambda: thread.submit(plain).result(), ours)
        finally:
            loop.run_until_complete(chromium.__aexit__())
            thread.submit(browser.close).result()
            thread.submit(playwright.stop).result()
            loop.close()


def as_commands(taught: Taught, pairs: int) -> str:
    """Each starts cold: Python, Playwright's driver and the browser."""

    def run(words: Sequence[str]) -> None:
        assert taught.start(words).wait() == 0, words

    plain, ours = taught.commands()
    return compare(pairs, lambda: run(plain), lambda: run(ours))


def peak_memory(taught: Taught) -> str:
    def peak(words: Sequence[str]) -> tuple[float, float]:
        process, weights = taught.start(words), []
        while process.poll() is None:
            weights.append(weigh(process.pid))
            time.sleep(0.05)
        assert process.returncode == 0, words
        return max(own for own, _ in weights), max(map(sum, weights))

    said = []
    for name, words in zip(("Playwright", "Trodden"), taught.commands(), strict=True):
        own, whole = map(statistics.median, zip(*(peak(words) for _ in range(WEIGHINGS)), strict=True))
        said.append(f"{name} {own:.0f} MB in Python, {whole:.0f} MB with the browser")
    return "; ".join(said)
