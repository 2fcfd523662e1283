"""Cleans up a demonstration: drops focus clicks and corrected entries, and merges the clicks of one choice."""

from itertools import takewhile

from trodden_runner.engine.codes import boxes_from
from trodden_runner.teach.builder.calendars import picked_dates
from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.teach.builder.fidelity import can_drop, can_merge, can_overwrite, was_shown
from trodden_taskgraph.format.actions import INPUTS, Choose, Click, Fill, Press, Tick
from trodden_taskgraph.format.actions.click import activates_option
from trodden_taskgraph.match.query import CONTROLS, PRESSED, TYPED, takes_typing
from trodden_taskgraph.snapshot import LiveElement, Snapshot

IDLE_KEYS = frozenset({"CapsLock", "Shift", "Control", "Alt", "Meta"})
TRAVEL_KEYS = frozenset({"Tab", "Shift+Tab"})
OPTIONS = ("option", "treeitem")


def _same(one: RecordedAction, other: RecordedAction) -> bool:
    return one.element is not None and other.element is not None and one.element.ref == other.element.ref


def _plain_click(recorded: RecordedAction) -> bool:
    return recorded.action == Click(do="click")


def _shown(snapshot: Snapshot) -> set[str]:
    return {one.ref for one in snapshot.elements if one.shown and one.role in CONTROLS}


def _is_option(opener: RecordedAction, recorded: RecordedAction) -> bool:
    element = recorded.element
    if element is None or not _plain_click(recorded) or element.ref in _shown(opener.snapshot):
        return False
    if element.role not in ("text", "clickable"):
        return element.role in OPTIONS
    # Whatever a combobox brings up is an option, though its markup may not say so.
    field = opener.element
    is_list = field is not None and (field.role == "combobox" or field.expanded is not None) and field.role in TYPED
    return "/li[" in element.path[-40:] or (is_list and not was_shown(opener.snapshot, element))


def _in_same_list(option: RecordedAction, recorded: RecordedAction) -> bool:
    """Whether the action clicks another option of a list that has stayed open."""
    one, other = option.element, recorded.element
    if one is None or other is None or not _plain_click(recorded) or one.role != other.role or one.name == other.name:
        return False
    return one.path.rpartition("[")[0] == other.path.rpartition("[")[0] and one.document == other.document


def _opens_list(element: LiveElement) -> bool:
    href = element.attributes.get("href", "#")
    stays = element.role in PRESSED - set(OPTIONS) and not element.submits and href.startswith(("#", "javascript:"))
    return stays or (element.role in TYPED and element.tag != "select")


def _choice(actions: list[RecordedAction]) -> tuple[RecordedAction, int] | None:
    """Merges opening a list, typing in it and clicking an option. Returns the choice and how many it replaces."""
    first, element = actions[0], actions[0].element
    if element is None or not _opens_list(element) or not (_plain_click(first) or isinstance(first.action, Fill)):
        return None
    size = 1
    while size < min(len(actions), 4) - 1 and actions[size].element and _searches(first, actions[size]):
        size += 1
    while size < len(actions) - 1 and _seeks(first, actions[size]):
        size += 1
    option = actions[size] if size < len(actions) else None
    if option is None or not option.element or not _is_option(first, option):
        return None
    if element.role != "combobox" and element.role not in TYPED and option.element.role not in OPTIONS:
        return None
    typed = any(isinstance(one.action, Fill) for one in actions[:size])
    more = takewhile(lambda one: _in_same_list(option, one) and not option.writes, actions[size + 1 :])
    clicks = [option, *more]
    names = tuple(one.element.name for one in clicks if one.element)
    choice = RecordedAction(Choose(do="choose", options=names), first.capture, first.tab, first.at)
    choice.option, choice.keystrokes, choice.chosen_at = option.capture, typed, clicks[-1].at
    return choice, size + len(clicks)


def _pick(demonstration: Demonstration, actions: list[RecordedAction]) -> tuple[RecordedAction, int] | None:
    """A pick in a calendar or a list, if that one step does all that its actions did."""
    for found in (picked_dates(demonstration, actions), _choice(actions)):
        if found and can_merge(demonstration, actions[: found[1]]):
            pick, size = found
            pick.optional, pick.picked_by = actions[0].optional, actions[0].picked_by
            for recorded in actions[:size]:
                pick.absorb(recorded)
            return found
    return None


def _code(actions: list[RecordedAction]) -> tuple[RecordedAction, int] | None:
    """Merges the characters typed into a row of boxes into one fill. Returns it and how many actions it replaces."""
    first = actions[0]
    boxes = boxes_from(first.snapshot, first.element) if first.element and isinstance(first.action, Fill) else []
    boxes = boxes if boxes and (boxes[0].single or first.enters_code) else []
    typed = {box.ref: "" for box in boxes}
    for size, recorded in enumerate(actions if boxes else (), 1):
        if recorded.element is None or recorded.element.ref not in typed:
            return None
        if isinstance(recorded.action, Fill):
            typed[recorded.element.ref] = recorded.action.value
        if all(len(text) == 1 for text in typed.values()):
            code = RecordedAction(Fill(do="fill", value="".join(typed.values())), first.capture, first.tab, first.at)
            code.follows_password = first.follows_password
            for one in actions[:size]:
                code.absorb(one)
            return code, size
    return None


