"""Folds noise away: focus clicks, corrections, and the several clicks that make one choice."""

from trodden_runner.engine.codes import boxes_from
from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_taskgraph.format.actions import INPUTS, Choose, Click, Fill, Press, Tick
from trodden_taskgraph.match.query import CONTROLS, PRESSED, TYPED, takes_typing
from trodden_taskgraph.snapshot import LiveElement, Snapshot

IDLE_KEYS = frozenset({"CapsLock", "Shift", "Control", "Alt", "Meta"})
TRAVEL_KEYS = frozenset({"Tab", "Shift+Tab"})
OPTIONS = ("option", "treeitem")


def _same(one: RecordedAction, other: RecordedAction) -> bool:
    return one.element is not None and other.element is not None and one.element.ref == other.element.ref


def _plain_click(act: RecordedAction) -> bool:
    return act.action == Click(do="click")


def _shown(snapshot: Snapshot) -> set[str]:
    return {one.ref for one in snapshot.elements if one.shown and one.role in CONTROLS}


def _inert(act: RecordedAction) -> bool:
    writes = any(one.is_write or one.is_document for one in act.exchanges)
    return not (writes or act.dialogs or act.downloads or act.opens_tab is not None or act.by_person)


def _is_option(act: RecordedAction, before: Snapshot) -> bool:
    element = act.element
    if element is None or not _plain_click(act) or element.ref in _shown(before):
        return False
    return element.role in OPTIONS or ("/li[" in element.path[-40:] and element.role in ("text", "clickable"))


def _opens_list(element: LiveElement) -> bool:
    href = element.attributes.get("href", "#")
    stays = element.role in PRESSED - set(OPTIONS) and not element.submits and href.startswith(("#", "javascript:"))
    return stays or (element.role in TYPED and element.tag != "select")


def _choice(acts: list[RecordedAction]) -> tuple[RecordedAction, int] | None:
    """Open a list, perhaps type in it, and click an option: one choice. Returns it, and how many acts it stands for."""
    first, element = acts[0], acts[0].element
    if element is None or not _opens_list(element) or not (_plain_click(first) or isinstance(first.action, Fill)):
        return None
    typing = [act for act in acts[:3] if isinstance(act.action, Fill)]
    size = 1
    while size < min(len(acts), 4) - 1 and acts[size].element and _searches(first, acts[size]):
        size += 1
    option = acts[size] if size < len(acts) else None
    if any(one.is_document for one in first.exchanges):
        return None
    if option is None or not option.element or not _is_option(option, first.snapshot) or not _inert_reads(option):
        return None
    if element.role != "combobox" and element.role not in TYPED and option.element.role not in OPTIONS:
        return None
    typed = [act for act in typing if act in acts[:size]]
    choice = RecordedAction(Choose(do="choose", options=(option.element.name,)), first.capture, first.tab, first.at)
    choice.option, choice.keystrokes, choice.optional = option.capture, bool(typed), first.optional
    choice.chosen_at = option.at
    for act in acts[: size + 1]:
        choice.absorb(act)
    return choice, size + 1


def _code(acts: list[RecordedAction]) -> tuple[RecordedAction, int] | None:
    """One character into each of a row of boxes: one value."""
    first = acts[0]
    boxes = boxes_from(first.snapshot, first.element) if first.element and isinstance(first.action, Fill) else []
    boxes = boxes if boxes and (boxes[0].single or first.enters_code) else []
    typed = {box.ref: "" for box in boxes}
    for size, act in enumerate(acts if boxes else (), 1):
        if act.element is None or act.element.ref not in typed:
            return None
        if isinstance(act.action, Fill):
            typed[act.element.ref] = act.action.value
        if all(len(text) == 1 for text in typed.values()):
            code = RecordedAction(Fill(do="fill", value="".join(typed.values())), first.capture, first.tab, first.at)
            code.follows_password = first.follows_password
            for one in acts[:size]:
                code.absorb(one)
            return code, size
    return None


def _searches(first: RecordedAction, act: RecordedAction) -> bool:
    """Typing in the list's own search box, or clicking it."""
    assert act.element
    own = _same(first, act) or act.element.ref not in _shown(first.snapshot)
    return own and act.element.role in TYPED and (isinstance(act.action, Fill) or _plain_click(act))


def _inert_reads(option: RecordedAction) -> bool:
    """A suggestion that leads to another page is a link, not a value."""
    return not any(one.is_document for one in option.exchanges) and option.opens_tab is None


def _is_noise(demonstration: Demonstration, act: RecordedAction, following: RecordedAction | None) -> bool:
    element, after = act.element, demonstration.after(act)
    if not _inert(act):
        return False
    if isinstance(act.action, Press):
        suggesting = any(one.shown and one.role in OPTIONS for one in act.snapshot.elements)
        travels = (
            act.action.key in TRAVEL_KEYS and not suggesting and following is not None and following.capture is not None
        )
        overtyped = (
            following is not None
            and isinstance(following.action, Fill)
            and _same(act, following)
            and act.action.key != "Enter"
        )
        return act.action.key in IDLE_KEYS or travels or overtyped
    if element is None or not isinstance(act.action, Click) or act.action.button != "left":
        return False
    if element.tag == "select" or element.role == "file":
        return True
    reveals = bool(_shown(after) - _shown(act.snapshot))
    if takes_typing(element):
        types_next = following is not None and _same(act, following) and isinstance(following.action, Fill)
        return not element.readonly and (types_next or not reveals)
    # A click on the bare page that changed nothing.
    unchanged = (
        _shown(after) == _shown(act.snapshot) and after.notes == act.snapshot.notes and after.url == act.snapshot.url
    )
    return (
        element.role not in CONTROLS
        and unchanged
        and not act.exchanges
        and not element.attributes.keys() & {"id", "testid"}
    )


def _corrected(acts: list[RecordedAction], act: RecordedAction) -> RecordedAction | None:
    """The earlier entry that this one overwrites, if only other entries came between."""
    if not isinstance(act.action, Fill | Choose | Tick) or act.element is None:
        return None
    for earlier in reversed(acts):
        if not isinstance(earlier.action, INPUTS) or any(one.is_document for one in earlier.exchanges):
            return None
        radios = earlier.element is not None and earlier.element.role == act.element.role == "radio"
        group = (
            radios
            and earlier.element
            and earlier.element.attributes.get("name", 1) == act.element.attributes.get("name")
        )
        if (_same(earlier, act) or group) and type(earlier.action) is type(act.action) and not earlier.option:
            # An entry that brought up fields filled since then is still needed.
            between = acts[acts.index(earlier) + 1 :]
            return (
                earlier if all(one.element and one.element.ref in _shown(earlier.snapshot) for one in between) else None
            )
    return None


def fold(demonstration: Demonstration) -> None:
    kept: list[RecordedAction] = []
    waiting = list(demonstration.acts)
    while waiting:
        typed = next((one.element for one in reversed(kept) if isinstance(one.action, Fill) and one.element), None)
        waiting[0].follows_password = typed is not None and typed.attributes.get("type") == "password"
        act, size = _code(waiting) or _choice(waiting) or (waiting[0], 1)
        waiting = waiting[size:]
        if size == 1 and _is_noise(demonstration, act, next(iter(waiting), None)):
            if kept:
                kept[-1].absorb(act)
            continue
        if earlier := _corrected(kept, act):
            if earlier is kept[-1] and _same(earlier, act):
                act.capture, act.at = earlier.capture, earlier.at
                act.keystrokes |= earlier.keystrokes
            act.absorb(earlier)
            kept.remove(earlier)
        kept.append(act)
    demonstration.acts = kept
