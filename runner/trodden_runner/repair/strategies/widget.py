"""One widget in place of another: a select for radio buttons, an editor for a text area, and so on."""

from dataclasses import replace

from trodden_runner.repair.acceptance import request_suffices
from trodden_runner.repair.proposals import Found, Proposal
from trodden_runner.repair.search import Search
from trodden_runner.repair.strategies.relocation import found
from trodden_taskgraph.contract.stored import is_search_control
from trodden_taskgraph.format.actions import Choose, Fill, Press, Tick
from trodden_taskgraph.match.query import CHOSEN, FIELDS, TYPED, Need, bind, takes_typing
from trodden_taskgraph.match.relocate import Match
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.match.similarity import text_similarity
from trodden_taskgraph.match.vetoes import veto
from trodden_taskgraph.page.calendars import date_parts
from trodden_taskgraph.page.diff import same_name_elements
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.values.fields import is_date


async def other_widget(search: Search) -> Proposal:
    return find_other_widget(search)


def find_other_widget(search: Search) -> Found | None:
    action = bind(search.step.action, search.page.values)
    match action:
        case Choose(options=(wanted,)):
            return (
                _radio(search, wanted)
                or _stand_in(search)
                or _as_kind(search, "type")
                or _menu_button(search)
                or _list_beside(search)
            )
        case Fill(value=wanted):
            return (
                _editor(search)
                or _date_in_parts(search, wanted)
                or _radio(search, wanted)
                or _as_kind(search, "choose")
            )
        case Press():
            return _field_just_filled(search)
        case Tick(on=True) if search.query.element.role == "radio":
            return _select_for_radio(search)
    return None


def _as_kind(search: Search, need: Need) -> Found | None:
    query = replace(search.query, need=need)
    result = search.match([one for one in search.candidates() if not search.query.fits(one)], query)
    return found(result) if isinstance(result, Match) else None


def _asks_the_same(search: Search, candidate: LiveElement, labels: tuple[str, ...], taught: tuple[str, ...]) -> bool:
    name = search.query.element.attributes.get("name")
    same_name = name is not None and name == candidate.attributes.get("name")
    return same_name or any(text_similarity(one, other) >= 0.8 for one in labels for other in taught)


def _radio(search: Search, wanted: str) -> Found | None:
    spellings = {folded(text) for pair in search.node.taught.choices if wanted in pair for text in pair} | {
        folded(wanted)
    }
    radios = [
        one for one in search.candidates()
        if one.role == "radio" and {folded(one.title), folded(one.attributes.get("value", ""))} & spellings
        and _asks_the_same(search, one, (*one.section[:1], *one.nearby[:1]), (search.query.element.title,))
    ]  # fmt: skip
    return Found(radios[0], "the choice is now made with radio buttons") if len(radios) == 1 else None


def _select_for_radio(search: Search) -> Found | None:
    taught = search.query.element
    selects = [
        one for one in search.candidates()
        if one.role in CHOSEN and _asks_the_same(search, one, (one.title,), (*taught.section[:1], *taught.nearby[:1]))
    ]  # fmt: skip
    return Found(selects[0], "the choice is now made in a list") if len(selects) == 1 else None


def _menu_button(search: Search) -> Found | None:
    """A custom select that is only a button with a pop-up."""
    taught = search.query.element
    buttons = [
        one for one in search.candidates()
        if (one.role == "clickable" or (one.role == "button" and one.expanded is not None)) and not one.submits
        and any(text_similarity(text, taught.title) >= 0.7 for text in (one.title, *one.nearby[:1]))
    ]  # fmt: skip
    buttons = [one for one in buttons if one.expanded is not None] or buttons
    return Found(buttons[0], "the choice is now made in a menu") if len(buttons) == 1 else None


def _list_beside(search: Search) -> Found | None:
    """The taught opener was named by its value, or not at all. The text beside it said what it asks for."""
    taught = search.query.element
    if (taught.role in FIELDS and taught.tag in ("input", "select")) or not taught.nearby:
        return None

    def asks_the_same(one: LiveElement) -> bool:
        label = one.title if one.role in FIELDS else "".join(one.nearby[:1])
        return text_similarity(label, taught.nearby[0]) >= 0.9

    asking = [one for one in search.candidates() if one.role in (*CHOSEN, taught.role) and asks_the_same(one)]
    lists = [one for one in asking if one.role in CHOSEN] or asking
    return Found(lists[0], "it is the list beside the same text") if len(lists) == 1 else None


def _stand_in(search: Search) -> Found | None:
    selects = [one for one in search.snapshot.elements if one.tag == "select" and not one.shown]
    if not isinstance(hidden := search.match(selects), Match):
        return None
    drawn = [one for one in search.candidates() if one.may_stand_in_for(hidden.element)]
    if len(drawn) != 1 or sum(map(drawn[0].may_stand_in_for, selects)) != 1 or veto(search.query, drawn[0]):
        return None
    return Found(drawn[0], "a script now draws the list in place of the select")


def _date_in_parts(search: Search, wanted: str) -> Found | None:
    taught = search.query.element
    if not is_date(wanted, taught):
        return None
    firsts = {
        parts["day"].ref: parts["day"] for one in search.candidates() if (parts := date_parts(search.snapshot, one))
    }
    labels = (taught.title, *taught.nearby[:1])
    days = [one for one in firsts.values() if _asks_the_same(search, one, (*one.section[:1], *one.nearby[:1]), labels)]
    return Found(days[0], "the date is now typed in three boxes") if len(days) == 1 else None


def _field_just_filled(search: Search) -> Found | None:
    """A key that was pressed in the field of the step before goes wherever that step's value went."""
    if not (search.filled and search.repeats_target and (field := search.snapshot.again(search.filled[-1]))):
        return None
    return Found(field, "it is the field that was just filled", on_probation=search.query.commit)


def _editor(search: Search) -> Found | None:
    """Filling a text area that an editor has replaced would succeed, and the text would be lost."""
    replaced = [
        one
        for one in same_name_elements(search.query, search.snapshot.elements)
        if one.tag == "textarea" and not one.shown
    ]
    editors = [one for one in search.candidates() if one.attributes.get("type") == "rich"]
    if len(replaced) == 1 and len(editors) == 1:
        return Found(editors[0], "an editor now stands in for the text area")
    return None


async def inline_editor(search: Search) -> Proposal:
    """The click before opened a dialog when it was taught. Now it puts the cursor into a field that has no label."""
    field = search.snapshot.by_ref(search.snapshot.focus)
    if not (search.follows_click and isinstance(search.step.action, Fill) and field and field.shown) or search.moves:
        return None
    if field.name or not takes_typing(field) or is_search_control(field) or search.query.element.region != "dialog":
        return None
    return Found(field, "the click before has put the cursor into it", unverified=True)


async def enter_key(search: Search) -> Proposal:
    """A form that has lost its button is sent by pressing Enter in its field."""
    field, taught = search.snapshot.again(search.filled[-1]) if search.filled else None, search.query.element
    if field is None or field.tag != "input" or field.role not in TYPED:
        return None
    if search.step.effect == "commit":
        is_alone = len(search.filled) == 1 and not field.group and field.ref == search.snapshot.focus
        if is_alone and taught.region == "dialog" and not field.layer and request_suffices(search.node, field):
            return Found(field, "the text is now edited in place, and sent by the Enter key", on_probation=True)
        return None
    buttons = [one for one in search.candidates() if one.submits and one.shares_form(field)]
    if buttons or not taught.submits or field.sends != taught.sends:
        return None
    return Found(field, "its form has no button now, and is sent by the Enter key")
