"""Which controls may be pressed just to see what they show."""

import re

from trodden_taskgraph.language import concepts
from trodden_taskgraph.match.query import PRESSED
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.text.words import code_words


def label_of(element: LiveElement) -> str:
    """Its title, or what its markup calls it if it shows only an icon."""
    if any(map(str.isalpha, element.title)):
        return element.title
    return code_words(" ".join(element.attributes.get(key, "") for key in ("title", "icon", "class")))


def leaves_page(element: LiveElement, url: str) -> bool:
    href = element.attributes.get("href", "")
    path, _, fragment = href.partition("#")
    here = url.partition("#")[0].endswith(path) and ("#" in href or not fragment)
    return bool(href) and not re.match(r"javascript:", href) and not here


def is_harmless(element: LiveElement) -> bool:
    """The network guard stops writes, but not a page that acts without one; so the label must be innocent too."""
    if element.role not in PRESSED or element.role == "option" or element.disabled or not element.shown:
        return False
    if element.submits or element.attributes.get("type") == "reset":
        return False
    # A tab or a fold may be called 'Payment' and still only show something.
    discloses = element.role in ("tab", "summary") or element.expanded is not None
    return discloses or not (
        concepts(label_of(element), "dangerous") or "@submit" in concepts(element.title, "submit") - _unlocks(element)
    )


def may_show_the_way(element: LiveElement, url: str) -> bool:
    """Whether a person's click on it can be kept as a move, which later runs repeat."""
    return is_harmless(element) or leaves_page(element, url)


def _unlocks(element: LiveElement) -> set[str]:
    return {"@submit"} if "@edit" in concepts(element.title, "actions") else set()


def changes_route(element: LiveElement, url: str) -> bool:
    """Whether it is a link to another page of an application that keeps its addresses after the '#'."""
    fragment = element.attributes.get("href", "").partition("#")[2]
    return element.role == "link" and fragment.startswith(("/", "!/")) and fragment != url.partition("#")[2]
