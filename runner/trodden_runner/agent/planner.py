"""Asks the model what to do next, and keeps it from repeating what has failed.

The model makes one decision at a time: which of a few likely elements, and then, for a field, which value. If none will
do, it is shown the whole page and may propose any step.
"""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, create_model

from trodden_runner.agent import memory
from trodden_runner.agent.context import AgentContext
from trodden_runner.agent.memory import Offer
from trodden_runner.agent.proposed_action import ProposedAction, propose_action, usual_verb
from trodden_runner.agent.shortlist import shortlist
from trodden_runner.llm.asking import brief, one_of
from trodden_runner.llm.client import Unusable
from trodden_runner.llm.outline import Line, Outline, line_of, outline, outline_of
from trodden_runner.ports import Verb
from trodden_runner.teach.builder.naming import is_secret_field
from trodden_taskgraph.errors import ModelError
from trodden_taskgraph.format.page import PageTree
from trodden_taskgraph.page import blockers
from trodden_taskgraph.search.recall import Recalled
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import plain

REMEMBERED = 25  # how many of the latest steps the model is shown
SHORT_TEXTS = 600  # characters of the page's messages and prose that go with the short list
MOST_PICKS = 3  # a field that the goal has no value for leaves the short list, and the model picks again
REACHED, OTHER = "goal reached", "something else"


def _as_number(given: object) -> object:
    return (given.strip("[] ") or 0) if isinstance(given, str) else given


Number = Annotated[int, BeforeValidator(_as_number)]


class Pick(BaseModel, coerce_numbers_to_str=True):
    """One of the short list's elements, a workflow, `REACHED` or `OTHER`."""

    label: str = ""
    target: Number = 0
    reason: str = brief(50)  # last, since a small model that plans first picks for a later page


class Value(BaseModel, coerce_numbers_to_str=True):
    value: str


