"""Cuts a page down to what one step depends on."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from trodden_taskgraph.format.actions import Meaning
from trodden_taskgraph.format.page import Element, PageTree, Term
from trodden_taskgraph.language import meaningful
from trodden_taskgraph.match.groups import form_controls
from trodden_taskgraph.match.query import CONTROLS, FIELDS, PRESSED, TYPED
from trodden_taskgraph.match.rows import folded, value_pattern
from trodden_taskgraph.match.similarity import text_similarity
from trodden_taskgraph.match.vetoes import SIDE_REGIONS
from trodden_taskgraph.page.form_changes import terms_near
from trodden_taskgraph.page.marker import Marker
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.text.template import reference
from trodden_taskgraph.text.words import DATE, MONEY, code_words, plain, steady, words

MOST_IN_FORM = 300
MOST_LOOK_ALIKES = 12
MOST_OTHERS = 300
MOST_TERMS = 100
MOST_OF_ONE_NAME = 3  # three rows of a list tell as much as a thousand
ACCOUNT_MENU = frozenset({"account", "user", "username", "profile", "avatar"})
KEPT_ATTRIBUTES = ("name", "id", "type", "value", "href", "testid", "icon")


def names_the_user(element: Element) -> bool:
    """Whether the element is an account menu that is labelled with the user's name, which may be any word."""
    marks = code_words(" ".join(element.attributes.get(key, "") for key in ("class", "id", "testid", "icon"))).lower()
    if (
        element.role not in PRESSED
        or element.region not in SIDE_REGIONS
        or not ACCOUNT_MENU.intersection(marks.split())
    ):
        return False
    said = words(element.title)
    is_menu_label = any(meaningful(said)) or any(word.rstrip("s") in ACCOUNT_MENU for word in said)
    return 0 < len(said) <= 3 and not is_menu_label


def fingerprint(seen: LiveElement, marker: Marker, picks: Mapping[str, str], reading: bool = False) -> Element:
    """Returns the element as it is stored. `picks` are the parameter values that chose it."""
    attributes = {
        key: marker.address(value) if key == "href" else marker.only(value, picks)
        for key, value in seen.attributes.items()
    }
    return seen.fingerprint().replace(
        name="" if reading and seen.role not in FIELDS else marker.only(seen.name, picks),
        label=marker.only(seen.label, picks),
        attributes=attributes,
        section=tuple(map(marker.content, seen.section)),
        nearby=tuple("" if reading and cell in seen.name else marker.cell(cell, picks) for cell in seen.nearby),
        columns=tuple(map(marker.label, seen.columns)),
        sends=marker.address(seen.sends),
        state=marker.content(seen.state),
        frame=tuple(map(marker.label, seen.frame)),
    )


def _peer(seen: LiveElement, marker: Marker, twin: bool = False) -> Element:
    full = fingerprint(seen, marker, {}).replace(content=seen.content or names_the_user(seen))
    if twin:
        return full
    attributes = {key: value for key, value in full.attributes.items() if key in KEPT_ATTRIBUTES}
    first = len(seen.options) > 1 and seen.options[0].selected
    return full.replace(
        attributes=attributes, nearby=(), columns=(), path="", section=full.section[:1], first_option=first
    )


def _sample(elements: Iterable[LiveElement]) -> list[LiveElement]:
    counts: Counter[tuple[str, ...]] = Counter()
    kept = []
    for one in elements:
        field_name = one.attributes.get("name", "") if one.role in FIELDS else ""
        key = (one.role, field_name, "" if one.content or (one.listed and field_name) else plain(one.title))
        counts[key] += 1
        if counts[key] <= MOST_OF_ONE_NAME or one.state == "on":
            kept.append(one)
    return kept


