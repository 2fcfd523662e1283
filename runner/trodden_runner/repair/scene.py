"""What a rung of the ladder is given, and what it may answer."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence, Set
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Literal, Protocol

from trodden_runner.browser.actor import PageActor
from trodden_runner.browser.errors import PageError
from trodden_runner.browser.reader import PageReader
from trodden_runner.ports import Hint, no_hints
from trodden_runner.traffic.guard import NetworkGuard, Permit
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.format.step import Move, Step, Variant
from trodden_taskgraph.format.version import StepNode
from trodden_taskgraph.match import embedding
from trodden_taskgraph.match.grounds import MatchContext
from trodden_taskgraph.match.query import FIELDS, Query, bind
from trodden_taskgraph.match.refill import refill
from trodden_taskgraph.match.relocate import Match, Miss, relocate
from trodden_taskgraph.page.diff import Change, can_be_seen, diff
from trodden_taskgraph.snapshot import Capture, LiveElement, Snapshot
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text.words import means_continue, plain

if TYPE_CHECKING:
    from trodden_runner.repair.model import Adviser

CLAIMS = 12  # how many of the steps to come may have their field on this page

Source = Literal["local", "crowd", "model", "person"]


@dataclass(frozen=True)
class Found:
    """The step's target. With a `variant`, that stored variant was followed as it is."""

    element: LiveElement
    reason: str
    variant: Variant | None = None
    confidence: float = 1.0
    on_probation: bool = False
    source: Source = "local"
    hint: Hint | None = None
    on_their_word: bool = False  # this runner's own matching would not have chosen it


@dataclass(frozen=True)
class Skip:
    """This look of the site has no such step."""

    reason: str


@dataclass(frozen=True)
class Later:
    """Another step comes first on this look of the site."""

    first: int


class Moved(Enum):
    """The page was changed; the ladder is climbed again."""

    ON = "on"


Result = Found | Skip | Later | Moved | None


@dataclass(frozen=True)
class MoveMade:
    do: Literal["click", "hover", "escape"]
    capture: Capture | None = None
    known: Move | None = None  # the stored move that it repeats
    row: tuple[str, ...] | None = None  # where it is known which row it was made in


@dataclass
class Trail:
    """How far a hint's moves have been followed."""

    hint: Hint
    moves_before: int
    next_move: int = 0
    pages: int = 0  # how many pages back it began


