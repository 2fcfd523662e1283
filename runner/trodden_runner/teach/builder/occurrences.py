"""Finds where the taught values occur: in page text, in URLs, and in the elements that steps picked."""

from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from trodden_anonymizer.redactor import Redactor
from trodden_runner.teach.builder.demonstration import RecordedAction
from trodden_runner.teach.builder.naming import SHORTEST, Value
from trodden_taskgraph.format.actions import Read
from trodden_taskgraph.match.groups import form_controls
from trodden_taskgraph.match.query import FIELDS, TICKED
from trodden_taskgraph.match.rows import folded, is_exactly, value_pattern
from trodden_taskgraph.page.marker import Marker, marked
from trodden_taskgraph.page.prune import cells_named
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.text.words import plain


class ValueOccurrences:
    def __init__(self, actions: list[RecordedAction], values: Iterable[Value]) -> None:
        self._actions, known = actions, [value for value in values if value.text.strip()]
        self._site_words = {value.name for value in known if self._predates_entry(value)}
        self._searchable = [value for value in known if value.kind not in ("secret", "file") and not value.is_answer]
        self._picked: set[str] = set()
        self.redactor = Redactor()
        for value in known:
            if value.kind == "secret" and value.name not in self._site_words:
                self.redactor.add(value.name, value.text)

    def _predates_entry(self, value: Value) -> bool:
        """Whether the site showed this word before it was entered, as with 'admin', so finding it means nothing."""
        if value.entered is None or not value.text.replace(" ", "").isalpha():
            return False
        pattern = value_pattern(value.text)
        for recorded in self._actions[: max(value.entered, 0) + 1]:
            path = unquote(urlsplit(recorded.url or recorded.snapshot.url).path).replace("/", " ")
            if any(map(pattern.search, (path, *(one.title for one in recorded.snapshot.elements if not one.content)))):
                return True
        return False

    def _known_at(self, index: int) -> list[Value]:
        """Returns the values that can appear on the page at this step: those entered earlier, and those named."""
        return [one for one in self._searchable if one.named or (one.entered is not None and one.entered < index)]

    def marker(self, index: int) -> Marker:
        known = [value for value in self._known_at(index) if value.name not in self._site_words]
        distinctive = {one.name: one.text for one in known if len(one.text) >= SHORTEST and one.kind != "choice"}
        only_named = {value.name: value.text for value in known if value.entered is None}
        return Marker(distinctive, distinctive | only_named, lambda text: self.redactor.scrub(text, marked))

    def picks(self, index: int, recorded: RecordedAction, element: LiveElement) -> dict[str, str]:
        """Returns the values that picked this element, by its label or by its row."""
        rivals = [
            one for one in recorded.snapshot.elements
            if one.listed and one.row != element.row
            and (one.role, plain(one.title)) == (element.role, plain(element.title))
        ]  # fmt: skip
        # The fields of a form also look like a repeated list, but they are not records.
        in_record = element.listed and (bool(rivals) or element.role not in FIELDS - TICKED)
        picks = {}
        for value in self._known_at(index):
            if value.entered is None:
                by_name, by_row = self._named_in(value, element, in_record)
            elif self._may_choose(value, index, element):
                by_name, by_row = self._entered_in(value, element, rivals if in_record else None)
                by_row = by_row and self._may_pick_row(value, recorded, element)
            else:
                continue
            if isinstance(recorded.action, Read):  # the text being read is the result, so it cannot pick the element
                by_name, by_row = False, by_row and folded(value.text) not in folded(element.name)
            if by_name or by_row:
                picks[value.name] = value.text
        self._picked |= picks.keys()
        return picks

    def _named_in(self, value: Value, element: LiveElement, in_record: bool) -> tuple[bool, bool]:
        """Whether a value that was named but never typed is in the element's label, and whether it is in its row."""
        holds = value_pattern(value.text).search
        explained = value.name in self._picked or any(one.element and holds(one.element.title) for one in self._actions)
        beside = any(map(holds, element.nearby)) and (in_record or (element.role not in FIELDS and not explained))
        return bool(holds(element.title)), beside

    def _may_choose(self, value: Value, index: int, element: LiveElement) -> bool:
        if len(value.text) < SHORTEST or value.entered in (index, None) or (value.kind == "choice" and not value.named):
            return False
        source = self._actions[value.entered or 0].element
        same_row = source and (source.document, source.row) == (element.document, element.row)
        return not (value.kind == "output" and same_row)

    def _may_pick_row(self, value: Value, recorded: RecordedAction, element: LiveElement) -> bool:
        """A row also shows things that did not pick it, such as its author, who has just logged in."""
        if any(value_pattern(value.text).search(text) for text in recorded.picked_by):
            return True
        source = self._actions[max(value.entered or 0, 0)]
        form = form_controls(source.snapshot, source.element) if source.element else []
        logs_in = any(one.attributes.get("type") == "password" for one in form) or source.log_in is not None
        return not (logs_in or cells_named(element, recorded.picked_by))

    def _entered_in(self, value: Value, element: LiveElement, rivals: list[LiveElement] | None) -> tuple[bool, bool]:
        """The same for a typed value, such as a search term. Only an exact match counts, since others may be chance."""

        def has_cell(one: LiveElement) -> bool:
            return any(is_exactly(cell, value.text) for cell in one.nearby)

        if element.content:
            by_name = folded(element.title) == folded(value.text)
        else:
            ours = element.role not in FIELDS and value.name not in self._site_words
            by_name = ours and bool(value_pattern(value.text).search(element.title))
        return by_name, rivals is not None and has_cell(element) and not any(map(has_cell, rivals))
