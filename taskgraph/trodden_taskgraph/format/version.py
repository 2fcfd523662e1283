"""A version is a whole task at one point of its history."""

from collections import Counter
from collections.abc import Mapping, Set
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from trodden_taskgraph import limits
from trodden_taskgraph.format.actions import Call, Drag, Open
from trodden_taskgraph.format.base import Frozen, Name, Template, names_in, once_per_model
from trodden_taskgraph.format.blocks import Block, Each
from trodden_taskgraph.format.contract import Contract
from trodden_taskgraph.format.step import RequestShape, Step, Variant
from trodden_taskgraph.text.dates import LAYOUT
from trodden_taskgraph.text.fresh import LONGEST, MAKERS, PART

Origin = Annotated[str, Field(pattern=r"^https?://[A-Za-z0-9._:\[\]-]+$")]
Pixels = Annotated[int, Field(ge=100, le=8000)]
Layout = Annotated[str, Field(pattern=f"^{LAYOUT}$", max_length=20)]


class Parameter(Frozen):
    name: Name
    kind: Literal["text", "number", "date", "choice", "file", "secret"] = "text"
    # A number's decimal mark, or a date's layout: two if the taught date could be read both ways.
    written: Annotated[tuple[Layout, ...], Field(max_length=2)] = ()
    language: Annotated[str, Field(pattern="^[a-z]{0,3}$")] = ""  # of a month's name, if not English
    slots: tuple[Name, ...] = ()  # the only origins that a secret may reach
    one_time: bool = False  # a secret that is a second factor's code, or the seed that makes it
    required: bool = False  # each run must be given a value that is not blank; only a check uses the taught one
    # False if the user named it while teaching: the taught value is then an example, and no default. Format 1 has None.
    uses_taught: bool | None = None
    fresh: Annotated[str, Field(max_length=LONGEST)] = ""  # the pattern from which each run generates a new value

    @model_validator(mode="after")
    def _can_be_fresh(self) -> Self:
        if self.fresh and (self.kind not in ("text", "number", "secret") or not PART.search(self.fresh)):
            raise ValueError(f"only a text, number or secret can be fresh, by one of {', '.join(MAKERS)}")
        return self


class Outcome(Frozen):
    """The sign of success. With none, the steps' own checks are all there is."""

    message: Template = ""
    heading: Template = ""
    url: Template = ""
    frame: tuple[Template, ...] = ()  # the frame that showed the message; only exported scripts use it
    exact: bool = False  # the user wrote the message, so a reworded one does not pass
    harmless: tuple[Template, ...] = ()  # lines that sound like errors, but were there when it worked


class StepNode(Frozen):
    node: Literal["step"]
    step: Step
    variants: Annotated[tuple[Variant, ...], Field(min_length=1, max_length=limits.VARIANTS_PER_STEP)]
    # The taught one comes first. They are not part of the variants, since a site's API and its pages change apart.
    contracts: Annotated[tuple[Contract, ...], Field(max_length=limits.VARIANTS_PER_STEP)] = ()
    within: Annotated[tuple[Block, ...], Field(max_length=limits.BLOCKS_DEEP)] = ()  # outermost first
    outcome: Outcome | None = None  # set on a step that ends a branch

    @property
    def taken(self) -> list[str]:
        """The loop variables that the enclosing loops provide to this step."""
        return [name for block in self.within if isinstance(block, Each) for name in block.take]

    @property
    def taught(self) -> Variant:
        """The variant that a person approved. Every repair is judged against it."""
        return self.variants[0]

    @property
    def approved(self) -> tuple[Variant, ...]:
        return (self.taught, *(variant for variant in self.variants[1:] if variant.approved))

    @property
    def latest(self) -> Variant:
        return self.variants[-1]

    @model_validator(mode="after")
    def _variants_fit_step(self) -> Self:
        for variant in self.variants:
            if self.step.target and not variant.target:
                raise ValueError("a variant lacks the target that its step needs")
            if isinstance(self.step.action, Drag) and not variant.onto:
                raise ValueError("a variant of a drag lacks 'onto'")
        return self