class Reply(BaseModel, coerce_numbers_to_str=True):
    """Any step, on the whole page."""

    reason: str = brief(90)
    do: Literal[Verb, "workflow", "answer", "done", "stuck"]
    label: str = ""
    target: Number = 0
    value: str = ""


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
        self._rejected: list[LiveElement] = []  # since the last step; they stay off the short list
        self._committed = False  # by the last step
        self.outline: Outline | None = None  # as much of the page as the model may see

    def note_failure(self, kind: Literal["rejected", "failed"], suggestion: Suggestion, hint: str = "") -> None:
        if hint or suggestion.kind != "stuck":
            self._failed_attempts.append(FailedAttempt(kind, suggestion.line(), template.escape(hint)))
        self._workflows = [one for one in self._workflows if one is not suggestion.offer]
        # With a field, it may be only the value that was wrong.
        if kind == "rejected" and (step := suggestion.proposed) and step.element and not step.value:
            self._rejected.append(step.element)
        self._tried = {} if hint else self._tried

    def note_progress(self, suggestion: Suggestion | None, committed: bool = False) -> None:
        """Forgets the failed attempts, except the last one with a hint, since a hint may apply to several steps."""
        self._failed_attempts = [one for one in self._failed_attempts if one.hint][-1:]
        self._rejected, self._committed = [], committed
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

    async def _ask(self, whole: Outline, offers: list[Offer], picture: bytes | None) -> Suggestion:
        context, teaching = self._context, self._context.teaching
        in_goal = template.names(teaching.goal)
        facts = {
            "goal": teaching.goal,
            "values": [name for name in (*teaching.named, *teaching.secrets) if name not in in_goal],
            "examples": self._examples,
            "history": context.approved.history[-REMEMBERED:],
            "workflows": offers,
            "failed_attempts": self._failed_attempts[-4:],
        }
        # The person's words decide which parts of a row are masked.
        for text in (teaching.goal, *(one.hint for one in self._failed_attempts[-4:])):
            context.asker.anonymizer.said(text)
        if suggestion := await self._from_shortlist(whole.snapshot, facts, offers, picture):
            return suggestion
        label = one_of([*self._titles(offers), *self._labels(whole)])
        shape = create_model("Reply", __base__=Reply, label=(str, label))
        accept = partial(self._to_suggestion, shown=whole, offers=offers)
        return await context.asker.ask("next_step", facts | {"outline": whole}, shape, accept, picture)

    def _labels(self, shown: Outline) -> list[str]:
        anonymizer = self._context.asker.anonymizer
        return [(anonymizer.content if line.is_data else anonymizer.label)(line.name) for line in shown.lines]

    def _titles(self, offers: list[Offer]) -> list[str]:
        return [self._context.asker.anonymizer.taught_data(one.title) for one in offers]

    def _reason(self, said: str) -> str:
        return " ".join(self._context.asker.anonymizer.restore(said).split())[:300]

    async def _from_shortlist(
        self, page: Snapshot, facts: dict[str, Any], offers: list[Offer], picture: bytes | None
    ) -> Suggestion | None:
        """Returns None if the model wants the whole page."""
        context, valueless = self._context, list[LiveElement]()
        about = " ".join((context.goal, *(one.hint for one in self._failed_attempts)))
        done = [line for entry in context.approved.history for line in entry.lines]
        characters = min(SHORT_TEXTS, context.asker.model.endpoint.page_characters // 4)
        for _ in range(MOST_PICKS):
            listed = shortlist(page, about, done, [*self._rejected, *valueless])
            if not (listed.candidates or offers or done):
                return None
            shown = outline_of(page, about, characters, listed.candidates)
            filled = [line_of(one, placed=False) for one in listed.filled[-REMEMBERED:]]
            filled = [replace(line, options=()) for line in filled]
            asked = facts | {"outline": shown, "filled": filled, "committed": self._committed, "field": None}
            label = one_of([*self._titles(offers), *self._labels(shown), *[REACHED] * bool(done), OTHER])
            shape = create_model("Pick", __base__=Pick, label=(str, label))
            accept = partial(self._picked, shown=shown, offers=offers)
            reason, picked = await context.asker.ask("pick", asked, shape, accept, picture)
            if not isinstance(picked, LiveElement):
                return picked and replace(picked, reason=reason)
            if proposed := await self._action_on(picked, shown, asked, picture):
                return Suggestion("step", reason, proposed=proposed)
            valueless.append(picked)
        return None

    def _picked(self, pick: Pick, shown: Outline, offers: list[Offer]) -> tuple[str, LiveElement | Suggestion | None]:
        """The label decides, since small models often get numbers wrong. The number tells equal labels apart."""
        reason, label = self._reason(pick.reason), plain(pick.label)
        named = [one for one, own in zip(shown.elements, self._labels(shown), strict=True) if plain(own) == label]
        numbered = shown.element(pick.target)
        if numbered in named:
            return reason, numbered
        if label in (REACHED, OTHER):
            return reason, Suggestion("done") if label == REACHED else None
        for offer, title in zip(offers, self._titles(offers), strict=True):
            if plain(title) == label:
                return reason, Suggestion("workflow", offer=offer)
        if element := named[0] if label and named else numbered:
            return reason, element
        raise Unusable(f"'label' is none of those listed, nor '{REACHED}' or '{OTHER}'")

    async def _action_on(
        self, element: LiveElement, shown: Outline, facts: dict[str, Any], picture: bytes | None
    ) -> ProposedAction | None:
        """Returns what is usually done to such an element, or None if that needs a value and the goal has none."""
        asker, secrets, do = self._context.asker, self._context.teaching.secrets, usual_verb(element)
        only_secret = element.attributes.get("type") == "password" and len(secrets) <= 1
        if do not in ("fill", "choose") or only_secret:
            return propose_action(do, element, "", shown.snapshot, secrets, by_person=False)

        def accept(answer: Value) -> ProposedAction | None:
            value = asker.anonymizer.restore(answer.value)
            if not (value.strip() or is_secret_field(element)):
                return None
            return propose_action(do, element, value, shown.snapshot, secrets, by_person=False)

        line = shown.lines[shown.elements.index(element)]
        return await asker.ask("pick", facts | {"field": replace(line, number=0)}, Value, accept, picture)

    def _to_suggestion(self, reply: Reply, shown: Outline, offers: list[Offer]) -> Suggestion:
        anonymizer = self._context.asker.anonymizer
        reason, value = self._reason(reply.reason), anonymizer.restore(reply.value)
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
