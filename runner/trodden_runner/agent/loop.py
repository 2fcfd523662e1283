"""Observe, reason, ask, act: until the goal is reached, or the person has had enough."""

import time
from dataclasses import dataclass, replace
from typing import Literal

from trodden_runner.agent.browser import AgentBrowser, InDoubt, StepFailed
from trodden_runner.agent.context import AgentContext
from trodden_runner.agent.ideas import Idea, Thinker
from trodden_runner.agent.memory import Offer
from trodden_runner.agent.proposals import proposal_of
from trodden_runner.agent.proposed_action import propose_action
from trodden_runner.agent.proposed_step import effect_of
from trodden_runner.agent.risk_signs import foresee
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
# A pause says nothing of the step.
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


async def put_to_person(
    context: AgentContext, proposal: Proposal, page: dict[str, object] | None = None, example: Example | None = None
) -> Decision:
    """With no `example`, the predictor has not weighed the proposal, and cannot let it pass."""
    began, ask = time.monotonic(), context.monitor.ask
    proposal = replace(proposal, doubt=context.monitor.doubt(example) if example else "")
    passes = ask == "never" or (ask == "predicted" and example is not None and not proposal.doubt)
    unasked = passes and not proposal.needs_person
    decision = Decision("approve") if unasked else await context.person.approve(proposal)
    if example and not unasked:
        example.response, example.seconds = RESPONSES.get(decision.choice, ""), round(time.monotonic() - began, 1)
        example.by_hand = int(decision.choice in ("edit", "point"))
    decision = replace(decision, hint=context.hear(decision.hint))
    told = {key: item for key, item in vars(proposal).items() if key not in ("elements", "visible", "step") and item}
    edit = {"do": decision.step.do, "value": decision.step.value} if decision.step else {}
    if decision.step and (index := decision.step.element) in range(len(proposal.elements)):
        element = proposal.elements[index or 0]
        edit |= {"element": describe_element(element, placed=True)} | (
            {"value": ""} if is_secret_field(element) else {}
        )
    context.note(
        page=page,
        proposal=told,
        decision=decision.choice,
        by={"never": "--yes"}.get(ask, "the predictor")
        if unasked
        else "person"
        if context.person.present
        else "nobody",
        correction=edit or dict(decision.values) or decision.hint or None,
        seconds=round(time.monotonic() - began, 1),
    )
    return decision


