"""The steps that have been approved so far, and the draft that they make."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from trodden_runner.agent.goal import picked
from trodden_runner.browser.exchange import Exchange
from trodden_runner.llm.outline import Line, step_line
from trodden_runner.ports import Draft
from trodden_runner.teach.builder.build import Earlier, build, entered_in, joined
from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.teach.builder.retries import drop_refused_attempts
from trodden_taskgraph.editing import edits
from trodden_taskgraph.format.actions import Choose, Fill
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.snapshot import Snapshot
from trodden_taskgraph.text import template


@dataclass(frozen=True)
class HistoryEntry:
    """One approved step or workflow, as it is shown to the model in later prompts."""

    lines: tuple[Line, ...]
    workflow: str = ""


def _with_values(line: Line, values: Mapping[str, str]) -> Line:
    name, value = (template.render(text, values) for text in (line.name, line.value))
    row = tuple(("", template.render(cell, values)) for _, cell in line.row)
    return replace(line, name=name, value=value, row=row, is_data=line.is_data or bool(template.names(line.name)))


def _entered(piece: Demonstration | Draft) -> list[str]:
    if isinstance(piece, Draft):
        return list(piece.values.values())
    actions = [recorded.action for recorded in piece.actions]
    chosen = (option for one in actions if isinstance(one, Choose) for option in one.options)
    return [*(one.value for one in actions if isinstance(one, Fill)), *chosen]


def _renamed(draft: Draft, named: Mapping[str, str], before: Draft | None) -> Draft:
    """Renames a workflow's parameters: to the user's name for the same value, or to avoid a name that is taken."""
    version, values = draft.version, draft.values
    taken = {**named, **(before.values | dict.fromkeys(before.version.outputs, "\0") if before else {})}
    for one in draft.version.parameters:
        value = values.get(one.name)
        if value is None or taken.get(one.name) == value:
            continue
        name = next((key for key, text in named.items() if text == value and key not in values), None)
        name = name or (template.fresh_name(one.name, {*taken, *values}) if one.name in taken else one.name)
        version, values[name] = edits.rename(version, one.name, name), values.pop(one.name)
    return replace(Draft.of(version, values), guessed=draft.guessed)


class ApprovedSteps:
    def __init__(self, goal: str, named: Mapping[str, str], secrets: Mapping[str, str]) -> None:
        """`secrets` is shared with the caller, which adds to it as secrets are asked for."""
        self._goal, self._named, self._secrets = goal, named, secrets
        self._pieces: list[Demonstration | Draft] = []
        self.history: list[HistoryEntry] = []

    @property
    def actions(self) -> list[RecordedAction]:
        return [recorded for piece in self._pieces if isinstance(piece, Demonstration) for recorded in piece.actions]

    @property
    def stored_parameters(self) -> set[str]:
        return {name for piece in self._pieces if isinstance(piece, Draft) for name in piece.values}

    @property
    def last_is_recorded(self) -> bool:
        return isinstance(self._pieces[-1], Demonstration)

    @property
    def length(self) -> int:
        parts = (piece.actions if isinstance(piece, Demonstration) else piece.version.body for piece in self._pieces)
        return sum(map(len, parts))

    def add(
        self, actions: list[RecordedAction], exchanges: list[Exchange], end: Snapshot, lines: tuple[Line, ...]
    ) -> None:
        Demonstration(actions, end).attribute([one for one in exchanges if not one.blocked])
        if not self._pieces or not isinstance(demonstration := self._pieces[-1], Demonstration):
            self._pieces.append(demonstration := Demonstration([], end))
        demonstration.actions += actions
        demonstration.end = end
        self.history += [HistoryEntry(lines)] * bool(lines)

    def extend_last(self, page: Snapshot, exchanges: list[Exchange]) -> None:
        """Adds to the last action the requests and page changes that came after it had seemed to finish."""
        if self._pieces and isinstance(demonstration := self._pieces[-1], Demonstration):
            demonstration.actions[-1].exchanges += [one for one in exchanges if not one.blocked]
            demonstration.end = page

    def add_stored(
        self, version: Version, values: Mapping[str, str], workflow: str = "", guessed: Iterable[int] = ()
    ) -> None:
        """Appends stored steps. They are kept unchanged, so that they share repairs with their source in the graph."""
        self._pieces.append(replace(Draft.of(version, values), guessed=frozenset(guessed)))
        shown = {**values, **{one.name: "****" for one in version.secrets}}
        lines = tuple(_with_values(step_line(node), shown) for node in version.body if node.step.target)
        self.history += [HistoryEntry(lines, workflow)] if workflow else [HistoryEntry((line,)) for line in lines]

    def draft_with(self, unanswered: RecordedAction, request: Exchange) -> Draft:
        """The draft with one more step, whose commit is about to leave. Its first run confirms the reply."""
        recorded = replace(unanswered, exchanges=[request])
        self._pieces.append(Demonstration([recorded], recorded.snapshot, held=[request]))
        try:
            return self.draft(ended=False)
        finally:
            self._pieces.pop()

    def draft(self, more: Mapping[str, str] | None = None, ended: bool = True) -> Draft:
        """Builds the draft. `more` are further values from the goal that steps may have picked elements by."""
        typed = [text for piece in self._pieces for text in _entered(piece)]
        # A plain word such as 'admin' may be typed later and be unrelated to /admin/, so it is not marked yet.
        named = {name: text for name, text in self._named.items() if ended or text in typed or not text.isalpha()}
        taken = {**self._named, **dict.fromkeys((*self.stored_parameters, *self._secrets), "")}
        taken |= {str(number): value for number, value in enumerate(typed)}
        guessed = {
            name: text for name, text in (more or {}).items() if name not in taken and text not in taken.values()
        }
        guessed |= picked(self._goal, self.actions, taken | guessed)
        draft = self._joined({**named, **guessed})
        # Build again without the guesses that picked nothing, so that they leave no references in the pages.
        used = {name: text for name, text in guessed.items() if name in draft.values}
        return draft if used == guessed else self._joined({**named, **used})

    def _joined(self, named: Mapping[str, str]) -> Draft:
        draft: Draft | None = None
        for index, piece in enumerate(self._pieces):
            if isinstance(piece, Draft):
                piece = _renamed(piece, named, draft)
                draft = joined(draft, piece) if draft else piece
                continue
            drop_refused_attempts(demonstration := piece.copy())
            if demonstration.actions:
                to_come = {text for later in self._pieces[index + 1 :] for text in _entered(later)} - {*_entered(piece)}
                known = {name: text for name, text in named.items() if text not in to_come or not text.isalpha()}
                known |= self._secrets
                earlier = Earlier(entered_in(draft, known), draft.version.site) if draft else None
                part = build(demonstration, known, self._secrets, earlier)
                draft = joined(draft, part) if draft else part
        assert draft, "the first step always opens a page"
        return replace(draft, approved=True)
