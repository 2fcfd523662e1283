"""Teaches and runs tasks on one site, and labels each step by what the site made of it."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from bench.agent.approver import ScriptedApprover, stored_in
from bench.agent.catalogue import Job, Table
from bench.agent.sites import Application, MiniWob
from bench.predictor import troubles
from bench.predictor.erring import Erring
from bench.scripted_model import ScriptedModel
from trodden_runner.agent.context import Options
from trodden_runner.agent.request import TeachingRequest, begin
from trodden_runner.agent.teaching import teach
from trodden_runner.ports import Draft
from trodden_runner.runs.request import Request
from trodden_runner.runs.run import run_task
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.experience import Example
from trodden_taskgraph.store.library.tasks import Task

ERROR_RATES = (0.05, 0.15, 0.3)  # a good model, a fair one and a poor one
LASTS = (1, 1, 2, 3)  # how many runs in a row meet the same trouble


class _Unsaving(ScriptedApprover):
    """For a teaching whose task is not going to be run."""

    async def review(self, draft: Draft) -> Draft | None:
        return None


@dataclass
class Gatherer:
    home: Home
    chromium: troubles.Changing
    site: Application | MiniWob
    chance: random.Random
    examples: list[Example]
    _read: int = 0

    def _news(self) -> list[Example]:
        fresh = self.home.experience.counts()[0] - self._read
        self._read += fresh
        return self.home.experience.newest(fresh, words=True, pictures=True)

    async def task(self, task: Table, runs: int) -> None:
        with self.site.undone():
            job = await self.site.set(task, self.chromium)
            taught, secrets = await self._teach(job, keep=runs > 0)
            made, right = self._news(), self.site.is_right(task)
        if not right:
            return  # the approver has lost its way, so its word is no label
        self.examples += made
        while taught and runs > 0:
            values = taught.defaults | {one.name: secrets[one.name] for one in taught.version.secrets}
            trouble = troubles.draw(self.chance, taught, values)
            for _ in range(min(self.chance.choice(LASTS), runs)):
                runs -= 1
                self.examples += await self._run(task, taught.name, values, trouble)

    async def _teach(self, job: Job, keep: bool) -> tuple[Task | None, dict[str, str]]:
        approver = (ScriptedApprover if keep else _Unsaving)(job.course, stored_in(self.home), job.spare)
        options = Options(approver, workflows=False, recall=False)
        teaching, secrets = begin(self.home, TeachingRequest(job.url, job.goal, params=job.params), None, options)
        erring = Erring(self.chance, self.chance.choice(ERROR_RATES), job.goal, lambda: approver.course)
        with ScriptedModel(otherwise=erring) as model:
            taught = await teach(self.home, self.chromium, teaching, secrets, model.endpoint(), options)
        return taught.task, dict(secrets)

    async def _run(
        self, task: Table, name: str, values: dict[str, str], trouble: troubles.Trouble
    ) -> Sequence[Example]:
        with self.site.undone():
            self.site.reset(task)
            self.chromium.script = trouble.script
            try:
                request = Request(name, values | trouble.values, again=True, hub=None, model=None)
                result = await run_task(self.home, self.chromium, request)
            except BadInput:
                return ()
            finally:
                self.chromium.script = ""
            made, right = self._news(), self.site.is_right(task)
        # With another value, the right result is not known; a site's refusal of it has been noted already.
        if made and not trouble.values and right != result.ok:
            if result.ok:
                next((one for one in made if one.number == trouble.step), made[-1]).outcome = "failed"
            else:
                made[-1].outcome = "worked"
        return made