class Version(Frozen):
    parent: str | None = None
    site: dict[Name, Origin]  # each slot's origin when taught
    viewport: tuple[Pixels, Pixels] = (1280, 720)
    parameters: Annotated[tuple[Parameter, ...], Field(max_length=limits.PARAMETERS)] = ()
    outcome: Outcome = Outcome.model_construct()
    safe_writes: tuple[RequestShape, ...] = ()  # only from format 1; now a contract has them, as its background
    body: Annotated[tuple[StepNode, ...], Field(min_length=1, max_length=limits.STEPS)]

    @property
    def secrets(self) -> tuple[Parameter, ...]:
        return tuple(parameter for parameter in self.parameters if parameter.kind == "secret")

    @property
    def named(self) -> set[str]:
        """The parameters whose taught value is no default. Where the task does not say, those that pick a record."""
        unsaid = {one.name for one in self.parameters if one.uses_taught is None}
        named = {one.name for one in self.parameters if one.uses_taught is False}
        return named | (unsaid and unsaid & self.picking)

    @property
    def picking(self) -> set[str]:
        """The names that choose which record a step acts on."""
        return {name for node in self.body for name in _picking(node)}

    def usable_defaults(self, values: Mapping[str, str], chosen: Set[str] = frozenset()) -> dict[str, str]:
        """Those of the stored values that a real run may fall back on. `chosen` are the user's own defaults."""
        needed = {one.name for one in self.parameters if one.required} | (self.named - chosen)
        return {name: value for name, value in values.items() if name not in needed}

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(name for node in self.body for name in outputs_of(node.step))

    @property
    def is_plain(self) -> bool:
        """Whether the task is a plain sequence of steps, with no block and no call."""
        return not any(node.within or isinstance(node.step.action, Call) for node in self.body)

    @property
    def asserts_result(self) -> bool:
        return any(node.step.action.do == "assert" for node in self.body[self.outcome_index :])

    @property
    def outcome_index(self) -> int:
        """The index of the step that the outcome follows: the last commit, or else the last change to the page."""
        steps = [node.step for node in self.body]
        commits = [index for index, step in enumerate(steps) if step.effect == "commit"]
        changes = [n for n, step in enumerate(steps) if step.action.changes_page and step.action.do != "close-tab"]
        return (commits or changes or [0])[-1]

    @model_validator(mode="after")
    def _references_resolve(self) -> Self:
        if "main" not in self.site:
            raise ValueError("'site' needs a slot named 'main'")
        kinds = {parameter.name: parameter.kind for parameter in self.parameters}
        outputs = self.outputs
        declared = Counter([*(parameter.name for parameter in self.parameters), *outputs])
        if twice := next((name for name, count in declared.items() if count > 1), None):
            raise ValueError(f"the name '{twice}' is declared twice")
        known, secrets = set(kinds), {secret.name for secret in self.secrets}
        for number, node in enumerate(self.body, 1):
            action = node.step.action
            self._check_blocks(number, node, known, secrets, outputs)
            if unknown := names_in((action, node.step.credentials)) - known - set(node.taken):
                raise ValueError(f"step {number} uses {{{min(unknown)}}}, which nothing before it provides")
            if not action.may_hold_secrets and names_in(action) & secrets:
                raise ValueError(
                    f"step {number} uses a secret, which can only be typed or be in an address. Leave that step out"
                )
            if any(kinds.get(name) != "file" for name in action.file_parameters()):
                raise ValueError(f"step {number} uploads something that is not a file parameter")
            if isinstance(action, Open):
                for page in (action.page, *(variant.page for variant in node.variants)):
                    if page.slot not in self.site or not page.url.startswith("/"):
                        raise ValueError(f"step {number} must open a path, starting with '/', on a slot of 'site'")
            known.update(outputs_of(node.step))
        for secret in self.secrets:
            if set(secret.slots) - set(self.site):
                raise ValueError(f"the secret '{secret.name}' is bound to a slot that 'site' lacks")
        return self

    def _check_blocks(
        self, number: int, node: StepNode, known: set[str], secrets: set[str], outputs: tuple[str, ...]
    ) -> None:
        taken = set[str]()
        for block in node.within:
            if isinstance(block, Each):
                if block.over not in known or block.over not in outputs:
                    raise ValueError(f"step {number} repeats over '{block.over}', which no step before it reads")
                if twice := block.take.keys() & {*known, *taken, *outputs}:
                    raise ValueError(f"the name '{min(twice)}' is declared twice")
                taken |= block.take.keys()
            elif unknown := names_in(block) - (known - secrets) - taken:
                raise ValueError(f"step {number} depends on {{{min(unknown)}}}, which is a secret or is not provided")


def _picking(node: StepNode) -> set[str]:
    """The names in a step's row, link or address. A query counts where it opens a page or selects a list's rows."""
    url, target = node.taught.page.url, node.taught.target
    selects = isinstance(node.step.action, Open) or (target and target.element.listed)
    return names_in((node.step.target, url if selects else url.partition("?")[0]))


def outputs_of(step: Step) -> list[str]:
    return step.action.output_names() + ([step.download] if step.download else [])


def names_needed(node: StepNode) -> set[str]:
    return set(_names_needed(node))


@once_per_model
def _names_needed(node: StepNode) -> set[str]:
    step = node.step
    parts = (step.action, step.target, step.dialogs, step.credentials, node.within)
    return names_in(parts).union(step.action.file_parameters())
