"""What a step is looking for, with this run's values filled in. Anonymized gaps are filled later, from the page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypeVar

from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.actions import Choose, Fill, Read, Tick, Upload
from trodden_taskgraph.format.base import Frozen, map_text, names_in, once_per_model, strings_in
from trodden_taskgraph.format.page import Element, PageTree
from trodden_taskgraph.format.step import Step, Variant
from trodden_taskgraph.language import ideas
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import code_words

Need = Literal["press", "type", "choose", "tick", "file", "read", "any"]
T = TypeVar("T")

TYPED = frozenset({"textbox", "searchbox", "spinbutton", "slider", "combobox"})
CHOSEN = frozenset({"combobox", "listbox"})
TICKED = frozenset({"checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio"})
PRESSED = frozenset({"button", "link", "summary", "tab", "menuitem", "option", "treeitem", "clickable"})
FIELDS = TYPED | CHOSEN | TICKED | {"file"}
CONTROLS = FIELDS | PRESSED


def bind(value: T, values: Mapping[str, str]) -> T:
    return map_text(value, lambda text: template.render(gaps.close(text), values))


def bind_open(value: T, values: Mapping[str, str]) -> T:
    """Fills in the values like `bind`, but leaves anonymized gaps for the live page to fill."""
    if isinstance(value, Frozen) and not _has_braces(value):
        return value
    return map_text(value, lambda text: template.render(text, values))


@once_per_model
def _has_braces(model: Frozen) -> bool:
    return any("{" in text or "}" in text for text in strings_in(model))


def takes_typing(element: Element) -> bool:
    return element.role in TYPED and (element.role != "combobox" or element.tag == "input")


def need_of(step: Step, element: Element) -> Need:
    needs: dict[type, Need] = {Fill: "type", Choose: "choose", Tick: "tick", Upload: "file", Read: "read"}
    return needs.get(type(step.action)) or ("press" if element.role in PRESSED else "any")


def _cells(element: Element, row: tuple[str, ...]) -> tuple[tuple[int, ...], ...]:
    """Finds the cells that hold each row key. This precedes filling in values, which another cell might equal."""
    cells = list(enumerate(element.nearby))
    return tuple(
        tuple([n for n, cell in cells if cell == key] or [n for n, cell in cells if key in cell]) for key in row
    )


@dataclass(frozen=True)
class Query:
    element: Element
    need: Need = "any"
    tree: PageTree = field(default_factory=PageTree)
    row: tuple[str, ...] = ()  # what its row must hold
    named: tuple[str, ...] = ()  # the parameter values that its name must hold
    commit: bool = False
    sends_nothing: bool = False  # the taught step only read or navigated
    record_picked: bool = False  # a parameter chose the record that the page shows
    cells: tuple[tuple[int, ...], ...] = ()  # the cells of the taught row that held each key of `row`
    answers: bool = False  # any option of the element's group will do
    fixed_row: bool = False  # no parameter picks the row
    rehearsed: bool = False  # a rehearsal found the element, so its place in its row may be all that marks it
    reads_list: bool = False  # the element is whatever holds the items
    unreadable: bool = False  # the page's words cannot be read, so the absence of a taught one says nothing

    @classmethod
    def of(cls, step: Step, variant: Variant, values: Mapping[str, str], record_picked: bool = False) -> "Query":
        assert step.target and variant.target, "only steps with a target are looked for"
        element, row = variant.target.element, step.target.row
        names = [name for name in template.names(step.target.name) if name in values]
        # After a repair, the value that named the taught link may name the card or row of a button instead.
        if variant.rehearsed and names and not template.names(element.title):
            row, names = (*row, *map(template.reference, names)), []
        return cls(
            bind_open(element, values),
            need_of(step, element),
            bind_open(variant.tree, values),
            bind(row, values),
            tuple(values[name] for name in names),
            step.effect == "commit",
            step.effect == "read",
            record_picked,
            _cells(element, row),
            isinstance(step.action, Tick) and bool(step.action.answer),
            not names_in(row),
            variant.rehearsed,
            bool(variant.items),
        )

    @classmethod
    def for_other_element(cls, element: Element, row: tuple[str, ...], values: Mapping[str, str]) -> "Query":
        """Builds a query for an element other than the step's target: that of a move, or where a drag ends."""
        named = tuple(values[name] for name in template.names(element.title) if name in values)
        return cls(bind_open(element, values), row=bind(row, values), named=named, cells=_cells(element, row))

    @property
    def wants_content(self) -> str:
        """The tag to look for among non-interactive elements if the target may be one of them, or else ""."""
        return self.element.tag if self.need == "read" or self.element.role not in CONTROLS else ""

    @cached_property
    def topic(self) -> frozenset[str]:
        """The ideas in the taught element's label, headings and form URL."""
        element = self.element
        texts = (element.title, self.tree.heading, *element.section, code_words(element.sends))
        return frozenset().union(*map(ideas, texts))

    @cached_property
    def context(self) -> frozenset[str]:
        """`topic`, plus the ideas in the element's row, attributes and neighbouring fields."""
        element = self.element
        texts = (
            *element.nearby,
            *(code_words(element.attributes.get(key, "")) for key in ("id", "name", "href", "title")),
            *(control.title for control in self.tree.form if control.role in FIELDS),
        )
        return self.topic.union(*map(ideas, texts))

    def knowing(self, others: Sequence["Query"]) -> "Query":
        """Adds the fields and terms of the task's other pages, which a redesign may have moved to this one."""
        trees = [self.tree, *(other.tree for other in others)]
        form = tuple(control for tree in trees for control in tree.form if tree is self.tree or control.role in FIELDS)
        terms = tuple(dict.fromkeys(term for tree in trees for term in tree.terms))
        return replace(self, tree=self.tree.replace(form=form, terms=terms))

    def fits(self, candidate: Element) -> bool:
        """Whether the step's action can be done to this kind of element at all."""
        role, taught = candidate.role, self.element.role
        match self.need:
            case "type":
                return takes_typing(candidate)
            case "choose":
                return role in CHOSEN or role == taught
            case "tick":
                return role in TICKED or role == taught or (role == "button" and bool(candidate.state))
            case "file":
                return role in ("file", taught)
            case "press":
                return role in PRESSED
            case "read":
                return (role == "table") == (taught == "table") and (role in PRESSED) <= (taught in PRESSED)
        return role == taught or (role in FIELDS) == (taught in FIELDS)
