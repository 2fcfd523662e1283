"""Runs the tasks of a site in each arm."""

import shutil
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from pathlib import Path

from bench.agent.approver import ScriptedApprover, stored_in
from bench.agent.catalogue import Table
from bench.agent.sites import Application, MiniWob
from bench.agent.tally import Row
from trodden_runner.agent.context import Options
from trodden_runner.agent.request import TeachingRequest, begin
from trodden_runner.agent.teaching import teach
from trodden_runner.browser.chromium import Chromium
from trodden_runner.llm.endpoint import Endpoint
from trodden_runner.ports import Progress
from trodden_taskgraph.store.home import Home

ARMS = {"none": (False, False), "memory": (True, True), "workflows": (True, False)}  # workflows, recall


class Runner:
    approver: ScriptedApprover  # of the task in hand

    def __init__(self, chromium: Chromium, folder: Path) -> None:
        self._chromium, self._folder = chromium, folder

    async def site(
        self, name: str, site: Application | MiniWob, tasks: Sequence[Table], arms: Sequence[str], endpoint: Endpoint
    ) -> AsyncIterator[Row]:
        """With an empty home there is nothing to remember, so the first task is run once, and its home copied."""
        homes, first = {arm: self._folder / arm / name for arm in arms}, None
        for arm in arms:
            with site.fresh():
                for task in tasks:
                    if first and task["kind"] == "first":
                        yield replace(first, arm=arm)
                        continue
                    yield (row := await self._task(arm, name, site, task, homes[arm], endpoint))
                    if task["kind"] == "first":
                        first = row
                        for other in arms[1:]:
                            shutil.copytree(homes[arm], homes[other])

    async def _task(
        self, arm: str, name: str, site: Application | MiniWob, task: Table, folder: Path, endpoint: Endpoint
    ) -> Row:
        job, began = await site.set(task, self._chromium), time.monotonic()
        with Home(folder) as home:
            self.approver = approver = ScriptedApprover(job.course, stored_in(home), job.spare)

            def note(event: Progress) -> None:
                if event.state in ("stopped", "in-doubt", "repaired"):
                    approver.log.append(f"{event.state}: {event.text}: {event.detail}")

            options = Options(approver, note, workflows=ARMS[arm][0], recall=ARMS[arm][1])
            teaching, secrets = begin(home, TeachingRequest(job.url, job.goal, params=job.params), None, options)
            try:
                taught = await teach(home, self._chromium, teaching, secrets, endpoint, options)
            except Exception as error:  # one task's crash is a result, and must not cost the others
                ended, usages, said = "crashed", [], repr(error)
            else:
                result = taught.result
                ended = "stopped" if result and not result.ok else taught.kind
                usages = list(filter(None, (taught.usage, result.usage if result else None)))
                said = result.error.message if result and result.error else taught.text
        count = approver.count
        return Row(
            arm, name, task["name"], task["kind"], job.goal, ended, site.is_right(task),
            count.proposals, count.accepted, count.approvals,
            sum(one.calls for one in usages), sum(one.tokens for one in usages),
            round(time.monotonic() - began, 1), (*approver.log, f"{ended}: {said}".removesuffix(": ")),
        )  # fmt: skip
