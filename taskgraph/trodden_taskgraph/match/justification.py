"""Justifies that a changed element still means the same as the taught one. A high score alone never does."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from trodden_taskgraph.format.page import Element
from trodden_taskgraph.language import concepts, ideas, is_english, mentions, names_alternatives
from trodden_taskgraph.match.query import FIELDS, TYPED, Query
from trodden_taskgraph.match.similarity import ANCHORS, Similarity, text_similarity
from trodden_taskgraph.match.vetoes import MILD_ACTIONS, same_link
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.text.words import code_words, plain, steady, words

SAME_WORDS = 0.9  # the same label but for filler words and synonyms
MORE_WORDS = 0.6  # one label holds the other
RELATED = 0.33  # a shared word, or a cosine of 0.45: enough only beside an unchanged attribute
CLOSE = 0.48  # a cosine of 0.65: enough for a field that kept its place in its form
KEPT_BY_TRANSLATION = 0.5  # of the words of a page's labels: names, "OK", "Status" and what the translators left out
SHOWING = frozenset({"@view", "@edit"})


@dataclass(frozen=True)
class Justification:
    reason: str
    on_probation: bool = False  # only a request of the taught shape may leave the browser


@dataclass(frozen=True)
class MatchContext:
    """What matching knows of the live page as a whole."""

    query: Query
    snapshot: Snapshot
    filled: Sequence[LiveElement] = ()  # the fields of this page that the run has just filled

    @cached_property
    def translated(self) -> bool:
        """Whether the page is now in another language than when it was taught, so that its words say nothing."""
        tree, snapshot = self.query.tree, self.snapshot
        other_language = snapshot.language not in ("", tree.language or "en")
        if self._has_lost_its_labels() and (other_language or not self._has_known_words()):
            return True  # even under the same heading, which may be the name of the site or of a record
        if tree.heading and steady(tree.heading) == steady(snapshot.heading):
            return False
        if other_language:
            return True
        named = {one.attributes.get("name"): one for one in snapshot.elements if one.role in FIELDS}
        pairs = [
            (old, named[name])
            for old in (self.query.element, *tree.form)
            if old.role in FIELDS and old.title and (name := old.attributes.get("name", "")) in named and name
        ]
        # Labels that the lexicon understands were reworded, not translated.
        foreign = not any(concepts(new.title, "things") for _, new in pairs)
        return len(pairs) >= 2 and foreign and all(text_similarity(old.title, new.title) < 0.5 for old, new in pairs)

    def _has_lost_its_labels(self) -> bool:
        query = self.query
        worded = (one.title for one in (query.element, *query.tree.form) if not one.content)
        labels = {*worded, *query.tree.others}
        taught = {word for label in labels for word in words(label) if word.isalpha()}
        kept = taught.intersection(word for one in self.snapshot.elements for word in words(one.title))
        return len(labels) > 1 and bool(taught) and len(kept) <= KEPT_BY_TRANSLATION * len(taught)

    def _has_known_words(self) -> bool:
        labels = {self.snapshot.heading, *(one.title for one in self.snapshot.elements if not one.content)}
        return is_english(labels)

    def form_of(self, candidate: LiveElement) -> list[LiveElement]:
        return [one for one in self.snapshot.elements if one.shares_form(candidate) and not one.hidden]

    def keeps_position(self, candidate: LiveElement) -> bool:
        """Whether the form has as many fields of this kind as when taught, with the candidate at the same position."""
        query = self.query
        before = sorted(filter(query.fits, (query.element, *query.tree.form)), key=lambda one: one.box[1::-1])
        now = sorted(filter(query.fits, self.form_of(candidate)), key=lambda one: one.box[1::-1])
        if candidate not in now or len(before) != len(now):
            return False
        return before.index(query.element) == now.index(candidate)

    def is_only_submit(self, candidate: LiveElement) -> bool:
        """Whether the candidate is the only button that submits the filled fields, apart from other known buttons."""
        if not candidate.submits or not self.filled or not self.filled[-1].shares_form(candidate):
            return False
        known = {plain(peer.title) for peer in self.query.tree.form}
        rivals = [one for one in self.form_of(candidate) if one.submits and plain(one.title) not in known]
        return all(plain(one.title) == plain(candidate.title) for one in rivals)


def justify(context: MatchContext, candidate: LiveElement, scores: Similarity) -> Justification | None:
    """Returns why the candidate may be accepted in place of the taught element, or None if nothing shows that."""
    query = context.query
    kept = scores.kept(*ANCHORS)
    if context.translated and kept and _same_request(query, candidate) and scores.kept("kind"):
        return Justification(f"the page's language changed, and its {kept[0]} did not", query.commit)
    if query.need == "read":
        return _for_reading(query, scores, kept)
    if not query.element.title or not candidate.title:
        return _without_labels(context, candidate, scores, kept)
    # A word of another language may look like an English synonym: the German 'Start' is a home page.
    is_foreign = context.translated and set(words(query.element.title)).isdisjoint(words(candidate.title))
    if scores.label >= SAME_WORDS and not is_foreign:
        return Justification("its label says the same")
    if query.named:
        return Justification("it bears the same value")
    if _selects_same_row(query, candidate):
        return Justification("it selects the same row")
    if is_foreign:
        return _by_markup(context, candidate)
    if candidate.role in FIELDS:
        return _for_field(context, candidate, scores, kept)
    return _for_commit(context, candidate, scores) if query.commit else _for_click(context, candidate, scores, kept)


def _selects_same_row(query: Query, candidate: Element) -> bool:
    """Whether both are checkboxes that say no more than which row they are in. A tooltip alone says nothing else."""
    taught = query.element

    def selects(box: Element) -> bool:
        # A ticked box may say "Deselect".
        said = ideas(re.sub(r"(?i)^(de|un)", "", box.title) if box.state == "on" else box.title)
        rest = said - ideas(" ".join(box.nearby)) - {"@choose", "@number"}
        is_bare = all(mentions(one, "generic") for one in rest)
        return "@choose" in said and (is_bare or any(key in box.title for key in query.row))

    has_only_tooltip = taught.title == taught.attributes.get("title") and "name" not in taught.attributes
    are_boxes = bool(query.row) and taught.role == candidate.role == "checkbox"
    return are_boxes and selects(candidate) and (selects(taught) or has_only_tooltip)


def _by_markup(context: MatchContext, candidate: LiveElement) -> Justification | None:
    query = context.query
    if same_link(query.element, candidate):
        return Justification("it leads to the same address", query.commit)
    if query.row and not query.commit and _is_rows_like_link(context, candidate):
        return Justification("it is the one link of its row with an address like the taught one")
    if query.element.sends and context.is_only_submit(candidate) and _same_request(query, candidate):
        return Justification("it alone submits the fields just filled, and sends the same request", query.commit)
    return None


def _is_rows_like_link(context: MatchContext, candidate: LiveElement) -> bool:
    def shape(link: Element) -> str:
        return re.sub(r"\d+", "0", link.attributes.get("href", ""))

    taught = shape(context.query.element)
    alike = {
        one.attributes.get("href")
        for one in context.snapshot.elements
        if one.row == candidate.row and shape(one) == taught
    }
    return candidate.listed and taught.startswith("/") and "0" in taught and alike == {candidate.attributes.get("href")}


def _same_request(query: Query, candidate: LiveElement) -> bool:
    taught = query.element
    keys = ("name", "value") if taught.submits and "name" in taught.attributes else ()
    compared = keys[:1] if taught.tag == "input" else keys  # an input's value is its label
    named = all(taught.attributes.get(key) == candidate.attributes.get(key) for key in compared)
    addresses = {re.sub(r"\d+", "0", one.sends) if query.record_picked else one.sends for one in (taught, candidate)}
    return len(addresses) == 1 and named


def _added(query: Query, candidate: LiveElement) -> set[str]:
    """Returns the ideas in the candidate's label that appeared nowhere around the taught element."""
    new = ideas(candidate.title) - query.context - concepts(candidate.title, "submit")
    return {idea for idea in new if not mentions(idea, "generic")}


