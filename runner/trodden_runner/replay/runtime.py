"""The services that all the steps of one replay use. What changes from step to step is in `RunState`."""

from collections.abc import Mapping
from functools import partial

from trodden_runner.browser.errors import PageError
from trodden_runner.browser.reader import PageReader
from trodden_runner.browser.window import Window
from trodden_runner.engine.command import ReplayInfo
from trodden_runner.engine.executor import Executor
from trodden_runner.repair.adviser import Adviser
from trodden_runner.replay.job import Job
from trodden_runner.replay.journal import Journal
from trodden_runner.replay.state import QueuedStep
from trodden_runner.traffic.guard import Guard
from trodden_runner.traffic.secrets import Secrets
from trodden_runner.traffic.taught import TaughtRules
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.page import Page
from trodden_taskgraph.format.step import Variant
from trodden_taskgraph.format.version import Outcome, StepNode
from trodden_taskgraph.logins import log_ins
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.values import typed


class Runtime:
    def __init__(self, job: Job, window: Window) -> None:
        self.job, self.window, self.reader = job, window, PageReader(window)
        self.secrets = Secrets(job.version.secrets, job.values, job.site)
        self.scrub = self.secrets.redactor.scrub
        self.rules = TaughtRules(job.version, job.site, job.dry_run)
        self.guard = Guard(window.traffic, job.site, self.secrets, self.rules)
        self.executor = Executor(self.reader, self.guard)
        self.actor = self.executor.tools.actor
        self.journal = Journal(job.journal)
        self.adviser = Adviser(partial(job.asker, self.secrets.redactor)) if job.asker else None
        self.log_ins = log_ins(job.version)
        self.failed_hints: list[str] = []  # the ids of the crowd's repairs that led nowhere
        # The controls on a list's other pages, by the rows of the page from which they were read.
        self.other_pages: dict[tuple[tuple[str, ...], ...], list[LiveElement]] = {}

    def checks_outcome(self, step: QueuedStep) -> bool:
        """Whether a sign of success is looked for after this step."""
        version = self.job.version
        open_ended = self.job.excerpt and version.outcome == Outcome()
        return step.node.outcome is not None or (step.index == version.outcome_index and not open_ended)

    def replay_info(self, node: StepNode, variant: Variant) -> ReplayInfo:
        job = self.job
        return ReplayInfo(node, variant, job.version.parameters, job.taught_values, job.claim_code_period)

    def url_of(self, page: Page, values: Mapping[str, str]) -> str:
        """Raises if the URL would take a secret to a site that it is not bound to."""
        url = self.job.site.url(page, {**values, **self.secrets.values})
        self.secrets.check_address(names_in(page), url)
        return url

    def stop_for(self, step: QueuedStep, error: PageError) -> Stop:
        """The stop for a browser error that no stage has explained."""
        return Stop("result-unknown" if self.journal.is_sent(step) else "site-down", str(error))

    def file_labels(self, values: Mapping[str, str]) -> dict[str, str]:
        """The values as they appear in the names of downloads: dates in ISO form, and no secrets."""
        parameters = (one for one in self.job.version.parameters if one.name in values)
        labels = {**values, **{one.name: typed.in_iso(one, values[one.name]) for one in parameters}}
        return {name: self.scrub(value) for name, value in labels.items()}

    async def screenshot(self) -> bytes | None:
        """A picture of the page with its secrets painted over."""
        return await self.reader.screenshot(self.secrets.values.values(), self.secrets.fields)

    async def outlined_screenshot(self, target: LiveElement | None) -> bytes | None:
        await self.reader.freeze(target)
        image = await self.screenshot()
        await self.reader.thaw()
        return image
