"""Learns a write's fields, and where each value came from."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from trodden_taskgraph import limits
from trodden_taskgraph.contract import conventions
from trodden_taskgraph.contract.context import Context, meanings
from trodden_taskgraph.contract.encodings import as_document, encoding_of
from trodden_taskgraph.contract.message import Message
from trodden_taskgraph.contract.trail import Entry, parts_of
from trodden_taskgraph.format.contract import Source, Write, WriteField
from trodden_taskgraph.match.query import TICKED
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.page.marker import Marker
from trodden_taskgraph.snapshot import Snapshot
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import words
from trodden_taskgraph.values.fields import squeezed

DISTINCTIVE = 4  # a shorter value from an earlier form is in a later one by chance
WITH_VALUE: tuple[Source, ...] = ("operation", "constant", "form", "shown", "record", "picked")


def learn_write(message: Message, base: Write, context: Context, after: Snapshot, marker: Marker) -> Write:
    """Adds the fields to `base`, which is the message's operation. `after` is the page that followed."""
    placed, carried = _place_entries(message, context)
    if base.opaque or _is_a_file(message, context):  # it is known only by the value that its own step enters
        own = {one.source for one in context.entries if one.control is context.target and not (one.sent or one.chosen)}
        found = {*carried, *(one.value for one in placed.values())}
        return base.replace(opaque=True, carries=tuple(sorted(own & found)))
    learner = _Learner(message, context, after, unplaced(context, (one.value for one in placed.values())))
    fields = list(placed.values())
    typed = {pair for one in context.entries if not one.sent for pair in as_document(one.value, message) or ()}
    for path, values in message.fields.items():
        values = tuple(one for one in values if (path, one) not in typed)
        fields += (learner.field(path, value, marker) for value in dict.fromkeys(values) if (path, value) not in placed)
    fields = [one if _matters(one, base) else WriteField(path=one.path, source="generated") for one in fields]
    unchecked = ("generated",) if base.optional else ()
    fields = [one.replace(path=marker.label(one.path)) for one in dict.fromkeys(fields) if one.source not in unchecked]
    fields.sort(key=lambda one: one.source in ("generated", "form"))  # these are the first to go at the limit
    return base.replace(
        fields=tuple(fields[: limits.WRITE_FIELDS]),
        carries=() if base.optional else tuple(carried),
        picks=context.trail.digest(learner.unplaced) if any(one.source == "picked" for one in fields) else "",
    )


def _is_a_file(message: Message, context: Context) -> bool:
    return "body" in message.fields and any(one.is_file and not one.sent for one in context.entries)


def _matters(field: WriteField, write: Write) -> bool:
    """An optional write may hold a half-filled form, so only its record matters. Of a safe one, only its values do."""
    if field.source == "operation":
        return True
    if write.optional:
        return not write.safe and field.source in ("address", "row", "constant") and conventions.names_id(field.path)
    return not write.safe or field.source in ("parameter", "address", "row")


def operation_of(message: Message, slot: str, marker: Marker) -> Write:
    """The write with only what names its operation."""
    named = [
        WriteField(path=marker.label(path), source="operation", value=marker.label(values[0]))
        for path, values in message.fields.items()
        if conventions.names_call(path) and len(values[0]) <= conventions.LONGEST_CONSTANT
    ]
    path, call = marker.address(message.path), marker.label(message.call)
    return Write(method=message.method, slot=slot, path=path, call=call, fields=tuple(named), opaque=message.opaque)


def unplaced(context: Context, placed: Iterable[str]) -> list[Entry]:
    """The entries of the current form that no field is known to hold. `placed` are the templates of the others."""
    known = set(placed)
    return [one for one in context.entries if not one.sent and one.source not in known]


def _place_entries(message: Message, context: Context) -> tuple[dict[tuple[str, str], WriteField], list[str]]:
    """Finds the field of each entry. Also returns the entries that several fields hold, none of them surely its own."""
    placed: dict[tuple[str, str], WriteField] = {}
    carried = dict.fromkeys(one.source for one in context.entries if not one.sent and as_document(one.value, message))
    holders = [(one, list(_holders(one, message, context))) for one in reversed(context.entries)]
    # A field that is called as the control is belongs to it, whatever else has the same value.
    for turn in ("same name", "like name", "only one"):
        for entry, found in holders:
            free = [one for one in found if one[:2] not in placed]
            if turn == "same name":
                free = [one for one in free if one[0].removeprefix("?") == entry.name]
            elif turn == "like name":
                free = [one for one in free if entry.is_named(one[0])]
            else:
                free = [one for one in free if entry.value and _may_be_by_value(entry, one[0], context)]
                free = [one for one in free if one[2] != "inside"] or free
            if len(free) == 1:
                path, value, encoding = free[0]
                placed[path, value] = WriteField(path=path, source="parameter", value=entry.source, encoding=encoding)
                found.clear()
            elif free and turn == "only one":
                carried[entry.source] = None
    return placed, list(carried)


