"""The executor's stages for a step that a model proposed and a person approved."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from trodden_runner.agent.context import AgentContext
from trodden_runner.agent.guarded_page import GuardedPage
from trodden_runner.agent.proposed_action import ProposedAction
from trodden_runner.browser.errors import PageError, TimedOut
from trodden_runner.browser.exchange import Exchange
from trodden_runner.engine.command import Command, JournalEntry
from trodden_runner.engine.executor import Performed
from trodden_runner.teach.builder.demonstration import RecordedAction
from trodden_runner.teach.builder.labels import expected_effect
from trodden_runner.teach.performing import as_performed, command_for, with_observations
from trodden_runner.teach.transcript import open_action
from trodden_runner.traffic.guard import Permit
from trodden_taskgraph.format import actions
from trodden_taskgraph.format.site import origin_of
from trodden_taskgraph.format.step import Effect
from trodden_taskgraph.format.version import Parameter
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.snapshot import Capture, LiveElement, Snapshot
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text import template


@dataclass(frozen=True)
class TakenStep:
    recorded: RecordedAction
    end: Snapshot = field(default_factory=Snapshot)  # the page after it, unless it failed part of the way


@dataclass(frozen=True)
class ProposedStepStages:
    context: AgentContext
    page: GuardedPage
    proposed: ProposedAction
    effect: Effect

    async def locate(self) -> TakenStep:
        """Finds the approved element again. It must not have changed while the person was deciding."""
        proposed, reader = self.proposed, self.page.reader
        tab = reader.window.opened.index(reader.window.page)
        if proposed.do == "open":
            before = await reader.read_page(notes=True) if self.context.approved.length else None
            return TakenStep(open_action(proposed.value, tab, before))
        if proposed.secret and proposed.element:
            await self._bind_secret(proposed.secret, proposed.element)
        await reader.thaw()
        page = await reader.read_page(notes=True, content="span" * (proposed.do == "read"), read=proposed.do == "read")
        if proposed.do == "back":
            return TakenStep(RecordedAction(_action(proposed), page=page, tab=tab))
        element = page.again(proposed.element) if proposed.element else _showing(page, proposed.value)
        if element is None or (proposed.element and _identity(element) != _identity(proposed.element)):
            gone = "the page has changed since it was proposed" if proposed.element else "the page shows no such text"
            raise Stop("target-gone", gone)
        if origin_of(url := reader.url_of(element)):
            self.page.guard.site.admit(url)
        return TakenStep(RecordedAction(_action(proposed), await reader.capture(page, element), tab))

    async def check_page(self, step: TakenStep) -> tuple[TakenStep, Command]:
        """The person has approved the step, so nothing is left to check."""
        context, page = self.context, self.page
        context.approved.extend_last(step.recorded.snapshot, page.new_requests())
        context.under_way = step.recorded if step.recorded.action.activates_target else None
        command = command_for(step.recorded, dict(context.secrets), context.redactor)
        commit = JournalEntry(self._journal, lambda: context.note_pending_commit(""), _is_write)
        return step, replace(command, permit=Permit(self.effect), dialog_handler=page.answer_dialog, commit=commit)

    async def complete_action(self, step: TakenStep, performed: Performed) -> TakenStep:
        page, problem = self.page, ""
        step = TakenStep(as_performed(step.recorded, performed))
        try:
            await page.approval.wait_for_answers()
            # The browser may give up on a request that is waiting for the person's answer.
            if performed.error and not (isinstance(performed.error, TimedOut) and page.approval.asked):
                raise performed.error
            step = replace(step, end=await page.settle())
        except (PageError, Stop) as error:
            problem = str(error)
        finally:
            page.guard.end_step()
        declined = next(
            (f"you said no to '{one.message}'" for one in performed.observed.dialogs if not one.accepted), ""
        )
        # A step that has sent something is part of the task, however it ended.
        if (problem := page.approval.refusal or problem or declined) and not any(
            map(_is_write, performed.observed.exchanges)
        ):
            raise Stop("left-to-person", problem)
        return step

    async def check_result(self, step: TakenStep, performed: Performed) -> TakenStep:
        """The person judges the result, with the next proposal. Here the step only follows a tab that it opened."""
        window, observed = self.page.reader.window, performed.observed
        recorded = with_observations(step.recorded, observed)
        if not observed.opened_tab or observed.downloaded or window.opened[-1].is_closed():
            return replace(step, recorded=recorded)
        window.name_each_tab()
        window.switch(tab := len(window.opened) - 1)
        step = replace(step, recorded=replace(recorded, opens_tab=tab))
        with suppress(PageError, Stop):  # the step has been done, whether or not its new tab can be read yet
            step = replace(step, end=await self.page.settle())
        return step

    def _journal(self) -> None:
        if self.effect == "commit":  # any other write is journaled when the person allows it
            self.context.note_pending_commit(str(self.proposed))

    async def _bind_secret(self, name: str, field: LiveElement) -> None:
        places = self.page.destinations(field)
        if not all(map(origin_of, places)):
            raise Stop("meaning-changed", f"{{{name}}} would go to an address that is no site")
        if not (value := await self.context.secret(Parameter(name=name, kind="secret"), origin_of(places[0]))):
            remedy = f"Set TRODDEN_SECRET_{name.upper()}, and add --secret {name}"
            raise Stop("log-in-needed", f"there is no value for {{{name}}}. {remedy}")
        self.page.guard.secrets.bind(name, value, places)
        self.page.guard.secrets.fields.append(field)


def effect_of(proposed: ProposedAction, page: Snapshot) -> Effect:
    capture = Capture(ref=proposed.element.ref, selector="", snapshot=page) if proposed.element else None
    return expected_effect(RecordedAction(_action(proposed), capture))


def _action(proposed: ProposedAction) -> actions.Action:
    value = template.reference(proposed.secret) if proposed.secret else template.escape(proposed.value)
    match proposed.do:
        case "fill":
            return actions.Fill(do="fill", value=value)
        case "choose":
            return actions.Choose(do="choose", options=(value,))
        case "tick" | "untick":
            return actions.Tick(do="tick", on=proposed.do == "tick")
        case "press":
            return actions.Press(do="press", key=value)
        case "read":
            return actions.Read(do="read", output="value")
        case "back":
            return actions.Navigate(do="back")
    return actions.Hover(do="hover") if proposed.do == "hover" else actions.Click(do="click")


def _is_write(exchange: Exchange) -> bool:
    return exchange.is_write and not (exchange.blocked or exchange.waiting) and exchange.kind != "Ping"


def _identity(element: LiveElement) -> object:
    return element.role, element.title, element.sends, element.attributes.get("href"), element.nearby[:1]


def _showing(page: Snapshot, text: str) -> LiveElement | None:
    """The smallest element that shows the text."""
    holders = [one for one in page.elements if one.shown and folded(text) in folded(one.name or one.value)]
    return min(holders, key=lambda one: len(one.name or one.value), default=None)
