"""What can account for the values in a write: the run's trail, what the page shows, and what the site has sent."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from trodden_taskgraph.contract import conventions
from trodden_taskgraph.contract.message import as_text, leaves, parse_json
from trodden_taskgraph.contract.trail import Entry, Trail, parts_of
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.match.groups import form_controls
from trodden_taskgraph.match.query import FIELDS, PRESSED, TICKED
from trodden_taskgraph.match.rows import folded, value_pattern
from trodden_taskgraph.page.form_changes import lines_beside
from trodden_taskgraph.page.outcome import masked
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.text import amounts, dates
from trodden_taskgraph.text.words import DATE, MONEY, short_hash

MOST_LINES = 200
DEEPEST_RECORD = 8
_FIGURE = re.compile(r"(?<![\w.,])-?\d+(?:[.,'’\u00a0\u202f]\d+)*(?!\w)")


@dataclass(frozen=True)
class Context:
    page: Snapshot = field(default_factory=Snapshot)  # just before the step's action
    target: LiveElement | None = None
    trail: Trail = field(default_factory=Trail)  # with this step's own entries and pick
    values: Mapping[str, str] = field(default_factory=dict)  # with the secrets
    received: Callable[[], Iterable[str]] = tuple  # the bodies of the site's recent replies
    taught_url: str = ""  # of the page, or of the link if the target is one
    taught_form: Sequence[Element] = ()
    translated: bool = False  # the page is in another language than when it was taught
    entered_names: Collection[str] = ()  # of the controls that steps have set
    edits_record: bool = False  # so the form's presets are that record's data

    @property
    def entries(self) -> Sequence[Entry]:
        return self.trail.entries

    def confirmed_on(self, page: Snapshot) -> "Context":
        """For a write that an "are you sure?" sends. Its own page has no say in which record is meant."""
        return replace(self, page=self.page.replace(hidden=(*self.page.hidden, *page.hidden)))

    def spellings(self, entry: Entry) -> set[str]:
        """The other texts that stand for an entry, such as its option's code and label."""
        control = entry.control and (self.page.again(entry.control) or entry.control)
        if control is None:
            return set(entry.spellings)
        if control.role == "radio":
            return {*entry.spellings, control.attributes.get("value", entry.value)}
        offered = (*control.options, *(entry.control.options if entry.control else ()))  # it may have been moved since
        named = [one for one in offered if folded(entry.value) in (folded(one.label), folded(one.value))]
        options = named or [one for one in control.options if one.selected and control is not self.target]
        return {*entry.spellings, *(text for one in options for text in (one.label, one.value))}

    @cached_property
    def controls(self) -> list[LiveElement]:
        fields = (one for one in self.page.elements if one.role in FIELDS)
        return [one for one in fields if self.target is None or one.document == self.target.document]

    @cached_property
    def _controls_by_key(self) -> dict[str, list[LiveElement]]:
        found: dict[str, list[LiveElement]] = {}
        for one in self.controls:
            name = one.attributes.get("name", "")
            for key in {name, conventions.key_of(name)} - {""}:
                found.setdefault(key, []).append(one)
        return found

    def controls_named(self, path: str) -> list[LiveElement]:
        name = path.removeprefix("?")
        return self._controls_by_key.get(name) or self._controls_by_key.get(conventions.key_of(name), [])

    def in_form(self, path: str, value: str) -> bool:
        """Whether a control of that name holds the value or, if none has the name, any control that has no name."""
        if named := self.controls_named(path):
            return any(_holds(one, value, own=one is self.target) for one in named)
        unnamed = (one for one in self.controls if "name" not in one.attributes and one.role not in TICKED)
        return len(value) > 1 and not self.is_hidden(path) and any(one.shown and _holds(one, value) for one in unnamed)

    @cached_property
    def _hidden(self) -> dict[str, str]:
        return {one.name: one.value for one in self.page.hidden}

    def is_hidden(self, path: str) -> bool:
        return path.removeprefix("?") in self._hidden

    def was_worked_out(self, path: str, value: str) -> bool:
        """Whether the page put the value into a hidden field while the form was being filled."""
        name, blank = path.removeprefix("?"), {one.name: one.value for one in self.trail.blank}
        return bool(blank) and self._hidden.get(name) == value != blank.get(name)

    def is_pressed(self, path: str) -> bool:
        """Whether the field is the name of the button that the step presses."""
        name = self.target.attributes.get("name") if self.target and self.target.role in PRESSED else None
        return name is not None and path.removeprefix("?") in (name, f"{name}.x", f"{name}.y")

    def is_label(self, path: str, value: str) -> bool:
        """Whether the field is only the pressed button's own label, as that of an `<input type=submit>` is."""
        return self.target is not None and self.is_pressed(path) and folded(value) == folded(self.target.title)

    @cached_property
    def keys(self) -> frozenset[str]:
        """What identifies the record that the run has picked or made."""
        if not (self.trail.picks or self.trail.committed):
            return frozenset()
        return self.trail.keys.union(parts_of(self.page.url), self.trail.values)

    def row_ids(self, path: str) -> set[str]:
        """The ids in the other links and forms of a row: that of the field's ticked box, or else the target's."""
        boxes = [one for one in self.controls_named(path) if one.role in TICKED and one.state == "on"]
        owners = [one for one in boxes or filter(None, [self.target]) if one.listed]
        mates = (one for one in self.page.elements if any(one.row == owner.row for owner in owners))
        addresses = {one.attributes.get("href") or one.sends.partition(" ")[2] for one in mates}
        own = {text for one in owners for text in (one.attributes.get("href"), one.sends.partition(" ")[2])}
        return {part for one in addresses - own for part in parts_of(one) if conventions.is_id(part)}

    def in_target(self, value: str) -> bool:
        """Whether the target's own markup has the value, as a link that posts its row's name does."""
        marks = self.target.attributes.values() if self.target else ()
        return len(value) > 3 and any(value in unquote(one) for one in marks)

    def in_record(self, path: str, value: str, ids: Iterable[str] = ()) -> bool:
        """Whether the site sent the value as part of a record that the run has named, or that has one of `ids`."""
        if any(record.named and value in record.ids for record in self._records):
            return True
        return any(value in values for values in self.record_values(path, ids))

    def is_code_of(self, option: Entry, value: str) -> bool:
        """Whether the site has sent the option as a record with this id."""
        return any(value in one.ids and folded(option.value) in map(folded, one.plain) for one in self._records)

    def record_values(self, path: str, ids: Iterable[str]) -> list[tuple[str, ...]]:
        """What each copy of that record has at the path. A list has several values."""
        known, key = {*ids, *self.keys}, conventions.key_of(path)
        records = (one for one in self._records if one.named or one.ids & known)
        return [
            values
            for record in records
            for inner, values in record.leaves.items()
            if inner in (key, path) or path.endswith(f".{inner}")
        ]

    @cached_property
    def _records(self) -> list["_Record"]:
        entered = (text for one in self.entries if not one.sent for text in (one.value, *one.spellings))
        names = {folded(one) for one in (*self.trail.values, *entered) if len(one) > 1}
        if self.trail.picks and self.target and self.target.listed:
            names |= {folded(cell) for cell in self.target.nearby if len(cell) > 3}
        return [_Record(one, names) for body in self.received() for one in _objects(parse_json(body))]

    def is_own_address(self, value: str) -> bool:
        """Whether the value is this page's address, or one that its query hands on. It says where to return to."""
        page = urlsplit(self.page.url)
        known = (self.page.url, page.path, f"{page.path}?{page.query}", *(one for _, one in parse_qsl(page.query)))
        return value.startswith(("/", "http")) and value in known

    def is_served(self, value: str) -> bool:
        """Whether the value came from the site, rather than being made up by the page's script."""
        target = self.target
        marks = (target.sends, *target.attributes.values()) if target else ()
        address = self.page.url.partition("#")[0]  # the fragment is the page's own work
        if value in self._hidden.values() or any(value in text for text in (address, *marks, *self.trail.keys)):
            return True
        return any(value in record.plain for record in self._records)

    def is_data(self, path: str, value: str, ids: Iterable[str]) -> bool:
        """Whether the value belongs to the record that is acted on. `ids` are the parts of the write's own address."""
        if self.in_record(path, value, ids) or (self.trail.picks and self._in_text(value)):
            return True
        is_new_id = self.trail.committed and conventions.is_id(value) and not self.is_hidden(path)
        return is_new_id and any(value in record.ids for record in self._records)

    def _in_text(self, value: str) -> bool:
        """Whether the page's prose shows the value. The labels of buttons and links do not count."""
        if len(value) < 3 or not any(map(str.isalpha, value)):
            return False
        return any(map(value_pattern(value).search, (self.page.heading, *(one.text for one in self.page.notes))))

    @cached_property
    def figures(self) -> list[tuple[str, set[object]]]:
        """Each line that shows amounts or dates: its words, and the numbers and periods that it may mean."""
        own_row = self.target.row if self.target and self.target.listed else 0
        notes = (one for one in self.page.notes if not (own_row and one.row and one.row != own_row))
        found = ((note.text, _figures_in(note.text, self.page.language)) for note in notes)
        return [(masked(text), meant) for text, meant in found if meant]

    @cached_property
    def prose(self) -> dict[str, str]:
        """The lines beside the target, by their hashes."""
        lines = lines_beside(self.page, self.target) if self.target else []
        return {short_hash(masked(one.text)): one.text for one in lines[:MOST_LINES]}

    def new_choice(self) -> LiveElement | None:
        """A box that is ticked in advance, was not in the taught form, and has no field of its own."""
        taught = {one.title for one in self.taught_form}
        controls = form_controls(self.page, self.target) if self.target else []
        ticked = (one for one in controls if one.role in TICKED and one.state == "on" and "name" not in one.attributes)
        return next((one for one in ticked if one.title not in taught), None)


