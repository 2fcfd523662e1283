"""Fills the gaps of an anonymized fingerprint from the live page, so that matching need not know of gaps.

A gap is filled only if one live text fits it. Filling it from one of two similar elements would pick that element.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.page import Element, PageTree, Term
from trodden_taskgraph.language import binds
from trodden_taskgraph.match.groups import form_controls
from trodden_taskgraph.match.query import Query
from trodden_taskgraph.match.similarity import ANCHORS
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.text.words import plain, steady


def _one(pattern: str, live: Iterable[str]) -> str:
    if not gaps.GAP.search(pattern):
        return pattern
    fitting = {text for text in set(live) if gaps.fits(pattern, text)}
    return fitting.pop() if len(fitting) == 1 else gaps.close(pattern)


def _each(patterns: tuple[str, ...], live: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    lists = set(live)
    return tuple(_one(pattern, (texts[n] for texts in lists if n < len(texts))) for n, pattern in enumerate(patterns))


def _marked_alike(taught: Element, live: Element) -> bool:
    def same(key: str) -> bool:
        ours, theirs = (one.attributes.get(key, "") for one in (taught, live))
        return ours == theirs or (gaps.GAP.search(ours) is not None and gaps.fits(ours, theirs))

    if any(key in taught.attributes and same(key) for key in ANCHORS):
        return True
    return bool(taught.path) and taught.path == live.path and same("class")


def _candidates(taught: Element, live: Sequence[LiveElement], others: Iterable[str] = ()) -> list[LiveElement]:
    """Returns the live elements that could be the taught one, going by what anonymizing left of its title."""
    same_kind = [one for one in live if one.role == taught.role]
    if not gaps.GAP.search(taught.title):
        named = [one for one in same_kind if steady(one.title) == steady(taught.title)]
        return named if taught.title else [one for one in named if _marked_alike(taught, one)]
    taken = set(map(plain, others))
    fitting = [one for one in same_kind if plain(one.title) not in taken and gaps.fits(taught.title, one.title)]
    if gaps.is_blank(taught.title) or len({one.title for one in fitting}) > 1:
        return [one for one in fitting if _marked_alike(taught, one)]
    return fitting


def _element(taught: Element, candidates: Sequence[LiveElement]) -> Element:
    texts = {
        key: _one(getattr(taught, key), (getattr(one, key) for one in candidates))
        for key in ("name", "label", "sends", "state")
    }
    lists = {
        key: _each(getattr(taught, key), (getattr(one, key) for one in candidates))
        for key in ("section", "nearby", "columns")
    }
    attributes = {
        key: _one(value, (one.attributes.get(key, "") for one in candidates))
        for key, value in taught.attributes.items()
    }
    # A record's own setting may be 'Draft' or 'Disabled' without the form meaning anything new.
    states = {one.state for one in candidates}
    preset = taught.first_option and any(option.selected for one in candidates for option in one.options[1:])
    if preset:
        texts["state"] = gaps.UNKNOWN  # it showed its first option, and now shows another
    elif gaps.is_blank(taught.state) and len(states) == 1 and not binds(state := states.pop()):
        texts["state"] = state
    return taught.replace(**texts, **lists, attributes=attributes)


def _nameless(taught: Element, filled: Element) -> Element:
    """With nothing left of its name, a target is looked for as an element that has none."""
    lost = (key for key in ("name", "label") if gaps.is_blank(getattr(taught, key)))
    return filled.replace(**{key: "" for key in lost if gaps.UNKNOWN in getattr(filled, key)})


def _placed(taught: Element, live: Sequence[LiveElement]) -> Element:
    """Fills the gaps in a renamed element's headings and form URL, such as 'Account <NUMBER>', from any element."""

    def found(pattern: str, texts: Iterable[str]) -> str:
        return pattern if gaps.is_blank(pattern) else _one(pattern, texts)

    return taught.replace(
        section=tuple(found(pattern, (text for one in live for text in one.section)) for pattern in taught.section),
        sends=found(taught.sends, (one.sends for one in live)),
    )


def _in_same_place(peer: Element, taught: Sequence[Element], form: Sequence[LiveElement]) -> list[LiveElement]:
    """Finds a control that was shared without its words: by its order, if the form still has as many like it."""
    before, now = [one for one in taught if one.role == peer.role], [one for one in form if one.role == peer.role]
    if len(before) != len(now):
        return [one for one in now if one.box == peer.box][:1]
    return [live for one, live in zip(before, now, strict=True) if one is peer]


def _peers(taught: Sequence[Element], live: Sequence[LiveElement], form: Sequence[LiveElement]) -> tuple[Element, ...]:
    def refilled(peer: Element) -> Element:
        candidates, name = _candidates(peer, live), peer.attributes.get("name")
        if name:  # its label may have been reworded since
            named = [one for one in live if (one.role, one.attributes.get("name")) == (peer.role, name)]
            candidates = [one for one in candidates if one in named] or named or candidates
        elif not candidates and gaps.is_blank(peer.title):
            candidates = _in_same_place(peer, taught, form)
        return _element(peer, candidates)

    return tuple(refilled(peer) if gaps.has_gaps(peer) else peer for peer in taught)


def _terms(taught: Sequence[Term], snapshot: Snapshot) -> tuple[Term, ...]:
    """Each term takes one line of its own, so that a shared term with few words left cannot excuse a new one."""
    unused, filled = [one for one in snapshot.notes if binds(one.text)], []
    for term in taught:
        fitting = [
            one
            for one in unused
            if one.text == term.text or (gaps.has_gaps(term.text) and gaps.fits(term.text, one.text))
        ]
        line = min(fitting, key=lambda one: one.place != term.place, default=None)
        unused = [one for one in unused if one is not line]
        filled.append(term.replace(text=line.text if line else gaps.close(term.text)))
    return tuple(filled)


def _tree(tree: PageTree, snapshot: Snapshot, live: Sequence[LiveElement], form: Sequence[LiveElement]) -> PageTree:
    return tree.replace(
        heading=gaps.fill(tree.heading, [snapshot.heading]),
        form=_peers(tree.form, live, form),
        look_alikes=_peers(tree.look_alikes, live, ()),
        others=tuple(_one(label, (one.title for one in live)) for label in tree.others),
        terms=_terms(tree.terms, snapshot),
    )


def fill_gaps(query: Query, snapshot: Snapshot) -> Query:
    if not (gaps.has_gaps(query.element) or gaps.has_gaps(query.tree)):
        return query
    # Each peer is compared with every element here, so cap them: a long list's later rows add nothing.
    live = list(
        {(one.role, one.title, one.attributes.get("name"), one.state): one for one in snapshot.elements[:2000]}.values()
    )
    candidates = _candidates(query.element, snapshot.elements, query.tree.others)
    element = query.element if candidates else _placed(query.element, snapshot.elements)
    candidates = [one for one in candidates if one.shown] or candidates
    form = form_controls(snapshot, candidates[0]) if len(candidates) == 1 else []
    return replace(
        query, element=_nameless(element, _element(element, candidates)), tree=_tree(query.tree, snapshot, live, form)
    )
