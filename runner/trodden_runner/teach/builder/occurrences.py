"""Finds the taught values in the pages: in their text, in addresses, and in what a step picked."""

from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from trodden_anonymizer.redactor import Redactor
from trodden_runner.teach.builder.demonstration import RecordedAction
from trodden_runner.teach.builder.naming import SHORTEST, Value
from trodden_taskgraph.format.actions import Read
from trodden_taskgraph.match.query import FIELDS, TICKED
from trodden_taskgraph.match.rows import folded, is_exactly, whole
from trodden_taskgraph.page.marker import Marker, marked
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.text.words import plain


class ValueOccurrences:
    def __init__(self, acts: list[RecordedAction], values: Iterable[Value]) -> None:
        self._acts, known = acts, [value for value in values if value.text.strip()]
        self._sites_own = {value.name for value in known if self._was_there_first(value)}
        self._open = [value for value in known if value.kind not in ("secret", "file") and not value.is_answer]
        self._picked: set[str] = set()
        self.redactor = Redactor()
        for value in known:
            if value.kind == "secret" and value.name not in self._sites_own:
                self.redactor.add(value.name, value.text)

    def _was_there_first(self, value: Value) -> bool:
        """A word such as 'admin', which the site used by itself, says nothing about a value that equals it."""
        if value.entered is None or not value.text.replace(" ", "").isalpha():
            return False
        pattern = whole(value.text)
        for act in self._acts[: max(value.entered, 0) + 1]:
            path = unquote(urlsplit(act.url or act.snapshot.url).path).replace("/", " ")
            if any(map(pattern.search, (path, *(one.title for one in act.snapshot.elements if not one.content)))):
                return True
        return False

    def _known_at(self, index: int) -> list[Value]:
        """A value can be on a page only once it has been entered, unless the user named it."""
        return [value for value in self._open if value.named or (value.entered is not None and value.entered < index)]

    def marker(self, index: int) -> Marker:
        known = [value for value in self._known_at(index) if value.name not in self._sites_own]
        telling = {value.name: value.text for value in known if len(value.text) >= SHORTEST and value.kind != "choice"}
        only_named = {value.name: value.text for value in known if value.entered is None}
        return Marker(telling, telling | only_named, lambda text: self.redactor.scrub(text, marked))

    def picks(self, index: int, act: RecordedAction, element: LiveElement) -> dict[str, str]:
        """The values that chose this element."""
        rivals = [
            one for one in act.snapshot.elements
            if one.listed and one.row != element.row
            and (one.role, plain(one.title)) == (element.role, plain(element.title))
        ]  # fmt: skip
        # The lines of a form repeat too, but they are not records.
        in_record = element.listed and (bool(rivals) or element.role not in FIELDS - TICKED)
        picks = {}
        for value in self._known_at(index):
            if value.entered is None:
                by_name, by_row = self._named_in(value, element, in_record)
            elif self._may_choose(value, index, element):
                by_name, by_row = self._entered_in(value, element, rivals if in_record else None)
            else:
                continue
            if isinstance(act.action, Read):  # what is being read is the answer, not the question
                by_name, by_row = False, by_row and folded(value.text) not in folded(element.name)
            if by_name or by_row:
                picks[value.name] = value.text
        self._picked |= picks.keys()
        return picks

    def _named_in(self, value: Value, element: LiveElement, in_record: bool) -> tuple[bool, bool]:
        """For a value that the user named and never entered: it must have chosen something."""
        holds = whole(value.text).search
        explained = value.name in self._picked or any(act.element and holds(act.element.title) for act in self._acts)
        beside = any(map(holds, element.nearby)) and (in_record or (element.role not in FIELDS and not explained))
        return bool(holds(element.title)), beside

    def _may_choose(self, value: Value, index: int, element: LiveElement) -> bool:
        if len(value.text) < SHORTEST or value.entered in (index, None) or (value.kind == "choice" and not value.named):
            return False
        source = self._acts[value.entered or 0].element
        read_here = (
            value.kind == "output" and source and (source.document, source.row) == (element.document, element.row)
        )
        return not read_here

    def _entered_in(self, value: Value, element: LiveElement, rivals: list[LiveElement] | None) -> tuple[bool, bool]:
        """For a value that was typed, as into a search: only an exact match is more than chance."""

        def has_cell(one: LiveElement) -> bool:
            return any(is_exactly(cell, value.text) for cell in one.nearby)

        if element.content:
            by_name = folded(element.title) == folded(value.text)
        else:
            ours = element.role not in FIELDS and value.name not in self._sites_own
            by_name = ours and bool(whole(value.text).search(element.title))
        return by_name, rivals is not None and has_cell(element) and not any(map(has_cell, rivals))