def _swaps_a_word(before: str, now: str) -> bool:
    """Whether each label has a word that the other lacks: 'Edit account' and 'Edit page' are two things."""

    def own(text: str, other: str) -> bool:
        extra = ideas(steady(text)) - ideas(steady(other)) - concepts(text, "submit") - {"@number"}
        return any(not mentions(idea, "generic") for idea in extra)

    return own(before, now) and own(now, before)


def _for_reading(query: Query, scores: Similarity, kept: list[str]) -> Justification | None:
    if scores.label >= SAME_WORDS or (scores.label >= RELATED and kept):
        return Justification("the label beside it says the same")
    if query.element.title and scores.label < MORE_WORDS:
        return None
    if kept or scores.kept("class"):
        return Justification(f"its {(kept or ['class'])[0]} is unchanged")
    if query.element.role in ("table", "list") and scores.kept("kind") and scores.parts.get("section", 0) > 0.6:
        return Justification(f"it is the {query.element.role} under the same heading")
    return None


def _without_labels(
    context: MatchContext, candidate: LiveElement, scores: Similarity, kept: list[str]
) -> Justification | None:
    query, taught = context.query, context.query.element
    if kept and (not query.commit or _same_request(query, candidate)):
        return Justification(f"its {kept[0]} is unchanged", query.commit)
    hints = [
        one.title
        or code_words(one.attributes.get("icon") or one.attributes.get("name") or one.attributes.get("class", ""))
        for one in (taught, candidate)
    ]
    if text_similarity(*hints) >= (SAME_WORDS if query.commit else MORE_WORDS):
        return Justification("its icon or name says the same", query.commit)
    if query.row and taught.role == candidate.role and taught.role in FIELDS:
        return Justification(f"it is the {taught.role} of the same row")
    if scores.kept("type") and _is_only_of_its_type(context, candidate):
        return Justification(f"it is the only {candidate.attributes['type']} field of its form")
    heading = candidate.section[0] if candidate.section else ""
    if candidate.role in FIELDS and not candidate.title and text_similarity(taught.title, heading) >= SAME_WORDS:
        fitting = (one for one in context.snapshot.elements if one.shown and query.fits(one))
        under = [one for one in fitting if one.section == candidate.section]
        return Justification("it is the only field under a heading of that name") if under == [candidate] else None
    return None


