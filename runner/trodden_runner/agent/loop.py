"""The agent's loop: read the page, ask the model, ask the person, act; until the goal is reached or they stop."""

import time
from dataclasses import dataclass, replace
from typing import Literal

from trodden_runner.agent.browser import AgentBrowser, InDoubt, StepFailed
from trodden_runner.agent.context import AgentContext
from trodden_runner.agent.memory import Offer
from trodden_runner.agent.planner import Planner, Suggestion
from trodden_runner.agent.proposals import proposal_of
from trodden_runner.agent.proposed_action import propose_action
from trodden_runner.agent.proposed_step import effect_of
from trodden_runner.agent.risk_signs import assess_proposal
from trodden_runner.browser.actor import PageActor
from trodden_runner.llm.client import Unusable
from trodden_runner.llm.outline import in_record, usable
from trodden_runner.ports import Decision, Edit, Progress, Proposal
from trodden_runner.teach.builder.naming import is_secret_field
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.match.query import CHOSEN, TYPED
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.store.library.experience import Example, Response
from trodden_taskgraph.text import template

POINT_SECONDS = 600
MOST_FAILURES = 3  # in a row
# How each decision is recorded for the predictor. A pause is left out, since it says nothing about the step.
RESPONSES: dict[str, Response] = {
    "approve": "approved",
    "edit": "corrected",
    "point": "corrected",
    "reject": "corrected",
    "take-over": "took-over",
    "finish": "stopped",
    "discard": "stopped",
}


@dataclass(frozen=True)
class Ending:
    kind: Literal["done", "answer", "paused", "discarded"]
    text: str = ""


async def ask_approval(
    context: AgentContext, proposal: Proposal, page: dict[str, object] | None = None, example: Example | None = None
) -> Decision:
    """Gets and logs a decision. Without an `example` the predictor has not rated the proposal, so cannot pass it."""
    began, ask = time.monotonic(), context.monitor.ask
    proposal = replace(proposal, doubt=context.monitor.doubt(example) if example else "")
    passes = ask == "never" or (ask == "predicted" and example is not None and not proposal.doubt)
    unasked = passes and not proposal.needs_person
    decision = Decision("approve") if unasked else await context.person.approve(proposal)
    if example and not unasked:
        example.response, example.seconds = RESPONSES.get(decision.choice, ""), round(time.monotonic() - began, 1)
        example.by_hand = int(decision.choice in ("edit", "point"))
    decision = replace(decision, hint=context.mask_hint(decision.hint))
    told = {key: item for key, item in vars(proposal).items() if key not in ("elements", "visible", "step") and item}
    edit = {"do": decision.step.do, "value": decision.step.value} if decision.step else {}
    if decision.step and (index := decision.step.element) in range(len(proposal.elements)):
        element = proposal.elements[index or 0]
        edit["element"] = describe_element(element, placed=True)
        edit |= {"value": ""} if is_secret_field(element) else {}
    automatic = "--yes" if ask == "never" else "the predictor"
    context.note(
        page=page,
        proposal=told,
        decision=decision.choice,
        by=automatic if unasked else "person" if context.person.present else "nobody",
        correction=edit or dict(decision.values) or decision.hint or None,
        seconds=round(time.monotonic() - began, 1),
    )
    return decision


