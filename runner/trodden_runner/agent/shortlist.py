"""Ranks a page's controls for the next step towards a goal, so that a model has only a few to choose among."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urljoin

from trodden_runner.llm.outline import Line, in_record, line_of, mentions_any, usable
from trodden_taskgraph.language import ideas
from trodden_taskgraph.match.groups import form_controls
from trodden_taskgraph.match.query import FIELDS, TICKED
from trodden_taskgraph.match.vetoes import SIDE_REGIONS
from trodden_taskgraph.page import outcome
from trodden_taskgraph.snapshot import LiveElement, Snapshot

MOST_CANDIDATES = 6
WIDEST_GAP = 4.0  # a control that ranks this far below the best would only distract a small model
# What each sign adds to a control's rank. They only order the list: the model may ask for the whole page.
IN_DIALOG = 4.0  # nothing behind a dialog can be used
NEEDED = 4.0  # an empty field without which its form cannot be sent
NAMED = 2.0  # the goal spells out its label, or a cell of its row
RELATED = 2.0  # times the share of its label's words that the goal has, or has synonyms of
ROW_RELATED = 1.5  # the same for its row, which tells one 'Edit' from the next
FIELD = 1.5  # a goal often gives a value without naming its field
SENDS_ENTRIES = 3.0  # the button of a form that has been filled in
AFTER_FIELDS = 0.2  # a factor on a button's relevance, while its form has a field left that the goal names
SUBMITS = 1.0
LEAVES_FORM = -3.0  # a link, which would lose what has just been entered
ASIDE = -1.0  # in a menu, header or footer
UNLABELLED = -0.5
BEEN_THERE = -3.0  # clicked before, or a link to this very page


@dataclass(frozen=True)
class Shortlist:
    candidates: list[LiveElement]  # the best first
    filled: list[LiveElement]  # the fields that earlier steps have set


def _is_empty(field: LiveElement) -> bool:
    return field.state != "on" if field.role in TICKED else not field.value


def _is_needed(field: LiveElement, page: Snapshot) -> bool:
    if field.role not in FIELDS - TICKED or not _is_empty(field) or field.region in SIDE_REGIONS:
        return False
    passwords = [one for one in (field, *form_controls(page, field)) if one.attributes.get("type") == "password"]
    # A log-in form needs both its fields, though its markup seldom says so.
    fields = [one for one in (field, *form_controls(page, field)) if one.role in FIELDS - TICKED and one.shown]
    return field.required or (bool(passwords) and len({one.ref for one in fields}) <= 2)


def _was_done(element: LiveElement, done: Sequence[Line]) -> bool:
    own = line_of(element)
    return any(
        (line.noun, line.name) == (own.noun, own.name) and line.row in ((), own.row) and line.under in ("", own.under)
        for line in done
    )


def _share(text: str, wanted: frozenset[str]) -> float:
    own = ideas(text)
    return len(own & wanted) / max(len(own), 1)


def shortlist(page: Snapshot, about: str, done: Sequence[Line], ruled_out: Sequence[LiveElement] = ()) -> Shortlist:
    """`about` is the goal with its hints and values, and `done` the steps so far."""
    elements, wanted = usable(page), ideas(about)
    filled = [one for one in elements if one.role in FIELDS and not _is_empty(one) and _was_done(one, done)]
    needed = [one for one in elements if one.role in FIELDS and _is_needed(one, page)]
    in_front = {one.layer for one in elements if one.region == "dialog"} - {0}
    refused = any(map(outcome.reports_error, page.notes))

    def is_open(one: LiveElement) -> bool:
        if any(one.ref == other.ref for other in ruled_out) or one.role == "file":
            return False
        if one in filled:
            return refused or bool(one.invalid)
        # The browser would refuse to send the form.
        return not (one.submits and any(field.required and field.group == one.group for field in needed))

    last_click = max((n for n, line in enumerate(done) if line.do in ("click", "press")), default=-1)
    unsent = [one for one in filled if _was_done(one, done[last_click + 1 :])]
    labels = Counter(one.title for one in elements)

    def relevance(one: LiveElement) -> float:
        # A label that each row repeats, such as 'Edit', says nothing about this row.
        cells = [cell for cell in one.nearby if cell != one.title and labels[cell] < 2] if in_record(one) else []
        options = (option.label for option in one.options if not option.selected)
        in_row = max((_share(cell, wanted) for cell in cells), default=0)
        named = mentions_any(about, (one.title, *cells, *options))
        return NAMED * named + RELATED * _share(one.title, wanted) + ROW_RELATED * in_row

    fields = [one for one in elements if one.role in FIELDS and is_open(one)]
    awaited = {one.group for one in fields if one in needed or relevance(one) >= RELATED}

    def rank(one: LiveElement) -> float:
        sends = one.submits or (one.role == "button" and not one.group and not one.listed)
        here = "href" in one.attributes and urljoin(page.url, one.attributes["href"]) == page.url
        # A search field still holds its text on the page of results, where its button is no longer next.
        entered = sends and any(field.group == one.group for field in (filled if one.posts else unsent))
        # Needed fields rank alike, so that they come in the page's order.
        own = NEEDED + NAMED + RELATED if one in needed else relevance(one)
        if entered:  # 'Save and add another' shares a word with many goals, and is no likelier than 'Save'
            own = NAMED * mentions_any(about, (one.title,))
        return (
            IN_DIALOG * (one.layer in in_front)
            + own * (AFTER_FIELDS if sends and one.group in awaited else 1)
            + FIELD * (one.role in FIELDS - TICKED and not in_record(one))
            + (SENDS_ENTRIES if entered else SUBMITS * one.submits)
            + LEAVES_FORM * (one.role == "link" and bool(unsent))
            + ASIDE * (one.region in SIDE_REGIONS)
            + UNLABELLED * (not one.title)
            + BEEN_THERE * (one.role not in FIELDS and not entered and (here or _was_done(one, done)))
        )

    ranked = sorted(((rank(one), one) for one in elements if is_open(one)), key=lambda pair: -pair[0])
    # Of several controls with one label, such as each row's 'Edit', only the best placed are worth a line.
    best = {(one.role, one.title): own for own, one in reversed(ranked)}
    likely = [one for own, one in ranked if ranked[0][0] - own < WIDEST_GAP and own == best[one.role, one.title]]
    return Shortlist(likely[:MOST_CANDIDATES], filled)
