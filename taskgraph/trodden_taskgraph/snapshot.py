"""A page as it is now. Snapshots hold what was typed, so they are never stored."""

from typing import Literal

from trodden_taskgraph.format.base import Frozen
from trodden_taskgraph.format.page import Element

ROW_CELLS = 3  # the first cells of a row say which record it is; later ones may show a time


class Option(Frozen):
    label: str
    value: str
    selected: bool = False


class LiveElement(Element):
    """An element on the live page. `group`, `row` and `layer` are ids of its form, row and floating box."""

    ref: str
    handle: str = ""  # what to click in its place, such as the label of a styled checkbox
    label_aside: bool = False  # its label is away from its middle, and may be all that takes a click
    group: int = 0
    row: int = 0
    layer: int = 0
    hidden: bool = False
    clear: bool = False  # in view, with nothing in front of it
    disabled: bool = False
    readonly: bool = False
    single: bool = False  # it accepts a single character
    expanded: bool | None = None
    current: bool = False
    value: str = ""
    defaulted: bool = False  # the site gave it a value
    invalid: str = ""  # why the browser would refuse to submit it
    options: tuple[Option, ...] = ()

    @property
    def shown(self) -> bool:
        return not self.hidden and not self.faint

    @property
    def document(self) -> str:
        return self.ref.partition(":")[0]

    @property
    def likeness(self) -> tuple[object, ...]:
        """What tells it from the other elements of its page in every load, apart from its position."""
        return self.frame, self.role, self.title, self.nearby[:ROW_CELLS] if self.listed and not self.options else ()

    def shares_form(self, other: "LiveElement") -> bool:
        return self.group == other.group and self.document == other.document

    def may_stand_in_for(self, other: "LiveElement") -> bool:
        """Whether this is a custom dropdown that a script drew beside `other`, the hidden select that is submitted."""
        beside = self.document == other.document and self.path.startswith(other.path.rpartition("/")[0] + "/")
        return other.tag == "select" and not other.shown and self.role == "combobox" and beside

    def fingerprint(self) -> Element:
        return Element.model_construct(**{field: getattr(self, field) for field in Element.model_fields})


class Note(Frozen):
    """A line of the page's visible text."""

    text: str
    tone: Literal["", "error", "success", "alert", "status"] = ""
    heading: bool = False
    label: bool = False
    region: str = ""
    place: str = ""
    section: str = ""
    group: int = 0
    row: int = 0
    layer: int = 0
    frame: tuple[str, ...] = ()
    document: str = ""


class HiddenField(Frozen):
    name: str
    value: str  # cut short if it is long


class Snapshot(Frozen):
    url: str = ""
    document: str = ""
    title: str = ""
    heading: str = ""
    language: str = ""
    busy: bool = False
    focus: str = ""
    too_large: int = 0
    elements: tuple[LiveElement, ...] = ()
    notes: tuple[Note, ...] = ()
    hidden: tuple[HiddenField, ...] = ()

    def by_ref(self, ref: str) -> LiveElement | None:
        return next((element for element in self.elements if element.ref == ref), None)

    def again(self, field: LiveElement) -> LiveElement | None:
        """Finds a field from an earlier snapshot of this page, even if the page has re-rendered it since."""
        if found := self.by_ref(field.ref):
            return found
        marks = [field.attributes.get(key) for key in ("name", "id", "value")]
        same = [
            one for one in self.elements
            if (one.document, one.role, one.title) == (field.document, field.role, field.title)
            and [one.attributes.get(key) for key in ("name", "id", "value")] == marks
            and (any(marks) or one.nearby == field.nearby)
        ]  # fmt: skip
        return same[0] if len(same) == 1 else None

    def same_as(self, element: LiveElement) -> LiveElement | None:
        """Finds an element from another load of this page."""
        alike = [one for one in self.elements if one.likeness == element.likeness]
        # A dialog's button counts as part of the row that opened it only where that is known.
        outside = (one for one in self.elements if not one.listed and one.likeness[:3] == element.likeness[:3])
        placed = [one for one in alike or outside if one.path == element.path]
        return next(iter(placed), alike[0] if len(alike) == 1 else None)

    def signature(self) -> int:
        """Returns a hash that changes when the controls do, but not when only text changes, as in a clock."""
        return hash(tuple((one.ref, one.hidden, one.faint, one.disabled) for one in self.elements))


class ElementDetails(Frozen):
    """The selectors and accessible name by which an exported script could find an element."""

    ref: str
    selector: str
    by_attribute: str = ""  # these three use no id, and each finds only this element
    by_label: str = ""
    by_section: str = ""
    aria_name: str = ""
    row_selector: str = ""


class Capture(ElementDetails):
    """An element, and the page as it was just before a step acted on it."""

    snapshot: Snapshot
    items: str = ""
    column: str = ""
    headers: tuple[str, ...] = ()  # if it is a table that is read

    @property
    def element(self) -> LiveElement:
        found = self.snapshot.by_ref(self.ref)
        assert found, "a capture's snapshot includes its element"
        return found
