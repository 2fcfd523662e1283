"""The step loop."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from trodden_runner.browser.errors import Closed, PageError
from trodden_runner.browser.window import Window
from trodden_runner.ports import Progress
from trodden_runner.repair.scene import Later, Source
from trodden_runner.replay.context import Context, Job, Way
from trodden_runner.replay.step import Ending, StepRun
from trodden_runner.replay.variants import new_variant
from trodden_taskgraph.changes import describe_variant
from trodden_taskgraph.describe import describe_element, describe_step
from trodden_taskgraph.format.step import Variant
from trodden_taskgraph.match.query import bind
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.store.runs import Attempt


@dataclass(frozen=True)
class Mend:
    index: int
    variant: Variant
    source: Source
    summary: str


@dataclass
class Report:
    outputs: dict[str, Any] = field(default_factory=dict)
    mends: list[Mend] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)  # other than those the journal has had
    stop: Stop | None = None
    stopped_at: int = 0  # an index
    screenshot: bytes | None = None
    committed: list[int] = field(default_factory=list)  # the numbers of the commits that were sent
    proved: bool = False  # the outcome check passed


def _grounds(way: Way) -> str:
    found, said = way.found, ["from the crowd"] * (way.source == "crowd")
    if found and way.capture and way.source != "person":
        said += [found.reason, *[f"confidence {found.confidence:.0%}"] * bool(found.confidence)]
    return f" ({'; '.join(said)})" if said else ""


class Replay:
    def __init__(self, job: Job, window: Window) -> None:
        self.context = Context(job, window)
        self.report = Report(outputs=self.context.outputs)
        self.ways = [Way(index, node) for index, node in enumerate(job.version.body)]

    async def run(self) -> Report:
        context, report = self.context, self.report
        queue = list(self.ways)
        while queue:
            way = queue[0]
            try:
                ending = await StepRun(context, way, [(one.index, one.node) for one in queue[1:]]).run()
            except (asyncio.CancelledError, Closed):
                for sent in [one for one in self.ways if one.armed][-1:]:
                    self._tell(sent, "in-doubt", "it may have been sent; check the site before you run this again")
                raise
            except PageError as error:
                await self._stop(way, Stop("result-unknown" if way.armed else "site-down", str(error)))
                break
            except Stop as stop:
                await self._stop(way, stop)
                break
            if isinstance(ending, Later):
                if not way.evidence.get("put off"):
                    way.evidence["put off"] = True
                    self._tell(way, "later", "it is not on this page, so the steps that are come first")
                queue.remove(self.ways[ending.first])
                queue.insert(0, self.ways[ending.first])
                continue
            self._ended(queue.pop(0), ending)
            if ending == "checked":
                break
        report.proved = not queue and not context.job.dry_run
        # Later steps can change how an earlier one was done, by typing its value again.
        done = self.ways if report.proved else [way for way in self.ways if way not in queue]
        report.mends = [mend for way in done if (mend := self._mend(way))]
        report.committed = [way.index + 1 for way in self.ways if way.armed]
        return report

    def _mend(self, way: Way) -> Mend | None:
        variant = new_variant(self.context, way)
        source = "person" if way.guided else way.source
        return Mend(way.index, variant, source, describe_variant(way.node.taught, variant)) if variant else None

    def _tell(self, way: Way, state: Any, detail: str) -> None:
        scrub = self.context.secrets.redactor.scrub
        self.context.job.events(
            Progress(way.index + 1, len(self.ways), describe_step(way.node.step), state, scrub(detail))
        )

    def _ended(self, way: Way, ending: Ending) -> None:
        way.ended = True
        self._record(way, ending)
        if mend := self._mend(way):
            self._tell(way, "repaired", mend.summary + _grounds(way))
        else:
            self._tell(way, "done" if ending == "by-person" else ending, str(way.evidence.get("reason", "")))

    def _record(self, way: Way, result: str) -> None:
        scrub = self.context.secrets.redactor.scrub
        evidence = {key: scrub(value) if isinstance(value, str) else value for key, value in way.evidence.items()}
        attempt = Attempt(way.index + 1, result, None if way.capture else way.variant.digest(), evidence)
        if way.armed:
            self.context.job.journal([attempt])
        else:
            self.report.attempts.append(attempt)

    async def _stop(self, way: Way, stop: Stop) -> None:
        context, report = self.context, self.report
        target = way.node.taught.target
        if not stop.expected and target:
            stop.expected = describe_element(
                bind(target.element, context.values), placed=not way.node.step.target or not way.node.step.target.row
            )
        report.stop, report.stopped_at = stop, way.index
        self._record(way, stop.kind)
        self._tell(way, "stopped", "")
        report.screenshot = await context.sight.screenshot(context.secrets.values.values(), context.secrets.fields)
