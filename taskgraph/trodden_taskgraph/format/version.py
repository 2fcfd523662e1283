"""A version is a whole task at one point of its history."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from trodden_taskgraph import limits
from trodden_taskgraph.format.actions import Drag, Fill, Open, Read, Upload
from trodden_taskgraph.format.base import Frozen, Name, Template, names_in
from trodden_taskgraph.format.step import RequestShape, Step, Variant

Origin = Annotated[str, Field(pattern=r"^https?://[A-Za-z0-9._:\[\]-]+$")]


class Parameter(Frozen):
    name: Name
    kind: Literal["text", "date", "choice", "file", "secret"] = "text"
    slots: tuple[Name, ...] = ()  # the only origins that a secret may reach
    one_time: bool = False  # a secret that is a second factor's code, or the seed that makes it


class Outcome(Frozen):
    """The sign of success. With none, the steps' own checks are all there is."""

    message: Template = ""
    heading: Template = ""
    url: Template = ""
    frame: tuple[Template, ...] = ()  # where the message stood; only exported scripts need to know
    exact: bool = False  # a person wrote the message, so no rewording of it passes
    harmless: tuple[Template, ...] = ()  # lines that sound like errors, but were there when it worked


class StepNode(Frozen):
    """Tagged, so that a body can come to hold other kinds of node."""

    node: Literal["step"]
    step: Step
    variants: Annotated[tuple[Variant, ...], Field(min_length=1, max_length=limits.VARIANTS_PER_STEP)]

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
    viewport: tuple[Annotated[int, Field(ge=100, le=8000)], Annotated[int, Field(ge=100, le=8000)]] = (
        1280,
        720,
    )
    parameters: Annotated[tuple[Parameter, ...], Field(max_length=limits.PARAMETERS)] = ()
    outcome: Outcome = Outcome.model_construct()
    safe_writes: tuple[RequestShape, ...] = ()  # what the site sent by itself while it was taught
    body: Annotated[tuple[StepNode, ...], Field(min_length=1, max_length=limits.STEPS)]

    @property
    def secrets(self) -> tuple[Parameter, ...]:
        return tuple(parameter for parameter in self.parameters if parameter.kind == "secret")

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(name for node in self.body for name in outputs_of(node.step))

    @property
    def decisive(self) -> int:
        """The index of the step after which the outcome is checked: the last commit, or else the last deed."""
        steps = [node.step for node in self.body]
        commits = [index for index, step in enumerate(steps) if step.effect == "commit"]
        deeds = [index for index, step in enumerate(steps) if step.action.do not in ("read", "assert", "close-tab")]
        return (commits or deeds or [0])[-1]

    @model_validator(mode="after")
    def _references_resolve(self) -> Self:
        if "main" not in self.site:
            raise ValueError("'site' needs a slot named 'main'")
        kinds = {parameter.name: parameter.kind for parameter in self.parameters}
        declared = [*(parameter.name for parameter in self.parameters), *self.outputs]
        if len(set(declared)) < len(declared):
            twice = next(name for name in declared if declared.count(name) > 1)
            raise ValueError(f"the name '{twice}' is declared twice")
        known, secrets = set(kinds), {secret.name for secret in self.secrets}
        for number, node in enumerate(self.body, 1):
            action = node.step.action
            if unknown := names_in(action) - known:
                raise ValueError(f"step {number} uses {{{min(unknown)}}}, which nothing before it provides")
            if not isinstance(action, Fill | Open) and names_in(action) & secrets:
                raise ValueError(f"step {number} uses a secret, which can only be typed or be in an address")
            if isinstance(action, Upload) and any(kinds.get(name) != "file" for name in action.files):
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


def outputs_of(step: Step) -> list[str]:
    read = [step.action.output] if isinstance(step.action, Read) else []
    return [*read, step.download] if step.download else read
