"""Anonymizes what a variant stores of a page.

Each part is rebuilt from the fields named here, so a new field of the format is not shared until it is added here.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from trodden_anonymizer.gate.known import field_name
from trodden_anonymizer.gate.texts import Texts
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.base import Frozen, names_in
from trodden_taskgraph.format.locator import BySelector, IntoFrame, Locator, Text, selector
from trodden_taskgraph.format.page import Element, Page, PageTree, Target, Term
from trodden_taskgraph.format.step import Move, Variant
from trodden_taskgraph.language import binds, concepts, meaningful
from trodden_taskgraph.match.query import TICKED
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import words

WORDED = frozenset({"placeholder", "title", "text"})  # attributes that hold a label, not code
FIXED = frozenset({"type", "autocomplete", "rel"})  # and those whose values HTML prescribes
# With more of its options personal than this, a list is one of people, and a missed name would be among the rest.
MOST_PERSONAL_OPTIONS = 0.2


def _copied(source: Frozen, *fields: str) -> dict[str, Any]:
    return {field: getattr(source, field) for field in fields}


def _written_as_a_name(link: Element) -> bool:
    said = link.title.split()
    in_a_cell = "/td[" in link.path or not link.path  # of the target's neighbours, no path is kept
    return in_a_cell and len(said) > 1 and len({(word[0].isupper(), word.isupper()) for word in said}) == 1


def names_an_action(link: Element) -> bool:
    """Whether a link's label is an action, like 'Delete user'. 'Grant Page' in a table's cell may be a person."""
    first_word = " ".join(link.title.split()[:1])
    return bool(concepts(first_word, "actions", "dangerous", "submit")) and not _written_as_a_name(link)


def _plain_markup(text: str) -> str:
    """Keeps a tag, role or path only if it looks like markup, since a page could put data into one."""
    return text if re.fullmatch(r"[a-zA-Z/\[\]\d_:.> -]*", text) and not re.search(r"\d{5}", text) else "unknown"


@dataclass(frozen=True)
class Pages:
    texts: Texts
    options: Texts  # keeps the user's choices, since an option that is missing from a list would reveal them
    chosen: Collection[str]

    def page(self, page: Page) -> Page:
        return Page(slot=page.slot, url=self.texts.address(page.url))

    def _cells(self, element: Element) -> list[str]:
        """Returns the data in the element's row, which its label may repeat: 'Select Will Brown'."""
        cells = (template.render(cell, {}) for cell in element.nearby if element.listed and not template.names(cell))
        return [cell for cell in cells if len(cell) > 2 and not any(meaningful(words(cell)))]

    def _title(self, element: Element, text: str, own: bool) -> str:
        """Anonymizes an element's label. A link in a list counts as data, unless it starts with an action."""
        data = element.content and not own and not (element.role == "link" and names_an_action(element))
        if not data:
            return self.texts.label(text, self._cells(element))
        return text if self.texts.gist(text) == text and not _written_as_a_name(element) else self.texts.blank(text)

    def _attribute(self, element: Element, key: str, own: bool) -> str:
        value = element.attributes[key]
        if key == "href":
            return self.texts.address(value)
        if key in WORDED or (key == "value" and value == element.name):
            return self._title(element, value, own)
        if key in FIXED and re.fullmatch(r"[a-z -]+", value):
            return value
        return "" if key == "value" and element.content and not own else self.texts.code(value)

    def _attributes(self, element: Element, own: bool) -> dict[str, str]:
        clean = ((key, self._attribute(element, key, own)) for key in element.attributes)
        # A gap alone would match any value, and so pass for an attribute that has not changed.
        return {key: value for key, value in clean if value and (key == "class" or not gaps.is_blank(value))}

    def _beside(self, element: Element, cell: str, row: tuple[str, ...], own: bool) -> str:
        if cell in (element.name, element.label):
            return self._title(element, cell, own)
        if any(folded(key) in folded(cell) for key in row) or (cell in element.section and not row):
            return self.texts.label(cell)
        return self.texts.blank(cell) if element.listed else self.texts.gist(cell)

    def _heading(self, element: Element, text: str, row: tuple[str, ...], own: bool) -> str:
        # The heading of one card among many is that record's name; unless it picks the card, the task can do without.
        of_record = element.listed and text in element.nearby and bool(row) and not any(key in text for key in row)
        return self.texts.gist(text) if of_record else self.texts.label(text)

    def _state(self, element: Element, on_record: bool) -> str:
        """Anonymizes a field's state. In a record's form that is data, and is kept only if it binds or costs."""
        shown = element.title if element.role in TICKED else element.state
        answered = field_name(element) in self.texts.answered or element.state in self.chosen
        if element.state and (answered or (on_record and not binds(shown))):
            return "<TEXT>"
        return element.state if element.state in ("on", "off") else self.options.label(element.state)

    def element(
        self, element: Element, row: tuple[str, ...] = (), own: bool = True, on_record: bool = False
    ) -> Element:
        """Anonymizes a fingerprint. `own` is true for an element that is acted on, and not merely on the page."""
        markup: dict[str, Any] = {
            key: _plain_markup(getattr(element, key)) for key in ("role", "tag", "region", "path")
        }
        return Element(
            **_copied(element, "content", "listed", "submits", "required", "styled", "faint", "box"),
            **markup,
            name=self._title(element, element.name, own),
            label=self._title(element, element.label, own),
            attributes=self._attributes(element, own),
            section=tuple(self._heading(element, text, row, own) for text in element.section),
            nearby=tuple(self._beside(element, cell, row, own) for cell in element.nearby),
            columns=tuple(map(self.texts.label, element.columns)),
            sends=self.texts.address(element.sends),
            # For its own target, a step needs to know only that there is a state.
            state=("off" if element.state in ("on", "off") else "") if own else self._state(element, on_record),
            frame=self.frames(element.frame),
        )

    def frames(self, selectors: tuple[str, ...]) -> tuple[str, ...]:
        return tuple("iframe" if gaps.GAP.search(one) else one for one in map(self.texts.selector, selectors))

    def locator(self, locator: Locator) -> Locator:
        def hop(one: Frozen) -> Any:
            if isinstance(one, BySelector):
                return one.replace(selector=self.texts.selector(one.selector))
            found = {key: text for key, text in vars(one).items() if isinstance(text, Text)}
            texts = {key: text.replace(text=self.texts.label(text.text)) for key, text in found.items()}
            inner = {key: self.locator(hops) for key, hops in vars(one).items() if isinstance(hops, tuple)}
            return one.replace(**texts, **inner)

        return tuple(map(hop, locator))

    def target(self, target: Target | None, row: tuple[str, ...] = ()) -> Target | None:
        if target is None:
            return None
        element = self.element(target.element, row)
        # Row data is removed from a label by comparing it with its row, which cannot be done for a locator.
        intact = not gaps.GAP.search(element.title)
        locators = [
            one
            for one in map(self.locator, target.locators)
            if not gaps.has_gaps(one) and (intact or all(isinstance(hop, BySelector | IntoFrame) for hop in one))
        ]
        frames = [hop for css in element.frame for hop in (selector(css), IntoFrame(by="frame"))]
        return Target(element=element, locators=tuple(locators) or ((*frames, selector(f"xpath={element.path}")),))

    def _look_alike(self, peer: Element, target: Element | None, row: tuple[str, ...], on_record: bool) -> Element:
        if not (target and peer.title == target.title):
            return self.element(peer, own=False, on_record=on_record)
        clean = self.element(peer, ("\0",) * len(row))
        return clean.replace(attributes=self._attributes(peer, own=False))

    def tree(self, tree: PageTree, target: Element | None, row: tuple[str, ...], picked: bool) -> PageTree:
        on_record = tree.prefilled or picked
        others = (label for label in map(self.texts.label, tree.others) if not gaps.is_blank(label))
        return PageTree(
            heading=self.texts.label(tree.heading),
            language=tree.language if re.fullmatch(r"[a-z]{2,3}", tree.language) else "",
            form=tuple(self.element(peer, own=False, on_record=on_record) for peer in tree.form),
            look_alikes=tuple(self._look_alike(peer, target, row, on_record) for peer in tree.look_alikes),
            others=tuple(dict.fromkeys(others)),
            terms=tuple(Term(text=self.texts.gist(term.text), place=_plain_markup(term.place)) for term in tree.terms),
            **_copied(tree, "prefilled"),
        )

    def _choices(self, choices: tuple[tuple[str, str], ...]) -> tuple[tuple[str, str], ...]:
        named = [(label, value) for label, value in choices if self.options.label(label) == label]
        if len(choices) - len(named) > MOST_PERSONAL_OPTIONS * len(choices):
            return ()
        # Two or three letters are a country's or a currency's code.
        return tuple((label, value) for label, value in named if len(value) <= 3 or self.options.code(value) == value)

    def variant(self, variant: Variant, row: tuple[str, ...], picked: bool, onto_row: tuple[str, ...] = ()) -> Variant:
        moves = (
            Move(do=move.do, target=self.target(move.target, move.row), row=tuple(map(self.texts.label, move.row)))
            for move in variant.moves
        )
        items, calendar = self.texts.selector(variant.items), variant.calendar
        return Variant(
            **_copied(variant, "keystrokes", "picks_suggestion", "consumed", "settle", "reveals"),
            page=self.page(variant.page),
            moves=tuple(moves),
            target=self.target(variant.target, row),
            tree=self.tree(variant.tree, variant.target.element if variant.target else None, row, picked),
            option=self.target(variant.option and _without_data(variant.option)),
            onto=self.target(variant.onto, onto_row),
            choices=self._choices(variant.choices),
            items=":scope > *" if gaps.GAP.search(items) else items,
            column=self.texts.label(variant.column),
            headers=tuple(map(self.texts.label, variant.headers)),
            calendar=calendar and calendar.replace(button=self.texts.label(calendar.button)),
            fetches=tuple(one.replace(path=self.page(Page(url=one.path)).url) for one in variant.fetches),
        )


def _without_data(option: Target) -> Target:
    """Strips the chosen option of a custom select, since its markup would reveal the field's value."""
    element = option.element
    name = element.name if template.names(element.name) else ""
    locators = (one for one in option.locators if names_in(one))
    bare = Element(role=element.role, tag=element.tag, name=name, content=True, path=element.path)
    return Target(element=bare, locators=tuple(locators))