class Agent:
    def __init__(self, context: AgentContext, browser: AgentBrowser, planner: Planner) -> None:
        self._context, self._browser, self._planner, self._reader = context, browser, planner, browser.reader
        self._failures: list[str] = []

    async def run(self, notice: str = "") -> Ending:
        """Runs the loop to its end. A `notice` is shown to the person before the first proposal."""
        context, proposed = self._context, 0
        while True:
            page = await self._browser.read_page()
            await self._reader.freeze()
            if len(self._failures) >= MOST_FAILURES:
                notice = f"{MOST_FAILURES} steps in a row have failed; the last, as {self._failures[-1]}."
                self._failures = []
            if proposed >= context.options.most_steps and not notice:
                notice = f"The budget of {context.options.most_steps} steps is used up. --max-steps raises it."
            picture = await self._picture(context.options.screenshots and not notice)
            suggestion = Suggestion("stuck", text=notice) if notice else await self._planner.next(page, picture)
            proposed += suggestion.kind != "stuck"
            if await self._sent_late():
                continue
            outcome = await self._decide(suggestion, page)
            if isinstance(outcome, Ending):
                return outcome
            notice = outcome

    async def _sent_late(self) -> bool:
        if sent := await self._browser.ask_about_late_writes():
            self._planner.note_progress(None, committed=True)
        return sent

    async def _picture(self, wanted: bool) -> bytes | None:
        secrets = self._context.secrets.values()
        return await self._reader.screenshot(secrets, self._browser.guard.secrets.fields) if wanted else None

    async def _decide(self, suggestion: Suggestion, page: Snapshot) -> Ending | str:
        """Gets a decision on the suggestion and acts on it. Returns the ending, or a notice (perhaps "") to go on."""
        context, problem, example = self._context, "", None
        while True:
            await self._reader.freeze(suggestion.proposed.element if suggestion.proposed else None)
            if not problem and self._failures and suggestion.kind == "done":
                problem = f"The last step failed: {self._failures[-1]}."
            proposal = proposal_of(context, self._browser, suggestion, page, problem)
            # Only the model's own suggestion is an example for the predictor, not the person's corrections of it.
            if fresh := None if example else assess_proposal(context, suggestion, proposal, page):
                await context.monitor.weigh(fresh, await self._picture(context.monitor.wants_pictures))
            decision, problem = await ask_approval(context, proposal, self._state(page), fresh), ""
            example = example or context.monitor.examples[-1]
            if decision.choice == "approve" and suggestion.kind in ("done", "answer"):
                example.outcome = "worked"
            if decision.choice not in ("pause", "discard") and await self._sent_late():
                return ""  # the page has changed since the person saw the proposal
            match decision.choice:
                case "approve" if suggestion.kind == "answer":
                    return Ending("answer", proposal.text)
                case "approve" | "finish" if suggestion.kind == "done" or decision.choice == "finish":
                    if context.approved.length > 1:
                        return Ending("done")
                    if not context.person.present:
                        return Ending("paused", "The model took the goal for reached before any step was done.")
                    problem = "No step has been done yet, so there is no task to save."
                case "approve" if suggestion.offer and not all(suggestion.values.values()):
                    problem = "Edit it, to give the values that it lacks."
                case "approve":
                    return await self._perform(suggestion, page)
                case "edit" | "point":
                    try:
                        suggestion = await self._edited(suggestion, page, decision)
                    except Unusable as error:
                        problem = f"That cannot be done: {error}."
                        continue
                    # A step that the person entered needs no second approval, unless there is a warning to show.
                    spelled_out = decision.choice == "edit" and suggestion.kind == "step"
                    if spelled_out and not proposal_of(context, self._browser, suggestion, page, "").needs_person:
                        return await self._perform(suggestion, page)
                case "reject":
                    self._planner.note_failure("rejected", suggestion, decision.hint)
                    return ""
                case "take-over" if context.options.visible:
                    example.by_hand = await self._browser.take_over()
                    context.note(taken_over=example.by_hand)
                    self._planner.note_progress(None)
                    return ""
                case "discard":
                    return Ending("discarded")
                case _:
                    waiting = proposal.text if suggestion.kind == "stuck" else f"This needs a person: {proposal.text}"
                    said = " ".join((waiting.rstrip(".") + ".", *proposal.warnings, *["It commits."] * proposal.commit))
                    return Ending("paused", "" if context.person.present else said)

    def _state(self, page: Snapshot) -> dict[str, object]:
        outline = self._planner.outline
        notes, elements = (outline.notes, outline.elements) if outline and outline.snapshot is page else ((), ())
        return {
            "url": page.url,
            "heading": page.heading,
            "notes": [note.text for note in notes],
            "elements": [describe_element(one, placed=in_record(one)) for one in elements],
        }

    async def _edited(self, suggestion: Suggestion, page: Snapshot, decision: Decision) -> Suggestion:
        if suggestion.offer and decision.choice == "edit" and not decision.step:
            given = {name: value for name, value in decision.values.items() if name in suggestion.values}
            return replace(suggestion, values=suggestion.values | given)
        proposed = suggestion.proposed
        edit = decision.step or Edit("click")
        elements = usable(page)
        element = elements[edit.element] if edit.element is not None and 0 <= edit.element < len(elements) else None
        if decision.choice == "point":
            element = await self._pointed(page)
            if proposed and proposed.do in ("fill", "choose") and element.role in TYPED | CHOSEN:
                edit = Edit(proposed.do, None, f"{{{proposed.secret}}}" if proposed.secret else proposed.value)
        made = propose_action(edit.do, element, edit.value, page, self._context.teaching.secrets, by_person=True)
        if made.secret and edit.value and not template.sole_name(edit.value.strip()):
            self._context.keep_secret(made.secret, edit.value)
        return Suggestion("step", "You chose it.", proposed=made)

    async def _pointed(self, page: Snapshot) -> LiveElement:
        if not self._context.options.visible:
            raise Unusable("there is no window to point in")
        await PageActor(self._reader).show()
        capture = await self._reader.point(POINT_SECONDS)
        if capture is None or (element := page.by_ref(capture.ref)) is None:
            raise Unusable("that is no control of the page. Take over to click it")
        return element

    async def _perform(self, suggestion: Suggestion, page: Snapshot) -> str:
        context, number = self._context, self._context.approved.length + 1
        effect = effect_of(suggestion.proposed, page) if suggestion.proposed else "read"
        try:
            if suggestion.proposed:
                await self._browser.do(suggestion.proposed, effect)
                context.options.events(Progress(number, 0, context.redactor.scrub(str(suggestion.proposed)), "done"))
            elif suggestion.offer:
                await self._run_workflow(suggestion.offer, suggestion.values)
        except StepFailed as error:
            said, what = context.redactor.scrub(str(error)), str(suggestion.proposed or "The workflow")
            context.options.events(Progress(number, 0, context.redactor.scrub(what), "stopped", said))
            context.note(failed=said)
            context.monitor.examples[-1].outcome = "failed"
            self._planner.note_failure("failed", suggestion)
            self._failures.append(said)
            return f"The result is unknown: {said}. Check the site before you go on." * isinstance(error, InDoubt)
        committed = suggestion.offer.commits if suggestion.offer else effect == "commit"
        self._planner.note_progress(suggestion, committed)
        self._failures, context.monitor.examples[-1].outcome = [], "worked"
        return ""

    async def _run_workflow(self, offer: Offer, values: dict[str, str]) -> None:
        context = self._context
        replayed = await self._browser.replay(offer.version, values)
        page = await self._browser.settle()
        if offer.only_logs_in and not replayed.problem and offer.starts_on(page):
            raise StepFailed("the site asks for the log-in again. Check the user name and the secret")
        if replayed.done:
            context.approved.add_stored(replayed.done, values | context.secrets, offer.task.name)
        context.checkpoint(page.url)
        if replayed.problem:
            raise (InDoubt if replayed.in_doubt else StepFailed)(replayed.problem)
