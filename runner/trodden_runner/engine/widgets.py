"""Brings a field to the state that a step asks for, whatever widget it is."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from trodden_runner.browser.actor import PageActor
from trodden_runner.browser.errors import PageError, Stale
from trodden_runner.browser.reader import PageReader
from trodden_runner.engine.waiting import LastAction, Waiter
from trodden_taskgraph import limits
from trodden_taskgraph.format.actions import Fill
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.format.step import Variant
from trodden_taskgraph.match.query import TICKED, TYPED, bind
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.snapshot import Capture, LiveElement, Option, Snapshot
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text import template
from trodden_taskgraph.values.fields import holds_value, mask_spellings

OPTION_ROLES = ("option", "treeitem", "menuitem", "menuitemradio", "menuitemcheckbox")
EDITOR_QUIET_SECONDS = 0.4  # editors copy their text into the form a moment after the last key


@dataclass(frozen=True)
class Entered:
    """How a value went in, and how its field showed it afterwards."""

    field: LiveElement
    keystrokes: bool = False
    option: Capture | None = None
    chosen: tuple[str, ...] = ()  # the labels of that option, and of those that were chosen before it
    others: tuple[LiveElement, ...] = ()  # the other checkboxes of its group, which were set with it
    pasted: bool = False  # into an editor, whose field does not show all of its text


def _ways_to_enter(
    field: LiveElement, text: str, keystrokes: bool
) -> list[tuple[Literal["fill", "type", "paste"], str]]:
    """Each is a method of `PageActor`, and the text to give it."""
    kind = field.attributes.get("type")
    if kind == "code":
        return [("paste", text)]
    ways: list[tuple[Literal["fill", "type", "paste"], str]] = [("fill", text)] * (not keystrokes)
    ways.append(("type", text))
    if kind == "rich":
        ways.append(("paste", text))
    elif kind != "password":
        ways += (("type", one) for one in mask_spellings(text))
    return ways


def _spellings(wanted: str, choices: Sequence[tuple[str, str]]) -> list[str]:
    """The value as given, then the taught option's label and code: a site seldom changes both at once."""
    pairs = [pair for pair in choices if folded(wanted) in map(folded, pair)]
    return list(dict.fromkeys([wanted, *(text for pair in pairs[:1] for text in pair)]))


def is_translated(field: LiveElement, taught: Variant) -> bool:
    """Whether the list has just the taught codes, in their order, and only its words and its label are new."""
    codes, labels = [code for _, code in taught.choices], {folded(label) for label, _ in taught.choices}
    relabelled = taught.target is not None and taught.target.element.title != field.title
    kept = [one for one in field.options if folded(one.label) in labels]
    in_place = all((one.label, one.value) in taught.choices for one in kept)
    return relabelled and in_place and codes == [one.value for one in field.options] and 2 * len(kept) <= len(codes)


def pick_option(
    options: Sequence[Option], wanted: str, choices: Sequence[tuple[str, str]] = (), translated: bool = False
) -> Option | None:
    """A numeric code may have been given to another option since, so it counts only in a `translated` list."""
    spellings = _spellings(wanted, choices)
    labels = {folded(label) for label, _ in choices}
    for spelling in spellings:
        if found := next((one for one in options if folded(one.label) == folded(spelling)), None):
            return found
    for spelling in spellings:
        for one in options:
            # A code that now stands beside another of the taught labels has been given to that one.
            reused = len(spellings) > 1 and (folded(one.label) in labels or (spelling != wanted and spelling.isdigit()))
            if one.value == spelling and (translated or not reused):
                return one
    return None


