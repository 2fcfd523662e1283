"""What is stored of a page: element fingerprints, and the pruned tree around a target.

A string's field tells the anonymizer what it is. `nearby`, `state`, `heading` and `terms` are page content. Names,
labels and sections are the site's own wording, unless the element has `content` set. `{name}` is a parameter.
"""

import re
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
    columns: tuple[Template, ...] = ()  # in a table, the column header of each `nearby` text
    listed: bool = False  # its row or card is one of several alike
    sends: Template = ""  # method and URL of its form, or the button's own override of them
    submits: bool = False
    required: bool = False
    state: Template = ""  # "on" or "off", or the option chosen; never what was typed
    first_option: bool = False  # a form's list shows its first option; a shared task knows no more of its state
    styled: bool = False  # a checkbox or radio button that is drawn by its label
    faint: bool = False  # transparent or clipped away, though laid out
    frame: tuple[Template, ...] = ()  # selectors of the frames around it, outermost first
    path: str = ""
    box: tuple[int, int, int, int] = (0, 0, 0, 0)

    @property
    def title(self) -> str:
        """The text that a person would call the element by."""
        return self.label or self.name

    @property
    def shape(self) -> tuple[object, ...]:
        """Its kind and its place in the markup, however many rows and notices a page has before it."""
        return self.role, self.region, bool(self.frame), re.sub(r"\[\d+\]", "", self.path)

    @property
    def posts(self) -> bool:
        return self.submits and self.sends.startswith("POST")

    def form_address(self, url: str) -> str:
        """Returns the URL that the element's form is sent to from the page at `url`."""
        action = self.sends.partition(" ")[2]
        return url if action.startswith("javascript:") else urljoin(url, action)

    def closeness(self, other: "Element") -> int:
        """Returns the depth of the two elements' deepest common ancestor. Higher means closer together."""
        pairs = zip(self.path.split("/"), other.path.split("/"), strict=False)
        return next((depth for depth, (ours, theirs) in enumerate(pairs) if ours != theirs), self.path.count("/"))


class Target(Frozen):
    element: Element
    locators: tuple[Locator, ...] = ()  # best first


class Term(Frozen):
    """A line of the page's terms and conditions: text near a commit that states an amount or an obligation."""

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
    intents: tuple[str, ...] = ()  # unused; format 1 stored it, and it is part of a variant's hash
    prefilled: bool = False  # the form edits a record, so its default values are that record's data
