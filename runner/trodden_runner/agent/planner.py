"""Asks the model what to do next, and keeps it from repeating what has failed."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from pydantic import BaseModel, create_model, field_validator

from trodden_runner.agent import memory
from trodden_runner.agent.context import AgentContext
from trodden_runner.agent.memory import Offer
from trodden_runner.agent.proposed_action import ProposedAction, propose_action
from trodden_runner.llm.asking import brief, one_of
from trodden_runner.llm.client import Unusable
from trodden_runner.llm.outline import Line, Outline, outline
from trodden_runner.ports import Verb
from trodden_taskgraph.errors import ModelError
from trodden_taskgraph.format.page import PageTree
from trodden_taskgraph.page import blockers
from trodden_taskgraph.search.recall import Recalled
from trodden_taskgraph.snapshot import Snapshot
from trodden_taskgraph.text import template

REMEMBERED = 25  # how many of the latest steps the model is shown


class Reply(BaseModel, coerce_numbers_to_str=True):
    reason: str = brief(90)
    do: Literal[Verb, "workflow", "answer", "done", "stuck"]
    label: str = ""
    target: int = 0
    value: str = ""

    @field_validator("target", mode="before")
    @classmethod
    def _as_number(cls, given: object) -> object:
        return (given.strip("[] ") or 0) if isinstance(given, str) else given


@dataclass(frozen=True)
class Suggestion:
    """What the model suggests next. The person is shown it as a `Proposal`."""

    kind: Literal["step", "workflow", "task", "answer", "done", "stuck"]
    reason: str = ""
    text: str = ""  # an answer, or why there is nothing to propose
    proposed: ProposedAction | None = None
    offer: Offer | None = None
    values: dict[str, str] = field(default_factory=dict)
    outage: bool = False  # stuck only because the model could not be reached or gave no answer

    def line(self) -> Line:
        if self.proposed:
            return self.proposed.line()
        return Line("", self.offer.title if self.offer else "", is_data=True, do=self.kind)

    def same_as(self, other: "Suggestion") -> bool:
        if self.proposed and other.proposed:
            return self.proposed.same_as(other.proposed)
        return (self.kind, self.offer, self.text) == (other.kind, other.offer, other.text)


@dataclass(frozen=True)
class FailedAttempt:
    kind: Literal["rejected", "failed", "loop"]
    line: Line
    hint: str = ""  # a template


def _state(page: Snapshot) -> int:
    return hash((page.url, tuple((one.role, one.title, one.value, one.state) for one in page.elements if one.shown)))


class Planner:
    def __init__(self, context: AgentContext, near: list[Recalled]) -> None:
        self._context, self._examples = context, memory.examples(near)
        self._workflows = memory.known_workflows(context) if context.options.workflows else []
        self._tried: dict[int, list[Suggestion]] = {}  # by the state of the page
        self._failed_attempts: list[FailedAttempt] = []
        self.outline: Outline | None = None  # the page as the model last saw it

    def note_failure(self, kind: Literal["rejected", "failed"], suggestion: Suggestion, hint: str = "") -> None:
        if hint or suggestion.kind != "stuck":
            self._failed_attempts.append(FailedAttempt(kind, suggestion.line(), template.escape(hint)))
        self._workflows = [one for one in self._workflows if one is not suggestion.offer]
        self._tried = {} if hint else self._tried

    def note_progress(self, suggestion: Suggestion | None, committed: bool = False) -> None:
        """Forgets the failed attempts, except the last one with a hint, since a hint may apply to several steps."""
        self._failed_attempts = [one for one in self._failed_attempts if one.hint][-1:]
        self._tried = {} if committed else self._tried  # after a commit, the same page is a new state
        if suggestion and suggestion.offer and suggestion.offer.only_logs_in:
            self._workflows = [one for one in self._workflows if not one.only_logs_in]

    async def next(self, page: Snapshot, picture: bytes | None) -> Suggestion:
        context = self._context
        self.outline = outline(page, context.goal, context.asker.model.endpoint.page_characters)
        if blockers.bot_check(page, PageTree()):
            return Suggestion("stuck", text="The site asks for a bot check, which is yours to pass.")
        offers = [one for one in self._workflows if one.starts_on(page)][: memory.MOST_OFFERED]
        tried = self._tried.setdefault(_state(page), [])
        try:
            if log_in := next((one for one in offers if one.only_logs_in), None):
                suggestion = Suggestion("workflow", "The site asks for its log-in.", offer=log_in)
            else:
                suggestion = await self._ask(self.outline, offers, picture)
            if suggestion.kind != "stuck" and any(map(suggestion.same_as, tried)):
                self._failed_attempts.append(FailedAttempt("loop", suggestion.line()))
                others = [one for one in offers if one is not suggestion.offer]
                suggestion = await self._ask(self.outline, others, picture)
                if any(map(suggestion.same_as, tried)):
                    return Suggestion("stuck", text="The model is going in circles: it has proposed that here before.")
            tried.append(suggestion)
            values = await memory.values_for(context, suggestion.offer, {}) if suggestion.offer else {}
            return replace(suggestion, values=values)
        except ModelError as error:
            return Suggestion("stuck", text=str(error), outage=True)

    async def _ask(self, shown: Outline, offers: list[Offer], picture: bytes | None) -> Suggestion:
        context, teaching = self._context, self._context.teaching
        in_goal = template.names(teaching.goal)
        facts = {
            "goal": teaching.goal,
            "values": [name for name in (*teaching.named, *teaching.secrets) if name not in in_goal],
            "examples": self._examples,
            "history": context.approved.history[-REMEMBERED:],
            "outline": shown,
            "workflows": offers,
            "failed_attempts": self._failed_attempts[-4:],
        }
        anonymizer = context.asker.anonymizer
        anonymizer.said(teaching.goal)  # the goal's words decide which parts of a row are masked
        labels = [(anonymizer.content if line.is_data else anonymizer.label)(line.name) for line in shown.lines]
        label = one_of([*(anonymizer.taught_data(one.title) for one in offers), *labels])
        shape = create_model("Reply", __base__=Reply, label=(str, label))
        accept = partial(self._to_suggestion, shown=shown, offers=offers)
        return await context.asker.ask("next_step", facts, shape, accept, picture)

    def _to_suggestion(self, reply: Reply, shown: Outline, offers: list[Offer]) -> Suggestion:
        anonymizer = self._context.asker.anonymizer
        reason, value = " ".join(anonymizer.restore(reply.reason).split())[:300], anonymizer.restore(reply.value)
        named = [one for one in offers if anonymizer.taught_data(one.title) == reply.label]
        if len(named) == 1 and (reply.do == "workflow" or not shown.element(0, reply.label)):
            return Suggestion("workflow", reason, offer=named[0])
        if reply.do == "workflow" and not shown.element(0, reply.label):
            if not 1 <= reply.target <= len(offers):
                raise Unusable(f"the workflows are numbered 1 to {len(offers)}" if offers else "there are no workflows")
            return Suggestion("workflow", reason, offer=offers[reply.target - 1])
        if reply.do == "answer" and not value.strip():
            raise Unusable("'answer' needs the answer as its value")
        if reply.do in ("answer", "done", "stuck"):
            text = {"answer": value[:5_000], "done": "", "stuck": "The model sees no way to the goal from here."}
            return Suggestion(reply.do, reason, text[reply.do])
        do = "click" if reply.do == "workflow" else reply.do
        element = shown.element(reply.target, anonymizer.restore(reply.label))
        proposed = propose_action(do, element, value, shown.snapshot, self._context.teaching.secrets, by_person=False)
        return Suggestion("step", reason, proposed=proposed)