def _holders(entry: Entry, message: Message, context: Context) -> Iterator[tuple[str, str, str]]:
    """Each field that holds the entry: its path, its value, and the encoding."""
    if entry.control and entry.control.role in TICKED - {"radio"}:
        return  # the form explains a checkbox, which may not be sent at all
    by_chance = entry.sent and (len(entry.value) < DISTINCTIVE or entry.chosen or entry.value in context.trail.values)
    spellings = context.spellings(entry)
    for path in message.paths:
        # A page that asks "is this right?" hands the last form's values on in hidden fields.
        handed_on = path.removeprefix("?") == entry.name and context.is_hidden(path)
        if (by_chance and not handed_on) or (entry.chosen and path.startswith("/")):
            continue
        for value in dict.fromkeys(message.get(path)):
            encoding = encoding_of(entry.value, spellings, value)
            if encoding == "" or (encoding and not (entry.sent or conventions.is_return_address(path, value))):
                yield path, value, encoding


def _may_be_by_value(entry: Entry, path: str, context: Context) -> bool:
    """Whether a field with another name may be the entry's. Where forms are sent as they are, it would be chance."""
    if path.startswith("@") and len(entry.value) < DISTINCTIVE:
        return False
    if context.is_pressed(path) or (entry.sent and path.startswith("/")):
        return False
    name = path.removeprefix("?")
    owners = [one for one in context.controls if one.attributes.get("name") == name]
    # Of two lists side by side, options are chosen in one and moved to the other.
    is_moved = entry.chosen and all(one and one.role == "listbox" for one in (entry.control, *owners))
    return name == entry.name or not owners or is_moved


