"""Compares a form that is about to be sent with the taught one. A new obligation, charge or default stops it."""

import re
from collections.abc import Collection
from urllib.parse import urlsplit

from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.language import binds, ideas, mentions
from trodden_taskgraph.match.groups import form_controls
from trodden_taskgraph.match.query import CHOSEN, CONTROLS, FIELDS, TICKED, Query, takes_typing
from trodden_taskgraph.match.similarity import text_similarity
from trodden_taskgraph.match.vetoes import SIDE_REGIONS
from trodden_taskgraph.snapshot import LiveElement, Note, Snapshot
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text.words import DATE, MONEY, code_words, plain, words

SHORTEST_PROSE = 5  # words; a shorter line, such as "Late fee $5", is an item of a bill


def terms_near(snapshot: Snapshot, target: LiveElement) -> list[Note]:
    """Returns the lines that state an amount or obligation for the target, rather than for another row or form."""
    # Rows with controls of their own are records in a list; rows without are lines of a bill.
    records = {one.row for one in snapshot.elements if one.listed and one.role in CONTROLS and one.role not in FIELDS}
    records |= {one.row for one in snapshot.elements if one.listed and one.role in TICKED}
    found = []
    for note in snapshot.notes:
        if note.document not in ("", target.document) or note.label or not binds(note.text):
            continue
        inside = bool(target.group) and note.group == target.group
        if (note.row in records and note.row != target.row) or (note.group and not inside and note.region != "dialog"):
            continue
        if inside or note.region not in SIDE_REGIONS:
            found.append(note)
    return found


def lines_beside(snapshot: Snapshot, target: LiveElement) -> list[Note]:
    """Returns the plain lines in the target's form, or under its heading."""
    plain_lines = (one for one in snapshot.notes if not (one.heading or one.tone or one.label))
    worded = (one for one in plain_lines if any(map(str.isalpha, one.text)) and (one.group or not _is_listed(one)))
    return [one for one in worded if _is_beside(one, target)]


def numbered_lines(snapshot: Snapshot, target: LiveElement) -> list[Note]:
    """Returns those of them that have a number other than a date, and so may state a price."""
    return [one for one in lines_beside(snapshot, target) if any(map(str.isdigit, DATE.sub("", one.text)))]


def _is_listed(note: Note) -> bool:
    """Two paragraphs side by side count as rows too, so the markup must be a list's."""
    return bool(note.row) and not {"li", "tr", "article"}.isdisjoint(note.place.split("/"))


def _is_beside(note: Note, target: LiveElement) -> bool:
    same_section = note.section == "".join(target.section[:1]) and note.region not in SIDE_REGIONS
    in_place = note.group == target.group != 0 or same_section
    return note.document in ("", target.document) and in_place


def _is_record_text(note: Note, target: LiveElement, same_length: bool) -> bool:
    """Whether a line on a picked record's page is that record's own, such as a ticket's description or a comment.

    `same_length` means that there are no more lines beside the target than when it was taught.
    """
    if note.tone or note.region == "dialog" or len(words(note.text)) < SHORTEST_PROSE:
        return False
    return not _is_beside(note, target) or (_is_listed(note) and not note.group) or same_length


def _without_figures(text: str) -> str:
    return plain(re.sub(r"\d+", "0", DATE.sub("0", MONEY.sub("0", text))))


def _is_zero(text: str) -> bool:
    return not re.search(r"[1-9]", "".join(MONEY.findall(text)))


def _new_term(query: Query, snapshot: Snapshot, target: LiveElement, translated: bool, lines: int) -> str | None:
    taught = query.tree.terms
    known: dict[str, list[str]] = {}
    for term in taught:
        known.setdefault(_without_figures(term.text), []).append(term.text)
    obligations = {
        duty for text in (query.tree.heading, *(term.text for term in taught)) for duty in mentions(text, "obligation")
    }
    live = terms_near(snapshot, target)
    priced = [term for term in taught if MONEY.search(term.text)]
    amounts = sum(len(MONEY.findall(note.text)) for note in live)
    more_amounts = amounts > sum(len(MONEY.findall(term.text)) for term in priced)
    same_length = len(lines_beside(snapshot, target)) <= lines
    for note in live:
        if earlier := known.get(_without_figures(note.text)):
            was_free = all(map(_is_zero, earlier))
            if was_free and not _is_zero(note.text) and mentions(note.text, "obligation"):
                return note.text
            continue
        if query.record_picked and _is_record_text(note, target, same_length):
            continue
        close = note.group == target.group and (target.group or note.section in target.section[:1])
        # Away from the form, 'Tip: ...' or an advert for a trial is no obligation.
        binding = close or note.region == "dialog" or mentions(note.text, "charge") or MONEY.search(note.text)
        if binding and not translated and set(mentions(note.text, "obligation")) - obligations:
            return note.text
        charging = ideas(note.text) & {"@pay", "@price", "@amount"} or mentions(note.text, "owed")
        if MONEY.search(note.text) and more_amounts and (close or charging or note.region == "dialog"):
            # Another record's bill may have other lines. On the taught record's bill, a new line is a new charge.
            is_item = _is_listed(note) or (note.row and not (close and mentions(note.text, "obligation")))
            listed = query.record_picked and is_item and any(term.place == note.place for term in priced)
            if not listed:
                return note.text
    return None


