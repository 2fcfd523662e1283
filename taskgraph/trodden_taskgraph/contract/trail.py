"""What a run has entered and picked so far. Teaching keeps the same trail, so both explain a write alike."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePath
from urllib.parse import unquote, urlsplit

from trodden_taskgraph.contract import conventions
from trodden_taskgraph.format.actions import Action, Choose, Fill, Open, Press, Tick, Upload
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.format.step import Step
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.snapshot import HiddenField, LiveElement, Snapshot
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import short_hash
from trodden_taskgraph.values.fields import squeezed


@dataclass(frozen=True)
class Entry:
    """A value that a step has entered."""

    source: str  # its template, such as "{amount}"
    value: str
    control: LiveElement | None = None
    chosen: bool = False  # it is an option or a tick, so the site may know it by a code
    spellings: tuple[str, ...] = ()  # that code, the option's full label, or the value as its field shows it
    secret: bool = False
    is_file: bool = False
    moved: bool = False  # its label now stands beside a control that had another label when it was taught
    sent: bool = False  # its form has been sent since

    @property
    def name(self) -> str:
        return self.control.attributes.get("name", "") if self.control else ""

    def is_named(self, path: str) -> bool:
        """Whether the field is called as the control is."""
        control, key = self.control, squeezed(conventions.key_of(path))
        names = (conventions.key_of(self.name), control.attributes.get("id", ""), control.title) if control else ()
        return bool(key) and key in map(squeezed, names)


def entries_of(
    step: Step, control: LiveElement | None, values: Mapping[str, str], secrets: Collection[str]
) -> list[Entry]:
    """What the step enters. A template that has no value is left out."""
    chosen, is_file = isinstance(step.action, Choose | Tick), isinstance(step.action, Upload)
    sources = [
        *((one.text, None) for one in step.dialogs if one.text),
        *((one, control) for one in _sources(step.action)),
    ]
    entries = []
    for source, field in sources:
        if (names := set(template.names(source))) and names <= values.keys():
            value, secret = template.render(source, values), not names.isdisjoint(secrets)
            entries.append(
                Entry(source, PurePath(value).name if is_file else value, field, chosen, (), secret, is_file)
            )
    return entries


def option_spellings(option: Element) -> tuple[str, ...]:
    """Of an option in a list that a script draws."""
    return option.name, option.attributes.get("value", option.name)


def _sources(action: Action) -> Iterable[str]:
    match action:
        case Fill():
            return [action.value]
        case Choose():
            return action.options
        case Tick():
            return [action.answer]
        case Upload():
            return map(template.reference, action.files)
    return ()


@dataclass(frozen=True)
class Pick:
    """A step's choice of a record: by its row, its link or its address, or by searching for it."""

    step: Step
    values: tuple[str, ...]  # of the parameters that picked it
    keys: frozenset[str] = frozenset()  # the ids in its row or link


@dataclass(frozen=True)
class Trail:
    entries: tuple[Entry, ...] = ()  # in order
    picks: tuple[Pick, ...] = ()
    committed: bool = False  # an earlier write may have made the record that is acted on
    blank: tuple[HiddenField, ...] = ()  # the form's hidden fields before its first entry

    @property
    def values(self) -> list[str]:
        """The parameter values that picked the record."""
        return [value for pick in self.picks for value in pick.values]

    @property
    def keys(self) -> frozenset[str]:
        return frozenset().union(*(pick.keys for pick in self.picks))

    @property
    def inputs(self) -> list[str]:
        """All that has led to this page, such as the user who logged in, or an answer on an earlier one."""
        return [*self.values, *(one.value for one in self.entries if one.sent and not one.secret)]

    def digest(self, entries: Iterable[Entry]) -> str:
        """A hash of the inputs, and of the options among these entries."""
        return short_hash(repr(sorted({*map(folded, (*self.inputs, *(one.value for one in entries if one.chosen)))})))

    def entering(self, entries: Collection[Entry], page: Snapshot, optional: bool = False) -> "Trail":
        """What an `optional` step puts into a form varies from run to run, as an entry does."""
        again = {(one.source, one.name) for one in entries}
        kept = tuple(one for one in self.entries if (one.source, one.name) not in again)
        begins_form = (entries or optional) and not self.blank and all(one.sent for one in self.entries)
        return replace(self, entries=(*kept, *entries), blank=page.hidden if begins_form else self.blank)

    def picking(self, step: Step, page: Snapshot, target: LiveElement | None, values: Mapping[str, str]) -> "Trail":
        """The trail with the record that this step picks, if it picks one. `values` has no secrets."""
        opens = isinstance(step.action, Open)
        names = sorted(names_in((step.target, step.action if opens else None)) & values.keys())
        in_list = step.target is not None and target is not None and bool(step.target.row or target.content)
        trail = replace(self, picks=()) if opens else self
        if not (names or in_list) or step.action.do == "read":
            return trail
        keys = _keys_of(target) if target else set()
        if target and needs_row(step, target):
            keys.update(*(_keys_of(one) for one in page.elements if one.row == target.row and one.listed))
        return trail._with(Pick(step, tuple(values[name] for name in names), frozenset(keys)))

    def leaving(self, step: Step, target: LiveElement | None) -> "Trail":
        """The trail once the step is done. A form that is sent and commits nothing is a search, or else a log-in."""
        enter = isinstance(step.action, Press) and step.action.key == "Enter"
        submits = target is not None and (enter or (target.submits and step.action.do == "click"))
        if not (step.request or submits or isinstance(step.action, Open)):
            return self
        form = [one for one in self.entries if not one.sent]
        trail = Trail(
            tuple(replace(one, sent=True) for one in self.entries),
            self.picks,
            self.committed or step.effect == "commit",
        )
        searches = form and target and step.effect != "commit" and not any(one.secret for one in form)
        return trail._with(Pick(step, tuple(one.value for one in form))) if searches else trail

    def _with(self, pick: Pick) -> "Trail":
        """A loop's next round picks in place of the last one."""
        return replace(self, picks=(*(one for one in self.picks if one.step != pick.step), pick))


def needs_row(step: Step, target: LiveElement) -> bool:
    """Whether only the other controls of the target's row can tell which record it is."""
    own = target.attributes.get("value") or not target.attributes.get("href", "#").startswith(("#", "javascript:"))
    return bool(step.target and step.target.row and target.row) and not own


def parts_of(url: str) -> list[str]:
    parts = urlsplit(url)
    return [unquote(one) for one in re.split(r"[/?&=#;]+", f"{parts.path}?{parts.query}#{parts.fragment}") if one]


def _keys_of(element: Element) -> set[str]:
    marks = element.attributes
    labels = (element.title, *element.nearby[:2]) if element.listed else ()
    numbered = (re.fullmatch(r"(?:#|No\.? ?)?([\w-]*\d[\w-]*)", one) for one in labels)
    return {*parts_of(marks.get("href", "")), marks.get("value", ""), *(one[1] for one in numbered if one)} - {""}
