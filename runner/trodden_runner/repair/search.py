"""The search for one step's target. It is what every repair strategy is given."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from trodden_runner.browser.actor import INPUT_MS, PageActor
from trodden_runner.browser.errors import PageError
from trodden_runner.browser.reader import PageReader
from trodden_runner.engine.observations import Observations
from trodden_runner.ports import Hint, no_hints
from trodden_runner.repair.adviser import Adviser
from trodden_runner.repair.proposals import Found, Route, Way
from trodden_runner.repair.view import PageView
from trodden_runner.traffic.guard import Guard, Permit
from trodden_runner.traffic.requests import is_analytics, only_prepares
from trodden_taskgraph.contract.stored import contract_of
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.format.step import Move, Step, Variant
from trodden_taskgraph.format.version import StepNode
from trodden_taskgraph.language import means_continue
from trodden_taskgraph.match import embedding
from trodden_taskgraph.match.justification import MatchContext
from trodden_taskgraph.match.query import FIELDS, Query, bind
from trodden_taskgraph.match.refill import fill_gaps
from trodden_taskgraph.match.relocate import Match, Miss, relocate
from trodden_taskgraph.match.rows import in_row
from trodden_taskgraph.page.diff import Change, can_be_seen, diff
from trodden_taskgraph.snapshot import Capture, LiveElement, Snapshot
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text.words import plain

STEPS_AHEAD = 12  # how many of the following steps may have their field on this page
Rehearse = Callable[["Search"], Awaitable[Route | None]]


@dataclass(frozen=True)
class MoveMade:
    """A harmless action that was made on the way to the target, such as opening a menu."""

    do: Literal["click", "hover", "escape"]
    capture: Capture | None = None
    known: Move | None = None  # the stored move that it repeats
    row: tuple[str, ...] | None = None  # the row that it was made in, if that is known


def brought_up_by(opener: LiveElement, before: Snapshot, after: Snapshot) -> dict[str, LiveElement]:
    """The opener, by the ref of each element that it has shown, unless that has a row of data of its own."""
    shown = {one.ref for one in before.elements if one.shown}
    new = (one for one in after.elements if one.shown and one.ref not in shown and one.document == opener.document)
    return {one.ref: opener for one in new if not (one.listed and len(one.nearby) > 1)}


def with_opener(snapshot: Snapshot, openers: Mapping[str, LiveElement]) -> Snapshot:
    """A menu is often drawn far from its row, but still belongs to it. `openers` are by the ref of each item."""

    def placed(element: LiveElement) -> LiveElement:
        opener = openers.get(element.ref)
        has_own_row = element.role in FIELDS and bool(element.columns)
        if opener and opener.listed and not has_own_row:
            return element.replace(nearby=opener.nearby, columns=opener.columns, listed=True, row=opener.row)
        return element

    return snapshot.replace(elements=tuple(map(placed, snapshot.elements))) if openers else snapshot


@dataclass
class Search:
    """Reads the page, matches elements and makes harmless moves. It remembers what has been tried for this step."""

    # What the search is given.
    page: PageView  # replaced each time that the page is read
    reader: PageReader
    actor: PageActor
    guard: Guard
    filled: Sequence[LiveElement] = ()  # the fields that have been filled since a form was last sent
    typed: Collection[str] = ()  # the templates of their values
    form_field: LiveElement | None = None  # the last of them, if it was in the target's form when taught
    shared: Callable[[], Sequence[Variant]] = tuple  # this step's variants in the user's other tasks
    hints: Callable[[], Awaitable[Sequence[Hint]]] = no_hints  # the crowd's repairs of this step
    adviser: Adviser | None = None
    rehearse: Rehearse | None = None
    follows_click: bool = False  # the last step was a harmless click, which should have brought up the target
    repeats_target: bool = False  # the last step filled this step's target
    astray: bool = False  # this is not the step's page, so nothing on it counts without a rehearsal
    way: Way | None = None  # how a rehearsal has just done this step
    unpruned: bool = False  # even the first reading takes in every control
    reads_everything: bool = False  # readings take in frames and prose too

    # What it has found out so far.
    moves: list[MoveMade] = field(default_factory=list)
    tried: set[str] = field(default_factory=set)
    miss: Miss | None = None  # why matching last failed
    obstacle: Stop | None = None  # the target is there, but cannot be used
    refusal: Stop | None = None  # why a proposal was not accepted
    change: Change | None = None  # how the page differs from the variant that was last compared
    settled: Snapshot | None = None  # the page after the last move, which need not settle a second time
    inherited: Mapping[str, LiveElement] = field(default_factory=dict)  # by a menu item's ref, the menu's button
    start_url: str = ""  # of the page before the first move
    origin: tuple[str, int] | None = None  # the URL and the number of moves before it began to look around by itself
    rehearsal: str = ""  # why a rehearsal has not helped
    _form_field_now: LiveElement | None = None

    @property
    def node(self) -> StepNode:
        return self.page.node

    @property
    def step(self) -> Step:
        return self.page.step

    @property
    def query(self) -> Query:
        return self.page.query

    @property
    def snapshot(self) -> Snapshot:
        return self.page.snapshot

    def use(self, snapshot: Snapshot) -> None:
        """Goes on from a snapshot that was taken elsewhere."""
        self.page = replace(self.page, snapshot=snapshot)

    def find_other_element(self, element: Element, row: tuple[str, ...]) -> LiveElement | None:
        """Finds a stored element other than the step's target, such as a move's, if it is unchanged."""
        return diff(
            fill_gaps(Query.for_other_element(element, row, self.page.values), self.snapshot), self.snapshot
        ).element

    async def read_pruned(self) -> Snapshot:
        """Reads only what the stored variants depend on. On an unchanged page, this is the only reading."""
        targets = [self.page.query_for(variant).element for variant in self.node.variants]
        # A commit that is in no form may depend on any part of the page.
        whole = self.query.wants_content or self.query.need == "read" or any(one.role == "clickable" for one in targets)
        whole = whole or (self.step.effect not in ("read", "input") and not all(one.sends for one in targets))
        whole = whole or any(one.target and gaps.GAP.search(one.target.element.title) for one in self.node.variants)
        return await self.read_page(
            None if whole or self.unpruned or self.reads_everything or self.node.taught.tree.terms else targets
        )

    @property
    def _may_blur(self) -> bool:
        """Leaving a field shows what the page makes of its value, but may also send a write that is this step's."""
        contract, element = contract_of(self.node), self.query.element
        return element.role != "option" and (contract.partial or (element.submits and len(contract.writes) <= 1))

    async def read_page(self, only: Sequence[Element] | None = None) -> Snapshot:
        content = (self.page.query_for(variant).wants_content for variant in self.node.variants)
        framed = (variant.target.element.frame for variant in self.node.variants if variant.target)
        commits = self.step.effect == "commit"
        snapshot = await self.reader.read_page(
            only=only,
            content=next(filter(None, content), ""),
            read=self.query.need == "read",
            notes=self.reads_everything
            or self.step.effect in ("commit", "session")
            or self.query.element.submits
            or means_continue(self.query.element.title),
            frames=self.reads_everything or any(framed),
            blur=commits and self.step.action.do == "click" and self._may_blur,
        )
        snapshot = with_opener(snapshot, self.inherited)
        self.start_url = self.start_url if self.moves else snapshot.url
        self.page = replace(self.page, snapshot=snapshot, pruned=only is not None)
        self._form_field_now = snapshot.again(self.form_field) if self.form_field else None
        return snapshot

    async def settle(self) -> Snapshot:
        return await self.reader.settle(self.read_page)

    def find_stored(self, variants: Sequence[Variant] | None = None) -> Found | None:
        """The target, if the page shows it just as one of the stored variants describes it."""
        for variant in self.node.variants if variants is None else variants:
            change = diff(self.page.query_for(variant), self.snapshot)
            if change.element and not self._in_form(change.element):
                change = Change("significant", "its namesake is not in the form that was just filled")
            if variant is self.node.taught or change.element:
                self.change = change
            if change.element:
                return Found(change.element, change.reason, variant, "stored", on_probation=variant.on_probation)
        return None

    def _in_form(self, element: LiveElement) -> bool:
        field = self._form_field_now
        if field is None or not field.shown or element.role in FIELDS or element.document != field.document:
            return True
        if element.submits and field.group:
            return element.shares_form(field)
        return not field.layer or element.layer == field.layer or element.region == "menu"

    def candidates(self) -> list[LiveElement]:
        """The elements that could be the target. A field that belongs to an earlier or a later step is left out."""
        own = plain(self.query.element.title)
        later = (node.step.target for _, node in self.page.upcoming[:STEPS_AHEAD] if node.step.target)
        wanted = {(meaning.role, plain(bind(meaning.name, self.page.values))) for meaning in later}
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

    def match(self, among: Sequence[LiveElement] | None = None, query: Query | None = None) -> Match | Miss:
        """The element that is most like the taught target, or why none will do."""
        filled = [one for one in self.filled if self.snapshot.by_ref(one.ref)]
        setting = MatchContext(query or self.query, self.snapshot, filled)
        pool = self.candidates() if among is None else among
        result = relocate(setting, pool)
        # The model takes a second to load, so it is asked only about labels that words could not settle.
        undecided = isinstance(result, Miss) and result.undecided and not setting.translated
        if undecided and (embedder := embedding.load()):
            return relocate(setting, pool, embedder)
        return result

    def offers(self, node: StepNode) -> bool:
        """Whether another step's target is on the page now."""
        if not node.step.target:
            return False
        queries = [self.page.query_for(variant, node.step) for variant in node.variants]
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
        """Makes a move with writes blocked, and notes it for the repair. False if it failed or tried to write."""
        self.guard.grant(permit or Permit(strict=True))
        window, before, start_url, was_pruned = self.reader.window, self.snapshot, self.start_url, self.page.pruned
        observed = Observations(window)
        self.origin = self.origin or (None if known else (before.url, len(self.moves)))
        # Once a new move has shown the target as it was stored, there is nothing more to wait for.
        capture, awaited = None, known is not None or self.find_stored() is None
        try:
            if element is None:
                await self.actor.press("Escape")
            else:
                self.tried.add(f"{do} {element.ref}")
                if not (await self.reader.reach(element)).clear and do == "click":
                    return False
                capture = None if known else await self.reader.capture(self.snapshot, element)
                if do == "click":
                    await self.actor.click(element)
                else:
                    async with self.actor.using(element) as locator:
                        await locator.hover(timeout=INPUT_MS)
        except PageError:
            return False
        self.settled = await self.reader.settle(self.read_page, lambda _: awaited and self.find_stored())
        held = (one for one in observed.exchanges if one.blocked and one.is_document)
        if any(one.is_write or window.is_tab_request(one) for one in held) or observed.opened_tab:
            return False
        self.moves.append(MoveMade(do, capture, known, row))
        self.start_url = start_url
        if element and self.query.row and in_row(self.query, element) and not was_pruned:
            self.inherited = {**self.inherited, **brought_up_by(element, before, self.snapshot)}
            self.use(with_opener(self.snapshot, self.inherited))
            self.settled = self.snapshot
        return True

    async def probe(self, element: LiveElement) -> bool:
        """Clicks a control that nothing marks as an opener. It might act by a GET, so it may fetch nothing."""
        window = self.reader.window
        observed, permit = Observations(window), Permit(strict=True, only=only_prepares)
        await window.watch(everything=True)
        try:
            made = await self.move("click", element, permit=permit)
        finally:
            self.guard.grant(Permit(strict=True))
            await window.watch(everything=False)
        held = (one for one in observed.exchanges if one.blocked and not is_analytics(one))
        if made and any(self.guard.site.is_related(one.url) for one in held):
            self.moves.pop()
            return False
        return made

    def forget_moves(self) -> None:
        """The page has been left and shown again, so what was opened in a row is closed, and may be tried again."""
        self.moves = [one for one in self.moves if not (one.row or (one.capture and one.capture.element.listed))]
        self.tried, self.inherited = set(), {}

    def untried(self, do: str, elements: Sequence[LiveElement]) -> list[LiveElement]:
        return [one for one in elements if f"{do} {one.ref}" not in self.tried]

    def once(self, what: str) -> bool:
        """True only the first time that it is called with this key on the current page."""
        key = f"{what} {self.snapshot.document}"
        first = key not in self.tried
        self.tried.add(key)
        return first
