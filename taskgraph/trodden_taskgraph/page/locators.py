"""Ranked Playwright locators for a captured element. Only exported scripts use them."""

from collections.abc import Iterable, Mapping

from trodden_taskgraph.format.actions import Meaning
from trodden_taskgraph.format.locator import ByRole, ByText, Filter, Hop, IntoFrame, Locator, Nth, Text, selector
from trodden_taskgraph.format.page import Target
from trodden_taskgraph.match.query import CONTROLS
from trodden_taskgraph.match.rows import folded, in_cells
from trodden_taskgraph.page.marker import Marker
from trodden_taskgraph.page.prune import fingerprint
from trodden_taskgraph.snapshot import Capture, LiveElement
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import plain, steady

# Roles of Trodden's own, which Playwright does not know.
UNOFFICIAL = frozenset({"clickable", "summary", "file", "text"})


def into_frames(selectors: Iterable[str]) -> Locator:
    return tuple(hop for css in selectors for hop in (selector(css), IntoFrame(by="frame")))


def frame_hops(element: LiveElement, marker: Marker) -> Locator:
    return into_frames(map(marker.label, element.frame))


def _row_hops(capture: Capture, meaning: Meaning, marker: Marker, picks: Mapping[str, str]) -> list[Hop]:
    hops: list[Hop] = [selector(marker.label(capture.row_selector))]
    for key in meaning.row:
        value = template.render(key, picks)
        cell = in_cells(value, capture.element.nearby) or value
        text = Text(text=key if folded(cell) == folded(value) else marker.only(cell, picks))
        hops.append(Filter(by="filter", has=(ByText(by="text", text=text, exact=True),)))
    return hops


def _by_name(capture: Capture, name: str) -> Hop | None:
    element = capture.element
    if element.role not in CONTROLS | {"table", "heading"} or element.role in UNOFFICIAL or element.styled:
        own_text = name and element.role != "file" and name != element.attributes.get("title")
        return ByText(by="text", text=Text(text=name), exact=True) if own_text else None
    shows_its_value = element.role == "combobox" and capture.aria_name != element.name
    if element.attributes.get("type") == "rich" or shows_its_value or (element.role == "link" and not name):
        return None
    return ByRole(by="role", role=element.role, name=Text(text=name) if name else None, exact=bool(name))


def _without_ids(capture: Capture, marker: Marker) -> list[list[Hop]]:
    """Returns the best selector that survives a change of ids. A text that may be one record's data is no anchor."""
    element = capture.element
    section = next(iter(element.section), "")
    by_section = capture.by_section if section != capture.snapshot.heading else ""
    for found, anchor in ((capture.by_attribute, ""), (capture.by_label, element.label), (by_section, section)):
        if found and not any(map(str.isdigit, anchor)) and not (anchor and template.names(marker.content(anchor))):
            return [[selector(marker.label(found))]]
    return []


def locators(
    capture: Capture, meaning: Meaning, marker: Marker, picks: Mapping[str, str], reading: bool
) -> tuple[Locator, ...]:
    element = capture.element
    name = marker.only(capture.aria_name, picks)
    by_name = None if reading and element.role not in CONTROLS - {"link"} else _by_name(capture, name)
    in_row = bool(meaning.row and capture.row_selector)
    twins = [
        one.ref for one in capture.snapshot.elements
        if one.role == element.role and one.document == element.document and not one.hidden
        and (one.name == element.name or not name) and (not in_row or one.row == element.row)
    ]  # fmt: skip
    alone = twins == [element.ref]
    turn = [Nth(by="nth", index=twins.index(element.ref))] if element.ref in twins and not alone else []
    found: list[list[Hop]] = []
    if in_row:
        cell = element.path.rpartition("/")[2]
        inner = [by_name, *turn] if by_name else [selector(f"xpath=.//{cell}")]
        found.append([*_row_hops(capture, meaning, marker, picks), *inner])
    elif template.names(name) and by_name:
        found.append([by_name, *turn])
    else:
        without_ids = _without_ids(capture, marker)
        found += [*without_ids, [selector(marker.label(capture.selector))]]
        if by_name and (alone or turn) and (name or (alone and ">" in capture.selector)):
            # A name with a count or a date in it is brittle, and so is a selector that counts siblings.
            by_place = ">" in capture.selector and not without_ids
            lasting = steady(element.name) == plain(element.name) and (alone or by_place)
            found.insert(0 if lasting else len(found), [by_name, *turn])
    return tuple((*frame_hops(element, marker), *hops) for hops in found)


def target_of(
    capture: Capture, meaning: Meaning, marker: Marker, picks: Mapping[str, str], reading: bool = False
) -> Target:
    return Target(
        element=fingerprint(capture.element, marker, picks, reading),
        locators=locators(capture, meaning, marker, picks, reading),
    )