class Widgets:
    def __init__(self, reader: PageReader, actor: PageActor, waiter: Waiter) -> None:
        self._reader, self._actor, self._waiter = reader, actor, waiter

    async def _refreshed(self, field: LiveElement) -> LiveElement | None:
        """The field as it is now, or None if the page has replaced it, as forms that redraw at each key do."""
        try:
            return await self._reader.inspect(field)
        except Stale:
            return None

    async def fill(self, field: LiveElement, text: str, *, keystrokes: bool = False, read_back: bool = True) -> Entered:
        """Tries each way of entering the text until the field holds it."""
        kind = field.attributes.get("type")
        for way, spelling in _ways_to_enter(field, text, keystrokes):
            try:
                await getattr(self._actor, way)(field, spelling)
            except Stale:
                raise
            except PageError as error:
                raise Stop(
                    "value-not-accepted", f"{describe_element(field)} does not take the value: {error}"
                ) from None
            if kind in ("rich", "code"):
                await self._reader.settle(quiet=EDITOR_QUIET_SECONDS)
            now = await self._refreshed(field)
            if now and way == "paste":
                now = now.replace(value=await self._actor.copy(now))
            if now is None or not read_back or holds_value(text, field, now.value):
                return Entered(
                    now or field.replace(value=text), way == "type" and spelling == text, pasted=way == "paste"
                )
            field = now
        shown = "something else" if kind == "password" else f"'{field.value[:80]}'"
        raise Stop("value-not-accepted", f"{describe_element(field)} holds {shown} after the value was typed")

    async def tick(self, field: LiveElement, on: bool) -> Entered:
        wanted = "on" if on else "off"
        if field.state == wanted:
            return Entered(field)
        covered = (await self._reader.reach(field)).bar
        await (self._actor.press("Space", field) if covered else self._actor.click(field))
        now = await self._refreshed(field)
        if now and now.state != wanted:
            await self._reader.settle()
            now = await self._refreshed(field)
        if now and now.state != wanted:
            raise Stop("value-not-accepted", f"{describe_element(field)} stays {now.state}")
        return Entered(now or field.replace(state=wanted))

    async def pick(
        self, field: LiveElement, wanted: Sequence[str], taught: Variant | None, values: Mapping[str, str]
    ) -> Entered:
        """Chooses options, whether the field is a radio button, a select or a list that a script draws."""
        choices = bind(taught.choices, values) if taught else ()
        if field.role in TICKED:
            return await self.tick(field, True)
        if field.tag == "select":
            return await self._select(field, wanted, choices, taught is not None and is_translated(field, taught))
        entered, before = Entered(field), await self._reader.read_page(content="li")
        for option in filter(str.strip, wanted) if len(wanted) > 1 else wanted:
            now = await self._choose(entered.field, before, option, choices, insist=not taught or bool(taught.option))
            entered = replace(now, chosen=(*entered.chosen, *now.chosen))
        return entered

    async def _select(
        self, field: LiveElement, wanted: Sequence[str], choices: Sequence[tuple[str, str]], translated: bool
    ) -> Entered:
        deadline = time.monotonic() + self._reader.timeouts.option
        # One list is often filled in after another is chosen.
        while not all(picked := [pick_option(field.options, one, choices, translated) for one in wanted]):
            if time.monotonic() > deadline:
                offered = ", ".join(f"'{one.label}'" for one in field.options[:12]) + "…" * (len(field.options) > 12)
                raise Stop(
                    "value-not-accepted",
                    f"{describe_element(field)} has no '{wanted[picked.index(None)]}'; it offers {offered}",
                )
            await self._reader.change(0.25)
            field = await self._reader.inspect(field)
        options = [one for one in picked if one]
        await self._actor.select(field, [one.value for one in options], [one.label for one in options])
        return Entered(field.replace(state=", ".join(one.label for one in options)))

    async def _choose(
        self, field: LiveElement, before: Snapshot, wanted: str, choices: Sequence[tuple[str, str]], *, insist: bool
    ) -> Entered:
        """Uses a custom select or an autocomplete. `before` is the page before its list was first opened.

        Without `insist`, a field that offers nothing keeps the text.
        """
        spellings = _spellings(wanted, choices)
        label = next((label for label, value in choices if value == wanted), wanted)
        typable = field.role in TYPED and field.tag in ("input", "textarea") and not field.readonly
        search: LiveElement | None = field if typable else None
        if not typable and not field.expanded:
            await self._actor.click(field)
        # A search that finds nothing for the whole label may find it by its beginning.
        probes = list(dict.fromkeys([label, re.split(r"[,(]", label)[0].strip(), label[:3]]))
        typed, deadline, scrolled = False, time.monotonic() + self._reader.timeouts.option, False

        async def read() -> Snapshot:
            return await self._reader.read_page(content="li")

        def exact(now: Snapshot) -> LiveElement | None:
            return _offered(before, now, field, spellings, exactly=True)

        while True:
            if search and probes:
                probe = LastAction(Fill(do="fill", value=template.escape(probes[0])), time.monotonic(), fetches=())
                await self._actor.type(await self._refreshed(search) or search, probes.pop(0))
                # Until the search is back, the list still offers what it had before, and is about to be redrawn.
                await self._waiter.wait(probe, None)
                typed, scrolled = True, False
            snapshot = await self._reader.settle(read, exact, quiet=0.5 if typed else 0.25)
            if not (exact(snapshot) or scrolled):
                snapshot, scrolled = await self._scroll_list(before, snapshot, field, exact), True
            if option := _offered(before, snapshot, field, spellings, exactly=False):
                break
            if typable and not insist and not any(one.shown and one.role in OPTION_ROLES for one in snapshot.elements):
                return Entered(await self._refreshed(field) or field, keystrokes=True)
            focus = snapshot.by_ref(snapshot.focus)
            is_search_box = focus and focus.tag == "input" and focus.role in TYPED and not focus.readonly
            search = search or (focus if is_search_box else None)
            if time.monotonic() > deadline and not (search and probes):
                raise Stop("value-not-accepted", f"{describe_element(field)} offers no '{wanted}'")
        capture = await self._reader.capture(snapshot, option)
        await self._actor.click(option)
        return Entered(await self._refreshed(field) or field, typed, capture, (option.name,))

    async def _scroll_list(
        self, before: Snapshot, now: Snapshot, field: LiveElement, find: Callable[[Snapshot], object]
    ) -> Snapshot:
        """Scrolls a list that draws only some of its options, until it has drawn the wanted one or has ended."""
        focus, rewind = now.by_ref(now.focus), True
        if focus and focus.role in TYPED and focus.tag == "input" and not (focus.readonly or focus.value):
            return now  # its search box is quicker
        for _ in range(limits.READ_PAGES):
            options = [one for one in _new_options(before, now, field) if one.role in (*OPTION_ROLES, "clickable")]
            rewind = rewind and bool(options) and await self._reader.scroll_past(options, rewind=True)
            if not (rewind or (options and await self._reader.scroll_past(options))):
                break
            await self._waiter.after_scrolling(options[0])
            now, rewind = await self._reader.read_page(content="li"), False
            if find(now):
                break
        return now