class Agent:
    def __init__(self, context: AgentContext, browser: AgentBrowser, thinker: Thinker) -> None:
        self._context, self._browser, self._thinker, self._reader = context, browser, thinker, browser.reader
        self._failures: list[str] = []

    async def run(self, notice: str = "") -> Ending:
        """`notice` is something that a person must hear before anything is proposed."""
        context, proposed = self._context, 0
        while True:
            page = await self._browser.read_page()
            await self._reader.freeze()
            if len(self._failures) >= MOST_FAILURES:
                notice, self._failures = (
                    f"{MOST_FAILURES} steps in a row have failed; the last, as {self._failures[-1]}.",
                    [],
                )
            if proposed >= context.options.most_steps:
                notice = (
                    notice or f"The budget of {context.options.most_steps} steps is used up. --max-steps raises it."
                )
            idea = Idea("stuck", text=notice) if notice else await self._think(page)
            proposed += idea.kind != "stuck"
            if await self._sent_late():
                continue
            outcome = await self._settle(idea, page)
            if isinstance(outcome, Ending):
                return outcome
            notice = outcome

    async def _sent_late(self) -> bool:
        if sent := await self._browser.hear_late_writes():
            self._thinker.went_on(None, committed=True)
        return sent

    async def _picture(self, wanted: bool) -> bytes | None:
        return (
            await self._reader.screenshot(self._context.secrets.values(), self._browser.guard.secrets.fields)
            if wanted
            else None
        )

    async def _think(self, page: Snapshot) -> Idea:
        return await self._thinker.next(page, await self._picture(self._context.options.screenshots))

    async def _settle(self, idea: Idea, page: Snapshot) -> Ending | str:
        """Returns a notice for the person, or "", if the work goes on."""
        context, problem, example = self._context, "", None
        while True:
            await self._reader.freeze(idea.proposed.element if idea.proposed else None)
            problem = problem or "".join(
                f"The last step failed: {said}." for said in self._failures[-1:] if idea.kind == "done"
            )
            proposal = proposal_of(context, self._browser, idea, page, problem)
            # What comes back after a correction is the person's own, and no example.
            if fresh := None if example else foresee(context, idea, proposal, page):
                await context.monitor.weigh(fresh, await self._picture(context.monitor.wants_pictures))
            decision, problem = await put_to_person(context, proposal, self._state(page), fresh), ""
            example = example or context.monitor.examples[-1]
            if decision.choice == "approve" and idea.kind in ("done", "answer"):
                example.outcome = "worked"
            if decision.choice not in ("pause", "discard") and await self._sent_late():
                return ""  # the page is no longer the one that was judged
            match decision.choice:
                case "approve" if idea.kind == "answer":
                    return Ending("answer", proposal.text)
                case "approve" | "finish" if idea.kind == "done" or decision.choice == "finish":
                    if context.trail.length > 1:
                        return Ending("done")
                    if not context.person.present:
                        return Ending("paused", "The model took the goal for reached before any step was done.")
                    problem = "No step has been done yet, so there is no task to save."
                case "approve" if idea.offer and not all(idea.values.values()):
                    problem = "Edit it, to give the values that it lacks."
                case "approve":
                    return await self._carry_out(idea, page)
                case "edit" | "point":
                    try:
                        idea = await self._edited(idea, page, decision)
                    except Unusable as error:
                        problem = f"That cannot be done: {error}."
                        continue
                    # What the person has spelled out needs no second yes, unless there is something to warn of.
                    spelled_out = decision.choice == "edit" and idea.kind == "step"
                    if spelled_out and not proposal_of(context, self._browser, idea, page, "").needs_person:
                        return await self._carry_out(idea, page)
                case "reject":
                    self._thinker.set_back("rejected", idea, decision.hint)
                    return ""
                case "take-over" if context.options.visible:
                    example.by_hand = await self._browser.take_over()
                    context.note(taken_over=example.by_hand)
                    self._thinker.went_on(None)
                    return ""
                case "discard":
                    return Ending("discarded")
                case _:
                    waiting = proposal.text if idea.kind == "stuck" else f"This needs a person: {proposal.text}"
                    said = " ".join((waiting.rstrip(".") + ".", *proposal.warnings, *["It commits."] * proposal.commit))
                    return Ending("paused", "" if context.person.present else said)

    def _state(self, page: Snapshot) -> dict[str, object]:
        shown = self._thinker.outline
        fresh = shown is not None and shown.snapshot is page
        return {
            "url": page.url,
            "heading": page.heading,
            "notes": [note.text for note in shown.notes] if shown and fresh else [],
            "elements": [describe_element(one, placed=in_record(one)) for one in shown.elements]
            if shown and fresh
            else [],
        }

    async def _edited(self, idea: Idea, page: Snapshot, decision: Decision) -> Idea:
        if idea.offer and decision.choice == "edit" and not decision.step:
            given = {name: value for name, value in decision.values.items() if name in idea.values}
            return replace(idea, values=idea.values | given)
        proposed = idea.proposed
        edit = decision.step or Edit("click")
        elements = usable(page)
        element = elements[edit.element] if edit.element is not None and 0 <= edit.element < len(elements) else None
        if decision.choice == "point":
            element = await self._pointed(page)
            keeps = proposed is not None and proposed.do in ("fill", "choose") and element.role in TYPED | CHOSEN
            edit = (
                Edit(proposed.do, None, f"{{{proposed.secret}}}" if proposed.secret else proposed.value)
                if proposed and keeps
                else edit
            )
        made = propose_action(edit.do, element, edit.value, page, self._context.teaching.secrets, by_person=True)
        if made.secret and edit.value and not template.sole_name(edit.value.strip()):
            self._context.keep_secret(made.secret, edit.value)
        return Idea("step", "You chose it.", proposed=made)

    async def _pointed(self, page: Snapshot) -> LiveElement:
        if not self._context.options.visible:
            raise Unusable("there is no window to point in")
        await PageActor(self._reader).show()
        capture = await self._reader.point(POINT_SECONDS)
        if capture is None or (element := page.by_ref(capture.ref)) is None:
            raise Unusable("that is no control of the page. Take over to click it")
        return element

    async def _carry_out(self, idea: Idea, page: Snapshot) -> str:
        context, number = self._context, self._context.trail.length + 1
        effect = effect_of(idea.proposed, page) if idea.proposed else "read"
        try:
            if idea.proposed:
                await self._browser.do(idea.proposed, effect)
                context.options.events(Progress(number, 0, context.redactor.scrub(str(idea.proposed)), "done"))
            elif idea.offer:
                await self._run_workflow(idea.offer, idea.values)
        except StepFailed as error:
            said = context.redactor.scrub(str(error))
            context.options.events(
                Progress(number, 0, context.redactor.scrub(str(idea.proposed or "The workflow")), "stopped", said)
            )
            context.note(failed=said)
            context.monitor.examples[-1].outcome = "failed"
            self._thinker.set_back("failed", idea)
            self._failures.append(said)
            return f"The result is unknown: {said}. Check the site before you go on." * isinstance(error, InDoubt)
        self._thinker.went_on(idea, committed=idea.offer.commits if idea.offer else effect == "commit")
        self._failures, context.monitor.examples[-1].outcome = [], "worked"
        return ""

    async def _run_workflow(self, offer: Offer, values: dict[str, str]) -> None:
        context = self._context
        replayed = await self._browser.replay(offer.version, values)
        page = await self._browser.settle()
        if offer.only_logs_in and not replayed.problem and offer.starts_on(page):
            raise StepFailed("the site asks for the log-in again. Check the user name and the secret")
        if replayed.done:
            context.trail.borrow(replayed.done, values | context.secrets, offer.task.name)
        context.checkpoint(page.url)
        if replayed.problem:
            raise (InDoubt if replayed.in_doubt else StepFailed)(replayed.problem)