def _counterpart(query: Query, field: LiveElement) -> Element | None:
    """Returns the taught control that corresponds to this field, even if its widget has changed."""
    peers = [one for one in query.tree.form if one.role in FIELDS]
    name, value = field.attributes.get("name"), field.attributes.get("value")
    named = [one for one in peers if name and one.attributes.get("name") == name]
    titled = [one for one in peers if text_similarity(one.title, field.title) >= 0.9]
    exact = [one for one in named if one.attributes.get("value") == value]
    return next(iter(exact or titled or named), None)


def _of_a_list(query: Query, field: LiveElement) -> bool:
    """Whether the field is in a list of records. A form's lines repeat too, but each has its own label and name."""
    name = field.attributes.get("name")
    # A custom widget shares its field's label but has no name. Merging other pages may list a field twice.
    peers = {(one.title, one.attributes["name"], one.box) for one in query.tree.form if "name" in one.attributes}
    own = [(title, key) for title, key, _ in peers if title == field.title or key == name] == [(field.title, name)]
    # A record's row shows data. A section of a form shows the labels of its fields.
    labels = {plain(title) for title, _, _ in peers}.intersection(map(plain, field.nearby))
    is_in_form = len(field.nearby) <= 2 or len(labels) > 2
    return field.listed and not (own and field.title and name and is_in_form)


def _arranges_list(field: LiveElement, snapshot: Snapshot) -> bool:
    """Whether it sets how a list on the page is shown: its page size, or its order. That is no input of a commit."""
    if field.role not in CHOSEN or binds(f"{field.title} {field.state}") or field.region == "dialog":
        return False
    rows = [one for one in snapshot.elements if one.listed and one.columns]
    is_typed_in = any(
        takes_typing(one) and one.shown for one in snapshot.elements if field.group and one.shares_form(field)
    )
    if is_typed_in or not (rows or sum(one.listed and one.role not in FIELDS for one in snapshot.elements) > 1):
        return False
    said = f"{field.title} {field.state} {code_words(field.attributes.get('name', ''))}"
    labels, headers = [one.label for one in field.options], {plain(one) for row in rows for one in row.columns}
    sizes = [int(found[0]) for one in labels if (found := re.search(r"\d+", one))]
    are_sizes = len(sizes) >= max(len(labels) - 1, 2) and sizes == sorted(sizes) and all(one % 5 == 0 for one in sizes)
    are_columns = 2 * len(headers.intersection(map(plain, labels))) > len(labels) > 1
    return bool(mentions(said, "arranging")) or ((are_sizes or are_columns) and not field.group)


def _same_option(taught: Element, field: LiveElement) -> bool:
    same_value = taught.attributes.get("value") == field.attributes.get("value")
    return same_value or text_similarity(taught.title, field.title) >= 0.9


def is_records_form(button: Element, url: str) -> bool:
    """Whether a form on a picked record's page may edit that record, so that its presets are the record's data.

    One that is sent to a general address such as /orders makes something new, and its presets are the site's.
    """
    address = button.sends.partition(" ")[2]
    if not button.posts or not address.startswith("/") or re.search(r"[\d?{<]", address):
        return True
    record = urlsplit(url).path.rstrip("/").rpartition("/")[2]
    return record in address.split("/") or bool(ideas(code_words(address)) & {"@edit", "@submit"})


