"""Lines up a message's fields with those of a taught write, for the three checks in check.py."""

from dataclasses import dataclass

from trodden_taskgraph.contract import conventions
from trodden_taskgraph.contract.context import Context
from trodden_taskgraph.contract.learn import unplaced
from trodden_taskgraph.contract.message import Message
from trodden_taskgraph.contract.trail import Entry
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.contract import Write, WriteField
from trodden_taskgraph.text import template


@dataclass(frozen=True)
class Difference:
    path: str
    expected: str
    sent: str
    why: str


def label_of(path: str) -> str:
    return "the id in its address" if path.startswith("/") else f"'{path.removeprefix('?')[:80]}'"


class Comparison:
    def __init__(self, write: Write, message: Message, context: Context, moved: bool) -> None:
        """`moved` means that the message has another address or call than the write."""
        self.write, self.message, self.context, self.moved = write, message, context, moved
        self.entries = {one.source: one for one in context.entries}
        self.taught: dict[str, list[WriteField]] = {}  # by the path that each field has now
        self.missing: list[WriteField] = []
        self.settled: set[tuple[str, str]] = set()  # the sent paths and values that parameters account for
        self.rearranged = False  # a parameter is now in another field
        self._untaught: dict[str, list[str]] = {}
        for path in message.fields.keys() - {self.render(one.path) for one in write.fields}:
            self._untaught.setdefault(conventions.key_of(path), []).append(path)
        for field in write.fields:
            found = self._paths_now(field)
            self.missing += [] if found else [field]
            for path in found:
                self.taught.setdefault(path, []).append(field)

    def render(self, text: str) -> str:
        return template.render(text, self.context.values)

    @property
    def picks_differ(self) -> bool:
        """Whether the run has come to another record, or chosen other options, than the write was taught with."""
        trail = self.context.trail
        options = self.unplaced
        if self.write.picks:
            return trail.digest(options) != self.write.picks
        return bool(trail.inputs or trail.picks or trail.committed) or any(one.chosen for one in options)

    @property
    def unplaced(self) -> list[Entry]:
        """The entries that no taught field is known to hold."""
        return unplaced(self.context, (one.value for one in self.write.fields if one.source == "parameter"))

    def _paths_now(self, field: WriteField) -> list[str]:
        """Where a taught field is in this message: at its path, or under its name at another depth."""
        path = self.render(field.path)
        if path.startswith("/"):
            return [path] if path in self.message.segments and not self.moved else []
        if self.message.get(path):
            return [path]
        if gaps.GAP.search(path):
            return [one for paths in self._untaught.values() for one in paths if gaps.fits(path, one)]
        namesakes = self._untaught.get(conventions.key_of(path), [])
        return namesakes if len(namesakes) == 1 or field.source == "generated" else []
