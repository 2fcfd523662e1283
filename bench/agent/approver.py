"""A simulated person, who knows the task's right steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import cast

from bench.agent.course import Course, Move, filled, fit
from trodden_runner.llm.outline import step_line
from trodden_runner.ports import Answer, Decision, Draft, Edit, Proposal, Question, Unattended, Verb
from trodden_taskgraph.editing import workflows
from trodden_taskgraph.format.version import Parameter, StepNode
from trodden_taskgraph.match.query import CHOSEN, FIELDS, TICKED, TYPED
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.text import template

MOST_TRIES = 3  # of one step, before it gives up
MOST_APPROVALS = 60
ROLES = {"fill": TYPED, "press": TYPED, "choose": CHOSEN, "tick": TICKED}

Stored = Callable[[Proposal], Sequence[Move | None]]


def stored_in(home: Home) -> Stored:
    """A proposal has a workflow's steps only in words, so they are read from the home. None has no target."""

    def steps(proposal: Proposal) -> list[Move | None]:
        version = home.tasks.get(proposal.text.removeprefix("Run ").partition(":")[0]).version
        body = (workflows.own_steps(version) if proposal.kind == "workflow" else version).body
        return list(map(_stored_move, body))

    return steps


def _stored_move(node: StepNode) -> Move | None:
    if (target := node.step.target) is None:
        return None
    line, taught = step_line(node), node.taught.target
    beside = tuple(cell for cell in (taught.element.nearby if taught else ()) if not template.names(cell))
    return Move(line.do, target.name, target.row or beside, line.value)


def _correction(course: Course, elements: Sequence[LiveElement]) -> tuple[Move, int] | None:
    """The first right step that the page allows, and its element."""
    for right in course.next:
        for index, element in enumerate(elements):
            if (move := _move(right.do, element, right.value)) and fit(move, right, {}) == {}:
                return right, index
    return None


def _move(do: str, element: LiveElement, value: str) -> Move | None:
    suits = element.role in ROLES[do] if do in ROLES else element.role not in FIELDS
    return Move(do, element.title, element.nearby, value) if suits else None


@dataclass
class Count:
    approvals: int = 0  # calls of approve, confirm and decide
    proposals: int = 0  # the agent's own, not the second yes to a correction
    accepted: int = 0  # as they stood


class ScriptedApprover(Unattended):
    present = True

    def __init__(self, course: Course, stored: Stored, spare: str = "") -> None:
        """`spare` is another record, for the validation run of a task that uses its own up."""
        self._stored, self._spare, self.count, self.log = stored, spare, Count(), list[str]()
        self._ahead = [course]  # as things stood at the last proposal, and after each step that was then let go
        self._number = self._tries = 0
        self._edited = False

    @property
    def course(self) -> Course:
        """If all that was approved has worked."""
        return self._ahead[-1]

    async def approve(self, proposal: Proposal) -> Decision:
        # A step can fail, or a workflow stop halfway. The proposal's number says how many were done.
        done, self._number = proposal.number - self._number, proposal.number
        since = self._ahead[max(0, min(done, len(self._ahead) - 1)) :]
        # A step that is said to have failed may have worked, and a person would see that on the page.
        self._ahead = [next((one for one in since if _correction(one, proposal.elements)), since[0])]
        self._tries *= not done
        offer = proposal.kind in ("workflow", "task")
        echo = self._edited and not done and (offer or (proposal.kind == "step" and proposal.needs_person))
        self.count.approvals += 1
        if self._tries >= MOST_TRIES or self.count.approvals >= MOST_APPROVALS:
            decision = Decision("discard")
        else:
            decision = self._on_offer(proposal) if offer else self._on_step(proposal)
        self._tries += decision.choice == "edit" or (decision.choice == "approve" and not echo)
        self._edited = decision.choice == "edit"
        self.count.proposals += not echo
        self.count.accepted += not echo and decision.choice == "approve"
        told = " ".join((proposal.text, *proposal.warnings, *(f"| {line}" for line in proposal.details * offer)))
        self.log.append(f"{decision.choice}{' again' * echo}: [{proposal.kind}] {told}")
        return decision

    def _on_offer(self, proposal: Proposal) -> Decision:
        steps = self._stored(proposal)
        moves = [move for move in steps if move]
        exact = self.course.follow([filled(move, proposal.values) for move in moves], {})
        followed = exact or self.course.follow(moves, {})
        # A stored task is run instead of the teaching, so it must do the whole job.
        if not moves or not followed or (proposal.kind == "task" and not followed[0][-1].finished):
            return Decision("reject")
        courses, values = followed
        if not all({**proposal.values, **values}.values()):  # it wants a value that the task has no use for
            return Decision("reject")
        if values:
            return Decision("edit", values=values)
        for step in steps:
            self._ahead.append(courses.pop(0) if step else self.course)
        return Decision("approve")

    def _on_step(self, proposal: Proposal) -> Decision:
        course, step = self.course, proposal.step
        if course.finished:
            return Decision("approve" if proposal.kind == "done" else "finish")
        aimed = step and step.element is not None and _move(step.do, proposal.elements[step.element], step.value)
        # Braces in a proposed step are no blanks, so nothing may be bound.
        if aimed and (right := next((one for one in course.next if fit(aimed, one, {}) == {}), None)):
            self._ahead.append(course.after(right))
            return Decision("approve")
        if correction := _correction(course, proposal.elements):
            right, index = correction
            self._ahead.append(course.after(right))
            return Decision("edit", step=Edit(cast(Verb, right.do), index, right.value))
        self.log.append(f"the page has no {course.next[0]}, only {[one.title for one in proposal.elements]}")
        return Decision("discard")

    async def confirm(self, question: str) -> bool:
        """Only right steps are ever done, so what they send may go. Nothing is sent twice."""
        self.count.approvals += 1
        yes = bool(self._spare) if "another value" in question else "send it again" not in question
        yes &= self.count.approvals < MOST_APPROVALS
        self.log.append(f"{'yes' if yes else 'no'}: {question}")
        return yes

    async def decide(self, question: Question) -> Answer:
        """A stored task asks when a form holds something new. The approver reads that, but mends no step."""
        self.count.approvals += 1
        goes_on = question.stop.kind == "new-input-or-terms" and "accept" in question.choices
        answer = Answer("accept" if goes_on and self.count.approvals < MOST_APPROVALS else "stop")
        self.log.append(f"{answer.choice}: {question.text}: {question.stop.found}")
        return answer

    async def supply(self, parameter: Parameter) -> str | None:
        if parameter.kind == "secret":
            return None
        spare, self._spare = self._spare, ""
        return spare or None

    async def review(self, draft: Draft) -> Draft | None:
        return draft