def _new_options(before: Snapshot, now: Snapshot, field: LiveElement) -> list[LiveElement]:
    """All that has come up since the list was opened, with what is marked as an option first."""
    old = {one.ref for one in before.elements if one.shown}
    # An option that was showing before belongs to this list only if the list was open already.
    ours = (
        one for one in now.elements if one.role in OPTION_ROLES and (field.expanded or one.path.startswith(field.path))
    )
    old -= {one.ref for one in ours}
    usable = (one for one in now.elements if one.shown and not one.disabled and one.role not in TYPED)
    pool = [one for one in usable if one.ref not in old and one.ref != field.ref]
    return sorted(pool, key=lambda one: one.role not in OPTION_ROLES)


def _offered(
    before: Snapshot, now: Snapshot, field: LiveElement, spellings: Sequence[str], exactly: bool
) -> LiveElement | None:
    pool, wanted = _new_options(before, now, field), set(map(folded, spellings))
    same = [one for one in pool if folded(one.name) in wanted] or [
        one for one in pool if one.attributes.get("value") in spellings
    ]
    if same or exactly:
        return next(iter(same), None)
    # 'Lyon' may be offered as 'Lyon, France', but only if no other Lyon is.
    begins = [one for one in pool if folded(re.split(r",|\(| [-–—·] ", one.name)[0]) in wanted]
    return begins[0] if len({one.name for one in begins}) == 1 else None
