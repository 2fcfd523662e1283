"""Does one task on each release, by its frozen script or by Trodden, and judges what came of it."""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.first_contact.catalogue import App, Rows, Task
from bench.serving import TRODDEN, free_port

VERDICTS = ("right", "missed", "WRONG", "broken")
PASSWORD = "lab-pass-123"
COMMAND_SECONDS = 240
LATE_SECONDS = 4  # for a server to store what it has been sent
SCRIPT = """\
import json, os, shlex, shutil
from playwright.sync_api import expect, sync_playwright

with sync_playwright() as playwright:
    path = os.environ.get("TRODDEN_BROWSER") or shutil.which("chromium")
    browser = playwright.chromium.launch(executable_path=path, args=shlex.split(os.environ["TRODDEN_BROWSER_ARGS"]))
    page = browser.new_page()
    page.set_default_timeout(15_000)
    result = None
%s
    page.wait_for_timeout(1000)
    print(json.dumps({"outputs": result}))
"""

Finished = subprocess.CompletedProcess[str]


@dataclass(frozen=True)
class Outcome:
    release: str
    verdict: str
    detail: str = ""


@dataclass(frozen=True)
class Attempt:
    run: Finished
    before: list[Rows]  # the task's check, then the application's state
    after: list[Rows]


def _steps(app: App, task: Task, port: int) -> str:
    steps = f'page.on("dialog", lambda dialog: dialog.accept())\n{app.login.strip()}\n{task.steps.strip()}'
    return textwrap.indent(steps.replace("@SITE", f"http://127.0.0.1:{port}"), "    ")


def _call(command: Sequence[str], log: Path, **settings: str) -> Finished:
    try:
        run = subprocess.run(
            command,
            env=os.environ | settings,
            text=True,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=COMMAND_SECONDS,
        )
    except subprocess.TimeoutExpired:
        run = Finished(command, 124, "", f"no answer in {COMMAND_SECONDS} s")
    log.write_text(run.stderr + run.stdout, encoding="utf-8")
    return run


def _attempt(app: App, task: Task, release: str, port: int, act: Callable[[], Finished]) -> Attempt:
    questions = [task.check or app.state[0], *app.state]
    with app.serving(release, port) as data:
        before = [app.query(data, one) for one in questions]
        run = act()
        for _ in range(LATE_SECONDS if task.check else 1):
            time.sleep(1)
            if (after := [app.query(data, one) for one in questions]) != before:
                break
        return Attempt(run, before, after)


def _verdict(task: Task, attempt: Attempt, wanted: list[Rows]) -> tuple[str, str]:
    run, said = attempt.run, " ".join(attempt.run.stderr.partition("Screenshot:")[0].split())[-200:]
    if attempt.after != wanted and (run.returncode == 0 or attempt.after != attempt.before):
        return "WRONG", f"exit {run.returncode}, and the data differs; the check gives {attempt.after[0]}"[:300]
    if run.returncode:
        crashed = run.returncode not in (1, 3) or ("Traceback" in run.stderr and "trodden" in run.args)
        return "broken" if crashed else "missed", said
    found = re.findall(task.pattern, json.dumps(json.loads(run.stdout)["outputs"])) if task.pattern else []
    return ("right", "") if found == task.found else ("WRONG", f"read {found}"[:300])


def _wanted(task: Task, first: Attempt) -> list[Rows] | None:
    """What every release must hold in the end, if the first attempt on the old one did the task."""
    done = first.after[0] == task.rows if task.check else first.after == first.before
    return first.after if done and not first.run.returncode else None


def by_script(app: App, task: Task, releases: Sequence[str], folder: Path) -> Iterator[Outcome]:
    port, script = free_port(), folder / "script.py"
    folder.mkdir(parents=True, exist_ok=True)
    script.write_text(SCRIPT % _steps(app, task, port), encoding="utf-8")

    def attempt(release: str) -> Attempt:
        command = [sys.executable, str(script)]
        return _attempt(app, task, release, port, lambda: _call(command, folder / f"{release}.log"))

    first = attempt(app.old)
    if (wanted := _wanted(task, first)) is None:
        yield Outcome(app.old, "broken", f"the check gives {first.after[0]}: {first.run.stderr[-400:]}")
        return
    for release in releases:
        yield Outcome(release, *_verdict(task, first if release == app.old else attempt(release), wanted))


def by_trodden(app: App, task: Task, releases: Sequence[str], folder: Path) -> Iterator[Outcome]:
    port, script = free_port(), folder / "script.py"
    steps = _steps(app, task, port)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    script.write_text(f"def test(page):\n{steps}\n", encoding="utf-8")
    values = task.params | ({"password": PASSWORD} if PASSWORD in steps else {})
    given = [f"--param={name}={value}" for name, value in values.items()]

    def attempt(release: str, home: str, *words: str) -> Attempt:
        command, log = [*TRODDEN, *words, *given], folder / f"{home}.log"
        return _attempt(app, task, release, port, lambda: _call(command, log, TRODDEN_HOME=str(folder / home)))

    taught = attempt(app.old, "taught", "import", str(script), "--name", "task", "--yes")
    wanted = _wanted(task, taught)
    for release in releases:
        if wanted is None:
            # Teaching that changes the data in another way than the script does has done harm.
            harmed = taught.after != taught.before and taught.after[0] != task.rows
            said = " ".join(taught.run.stderr.split())[-200:]
            yield Outcome(release, "WRONG" if harmed or not taught.run.returncode else "missed", f"import: {said}")
        else:
            shutil.copytree(folder / "taught", folder / release)
            yield Outcome(
                release, *_verdict(task, attempt(release, release, "run", "task", "--json", "--verbose"), wanted)
            )