def _is_only_of_its_type(context: MatchContext, candidate: LiveElement) -> bool:
    """Whether its type, such as a date, told the field from the rest of its form when taught, and still does."""
    kind = candidate.attributes["type"]
    others = (*context.query.tree.form, *(one for one in context.form_of(candidate) if one.ref != candidate.ref))
    is_alone = all(one.attributes.get("type") != kind for one in others)
    return candidate.role in TYPED and kind != "text" and bool(candidate.group) and is_alone


def _for_field(
    context: MatchContext, candidate: LiveElement, scores: Similarity, kept: list[str]
) -> Justification | None:
    query = context.query
    before, now = ideas(query.element.title), ideas(candidate.title)
    # 'Phone' and 'Emergency phone' share a word, an id and a place, and are still two things.
    qualified = bool(before & now and _added(query, candidate)) and not names_alternatives(candidate.title)
    if qualified and (before - now - {"@number"} or "name" not in kept):
        same_thing = bool(concepts(query.element.title, "things") & now) and len(now - before) <= 1
        if not (scores.label >= CLOSE and kept and "name" in kept and same_thing):
            return None
    if scores.label >= RELATED and kept:
        return Justification(f"its label is related and its {kept[0]} is unchanged")
    if scores.label >= MORE_WORDS and before <= now:
        return Justification("its label says the same in more words")
    if scores.label >= CLOSE and context.keeps_position(candidate):
        return Justification("its label is close and it has the same place in its form")
    distinctive = [
        key for key in kept if text_similarity(code_words(candidate.attributes[key]), query.element.title) >= MORE_WORDS
    ]
    typed = scores.kept("type") and candidate.attributes["type"] in ("email", "tel", "password", "search", "rich")
    if (
        (distinctive or typed)
        and context.keeps_position(candidate)
        and not concepts(candidate.title, "things") - before
    ):
        return Justification(f"its {(distinctive or ['type'])[0]} still says what it is for")
    return None


def _for_click(
    context: MatchContext, candidate: LiveElement, scores: Similarity, kept: list[str]
) -> Justification | None:
    query, taught = context.query, context.query.element
    if same_link(taught, candidate):
        return Justification("it leads to the same address")
    if taught.content and not query.row:
        return None
    if candidate.role == "tab" and concepts(taught.title, "actions", "dangerous") - SHOWING - ideas(candidate.title):
        return None  # the tab 'Variants' may hold 'Add another variant', but does not add one
    wordings = (candidate.title, candidate.attributes.get("text", candidate.title))  # with and without aria-label
    swapped = all(_swaps_a_word(taught.title, one) for one in wordings)
    if scores.label >= MORE_WORDS and (kept or not (_added(query, candidate) or swapped)):
        return Justification("its label says the same in other words")
    if scores.label >= RELATED and kept:
        return Justification(f"its label is related and its {kept[0]} is unchanged")
    if concepts(taught.title, "submit") and concepts(candidate.title, "submit") and not _added(query, candidate):
        return Justification("it also goes on from here", on_probation=True)
    return _for_commit(context, candidate, scores)


def _for_commit(context: MatchContext, candidate: LiveElement, scores: Similarity) -> Justification | None:
    query, taught = context.query, context.query.element
    same_request = bool(taught.sends) and _same_request(query, candidate)
    swapped = not query.commit and _swaps_a_word(taught.title, candidate.title)
    if scores.label >= MORE_WORDS and not _added(query, candidate) and not swapped:
        return Justification("its label says the same in other words")
    if scores.label >= MORE_WORDS and taught.role == "menuitem" and _added(query, candidate) <= MILD_ACTIONS:
        return Justification("its label now repeats that of its menu", on_probation=True)
    if "@next" in ideas(candidate.title) - ideas(taught.title) and not same_request:
        return None  # it more likely leads to another page than submits the form
    if context.is_only_submit(candidate):
        if same_request:
            return Justification("it alone submits the fields just filled, and sends the same request")
        if not _added(query, candidate):
            return Justification(
                "it alone submits the fields just filled", not concepts(candidate.title, "submit", "dangerous")
            )
    if same_request and candidate.submits and scores.label >= (MORE_WORDS if _added(query, candidate) else 0):
        return Justification("its label is related and it sends the same request", on_probation=True)
    if not candidate.sends and context.filled and concepts(candidate.title, "submit") and not _added(query, candidate):
        return Justification("it submits the fields just filled", on_probation=True)
    return None
