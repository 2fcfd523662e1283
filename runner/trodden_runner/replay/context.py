"""What one run carries from step to step."""

from collections.abc import Awaitable, Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from typing import TYPE_CHECKING, Any

from trodden_anonymizer.redactor import Redactor
from trodden_runner.browser.actor import PageActor
from trodden_runner.browser.reader import PageReader
from trodden_runner.browser.window import Window
from trodden_runner.engine.widgets import Entered, Widgets
from trodden_runner.ports import Events, Hint, Person, no_hints
from trodden_runner.repair.model import Adviser
from trodden_runner.repair.scene import Found, MoveMade, Source
from trodden_runner.replay.downloads import DownloadFolder
from trodden_runner.result import Download, Repair
from trodden_runner.traffic.guard import NetworkGuard
from trodden_runner.traffic.secrets import Secrets
from trodden_taskgraph import limits
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.format.step import Step, Variant
from trodden_taskgraph.format.version import StepNode, Version
from trodden_taskgraph.logins import LogIn, log_ins
from trodden_taskgraph.page.marker import Marker, marked
from trodden_taskgraph.snapshot import Capture, LiveElement, Snapshot
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.store.history.runs import Attempt, Rounds
from trodden_taskgraph.values import typed

if TYPE_CHECKING:
    from trodden_runner.llm.asking import Asker
    from trodden_runner.replay.calling import Caller
    from trodden_runner.replay.foresight import Foresight
    from trodden_runner.replay.forks import Fork


@dataclass
class Budget:
    """One for a run and all the tasks that it calls."""

    left: int = limits.ROUNDS

    def spend(self, rounds: int) -> None:
        self.left -= rounds
        if self.left < 0:
            raise Stop("too-many", f"more than {limits.ROUNDS:,} items to repeat steps for")


@dataclass(frozen=True)
class Job:
    """A version, and everything that one run of it is given."""

    version: Version
    site: Site
    values: dict[str, str]  # parameters and secrets
    person: Person
    events: Events
    filing: DownloadFolder
    dry_run: bool = False
    validation: bool = False  # a dry run that goes as far as its values allow, and whose repairs are kept
    excerpt: bool = False  # more steps follow, so a version with no sign of success has none looked for
    any_text: bool = False  # the text of a record that a parameter picked is not read for new terms
    has_profile: bool = False
    has_session: bool = False  # and the profile is not empty
    greeted: Set[str] = frozenset()  # the parameters whose values the site shows to a user who is logged in
    why_not: Callable[[LogIn], str | None] = lambda _: None  # asked just before a validation run sends a log-in
    spend: Callable[[str, int], int] = lambda _, period: period  # a one-time code's first unused period
    shared: Callable[[Step], Sequence[Variant]] = lambda _: ()
    hints: Callable[[int], Awaitable[Sequence[Hint]]] = no_hints
    asker: Callable[[Redactor], "Asker"] | None = None  # a model, which is kept from those secrets
    rejected: Sequence[tuple[str, Variant]] = ()  # repairs that are not to be made again, each with its step's id
    keep_picture: Callable[[int, bytes], None] | None = None  # of each step's page, by its number
    foresight: "Foresight | None" = None
    journal: Callable[[Sequence[Attempt]], None] = lambda _: None  # durable by the time it returns
    today: date = field(default_factory=date.today)
    taught: Mapping[str, str] = field(default_factory=dict)  # values, as far as they are known here
    rounds: Rounds = field(default_factory=Rounds)
    budget: Budget = field(default_factory=Budget)
    caller: "Caller | None" = None


@dataclass(eq=False)
class Round:
    """A loop's steps, for one item."""

    key: str
    item: dict[str, str]
    ways: list["Way"] = field(default_factory=list)
    outputs: dict[str, Any] = field(default_factory=dict)
    entered: bool = False


