"""The step loop."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from trodden_runner.browser.errors import Closed, PageError
from trodden_runner.browser.window import Window
from trodden_runner.ports import Progress
from trodden_runner.repair.scene import Later, Source
from trodden_runner.replay import needs
from trodden_runner.replay.agenda import Agenda
from trodden_runner.replay.calling import call
from trodden_runner.replay.context import Context, Job, Way
from trodden_runner.replay.session import Session
from trodden_runner.replay.step import Ending, StepRun
from trodden_runner.replay.variants import new_variant
from trodden_taskgraph.editing.changes import describe_variant
from trodden_taskgraph.format.actions import Call
from trodden_taskgraph.format.describe import describe_element, describe_step
from trodden_taskgraph.format.step import Variant
from trodden_taskgraph.match.query import bind
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.store.history.runs import Attempt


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
    stopped_with: str = ""  # the item, in a loop
    screenshot: bytes | None = None
    committed: list[int] = field(default_factory=list)  # the numbers of the commits that were sent
    proved: bool = False  # the outcome check passed
    passed_log_in: bool = False
    short: str = ""  # why a validation run ended before the first commit
    locked_out: bool = False  # it ended at a log-in


def kept_mends(ways: Sequence[Way], report: Report) -> list[Mend]:
    """What a run that did not stop has proved: new repairs and, if it was a real one, those that a check had made."""
    if not report.proved:
        # A commit that a stranger aimed is known by its request, which a check never sees.
        return [
            one for one in report.mends if not (ways[one.index].led and ways[one.index].node.step.effect == "commit")
        ]
    confirmed = [
        Mend(way.index, variant.replace(provisional=None), "local", "")
        for way in ways
        for variant in way.followed
        if variant.provisional
    ]
    return [*confirmed, *report.mends]


def _grounds(way: Way) -> str:
    found, said = way.found, [f"from the {way.source}"] * (way.source in ("crowd", "model"))
    if found and way.capture and way.source != "person":
        said += [found.reason, *[f"confidence {found.confidence:.0%}"] * bool(found.confidence)]
    return f" ({'; '.join(said)})" if said else ""


def _items(way: Way) -> str:
    return ", ".join(f"{name}={value[:60]}" for name, value in way.items.items())


class Replay:
    def __init__(self, job: Job, window: Window) -> None:
        self.context = Context(job, window)
        self.report = Report(outputs=self.context.outputs)
        self.ways = [Way(index, node) for index, node in enumerate(job.version.body)]
        self.every = self.ways  # with the later rounds of loops
        self._round_mends: dict[Way, Mend] = {}

    async def run(self, trust_session: bool = True) -> Report:
        context, report = self.context, self.report
        agenda = Agenda(context, self.ways, self._passed)
        queue, self.every = agenda.queue, agenda.every
        while queue:
            way = queue[0]
            try:
                if not agenda.settle() or (context.job.has_session and await self._pass_log_in(queue, trust_session)):
                    continue
                if reason := needs.cannot_look(context, way):
                    report.short = reason
                    break
                if isinstance(way.node.step.action, Call):
                    ending: Ending | Later = await call(context, way, way.node.step.action)
                else:
                    ending = await StepRun(context, way, agenda.upcoming()).run()
            except (asyncio.CancelledError, Closed):
                for sent in [one for one in self.every if one.armed][-1:]:
                    self._tell(sent, "in-doubt", "it may have been sent; check the site before you run this again")
                raise
            except PageError as error:
                await self._stop(way, Stop("result-unknown" if way.armed else "site-down", str(error)))
                break
            except Stop as stop:
                await self._stop(way, stop)
                break
            if isinstance(ending, Later):
                if not way.put_off:
                    way.put_off = True
                    self._tell(way, "later", "it is not on this page, so the steps that are come first")
                agenda.put_first(ending.first)
                continue
            self._ended(agenda.done(), ending)
            if way.rounds and (mend := self._mend(way)):
                self._round_mends[way] = mend  # while the round's values are still at hand
            agenda.close(way)
            if way.acted:
                context.entering = next(
                    (one for one in self.context.log_ins if one.steps[-1] == way.index), context.entering
                )
            if ending == "checked":
                report.short = way.cut_short or context.incomplete
                report.locked_out = bool(way.cut_short) and any(one.sends == way.index for one in context.log_ins)
                break
        report.proved = not queue and not context.job.dry_run
        # Later steps can change how an earlier one was done, by typing its value again.
        left = set(queue)
        mends = (self._round_mends.get(way) if way.rounds else self._mend(way) for way in self.every if way not in left)
        report.mends = list({(one.index, one.summary): one for one in mends if one}.values())
        report.committed = [way.index + 1 for way in self.every if way.armed]
        report.outputs |= agenda.gathered
        return report

    async def _pass_log_in(self, queue: list[Way], trust_session: bool) -> bool:
        """Takes off the queue the log-in steps that the site does not ask for."""
        way = queue[0]
        log_in = next((one for one in self.context.log_ins if way.index in one.steps), None)
        if log_in is None or way.put_off:
            return False
        session = Session(self.context, log_in)
        if way.node.step.action.do == "open":
            resume = log_in.steps.stop if trust_session and await session.holds() else way.index
        else:
            resume = await session.next_step(way.index)
        for passed in [one for one in queue if way.index <= one.index < resume]:
            queue.remove(passed)
            self.report.attempts.append(Attempt(passed.index + 1, "logged-in"))
            self._tell(passed, "skipped", "the site does not ask for this" * (passed is way))
            self.report.passed_log_in = True
        return resume > way.index

    def _mend(self, way: Way) -> Mend | None:
        variant = new_variant(self.context, way)
        source = "person" if way.guided else way.source
        return Mend(way.index, variant, source, describe_variant(way.node.taught, variant)) if variant else None

    def _tell(self, way: Way, state: Any, detail: str) -> None:
        scrub = self.context.secrets.redactor.scrub
        text = describe_step(way.node.step) + f" ({scrub(_items(way))})" * bool(way.rounds)
        self.context.job.events(Progress(way.index + 1, len(self.ways), text, state, scrub(detail)))

    def _passed(self, way: Way, why: str) -> None:
        self.report.attempts.append(Attempt(way.index + 1, "skipped", None, {"reason": why}))
        self._tell(way, "skipped", why)

    def _ended(self, way: Way, ending: Ending) -> None:
        way.ended = True
        if self.context.job.foresight:
            self.context.job.foresight.ended(way)
        if mend := self._mend(way):
            way.evidence |= {"repair": mend.summary, "source": mend.source}
        self._record(way, ending)
        if mend:
            self._tell(way, "repaired", mend.summary + _grounds(way))
        else:
            self._tell(
                way,
                {"by-person": "done", "passed-over": "checked"}.get(ending, ending),
                str(way.evidence.get("reason", "")),
            )

    def _record(self, way: Way, result: str) -> None:
        scrub = self.context.secrets.redactor.scrub
        evidence = {key: scrub(value) if isinstance(value, str) else value for key, value in way.evidence.items()}
        evidence |= {"unsent": True} if result == "site-refused" and not way.armed else {}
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
        report.stop, report.stopped_at, report.stopped_with = stop, way.index, _items(way)
        self._record(way, stop.kind)
        self._tell(way, "stopped", "")
        report.screenshot = await context.screenshot()
