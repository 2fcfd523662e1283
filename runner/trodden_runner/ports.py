"""What the runner needs from outside: a person to ask, and somewhere to report progress."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from trodden_taskgraph.format.step import Variant
from trodden_taskgraph.format.version import Parameter, Version
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Stop

StepStatus = Literal["done", "repaired", "skipped", "checked", "later", "stopped", "in-doubt"]


@dataclass(frozen=True)
class Progress:
    step: int  # 0 for news that is about no step
    steps: int  # 0 while that is not known
    text: str
    state: StepStatus
    detail: str = ""


Events = Callable[[Progress], None]

# Which steps are put to a person, besides those that the rules stop or that commit for the first time.
Ask = Literal["always", "predicted", "never"]


@dataclass(frozen=True)
class Hint:
    """Somebody else's repair of a step."""

    id: str
    variant: Variant
    vouched: bool = False  # approved by the task's owner, whom this user has chosen to trust


async def no_hints(index: int = 0) -> Sequence[Hint]:
    return ()


Choice = Literal[
    "accept",  # go ahead as the page now is
    "pick",  # the target is one of the question's candidates
    "follow",  # one of the question's ways leads to the target
    "point",  # the person will click the target in the window
    "lead",  # the person will click something that leads to the target
    "take-over",  # the person will do the step
    "retry",
    "window",  # start again, in a window that the person can see
    "send",  # a teaching's commit
    "send-all",  # and its later ones, without a question
    "hold",  # keep it back, and end the teaching with that step
    "worked",  # the first reply to a commit that was held back means success
    "failed",
    "unsure",
    "stop",
]


@dataclass(frozen=True)
class Question:
    step: int
    text: str
    stop: Stop
    choices: tuple[Choice, ...]
    candidates: tuple[str, ...] = ()
    ways: tuple[str, ...] = ()  # the page's links and menus, for a person who cannot see it
    picture: bytes | None = field(default=None, repr=False)  # and the page itself


@dataclass(frozen=True)
class Answer:
    choice: Choice
    candidate: int = 0
    given: bool = True  # false if nobody answered in time


@dataclass(frozen=True)
class Draft:
    """A task that is not stored yet, and the values it was taught with."""

    version: Version
    defaults: dict[str, str]
    unkept: dict[str, str] = field(
        default_factory=dict, repr=False
    )  # its secrets and dates, which never become defaults
    approved: bool = False  # each step has been, as it was taken
    guessed: frozenset[int] = frozenset()  # the indexes of steps that are commits only by their label, as none follows
    chosen: frozenset[str] = frozenset()  # the defaults that the user has set, if the task is a stored one

    @classmethod
    def of(cls, version: Version, values: Mapping[str, str]) -> "Draft":
        kinds = {one.name: one.kind for one in version.parameters if one.name in values}
        unkept = {name: values[name] for name, kind in kinds.items() if kind in ("secret", "date")}
        return cls(version, {name: values[name] for name in kinds if name not in unkept}, unkept)

    @property
    def values(self) -> dict[str, str]:
        return self.defaults | self.unkept

    @property
    def run_defaults(self) -> dict[str, str]:
        return self.version.usable_defaults(self.defaults, self.chosen)


Verb = Literal["click", "fill", "choose", "tick", "untick", "press", "hover", "open", "back", "read"]


@dataclass(frozen=True)
class Edit:
    """A step, as a person sees it and may change it."""

    do: Verb
    element: int | None = None  # an index of the proposal's elements
    value: str = ""


@dataclass(frozen=True)
class Proposal:
    """What the agent would do next. With "stuck" it has nothing to propose, and `text` says why."""

    kind: Literal["step", "workflow", "task", "answer", "done", "stuck"]
    number: int
    text: str
    reason: str = ""
    commit: bool = False
    warnings: tuple[str, ...] = ()
    details: tuple[str, ...] = ()  # a workflow's steps, or what a commit would send
    step: Edit | None = None
    values: Mapping[str, str] = field(default_factory=dict)  # a workflow's or a task's, secrets aside
    elements: tuple[LiveElement, ...] = field(default=(), repr=False)
    visible: bool = False  # the person can point, and take over
    spent: str = ""
    doubt: str = ""  # why the predictor asks

    @property
    def approvable(self) -> bool:
        return self.kind != "stuck" and all(self.values.values())

    @property
    def needs_person(self) -> bool:
        """Whether a yes that was given beforehand is not enough."""
        return self.commit or bool(self.warnings) or self.kind == "stuck"


@dataclass(frozen=True)
class Decision:
    choice: Literal["approve", "edit", "reject", "point", "take-over", "finish", "pause", "discard"]
    hint: str = ""
    step: Edit | None = None
    values: Mapping[str, str] = field(default_factory=dict)


class Person(Protocol):
    @property
    def present(self) -> bool: ...

    async def supply(self, parameter: Parameter) -> str | None:
        """A value that the run was not given."""

    async def confirm(self, question: str) -> bool: ...

    async def decide(self, question: Question) -> Answer: ...

    async def approve(self, proposal: Proposal) -> Decision: ...

    async def wait(self, instruction: str) -> None:
        """Returns when the person says that they have done it."""

    async def review(self, draft: Draft) -> Draft | None:
        """The draft as the person approves it, or None."""


class Unattended:
    """An unattended run: it stops wherever a person would be asked."""

    present = False

    async def supply(self, parameter: Parameter) -> str | None:
        return None

    async def confirm(self, question: str) -> bool:
        return False

    async def decide(self, question: Question) -> Answer:
        return Answer("stop")

    async def approve(self, proposal: Proposal) -> Decision:
        return Decision("pause")

    async def wait(self, instruction: str) -> None:
        return None

    async def review(self, draft: Draft) -> Draft | None:
        return None


class PreApproved(Unattended):
    """Someone who has said yes beforehand to every step that is taught."""

    async def confirm(self, question: str) -> bool:
        return True

    async def review(self, draft: Draft) -> Draft | None:
        return draft