def _new_preset(query: Query, field: LiveElement, edits_record: bool) -> str | None:
    before, what = _counterpart(query, field), describe_element(field)
    on_record = edits_record and before is not None and not _of_a_list(query, field)
    preselected = any(option.selected and option.value for option in field.options)
    if field.role in TICKED and field.state == "on":
        if before and before.role in CHOSEN:
            return None if text_similarity(before.state, field.title) >= 0.9 else f"{what} is now chosen in advance"
        same = before and before.state == "on" and (field.role != "radio" or _same_option(before, field))
        newly_binding = binds(field.title) and not (before and binds(before.title) and before.state == "on")
        if newly_binding or not (same or on_record):
            return f"{what} is now ticked in advance"
    elif field.role in CHOSEN and preselected and (len(field.options) > 1 or binds(field.state)):
        was = before.state if before else None
        if before and before.role == "radio":
            group = (one for one in query.tree.form if one.attributes.get("name") == before.attributes.get("name"))
            was = next((one.title for one in group if one.state == "on"), "")
        unchanged = was is not None and (
            _without_figures(was) == _without_figures(field.state) or text_similarity(was, field.state) >= 0.9
        )
        if unchanged and was and not DATE.search(was) and not MONEY.search(was):
            unchanged = re.findall(r"\d+", was) == re.findall(r"\d+", field.state) or on_record
        if not unchanged and (not on_record or binds(field.state)):
            return f"{what} is now set to '{field.state}' in advance"
    elif before is None and field.value.strip("0. ") and (binds(field.title) or "@amount" in ideas(field.title)):
        return f"{what} is new, and is set to '{field.value}' in advance"
    return None


def missing_input(query: Query, snapshot: Snapshot, target: LiveElement, filled: Collection[str]) -> Stop | None:
    """Returns a stop if the form needs a value that no step provides, or rejects one that was entered."""
    for field in form_controls(snapshot, target):
        if field.role not in FIELDS or field.hidden or field.disabled:
            continue
        new = _counterpart(query, field) is None and field.ref not in filled
        if new and mentions(f"{field.title} {code_words(field.attributes.get('name', ''))}", "bot"):
            return Stop("bot-check", f"the form now has {describe_element(field)}")
        if new and field.attributes.get("type") == "password" and query.commit:
            return Stop("log-in-needed", "the form now asks for a password")
        if field.ref in filled:
            if field.invalid and target.submits:
                return Stop("value-not-accepted", f"{describe_element(field)} objects: {field.invalid}")
            continue
        empty = field.state != "on" if field.role == "checkbox" else not (field.value or field.state)
        belongs = target.group or field.section[:1] == target.section[:1]
        wanted = belongs and (field.required or field.title.endswith("*"))
        if (field.invalid and target.submits) or (new and wanted and empty):
            if field.attributes.get("type") == "password":
                return Stop("log-in-needed", "the form now asks for a password")
            stop = Stop("new-input-or-terms", f"{describe_element(field)} must be filled in, and no step does")
            stop.unfilled = True
            return stop
    return None


def unapproved_change(
    query: Query,
    snapshot: Snapshot,
    target: LiveElement,
    filled: Collection[str],
    translated: bool = False,
    any_text: bool = False,
    lines: int = 0,
) -> Stop | None:
    """Returns a stop if the form has a default or a term that the user has not approved.

    `any_text` means that the user has declared the text on a record's page to be data, not the site's terms.
    `lines` is how many there were beside the target when it was taught.
    """
    mates = form_controls(snapshot, target)
    if not target.group:
        # Without a form element, assume that the fields near the button or the filled fields are sent.
        reach = min((one.closeness(target) for one in mates if one.ref in filled), default=len(target.path))
        mates = [one for one in mates if one.section[:1] == target.section[:1] or one.closeness(target) >= reach]
    chosen = {one.attributes.get("name") for one in mates if one.ref in filled and one.role == "radio"}
    edits_record = query.tree.prefilled or (query.record_picked and is_records_form(target, snapshot.url))
    for field in mates:
        name = field.attributes.get("name")
        sent = bool(name) or (not field.sends and not field.hidden)
        answered = field.ref in filled or (name and name in chosen)
        if (
            field.role in FIELDS
            and sent
            and not field.disabled
            and not answered
            and not _arranges_list(field, snapshot)
        ):
            if translated and (before := _counterpart(query, field)) and field.role in CHOSEN and before.role in CHOSEN:
                continue
            if reason := _new_preset(query, field, edits_record):
                stop = Stop("new-input-or-terms", reason)
                stop.new_field = None if _counterpart(query, field) else field
                return stop
    if not (any_text and query.record_picked) and (text := _new_term(query, snapshot, target, translated, lines)):
        return Stop("new-input-or-terms", f"the page now says '{text}'")
    return None
