"""Chooses a target's locator for a script, which cannot repair itself when the site changes its ids."""

import json
import re

from trodden_taskgraph.format.locator import ByRole, BySelector, Locator, Nth, Text, selector
from trodden_taskgraph.format.page import Element, PageTree, Target
from trodden_taskgraph.match.query import CONTROLS
from trodden_taskgraph.page.locators import UNOFFICIAL, into_frames
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import DATE, plain, steady

_FIELDS = ("input", "select", "textarea")
_NUMBER = r"\d+(?:[.,]\d+)*"


def best(target: Target, tree: PageTree | None) -> Locator | None:
    """Returns None if no locator follows the parameter that picks the target. `tree` has the elements around it."""
    if not target.locators:
        return _by_name(target.element)
    first = target.locators[0]
    if tree is None or not (isinstance(first[-1], BySelector) and first[-1].selector.startswith("#")):
        return first
    return _by_counted_name(target, tree) or _by_field_name(target.element, tree) or first


def _by_name(element: Element) -> Locator | None:
    is_picked_by_row = element.listed and not template.names(element.name)
    if element.role not in CONTROLS - UNOFFICIAL or not element.name or is_picked_by_row:
        return None
    return (*into_frames(element.frame), ByRole(by="role", role=element.role, name=Text(text=element.name), exact=True))


def _by_counted_name(target: Target, tree: PageTree) -> Locator | None:
    """Finds 'Cart (3)' with any count, if no other control had such a name."""
    title = steady(target.element.title)
    if any(steady(one.title) == title for one in tree.look_alikes):
        return None
    for *before, hop in target.locators:
        if not isinstance(hop, ByRole) or not hop.name or any(isinstance(one, Nth) for one in before):
            continue
        name = template.render(hop.name.text, {})
        if steady(name) != plain(name) and not DATE.search(name) and not template.names(hop.name.text):
            pattern = _NUMBER.join(map(re.escape, re.split(_NUMBER, name)))
            return (*before, hop.replace(name=Text(text=template.escape(f"^{pattern}$"), regex=True), exact=False))
    return None


def _by_field_name(element: Element, tree: PageTree) -> Locator | None:
    """Serves tasks whose stored locators all use the id: a field's name is what its form sends, so it lasts."""
    name = element.attributes.get("name", "")
    if element.tag not in _FIELDS or element.styled or not re.fullmatch(r"[^\d<]+\d?", name):
        return None
    if any(one.attributes.get("name") == name for one in (*tree.form, *tree.look_alikes)):
        return None
    not_hidden = ':not([type="hidden"])' * (element.tag == "input")
    return (
        *into_frames(element.frame),
        selector(f"{element.tag}[name={json.dumps(name, ensure_ascii=False)}]{not_hidden}"),
    )