@dataclass(eq=False)
class Way:
    """How one step was done in this run. It becomes a variant if the run succeeds and it is a new way."""

    index: int
    node: StepNode
    found: Found | None = None
    capture: Capture | None = None  # of the target, if no stored variant has it
    moves: list[MoveMade] = field(default_factory=list)
    entered: Entered | None = None
    onto: Capture | None = None
    confirm: Capture | None = None
    address: Snapshot | None = None  # where a page has moved to
    opened: Variant | None = None  # the stored variant whose address was opened
    route: str | None = None
    source: Source = "local"
    evidence: dict[str, Any] = field(default_factory=dict)  # for the record
    armed: bool = False  # a commit is on record as being sent
    ended: bool = False
    cleared: bool = False  # a validation run was allowed to send this log-in
    acted: bool = False
    helped: bool = False  # a person was asked
    led: bool = False
    guided: bool = False  # a person showed the way to the target
    hint: Hint | None = None  # the crowd's repair that was followed
    astray: list[str] = field(default_factory=list)  # the ids of those that led nowhere
    rounds: tuple[Round, ...] = ()  # outermost first
    passed: bool = False  # its branch was not taken
    put_off: bool = False  # until the steps that its page does have were done
    new_terms: bool = False  # it stopped at something that a person may accept
    cut_short: str = ""  # why a validation run can go no further

    @property
    def items(self) -> dict[str, str]:
        return {name: value for turn in self.rounds for name, value in turn.item.items()}

    @property
    def followed(self) -> list[Variant]:
        """The stored repairs that it was done by."""
        known = [made.known for made in self.moves if made.known]
        return [
            one
            for one in self.node.variants[1:]
            if one is self.variant or any(move in known for move in one.moves) or one is self.opened
        ]

    @property
    def adapted(self) -> bool:
        return bool(self.followed) or self.variant is not self.node.taught

    @property
    def variant(self) -> Variant:
        return (self.found and self.found.variant) or self.node.taught


class Context:
    def __init__(self, job: Job, window: Window) -> None:
        self.job, self.window = job, window
        self.reader = PageReader(window)
        self.actor = PageActor(self.reader)
        self.widgets = Widgets(self.reader, self.actor)
        self.secrets = Secrets(job.version.secrets, job.values, job.site)
        self.values = {name: value for name, value in job.values.items() if name not in self.secrets.names}
        self.guard = NetworkGuard(job.version, job.site, self.values, self.secrets, job.dry_run)
        window.traffic.gate = self.guard
        self.outputs: dict[str, Any] = {}
        self.entries: list[Way] = []  # the inputs since a form was last sent
        self.before_send: Snapshot | None = None  # the page before the step just done, if that sent a form
        self.held: Callable[[], Stop | None] = lambda: None  # a request of that step that was held back since
        self.picked = False
        self.log_ins = log_ins(job.version)
        self.entering: LogIn | None = None  # sent, and not yet seen to have worked
        self.incomplete = ""  # why a validation run has left a field empty
        self.led = False  # a stranger or a model has steered this run, so it sends only requests that were taught
        self.adviser = Adviser(partial(job.asker, self.secrets.redactor)) if job.asker else None
        self.advised: Snapshot | None = None  # a model has led on from this page, and nothing has borne it out yet
        self.attempts: list[Attempt] = []
        self.downloads: list[Download] = []
        self.repairs_of_calls: list[Repair] = []
        self.forks: list[Fork] = []

    @property
    def with_secrets(self) -> dict[str, str]:
        return self.values | self.secrets.values

    def file(self, output: str, download: Download) -> None:
        self.downloads.append(download)
        self.outputs[output] = self.values[output] = download.path

    def labels(self) -> dict[str, str]:
        """The values, as the name of a file has them."""
        parameters = (one for one in self.job.version.parameters if one.name in self.values)
        values = self.values | {one.name: typed.in_iso(one, self.values[one.name]) for one in parameters}
        return {name: self.secrets.redactor.scrub(value) for name, value in values.items()}

    async def screenshot(self) -> bytes | None:
        return await self.reader.screenshot(self.secrets.values.values(), self.secrets.fields)

    async def outlined(self, target: LiveElement | None) -> bytes | None:
        await self.reader.freeze(target)
        image = await self.screenshot()
        await self.reader.thaw()
        return image

    async def picture(self, way: Way, target: LiveElement | None) -> None:
        """Keeps a screenshot of the step, if the run was asked to."""
        if (keep := self.job.keep_picture) and (image := await self.outlined(target)):
            keep(way.index + 1, image)

    def marker(self) -> Marker:
        version = self.job.version
        choices = {one.name for one in version.parameters if one.kind == "choice"}
        elements = [node.taught.target.element for node in version.body if node.taught.target]
        addresses = [(node.taught.page, node.step.request and node.step.request.path) for node in version.body]
        addressed = names_in((*addresses, *((one.sends, one.attributes.get("href")) for one in elements)))
        return Marker(
            {name: value for name, value in self.values.items() if name not in choices and len(value) > 2},
            {name: value for name, value in self.values.items() if name in addressed},
            lambda text: self.secrets.redactor.scrub(text, marked),
        )
