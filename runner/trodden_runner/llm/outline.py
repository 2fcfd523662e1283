"""Reduces a page, and the steps of a task, to what a model is shown."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from trodden_taskgraph.format import actions
from trodden_taskgraph.format.page import NOUNS, Element
from trodden_taskgraph.format.site import local_part
from trodden_taskgraph.format.version import StepNode
from trodden_taskgraph.language import ideas
from trodden_taskgraph.match.query import CONTROLS, FIELDS, TICKED
from trodden_taskgraph.match.rows import folded, value_pattern
from trodden_taskgraph.match.vetoes import SIDE_REGIONS
from trodden_taskgraph.page.prune import names_the_user
from trodden_taskgraph.snapshot import LiveElement, Note, Snapshot
from trodden_taskgraph.text.words import code_words, plain

MOST_OPTIONS = 12
MOST_CELLS = 8
FIRST_ROWS = 3  # enough to show what a list is like
OVERHEAD = 14  # characters that a line takes besides its texts


@dataclass(frozen=True)
class Line:
    """One line of a prompt: a control, or a step that acts on one."""

    noun: str
    name: str
    is_data: bool = False
    number: int = 0
    value: str = ""
    state: str = ""  # "on" or "off"
    options: tuple[str, ...] = ()
    row: tuple[tuple[str, str], ...] = ()  # column and cell
    under: str = ""
    do: str = ""

    @property
    def size(self) -> int:
        texts = (self.name, self.value, self.under, *self.options, *(text for cell in self.row for text in cell))
        return OVERHEAD + sum(min(len(text), 300) + 2 for text in texts if text)


@dataclass(frozen=True)
class Outline:
    snapshot: Snapshot
    elements: tuple[LiveElement, ...]  # numbered from 1
    lines: tuple[Line, ...]
    notes: tuple[Note, ...]
    left_out: int

    def element(self, number: int, label: str = "") -> LiveElement | None:
        """Finds the element that a model means. A unique label wins, since small models often get numbers wrong."""
        named = [one for one, line in zip(self.elements, self.lines, strict=True) if plain(line.name) == plain(label)]
        if plain(label) and len(named) == 1:
            return named[0]
        return self.elements[number - 1] if 1 <= number <= len(self.elements) else None


def usable(snapshot: Snapshot) -> list[LiveElement]:
    """Returns the controls that a person could use. What is hidden from a person is hidden from the model too."""
    return [one for one in snapshot.elements if one.role in CONTROLS and one.shown and not one.disabled]


def in_record(element: Element) -> bool:
    """Whether the element is in a row of data. The fields of a form also repeat, but they are not records."""
    return element.listed and (element.content or len(element.nearby) > 2 or element.role not in FIELDS - TICKED)


def names_a_record(element: Element) -> bool:
    """Whether the element's label is a record's name. A list of links may look like a menu, but its URLs have ids."""
    return element.content or any(map(str.isdigit, local_part(element.attributes.get("href", ""))))


def _is_data(element: Element) -> bool:
    """Whether the element's name is data: a record's name, or a cell of its row, as in 'Select Will Brown'."""
    cells = (cell for cell in element.nearby if len(cell) > 2 and cell != element.title)
    repeats_cell = element.listed and any(cell in element.title for cell in cells)
    return names_a_record(element) or names_the_user(element) or repeats_cell


def line_of(element: Element, number: int = 0, about: str = "", placed: bool = True) -> Line:
    marks = element.attributes
    name = element.title or code_words(marks.get("icon") or marks.get("name") or marks.get("id", ""))
    ticks = element.state in ("on", "off")
    value, labels = "" if ticks else element.state, list[str]()
    if isinstance(element, LiveElement):
        value = value or element.value
        labels = sorted((one.label for one in element.options), key=lambda one: folded(one) not in folded(about))
    columns = (*element.columns, *[""] * len(element.nearby))
    cells = [(column, cell) for column, cell in zip(columns, element.nearby, strict=False) if cell and cell != name]
    in_row = placed and element.listed
    return Line(
        NOUNS.get(element.role, element.role) if element.role in CONTROLS else "text",
        name,
        _is_data(element),
        number,
        value,
        element.state * ticks,
        tuple(labels[:MOST_OPTIONS]),
        tuple(cells[:MOST_CELLS]) if in_row else (),
        element.section[0] if placed and element.section and not in_row else "",
    )


def step_line(node: StepNode) -> Line:
    """Returns the line for a stored step. Its texts are templates."""
    action, target, taught = node.step.action, node.step.target, node.taught.target
    do, value = str(action.do), ""
    match action:
        case actions.Fill():
            value = action.value
        case actions.Choose():
            value = ", ".join(action.options)
        case actions.Press():
            value = action.key
        case actions.Tick(on=False):
            do = "untick"
    if target is None:
        return Line("page", "", value=value, do=do)
    noun = NOUNS.get(target.role, target.role) if target.role in CONTROLS else "text"
    row = tuple(("", cell) for cell in target.row)
    return Line(noun, target.name, bool(taught and _is_data(taught.element)), value=value, row=row, do=do)


def mentions_any(about: str, texts: Iterable[str]) -> bool:
    """Whether `about` contains one of the texts as whole words."""
    return any(
        2 < len(text) < 200 and text.casefold() in about.casefold() and value_pattern(text).search(about)
        for text in texts
    )


def _weights(snapshot: Snapshot, elements: Sequence[LiveElement], about: str) -> list[float]:
    wanted, rows = ideas(about), list(dict.fromkeys(one.row for one in elements if one.listed))[:FIRST_ROWS]
    in_front = {one.layer for one in elements if one.region == "dialog"} - {0}

    def weight(one: LiveElement) -> float:
        own = ideas(one.title)
        record = in_record(one) and len(one.nearby) > 1
        return (
            4 * (one.layer in in_front)
            + 3 * mentions_any(about, (one.title, *one.nearby * record))
            + 2 * (not record and len(own & wanted) / max(len(own), 1))
            + 1.5 * ((one.role in FIELDS or one.submits) and not record)
            - (one.region in SIDE_REGIONS)
            - (record and one.row not in rows)
            - 0.5 * (not one.title)
        )

    return list(map(weight, elements))


def _notes(snapshot: Snapshot, about: str, characters: int) -> tuple[Note, ...]:
    wanted, with_controls = ideas(about), {one.row for one in snapshot.elements if one.listed}
    prose = [note for note in snapshot.notes if note.text.strip() and note.text != snapshot.heading]
    prose = [
        one for one in prose if one.tone or not (one.label or one.row in with_controls or one.region in SIDE_REGIONS)
    ]
    kept = set[int]()
    for index, note in sorted(enumerate(prose), key=lambda one: (not one[1].tone, -len(ideas(one[1].text) & wanted))):
        if (characters := characters - min(len(note.text), 300) - 3) >= 0 or (note.tone and len(kept) < 3):
            kept.add(index)
    return tuple(prose[index] for index in sorted(kept))


def outline(snapshot: Snapshot, about: str, characters: int, among: Sequence[LiveElement] | None = None) -> Outline:
    """Returns the controls and texts most relevant to `about`, in page order, in roughly that many characters."""
    elements = usable(snapshot) if among is None else among
    notes = _notes(snapshot, about, characters // 4)
    room = characters - sum(len(note.text[:300]) for note in notes)
    weights, kept = _weights(snapshot, elements, about), list[int]()
    for index in sorted(range(len(elements)), key=lambda index: -weights[index]):
        if (room := room - line_of(elements[index], 0, about, in_record(elements[index])).size) < 0 and kept:
            break
        kept.append(index)
    shown = tuple(elements[index] for index in sorted(kept))
    return Outline(snapshot, shown, _lines(shown, shown, about), notes, len(elements) - len(shown))


def outline_of(snapshot: Snapshot, about: str, characters: int, shown: Sequence[LiveElement]) -> Outline:
    """Returns exactly these controls, in this order, with roughly that many characters of the page's texts."""
    elements = usable(snapshot)
    notes = _notes(snapshot, about, characters)
    return Outline(snapshot, tuple(shown), _lines(shown, elements, about), notes, len(elements) - len(shown))


def _lines(shown: Sequence[LiveElement], rivals: Sequence[LiveElement], about: str) -> tuple[Line, ...]:
    names, lines = Counter((one.role, one.title) for one in rivals), []
    for number, one in enumerate(shown, 1):
        same_row = number > 1 and one.listed and one.row == shown[number - 2].row
        has_twin = not one.title or names[one.role, one.title] > 1
        record = in_record(one) and (one.content or bool(one.columns)) and not same_row
        lines.append(line_of(one, number, about, placed=has_twin or record))
    return tuple(lines)
