"""Assigns a parameter to every value that was entered, and an output to every value that was read."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from trodden_runner.teach.builder.demonstration import RecordedAction
from trodden_taskgraph.format.actions import Choose, Fill, Read, Tick
from trodden_taskgraph.language import contrast, mentions
from trodden_taskgraph.match.groups import group_of, option_named
from trodden_taskgraph.match.rows import value_pattern
from trodden_taskgraph.match.similarity import text_similarity
from trodden_taskgraph.page.marker import Marker
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.text import dates, template
from trodden_taskgraph.text.words import code_words
from trodden_taskgraph.values.fields import is_date, squeezed
from trodden_taskgraph.values.typed import yes_or_no

Kind = Literal["text", "number", "date", "choice", "file", "secret", "output"]
SHORTEST = 3  # a shorter value appears in pages by chance
DISTINCTIVE = 6  # a value this long is not typed twice by chance
DAY_LAYOUTS = ("dd.mm.yyyy", "d.m.yyyy", "dd/mm/yyyy", "mm/dd/yyyy", "m/d/yyyy", "d mmmm yyyy", "mmmm d, yyyy")
_ASIDES = re.compile(r"\(.*?\)|^((please|enter|type|choose|select|your|the) )+", re.I)


def sounds_secret(name: str) -> bool:
    # 'Token name' is not a secret, and neither is 'PIN code', which is a postal code in India.
    return bool(mentions(code_words(name), "secret")) and not re.search(r"name|pin.?code", name, re.I)


def is_secret_field(element: LiveElement) -> bool:
    marks = element.attributes
    if marks.get("type") == "password" or marks.get("autocomplete") in ("one-time-code", "cc-number", "cc-csc"):
        return True
    labels = (element.title, element.name, marks.get("name", ""))
    return any(len(label) < 40 and sounds_secret(label) for label in labels)


@dataclass
class Value:
    name: str
    text: str
    kind: Kind = "text"
    named: bool = False  # by the user
    entered: int | None = None  # index of the action that first typed or read it; -1 if an earlier draft did
    one_time: bool = False
    is_answer: bool = False  # it selects among radio buttons or checkboxes
    fields: list[LiveElement] = field(default_factory=list)


def _entered(recorded: RecordedAction) -> tuple[str, ...]:
    action = recorded.action
    if isinstance(action, Tick):
        return ("",)  # a tick becomes a parameter only if the user names one for it
    if isinstance(action, Fill):
        return (action.value,)
    return action.options if isinstance(action, Choose) else recorded.files


def _spellings(recorded: RecordedAction, text: str) -> set[str]:
    """Returns the texts that can stand for a choice: its label, its value, or what was typed to find it."""
    if recorded.calendar:
        return {text, *(dates.write(date.fromisoformat(text), one) for one in (recorded.calendar.layout, *DAY_LAYOUTS))}
    pairs = ({option.label, option.value} for option in (recorded.element.options if recorded.element else ()))
    return {text, text.partition(",")[0] if recorded.option else text}.union(*(pair for pair in pairs if text in pair))


def is_named_for(value: Value, element: LiveElement) -> bool:
    """Whether the parameter's name matches the field's name or label."""
    name = element.attributes.get("name", "")
    labels = (name, *(element.section[:1] if element.role == "radio" else (element.title,)))
    return squeezed(value.name) in map(squeezed, labels) or value.name in (template.slug(one, "") for one in labels)


def _fits(value: Value, recorded: RecordedAction, element: LiveElement, text: str) -> bool:
    """Whether a named value belongs to this field. An empty value or a yes/no fits too many, so its name must match."""
    if not isinstance(recorded.action, Tick):
        return value.text in _spellings(recorded, text) and (bool(text) or is_named_for(value, element))
    group, named = group_of(recorded.snapshot, element), is_named_for(value, element)
    if element.role == "radio":
        a_record = element.listed and len(element.nearby) > 1 and len({one.row for one in group}) > 1
        return (named or not a_record) and (option_named(group, value.text) is element or (named and not value.text))
    if value.text and option_named(group, value.text) is None and value_pattern(value.text).search(element.title):
        return False  # it is a part of the label, as in "Select {post}", so it picks the box and is no answer
    says_so = not value.text or yes_or_no(value.text) == recorded.action.on
    return named and (len(group) > 1 or says_so or option_named(group, value.text) is element)


def _kind(recorded: RecordedAction, element: LiveElement, text: str) -> Kind:
    if not isinstance(recorded.action, Fill):
        return "file" if recorded.files else "date" if recorded.calendar else "choice"
    if is_secret_field(element) or recorded.enters_code:
        return "secret"
    return "date" if is_date(text, element) else "text"


def _same_question(one: LiveElement, other: LiveElement) -> bool:
    another_row = one.listed and one.title == other.title and one.document == other.document and one.ref != other.ref
    return text_similarity(one.title, other.title) >= 0.6 and not contrast(one.title, other.title) and not another_row


class Naming:
    def __init__(
        self,
        actions: list[RecordedAction],
        named: Mapping[str, str],
        secrets: Collection[str],
        earlier: Iterable[Value],
    ) -> None:
        """`earlier` are the values of the draft that these actions are appended to."""
        self.values = {
            name: Value(name, text, "secret" if name in secrets or sounds_secret(name) else "text", named=True)
            for name, text in named.items()
        } | {value.name: value for value in earlier}
        self.templates: dict[RecordedAction, tuple[str, ...]] = {}  # entered values, then dialog answers
        self.outputs: dict[RecordedAction, str] = {}
        self._reserved = self._reserve(actions)
        for index, recorded in enumerate(actions):
            if isinstance(recorded.action, Read) or recorded.downloads:
                self._name_output(index, recorded)
            entered = [self._template(index, recorded, place, text) for place, text in enumerate(_entered(recorded))]
            answers = [self._answer(index, one.message, one.text) for one in recorded.dialogs if one.text]
            if log_in := recorded.log_in:
                entered = [
                    self._credential(index, log_in.username, "text"),
                    self._credential(index, log_in.password, "secret"),
                ]
            self.templates[recorded] = (*entered, *answers)

    def _credential(self, index: int, text: str, kind: Kind) -> str:
        same = (one for one in self.values.values() if one.text == text and one.entered is None)
        value = min(same, key=lambda one: one.kind != kind, default=None)
        value = value or self._new("password" if kind == "secret" else "username", text, kind, index)
        value.kind = "secret" if kind == "secret" else value.kind
        return self._enter(value, index)

    def _reserve(self, actions: list[RecordedAction]) -> dict[tuple[RecordedAction, int], Value]:
        """Pairs named values with fields. If several fields hold the same text, the label decides, then the order."""
        pairs = []
        for turn, value in enumerate(one for one in self.values.values() if one.named):
            for index, recorded in enumerate(actions):
                for place, text in enumerate(_entered(recorded)):
                    if (element := recorded.element) and _fits(value, recorded, element, text):
                        labels = (element.title, element.attributes.get("name", ""))
                        similarity = max(text_similarity(code_words(value.name), code_words(label)) for label in labels)
                        unsuited = (value.kind == "secret") != is_secret_field(element)
                        rank = (unsuited, not is_named_for(value, element), -similarity, turn, index, place)
                        pairs.append((rank, (recorded, place), value))
        reserved: dict[tuple[RecordedAction, int], Value] = {}
        for _, slot, value in sorted(pairs, key=lambda pair: pair[0]):
            if value not in reserved.values():
                reserved.setdefault(slot, value)
        return reserved

    def _new(self, preferred: str, text: str, kind: Kind, index: int) -> Value:
        name = template.fresh_name(preferred, self.values)
        self.values[name] = Value(name, text, kind, entered=index)
        return self.values[name]

    def _name_output(self, index: int, recorded: RecordedAction) -> None:
        preferred = recorded.action.output if isinstance(recorded.action, Read) else "download"
        if preferred == "value" and recorded.element:
            preferred = self._slug(recorded.element.label, preferred)
        self.outputs[recorded] = self._new(preferred, (recorded.value or "").strip(), "output", index).name

    def _slug(self, label: str, fallback: str) -> str:
        for value in self.values.values():
            if value.kind == "secret" and len(value.text) >= DISTINCTIVE:
                label = label.replace(value.text, "")
        return template.slug(_ASIDES.sub("", label) if len(label) < 60 else "", fallback)

    def _answer(self, index: int, question: str, text: str) -> str:
        value = next((value for value in self.values.values() if value.text == text), None)
        kind: Kind = "secret" if sounds_secret(question) else "text"
        return self._enter(value or self._new(self._slug(question, "answer"), text, kind, index), index)

    def _template(self, index: int, recorded: RecordedAction, place: int, text: str) -> str:
        element = recorded.element
        if element and isinstance(recorded.action, Tick) and (answer := self._reserved.get((recorded, place))):
            answer.kind, answer.is_answer = "choice", True
            return self._enter(answer, index, element)
        if element is None or not (text or (recorded, place) in self._reserved):
            return ""
        kind, source = _kind(recorded, element, text), "".join(recorded.sources[place : place + 1])
        value = self.values.get(template.sole_name(source) or "") or self._reserved.get((recorded, place))
        value = value or (None if recorded.calendar and place else self._repeated(element, text, kind))
        if value is None and kind == "text" and (composed := self._composed(source, text)):
            for name in template.names(composed):
                self._enter(self.values[name], index, element)
            return composed
        if value is None:
            label = element.title or (element.section[0] if len(element.section) > 1 else "")
            fallback = template.slug(element.attributes.get("name", ""), "password" if kind == "secret" else kind)
            name = "code" if recorded.enters_code else self._slug(label, fallback)
            is_period = recorded.calendar and len(_entered(recorded)) == 2
            value = self._new(f"{name}_{('from', 'to')[place]}" if is_period else name, text, kind, index)
        value.one_time |= recorded.enters_code
        if value.kind == "text" or (kind == "secret" and value.kind != "output"):
            value.kind = kind
        return self._enter(value, index, element)

    def _composed(self, source: str, text: str) -> str | None:
        """Returns a template such as 'Invoice {number}' if the text contains named values or outputs."""
        parts = (one for one in self.values.values() if one.named or one.kind == "output")
        inside = {one.name: one.text for one in parts if len(one.text) >= SHORTEST}
        composed = source if template.names(source) else Marker().only(text, inside)
        return composed if template.names(composed) else None

    @staticmethod
    def _enter(value: Value, index: int, element: LiveElement | None = None) -> str:
        value.fields += [element] if element else []
        value.entered = index if value.entered is None else value.entered
        return template.reference(value.name)

    def _repeated(self, element: LiveElement, text: str, kind: Kind) -> Value | None:
        """Returns the value that this text repeats, if the text is too distinctive for chance or the labels agree."""
        distinctive = len(text) >= DISTINCTIVE and not text.isdigit()
        for value in self.values.values():
            if value.text != text or value.entered is None:
                continue
            if "secret" in (kind, value.kind):
                # In admin/admin the name and the password are two values, but a long secret is one wherever it is
                # typed.
                same = kind == value.kind or (value.kind == "secret" and distinctive)
            else:
                was_read = value.kind == "output" and len(text) >= SHORTEST
                same = "@" in text or (value.named and distinctive) or was_read
                same = same or any(_same_question(one, element) for one in value.fields)
            if same:
                return value
        return None