@dataclass(frozen=True)
class _Learner:
    message: Message
    context: Context
    after: Snapshot
    unplaced: Collection[Entry]

    def field(self, path: str, value: str, marker: Marker) -> WriteField:
        source, stored = self._source(path, value), marker.label(value)
        if source != "operation" and template.names(stored):  # a secret in a form of its own, such as a one-time code
            return WriteField(path=path, source="generated")
        field = WriteField(path=path, source=source, value=stored if source in WITH_VALUE else "")
        entered = any(folded(one.value) == folded(value) for one in self.context.entries) or self._is_derived(value)
        if source in ("form", "record") and (entered or len(value) > conventions.LONGEST_CONSTANT):
            return field.replace(value="")
        if source == "address":
            names = (name for name, one in self.context.values.items() if one == value in self.context.trail.values)
            return field.replace(value=next(map(template.reference, names), ""))
        if source == "shown" and (shown := self._shown(path, value)):
            return field.replace(line=marker.label(shown[0]), encoding=shown[1])
        return field

    def _source(self, path: str, value: str) -> Source:
        context = self.context
        if context.is_pressed(path) and self._names_its_row(value):
            return "address"
        if context.is_pressed(path):
            # Its name alone may say which button it is, and then its label may be reworded.
            is_label = context.is_label(path, value) and not self._is_shared_name(path)
            return "generated" if path.endswith((".x", ".y")) else "form" if is_label else "operation"
        if not path.startswith("/") and context.in_form(path, value):
            is_box = any(one.role in TICKED for one in context.controls_named(path))
            return "row" if is_box and value in context.trail.keys & context.row_ids(path) else "form"
        if any(one.is_file for one in context.entries) and conventions.describes_file(path, value):
            return "generated"
        if conventions.names_call(path) and conventions.is_id(value) and self._is_in_picked_row():
            return "address" if context.in_target(value) else "picked"
        if conventions.names_call(path) and not context.in_record(path, value) and not self._chose(named=path):
            return "operation" if len(value) <= conventions.LONGEST_CONSTANT else "generated"
        if self._is_key(path, value):
            return "row" if conventions.names_id(path) and value in context.row_ids(path) else "address"
        if conventions.is_generated(path, value, context.is_served(value)) or self._is_reserved(path, value):
            return "generated"
        if self._shown(path, value):
            return "shown"
        if self._is_derived(value) or context.was_worked_out(path, value):
            return "generated"
        if context.is_data(path, value, self.message.ids_besides(path)):
            return "record"
        return "picked" if self._chose() or (context.trail.inputs and self._may_vary(path, value)) else "constant"

    def _is_shared_name(self, path: str) -> bool:
        target = self.context.target
        mates = (one for one in self.context.page.elements if target and one.shares_form(target))
        rivals = (one for one in mates if target and one.title != target.title)
        return conventions.names_call(path) or any(
            one.attributes.get("name") == path.removeprefix("?") for one in rivals
        )

    def _is_in_picked_row(self) -> bool:
        target = self.context.target
        return target is not None and target.listed and bool(self.context.trail.values)

    def _names_its_row(self, value: str) -> bool:
        """Whether the pressed button has a value of its own in each row of a list."""
        target = self.context.target
        if target is None or value not in self.context.trail.keys:
            return False
        twins = (one for one in self.context.page.elements if one.title == target.title and one.row != target.row)
        return conventions.is_id(value) or any(one.attributes.get("value", value) != value for one in twins)

    def _is_key(self, path: str, value: str) -> bool:
        """A small number is in an address by chance, unless the field is for an id."""
        if value not in self.context.keys:
            return False
        if conventions.names_id(path) or value in self.context.trail.values:
            return True
        kind = conventions.name_words(path).rpartition(" ")[2]  # as `line-0-product` on the page /product/1/
        is_named_in_address = (kind, value) in pairwise(parts_of(self.context.page.url))
        return conventions.is_id(value) and (value not in ("0", "1") or is_named_in_address)

    def _chose(self, named: str = "") -> bool:
        """Whether an option was chosen whose code is not known. Any field may hold that code."""
        unknown = (one for one in self.unplaced if one.chosen and not (one.name and one.name in self.message.fields))
        return any(not named or one.is_named(named) for one in unknown)

    def _may_vary(self, path: str, value: str) -> bool:
        """Hidden data and ids go with the record. Words, flags and what a script adds say what is done to it."""
        if self.context.is_hidden(path):
            return not re.fullmatch(r"[a-z_.-]+|[01]", value, re.I) or conventions.names_id(path)
        others = ((key, one) for key, values in self.message.fields.items() for one in values if key != path)
        identified = any(self._is_key(*pair) for pair in others)
        return conventions.is_id(value) and (path.startswith("/") or not identified)

    def _shown(self, path: str, value: str) -> tuple[str, str] | None:
        """The words of the line that shows the value as an amount or a date, and the value's encoding."""
        is_flag = value.isdigit() and len(value) < 2  # or a count, which equals an amount by chance
        if conventions.names_id(path) or conventions.is_unset(value) or is_flag:
            return None
        meant = {encoding: meanings(value, encoding) for encoding in ("", "times 100")}
        found = ((line, one) for one in meant for line, shown in self.context.figures if shown & meant[one])
        return next(found, None)

    def _is_derived(self, value: str) -> bool:
        """Whether the page made the value out of an entered one, as it does a slug or the parts of a date."""
        mine = squeezed(value)
        for entry in self.context.entries:
            theirs = squeezed(entry.value)
            if len(mine) >= 3 and not mine.isdigit() and len(theirs) >= 3 and not entry.chosen:
                shared = set(words(value)) & set(words(entry.value))
                if theirs in mine or (len(shared) > 1 and shared == set(words(value))) or theirs.startswith(mine[:40]):
                    return True
            if entry in self.unplaced and not entry.chosen and mine:
                pieces = [piece.lstrip("0") for piece in words(entry.value)]
                if mine.lstrip("0") in pieces or (len(mine) > 2 and mine in theirs):
                    return True
        return False

    def _is_reserved(self, path: str, value: str) -> bool:
        """Whether the site reserved this id for the new record when it opened the blank form.

        Then the id is in the page's address only afterwards, and that page is the editor of what was just entered.
        """
        context = self.context
        if not (conventions.names_id(path) and value in parts_of(self.after.url)) or value in parts_of(
            context.page.url
        ):
            return False
        typed = [folded(one.value) for one in context.entries if not (one.sent or one.chosen) and one.value]
        editors = {folded(one.value) for one in self.after.elements}
        return any(one in editors for one in typed) or (bool(typed) and self.after.document == context.page.document)