def prune(snapshot: Snapshot, target: LiveElement | None, marker: Marker) -> PageTree:
    tree = PageTree(heading=marker.content(snapshot.heading), language=snapshot.language)
    if target is None:
        return tree
    controls = [one for one in snapshot.elements if one.role in CONTROLS and one.ref != target.ref]
    mates = form_controls(snapshot, target)
    same_role = (one for one in controls if not one.hidden and one.role == target.role)
    twins = [one for one in same_role if steady(one.title) == steady(target.title)]
    labelled = (one for one in controls if one.shown and not one.content and one not in twins[:50])
    near = [one for one in labelled if text_similarity(one.title, target.title) >= 0.5]
    terms = terms_near(snapshot, target)[:MOST_TERMS]
    labels = dict.fromkeys(
        one.title
        for one in controls
        if one.title and not (one.content or one.hidden or names_the_user(one)) and one.role not in FIELDS
    )
    return tree.replace(
        form=tuple(_peer(one, marker) for one in _sample(mates)[:MOST_IN_FORM]),
        look_alikes=tuple(_peer(one, marker, twin=True) for one in [*twins, *_sample(near)][:MOST_LOOK_ALIKES]),
        others=tuple(map(marker.label, labels))[:MOST_OTHERS],
        terms=tuple(Term(text=marker.content(note.text), place=note.place) for note in terms),
        prefilled=any(one.role in TYPED and one.defaulted for one in mates),
    )


def cells_named(target: LiveElement, texts: Iterable[str]) -> list[str]:
    """The cells of the target's row that a locator's texts name. A text that names the target itself names none."""
    own = [folded(one) for one in texts if one.strip() and folded(one) not in folded(target.title)]

    def is_named(cell: str) -> bool:
        return any(one in folded(cell) or value_pattern(folded(cell)).search(one) for one in own)

    return list(filter(is_named, target.nearby)) if target.listed else []


def _row_key(snapshot: Snapshot, target: LiveElement, reading: bool, picked: Sequence[str]) -> str | None:
    """Returns the text that tells the target's row from other rows with the same control.

    `picked` are the cells by which the user picked the row, if that is known.
    """
    name = plain(target.title)
    rivals = [
        one for one in snapshot.elements
        if one.role == target.role and one.listed and one.row != target.row and not one.hidden
        and plain(one.title) == name and one.attributes.get("type") == target.attributes.get("type")
    ]  # fmt: skip
    # The only row of a list today is still picked by its text, unless the target is a field of a form.
    is_record = bool(picked) and (target.role in PRESSED or "/tr[" in target.path)
    if not target.listed or not (rivals or is_record):
        return None
    taken = {folded(cell) for one in rivals for cell in one.nearby}
    # A heading is the site's wording, which may change; a row's key is data, which must not.
    wording = (*target.section, target.title) if target.role in TYPED else ()
    own = [cell for cell in target.nearby if folded(cell) not in taken and cell not in wording]
    own = [cell for cell in own if not (reading and cell in target.name)]
    chosen = [cell for cell in own if cell in picked]
    if len(chosen) == 1:
        return chosen[0]
    lasting = [cell for cell in chosen or own if not MONEY.fullmatch(cell) and not DATE.fullmatch(cell)]
    # A bare number at the head of a row is as likely its position as its id.
    distinctive = [cell for cell in lasting if not (cell.rstrip(".").isdigit() and len(cell) < 3)]
    return min(distinctive or lasting, key=lambda cell: _column_repeats(target, cell, rivals), default=None)


def _column_repeats(target: LiveElement, cell: str, rivals: Sequence[LiveElement]) -> bool:
    """Whether other rows share a value in the cell's column. Then it is a payer or a status, and names no record."""
    place, rows = target.nearby.index(cell), {one.row: one.nearby for one in rivals}
    values = [cells[place] for cells in rows.values() if place < len(cells)]
    return len(set(values)) < len(values)


def meaning_of(
    snapshot: Snapshot,
    target: LiveElement,
    marker: Marker,
    picks: Mapping[str, str],
    reading: bool = False,
    picked_by: Iterable[str] = (),
) -> Meaning:
    """`picked_by` are the texts in the locator with which a script found the target."""
    title = (target.label if target.role not in FIELDS else target.title) if reading else target.title
    name = marker.only(title, picks)
    cells = [cell for cell in target.nearby if not (reading and cell in target.name)]
    row = tuple(
        reference(key)
        for key, value in picks.items()
        if reference(key) not in name and any(value_pattern(value).search(cell) for cell in cells)
    )
    needs_row = not row and name == marker.label(title) and (title or not reading)
    if needs_row and (key := _row_key(snapshot, target, reading, cells_named(target, picked_by))):
        row = (marker.label(key),)
    elsewhere = (one for one in snapshot.elements if one.ref != target.ref and one.section != target.section)
    namesake = (one.shown and (one.role, one.title) == (target.role, title) for one in elsewhere)
    unclear = not row and (not title or any(namesake)) and target.section
    return Meaning(role=target.role, name=name, under=marker.content(target.section[0]) if unclear else "", row=row)