def _searches(first: RecordedAction, recorded: RecordedAction) -> bool:
    """Whether the action types into, or clicks, the search box of the list that `first` opened."""
    assert recorded.element
    earlier = first.snapshot.by_ref(recorded.element.ref)
    own = _same(first, recorded) or earlier is None or earlier.hidden or (earlier.faint and first.action.do == "click")
    return own and recorded.element.role in TYPED and (isinstance(recorded.action, Fill) or _plain_click(recorded))


def _seeks(first: RecordedAction, recorded: RecordedAction) -> bool:
    """Whether the action is a key that only moves about in the list that `first` opened, as a first letter does."""
    key = recorded.action.key if isinstance(recorded.action, Press) else ""
    return _same(first, recorded) and (len(key) == 1 or key in ("Backspace", "ArrowDown", "ArrowUp"))


def _is_noise(demonstration: Demonstration, recorded: RecordedAction, following: RecordedAction | None) -> bool:
    element, after = recorded.element, demonstration.after(recorded)
    if not can_drop(demonstration, recorded, following):
        return False
    types_next = following is not None and _same(recorded, following) and isinstance(following.action, Fill)
    if isinstance(recorded.action, Press):
        key = recorded.action.key
        suggesting = any(one.shown and one.role in OPTIONS for one in recorded.snapshot.elements)
        closes = bool(_shown(recorded.snapshot) - _shown(after))  # a field's pop-up, which would cover the next field
        travels = (
            key in TRAVEL_KEYS
            and not (suggesting or closes)
            and following is not None
            and following.capture is not None
        )
        return key in IDLE_KEYS or travels or (types_next and key != "Enter")
    if element is None or not isinstance(recorded.action, Click) or recorded.action.button != "left":
        return False
    if element.tag == "select" or element.role == "file":
        return not activates_option(element, recorded.action)
    before = recorded.snapshot
    if takes_typing(element):
        return not element.readonly and (types_next or not _shown(after) - _shown(before))
    # A click on an editor's text puts the focus into its hidden field.
    focused = following.element if following and following.action.do in ("fill", "press") else None
    if focused and focused.attributes.get("type") == "code" and after.focus == focused.ref != before.focus:
        return element.role not in PRESSED - {"clickable"}
    # A click on the page's background that changed nothing.
    unchanged = _shown(after) == _shown(before) and after.notes == before.notes and after.url == before.url
    is_control = element.role in CONTROLS or element.attributes.keys() & {"id", "testid"}
    return unchanged and not is_control and not recorded.exchanges


def _corrected(actions: list[RecordedAction], recorded: RecordedAction) -> RecordedAction | None:
    """Returns the earlier input that `recorded` overwrites, provided that only other inputs came between them."""
    if not isinstance(recorded.action, Fill | Choose | Tick) or recorded.element is None:
        return None
    for earlier in reversed(actions):
        if not isinstance(earlier.action, INPUTS) or earlier.loads_page:
            return None
        other = earlier.element
        radio = other if other and other.role == recorded.element.role == "radio" else None
        group = radio and radio.attributes.get("name", 1) == recorded.element.attributes.get("name")
        if (
            (_same(earlier, recorded) or group)
            and type(earlier.action) is type(recorded.action)
            and not earlier.chosen_at
        ):
            # The earlier input is still needed if it revealed a field that has been filled since.
            between, shown = actions[actions.index(earlier) + 1 :], _shown(earlier.snapshot)
            is_needless = all(one.element and one.element.ref in shown for one in between)
            return earlier if is_needless and can_overwrite(earlier, recorded) else None
    return None


def fold(demonstration: Demonstration) -> None:
    kept: list[RecordedAction] = []
    waiting = list(demonstration.actions)
    while waiting:
        typed = next((one.element for one in reversed(kept) if isinstance(one.action, Fill) and one.element), None)
        waiting[0].follows_password = typed is not None and typed.attributes.get("type") == "password"
        recorded, size = _code(waiting) or _pick(demonstration, waiting) or (waiting[0], 1)
        waiting = waiting[size:]
        if size == 1 and _is_noise(demonstration, recorded, next(iter(waiting), None)):
            if kept:
                kept[-1].absorb(recorded)
            continue
        if earlier := _corrected(kept, recorded):
            if earlier is kept[-1] and _same(earlier, recorded):
                recorded.capture, recorded.at = earlier.capture, earlier.at
                recorded.keystrokes |= earlier.keystrokes
            recorded.absorb(earlier)
            kept.remove(earlier)
        kept.append(recorded)
    demonstration.actions = kept
