"""Cuts what a variant stores of a page down to its structure and to the texts of an allow-list.

Each part is rebuilt from the fields named here, so a new field of the format is not shared until it is added here.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import filterfalse
from typing import Any

from trodden_anonymizer.gate.allow_list import TEXT, AllowList
from trodden_anonymizer.gate.known import field_name
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.base import Frozen, names_in
from trodden_taskgraph.format.locator import BySelector, IntoFrame, Locator, Text, is_anchored, selector
from trodden_taskgraph.format.page import Element, Page, PageTree, Target, Term
from trodden_taskgraph.format.step import Move, Variant
from trodden_taskgraph.language import binds
from trodden_taskgraph.match.query import FIELDS, TICKED
from trodden_taskgraph.page.form_changes import is_records_form

# HTML prescribes these, and 'rich' is Trodden's own for an editor.
INPUT_TYPES = re.compile(
    "button|checkbox|color|date|datetime-local|email|file|image|month|number|password|radio|range|reset|rich|search"
    "|submit|tel|text|time|url|week"
)
STRUCTURE = ("content", "listed", "submits", "required", "styled", "faint", "box")


def _copied(source: Frozen, *fields: str) -> dict[str, Any]:
    return {field: getattr(source, field) for field in fields}


def _plain_markup(text: str) -> str:
    """Keeps a tag, role or path only if it looks like markup, since a page could put data into one."""
    return text if re.fullmatch(r"[a-zA-Z/\[\]\d_:.> -]*", text) and not re.search(r"\d{5}", text) else "unknown"


@dataclass(frozen=True)
class Pages:
    allowed: AllowList
    reviewed: bool  # the user sees what leaves, so the words that decide a step's meaning may be among it
    answered: Collection[str] = ()  # the fields that the user's values go into

    def page(self, page: Page) -> Page:
        return Page(slot=page.slot, url=self.allowed.address(page.url))

    def _gist(self, source: str) -> str:
        return self.allowed.gist(source) if self.reviewed else self.allowed.text(source)

    def _attribute(self, key: str, value: str) -> str:
        if key == "type" and INPUT_TYPES.fullmatch(value):
            return value
        return self.allowed.address(value) if key == "href" else self.allowed.text(value)

    def _attributes(self, element: Element) -> dict[str, str]:
        clean = ((key, self._attribute(key, value)) for key, value in element.attributes.items())
        # A gap alone would match any value, and so pass for an attribute that has not changed.
        return {key: value for key, value in clean if value and (key == "class" or not gaps.is_blank(value))}

    def _fingerprint(self, element: Element) -> Element:
        text = self.allowed.text
        markup: dict[str, Any] = {
            key: _plain_markup(getattr(element, key)) for key in ("role", "tag", "region", "path")
        }
        return Element(
            **_copied(element, *STRUCTURE),
            **markup,
            name=text(element.name),
            label=text(element.label),
            attributes=self._attributes(element),
            section=tuple(map(text, element.section)),
            nearby=tuple(map(text, element.nearby)),
            columns=tuple(map(text, element.columns)),
            sends=self.allowed.address(element.sends),
            frame=self.frames(element.frame),
        )

    def element(self, element: Element) -> Element:
        """For an element that is acted on. The heading or question above a button decides what it means."""
        clean = self._fingerprint(element)
        return clean.replace(
            section=(*map(self._gist, element.section[:1]), *clean.section[1:]),
            nearby=clean.nearby if element.listed else tuple(map(self._gist, element.nearby)),
            state="off" if element.state in ("on", "off") else "",  # only that it has one
        )

    def _state(self, peer: Element, on_record: bool) -> str:
        """A record's settings are its data, and so is a list's option. Only what binds or costs stays of them."""
        shown = peer.title if peer.role in TICKED else peer.state
        if not peer.state:
            return ""
        if field_name(peer) in self.answered or (not binds(shown) and (on_record or peer.role not in TICKED)):
            return peer.state if peer.role not in FIELDS and peer.state in ("on", "off") else TEXT
        return peer.state if peer.state in ("on", "off") else self._gist(peer.state)

    def _peer(self, peer: Element, on_record: bool) -> Element:
        clean = self._fingerprint(peer).replace(state=self._state(peer, on_record))
        if not on_record and field_name(peer) not in self.answered:
            clean = clean.replace(first_option=peer.first_option)
        if (peer.role in TICKED and binds(peer.title)) or (peer.submits and not peer.listed):
            return clean.replace(name=self._gist(peer.name), label=self._gist(peer.label))
        return clean

    def frames(self, selectors: tuple[str, ...]) -> tuple[str, ...]:
        return tuple("iframe" if gaps.GAP.search(one) else one for one in map(self.allowed.text, selectors))

    def locator(self, locator: Locator) -> Locator:
        def hop(one: Frozen) -> Any:
            if isinstance(one, BySelector):
                return one.replace(selector=self.allowed.text(one.selector))
            found = {key: text for key, text in vars(one).items() if isinstance(text, Text)}
            texts = {key: text.replace(text=self.allowed.text(text.text)) for key, text in found.items()}
            inner = {key: self.locator(hops) for key, hops in vars(one).items() if isinstance(hops, tuple)}
            return one.replace(**texts, **inner)

        return tuple(map(hop, locator))

    def target(self, target: Target | None) -> Target | None:
        if target is None:
            return None
        element = self.element(target.element)
        # Row data is removed from a label by comparing it with its row, which cannot be done for a locator.
        intact = not gaps.GAP.search(element.title)
        locators = [
            one
            for one in map(self.locator, filterfalse(is_anchored, target.locators))
            if not gaps.has_gaps(one) and (intact or all(isinstance(hop, BySelector | IntoFrame) for hop in one))
        ]
        frames = [hop for css in element.frame for hop in (selector(css), IntoFrame(by="frame"))]
        return Target(element=element, locators=tuple(locators) or ((*frames, selector(f"xpath={element.path}")),))

    def _tree(self, tree: PageTree, picked: bool) -> PageTree:
        on_record = tree.prefilled or picked
        return PageTree(
            heading=self._gist(tree.heading),
            language=tree.language if re.fullmatch(r"[a-z]{2,3}", tree.language) else "",
            form=tuple(self._peer(peer, on_record) for peer in tree.form),
            look_alikes=tuple(self._peer(peer, on_record) for peer in tree.look_alikes),
            others=tuple(dict.fromkeys(self.allowed.text(one) for one in tree.others if self.allowed.allows(one))),
            terms=tuple(Term(text=self._gist(term.text), place=_plain_markup(term.place)) for term in tree.terms),
            prefilled=tree.prefilled,
        )

    def variant(self, variant: Variant, picked: bool = False) -> Variant:
        """`picked` means that an earlier step has chosen the record that the page shows. No list's options leave."""
        text = self.allowed.text
        moves = (
            Move(do=move.do, target=self.target(move.target), row=tuple(map(text, move.row))) for move in variant.moves
        )
        on_record = picked and (not variant.target or is_records_form(variant.target.element, variant.page.url))
        fetches = (one.replace(path=self.allowed.address(one.path)) for one in variant.fetches)
        items, calendar = text(variant.items), variant.calendar
        return Variant(
            **_copied(variant, "keystrokes", "picks_suggestion", "consumed", "settle", "reveals"),
            page=self.page(variant.page),
            moves=tuple(moves),
            target=self.target(variant.target),
            tree=self._tree(variant.tree, on_record),
            option=self.target(variant.option and _without_data(variant.option)),
            onto=self.target(variant.onto),
            items=":scope > *" if gaps.GAP.search(items) else items,
            column=text(variant.column),
            headers=tuple(map(text, variant.headers)),
            calendar=calendar and calendar.replace(button=text(calendar.button)),
            # Nothing waits for a long poll, so a gap in its path would stop a run from waiting for its data.
            fetches=tuple(one for one in fetches if not (one.long_poll and TEXT in one.path)),
        )


def _without_data(option: Target) -> Target:
    """Strips the chosen option of a custom select, since its markup would reveal the field's value."""
    element = option.element
    name = element.name if names_in(element.name) else ""
    locators = (one for one in option.locators if names_in(one))
    bare = Element(role=element.role, tag=element.tag, name=name, content=True, path=element.path)
    return Target(element=bare, locators=tuple(locators))