class _Record:
    """An object in one of the site's replies."""

    def __init__(self, document: dict[str, Any], names: set[str]) -> None:
        self._document = document
        fields = {name: as_text(item) for name, item in document.items() if not isinstance(item, dict | list)}
        self.plain = set(fields.values())
        self.ids = {item for name, item in fields.items() if name.lower().strip("_") in ("id", "pk", "uuid", "value")}
        self.named = not names.isdisjoint(map(folded, self.plain))  # by something that the run entered or picked

    @cached_property
    def leaves(self) -> dict[str, tuple[str, ...]]:
        found: dict[str, tuple[str, ...]] = {}
        for path, value in leaves(self._document):
            found[path] = (*found.get(path, ()), value)
        return found


def meanings(value: str, encoding: str) -> set[object]:
    """What a field's value would be on the page, as an amount or a date."""
    if encoding == "times 100":
        return {Decimal(value) / 100} if re.fullmatch(r"-?\d{1,15}", value, re.ASCII) else set()
    return {*amounts.readings(value).values(), *dates.readings(value).values()} if len(value) <= 40 else set()


def _figures_in(text: str, language: str) -> set[object]:
    """A whole number counts only beside a currency, since pages are full of counts."""
    if not any(map(str.isdigit, text)):
        return set()
    money = " ".join(MONEY.findall(text))
    figures = (one for one in _FIGURE.findall(DATE.sub(" ", text)) if one in money or re.search(r"[.,]\d\d?$", one))
    days = (day for one in DATE.findall(text) for day in dates.readings(one, language).values())
    return {*(number for one in figures for number in amounts.readings(one).values()), *days}


def _objects(document: Any, depth: int = 0) -> Iterator[dict[str, Any]]:
    if isinstance(document, dict):
        yield document
    if isinstance(document, dict | list) and depth < DEEPEST_RECORD:
        for item in document.values() if isinstance(document, dict) else document:
            yield from _objects(item, depth + 1)


def _holds(control: LiveElement, value: str, own: bool = False) -> bool:
    """`own` means that the step is about to change the control, so any of its states will do."""
    if control.role in TICKED:
        on, off = (control.attributes.get("value", "on"), "true"), ("false", "")
        return value in ((*on, *off) if own else on if control.state == "on" else off)
    shown = [text for one in control.options if one.selected or own for text in (one.value, one.label)]
    return folded(value) in map(folded, (control.value, control.state or control.value, *shown))
