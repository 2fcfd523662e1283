"""One widget in place of another: a select for radio buttons, an editor for a text area, and so on."""

from dataclasses import replace

from trodden_runner.repair.relocation import found
from trodden_runner.repair.scene import Found, Result, Scene
from trodden_taskgraph.format.actions import Choose, Fill, Tick
from trodden_taskgraph.match.likeness import text_similarity
from trodden_taskgraph.match.query import CHOSEN, TYPED, Need, bind
from trodden_taskgraph.match.relocate import Match
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.match.vetoes import veto
from trodden_taskgraph.page.diff import namesakes
from trodden_taskgraph.snapshot import LiveElement


async def other_widget(scene: Scene) -> Result:
    action = bind(scene.step.action, scene.values)
    match action:
        case Choose(options=(wanted,)):
            return _radio(scene, wanted) or _stand_in(scene) or _as_kind(scene, "type") or _menu_button(scene)
        case Fill(value=wanted):
            return _editor(scene) or _radio(scene, wanted) or _as_kind(scene, "choose")
        case Tick(on=True) if scene.query.element.role == "radio":
            return _select_for_radio(scene)
    return None


def _as_kind(scene: Scene, need: Need) -> Found | None:
    query = replace(scene.query, need=need)
    result = scene.match([one for one in scene.visible() if not scene.query.fits(one)], query)
    return found(result) if isinstance(result, Match) else None


def _asks_the_same(scene: Scene, candidate: LiveElement, labels: tuple[str, ...], taught: tuple[str, ...]) -> bool:
    name = scene.query.element.attributes.get("name")
    same_name = name is not None and name == candidate.attributes.get("name")
    return same_name or any(text_similarity(one, other) >= 0.8 for one in labels for other in taught)


def _radio(scene: Scene, wanted: str) -> Found | None:
    spellings = {folded(text) for pair in scene.node.taught.choices if wanted in pair for text in pair} | {
        folded(wanted)
    }
    radios = [
        one for one in scene.visible()
        if one.role == "radio" and {folded(one.title), folded(one.attributes.get("value", ""))} & spellings
        and _asks_the_same(scene, one, (*one.section[:1], *one.nearby[:1]), (scene.query.element.title,))
    ]  # fmt: skip
    return Found(radios[0], "the choice is now made with radio buttons") if len(radios) == 1 else None


def _select_for_radio(scene: Scene) -> Found | None:
    taught = scene.query.element
    selects = [
        one for one in scene.visible()
        if one.role in CHOSEN and _asks_the_same(scene, one, (one.title,), (*taught.section[:1], *taught.nearby[:1]))
    ]  # fmt: skip
    return Found(selects[0], "the choice is now made in a list") if len(selects) == 1 else None


def _menu_button(scene: Scene) -> Found | None:
    """A custom select that is only a button with a pop-up."""
    taught = scene.query.element
    buttons = [
        one for one in scene.visible()
        if (one.role == "clickable" or (one.role == "button" and one.expanded is not None)) and not one.submits
        and any(text_similarity(text, taught.title) >= 0.7 for text in (one.title, *one.nearby[:1]))
    ]  # fmt: skip
    return Found(buttons[0], "the choice is now made in a menu") if len(buttons) == 1 else None


def _stand_in(scene: Scene) -> Found | None:
    selects = [one for one in scene.snapshot.elements if one.tag == "select" and not one.shown]
    if not isinstance(hidden := scene.match(selects), Match):
        return None
    drawn = [one for one in scene.visible() if one.may_stand_in_for(hidden.element)]
    if len(drawn) != 1 or sum(map(drawn[0].may_stand_in_for, selects)) != 1 or veto(scene.query, drawn[0]):
        return None
    return Found(drawn[0], "a script now draws the list in place of the select")


def _editor(scene: Scene) -> Found | None:
    """Filling a text area that an editor has replaced would succeed, and the text would be lost."""
    replaced = [
        one for one in namesakes(scene.query, scene.snapshot.elements) if one.tag == "textarea" and not one.shown
    ]
    editors = [one for one in scene.visible() if one.attributes.get("type") == "rich"]
    if len(replaced) == 1 and len(editors) == 1:
        return Found(editors[0], "an editor now stands in for the text area")
    return None


async def enter_key(scene: Scene) -> Result:
    """A search form that has lost its button is sent by pressing Enter in its field."""
    field = scene.snapshot.again(scene.filled[-1]) if scene.filled else None
    if field is None or scene.step.effect == "commit" or not scene.query.element.submits or field.tag != "input":
        return None
    buttons = [one for one in scene.visible() if one.submits and one.shares_form(field)]
    if buttons or field.role not in TYPED or field.sends != scene.query.element.sends:
        return None
    return Found(field, "its form has no button now, and is sent by the Enter key")
