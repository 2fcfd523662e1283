"""What is kept of a page: fingerprints, and the pruned tree around a target.

Strings are tagged by the field they stand in. `nearby`, `state`, `heading` and `terms` are content; names,
labels and sections are the site's own labels unless the element says `content`; `{name}` is a parameter.
"""

from urllib.parse import urljoin

from trodden_taskgraph.format.base import Frozen, Name, Template
from trodden_taskgraph.format.locator import Locator

# What descriptions call an element, where its role is not the everyday word.
NOUNS = {
    "textbox": "field", "searchbox": "field", "spinbutton": "field", "combobox": "list", "listbox": "list",
    "clickable": "element", "summary": "fold", "menuitem": "menu item", "treeitem": "option",
    "file": "file field", "radio": "radio button",
}  # fmt: skip


class Page(Frozen):
    """A node of the task graph: an origin slot and a URL template (path, query and fragment)."""

    slot: Name = "main"
    url: Template


class Element(Frozen):
    """An element's fingerprint."""

    role: str
    tag: str
    name: Template = ""
    label: Template = ""  # the text beside it, where the markup gives it no proper name
    content: bool = False  # its name is the site's data, such as a row's link or a list's option
    attributes: dict[str, Template] = {}
    section: tuple[Template, ...] = ()  # headings and legends above it, nearest first
    region: str = ""  # the landmark it is in: nav, dialog, footer...
    nearby: tuple[Template, ...] = ()  # the texts of its row or card
    columns: tuple[Template, ...] = ()  # the header over each of those, in a table
    listed: bool = False  # that row is one of several
    sends: Template = ""  # method and address of its form, or of the button's own override
    submits: bool = False
    required: bool = False
    state: Template = ""  # "on" or "off", or the option chosen; never what was typed
    styled: bool = False  # a checkbox or radio button that is drawn by its label
    faint: bool = False  # transparent or clipped away, though laid out
    frame: tuple[Template, ...] = ()  # selectors of the frames around it, outermost first
    path: str = ""
    box: tuple[int, int, int, int] = (0, 0, 0, 0)

    @property
    def title(self) -> str:
        """What a person would call it."""
        return self.label or self.name

    @property
    def posts(self) -> bool:
        return self.submits and self.sends.startswith("POST")

    def form_address(self, url: str) -> str:
        """Where its form is sent from the page at `url`."""
        action = self.sends.partition(" ")[2]
        return url if action.startswith("javascript:") else urljoin(url, action)

    def closeness(self, other: "Element") -> int:
        """How deep in the page the two part ways."""
        pairs = zip(self.path.split("/"), other.path.split("/"), strict=False)
        return next((depth for depth, (ours, theirs) in enumerate(pairs) if ours != theirs), self.path.count("/"))


class Target(Frozen):
    element: Element
    locators: tuple[Locator, ...] = ()  # best first


class Term(Frozen):
    """A line that states an amount or an obligation, near a commit."""

    text: Template
    place: str = ""


class PageTree(Frozen):
    """The part of a page that a step depends on, besides its target."""

    heading: Template = ""
    language: str = ""
    form: tuple[Element, ...] = ()  # the other controls of the target's form or dialog
    look_alikes: tuple[Element, ...] = ()
    others: tuple[Template, ...] = ()  # the labels of all other controls: none of them is the target
    terms: tuple[Term, ...] = ()
    intents: tuple[str, ...] = ()  # the weighty words in the form's hidden fields
    prefilled: bool = False  # the form edits a record, so its presets are data