@dataclass
class Scene:
    node: StepNode
    values: Mapping[str, str]
    reader: PageReader
    actor: PageActor
    guard: NetworkGuard
    upcoming: Sequence[tuple[int, StepNode]] = ()
    filled: Sequence[LiveElement] = ()  # the fields filled since a form was last sent
    typed: Collection[str] = ()  # and the templates of their values
    refusal: Callable[[Snapshot], Stop | None] = lambda _: None  # the site's complaint about the last form
    tied: LiveElement | None = None  # a field just filled, whose form the taught target belonged to
    picked: bool = False
    shared: Callable[[], Sequence[Variant]] = tuple  # this step's variants from the rest of the graph
    hints: Callable[[], Awaitable[Sequence[Hint]]] = no_hints
    secrets: Set[str] = frozenset()  # their names
    unpruned: bool = False  # even the first look takes in every control
    adviser: "Adviser | None" = None
    questions: int = 0  # that it was asked
    advised: Snapshot | None = None  # the page on which its word was first followed
    trail: Trail | None = None
    hints_tried: dict[str, Literal["astray", "unused"]] = field(default_factory=dict)
    snapshot: Snapshot = field(default_factory=Snapshot)
    moves: list[MoveMade] = field(default_factory=list)
    tried: set[str] = field(default_factory=set)
    miss: Miss | None = None
    obstacle: Stop | None = None  # the target is there, but cannot be used
    change: Change | None = None
    thorough: bool = False  # look into frames and at the prose too
    rested: Snapshot | None = None  # the page as the last move left it, which need not come to rest a second time
    inherited: Mapping[str, LiveElement] = field(default_factory=dict)  # a menu item's ref, and the button it came from

    def __post_init__(self) -> None:
        self._queries: dict[int, tuple[Variant, Query]] = {}  # holding the variant keeps its id its own
        self._refilled: dict[int, tuple[Snapshot, Query]] = {}
        self.pruned = False
        self._tied_now: LiveElement | None = None

    @property
    def step(self) -> Step:
        return self.node.step

    @property
    def query(self) -> Query:
        return self.query_for(self.node.taught)

    def query_for(self, variant: Variant, step: Step | None = None) -> Query:
        if id(variant) not in self._queries:
            self._queries[id(variant)] = (variant, Query.of(step or self.step, variant, self.values, self.picked))
        query = self._queries[id(variant)][1]
        seen, refilled = self._refilled.get(id(variant), (None, None))
        if refilled is None or (seen is not self.snapshot and refilled is not query):
            refilled = refill(query, self.snapshot)
            self._refilled[id(variant)] = (self.snapshot, refilled)
        return refilled

    def find_aside(self, element: Element, row: tuple[str, ...]) -> LiveElement | None:
        """An element that is not the step's taught target, if the page shows it as it was."""
        return diff(refill(Query.aside(element, row, self.values), self.snapshot), self.snapshot).element

    async def glance(self) -> Snapshot:
        """A look at only what the stored variants depend on. On an unchanged page it is the only one."""
        targets = [self.query_for(variant).element for variant in self.node.variants]
        # Without a form, what a commit depends on has no edge.
        whole = self.query.wants_content or self.query.need == "read" or any(one.role == "clickable" for one in targets)
        whole = whole or (self.step.effect not in ("read", "input") and not all(one.sends for one in targets))
        whole = whole or any(one.target and gaps.GAP.search(one.target.element.title) for one in self.node.variants)
        return await self.read_page(
            None if whole or self.unpruned or self.thorough or self.node.taught.tree.terms else targets
        )

    async def read_page(self, only: Sequence[Element] | None = None) -> Snapshot:
        content = (self.query_for(variant).wants_content for variant in self.node.variants)
        framed = (variant.target.element.frame for variant in self.node.variants if variant.target)
        commits = self.step.effect == "commit"
        snapshot = await self.reader.read_page(
            only=only,
            content=next(filter(None, content), ""),
            read=self.query.need == "read",
            notes=self.thorough
            or self.step.effect in ("commit", "session")
            or self.query.element.submits
            or means_continue(self.query.element.title),
            frames=self.thorough or any(framed),
            blur=commits and self.step.action.do == "click" and self.query.element.role != "option",
        )
        self.pruned = only is not None
        if self.inherited:
            snapshot = snapshot.replace(elements=tuple(map(self._with_origin, snapshot.elements)))
        self.snapshot = snapshot
        self._tied_now = snapshot.again(self.tied) if self.tied else None
        return snapshot

    def _with_origin(self, element: LiveElement) -> LiveElement:
        """A menu is often drawn far from its row, but still belongs to it."""
        opener = self.inherited.get(element.ref)
        has_own_row = element.role in FIELDS and bool(element.columns)
        if opener and opener.listed and not has_own_row:
            return element.replace(nearby=opener.nearby, columns=opener.columns, listed=True)
        return element

    async def settle(self) -> Snapshot:
        return await self.reader.settle(self.read_page)

    def follow(self, variants: Sequence[Variant] | None = None) -> Found | None:
        """The target, if the page still offers it as one of the variants has it."""
        for variant in self.node.variants if variants is None else variants:
            change = diff(self.query_for(variant), self.snapshot)
            if change.element and not self._in_form(change.element):
                change = Change("significant", "its namesake is not in the form that was just filled")
            if variant is self.node.taught or change.element:
                self.change = change
            if change.element:
                return Found(change.element, change.reason, variant, on_probation=variant.on_probation)
        return None

    def _in_form(self, element: LiveElement) -> bool:
        field = self._tied_now
        if field is None or not field.shown or element.role in FIELDS or element.document != field.document:
            return True
        return (not field.layer or element.layer == field.layer or element.region == "menu") and (
            not (element.submits and field.group) or element.shares_form(field)
        )

    def visible(self) -> list[LiveElement]:
        """What the target could be. Two steps never claim one field, be the other done or still to come."""
        own = plain(self.query.element.title)
        later = (node.step.target for _, node in self.upcoming[:CLAIMS] if node.step.target)
        wanted = {(meaning.role, plain(bind(meaning.name, self.values))) for meaning in later}
        filled = {one.ref for one in self.filled} if self.query.need in ("type", "choose", "tick") else set()

        def claimed(one: LiveElement) -> bool:
            title = plain(one.title)
            return (
                one.role in FIELDS
                and title != own
                and (one.ref in filled or (title != "" and (one.role, title) in wanted))
            )

        seen = (one for one in self.snapshot.elements if can_be_seen(self.query, one))
        return [one for one in seen if self._in_form(one) and not claimed(one)]

    def match(self, candidates: Sequence[LiveElement] | None = None, query: Query | None = None) -> Match | Miss:
        filled = [one for one in self.filled if self.snapshot.by_ref(one.ref)]
        setting = MatchContext(query or self.query, self.snapshot, filled)
        pool = self.visible() if candidates is None else candidates
        result = relocate(setting, pool)
        # The model takes a second to load, so it is asked only about labels that words could not settle.
        if isinstance(result, Miss) and result.undecided and (embedder := embedding.load()):
            return relocate(setting, pool, embedder)
        return result

    def offers(self, node: StepNode) -> bool:
        """Whether another step's target is on the page now."""
        if not node.step.target:
            return False
        queries = [self.query_for(variant, node.step) for variant in node.variants]
        if any(diff(query, self.snapshot).element for query in queries):
            return True
        shown = [one for one in self.snapshot.elements if one.shown]
        return isinstance(self.match(shown, queries[0]), Match)

    async def move(
        self,
        do: Literal["click", "hover", "escape"],
        element: LiveElement | None = None,
        *,
        known: Move | None = None,
        permit: Permit | None = None,
        row: tuple[str, ...] | None = None,
    ) -> bool:
        """Makes a move with writes blocked, and notes it. False if it could not be made or tried to write."""
        self.guard.permit = permit or Permit(wary=True)
        exchanges = self.reader.window.traffic.exchanges
        mark, tabs = len(exchanges), len(self.reader.window.opened)
        # Once a new move has shown the target as it was stored, there is nothing more to wait for.
        capture, awaited = None, known is not None or self.follow() is None
        try:
            if element is None:
                await self.actor.press("Escape")
            else:
                self.tried.add(f"{do} {element.ref}")
                if not (await self.reader.reach(element)).clear and do == "click":
                    return False
                capture = None if known else await self.reader.capture(self.snapshot, element)
                await (self.actor.click(element) if do == "click" else self.actor.hover(element))
        except PageError:
            return False
        self.rested = await self.reader.settle(self.read_page, lambda _: awaited and self.follow())
        window = self.reader.window
        held = (one for one in exchanges[mark:] if one.blocked and one.is_document)
        if any(one.is_write or window.is_tab_request(one) for one in held) or len(window.opened) > tabs:
            return False
        self.moves.append(MoveMade(do, capture, known, row))
        return True

    def untried(self, do: str, elements: Sequence[LiveElement]) -> list[LiveElement]:
        return [one for one in elements if f"{do} {one.ref}" not in self.tried]

    def once(self, what: str) -> bool:
        """True the first time that it is asked about this on the present page."""
        key = f"{what} {self.snapshot.document}"
        first = key not in self.tried
        self.tried.add(key)
        return first


class Rung(Protocol):
    async def __call__(self, scene: Scene) -> Result: ...
