"""Merges the clicks in a calendar into one step, whose dates are parameters."""

import re
from collections.abc import Sequence
from datetime import date
from itertools import takewhile

from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.teach.builder.fidelity import was_shown
from trodden_taskgraph.format.actions import Choose, Click
from trodden_taskgraph.format.step import Calendar
from trodden_taskgraph.match.query import PRESSED, takes_typing
from trodden_taskgraph.page.calendars import dates_in, shows
from trodden_taskgraph.snapshot import LiveElement, Snapshot


def picked_dates(demonstration: Demonstration, actions: Sequence[RecordedAction]) -> tuple[RecordedAction, int] | None:
    """The step for the actions at the front that open a calendar and pick in it, and how many it replaces."""
    first = actions[0]
    if first.element is None or first.action != Click(do="click"):
        return None
    inside = list(takewhile(lambda one: _is_in_pop_up(first, one), actions[1:]))
    for size in range(len(inside), 0, -1):
        clicks, last = [one.element for one in inside[:size] if one.element], inside[size - 1]
        text = _new_text(first.snapshot, demonstration.after(last), first.element)
        found = list(dates_in(text, first.snapshot.language))
        days = [_clicked(readings, clicks) for _, readings in found]
        picks = [place for place, one in enumerate(clicks) if any(day and _is_day(one, day[1]) for day in days)]
        # After the last day there may be one button, such as "Apply". Anything more may set a time.
        closing = clicks[picks[-1] + 1 :] if picks else []
        if not (1 <= len(days) <= 2 and all(days)) or len(closing) > 1 or any(map(_has_digits, closing)):
            continue
        if closing and (closing[0].role not in PRESSED or closing[0].submits or last.writes):
            continue
        between = text[found[0][0].end() : found[-1][0].start()][:10]
        calendar = Calendar(
            layout=days[0][0] if days[0] else "", between=between, button="".join(one.title for one in closing)
        )
        choice = Choose(do="choose", options=tuple(str(day[1]) for day in days if day))
        return RecordedAction(
            choice, first.capture, first.tab, first.at, calendar=calendar, chosen_at=last.at
        ), size + 1
    return None


def _is_in_pop_up(opener: RecordedAction, recorded: RecordedAction) -> bool:
    """Besides days and arrows, a calendar may have lists for its month and its year."""
    element = recorded.element
    if element is None or recorded.action.do not in ("click", "choose", "fill"):
        return False
    if takes_typing(element) and not re.fullmatch(r"\d{4}", element.value):
        return False
    # A number is in the page's text by chance, so that does not show that its element was there.
    known = opener.snapshot.by_ref(element.ref)
    return (
        not known.shown
        if known
        else _has_digits(element) or not was_shown(opener.snapshot, element) or not element.name
    )


def _new_text(before: Snapshot, after: Snapshot, opener: LiveElement) -> str:
    """What the opener, or the fields that were on the page before, show now and did not then."""

    def text(one: LiveElement) -> str:
        return one.value if takes_typing(one) else one.attributes.get("text") or one.state or one.name

    watched = [one for one in before.elements if one.ref == opener.ref or (takes_typing(one) and not one.hidden)]
    changed = [(one, text(now)) for one in watched if (now := after.again(one)) and text(now) != text(one)]
    # The button beside a field may repeat its date in its label.
    return " ".join([said for one, said in changed if takes_typing(one)] or [said for _, said in changed])


def _clicked(readings: dict[str, date], clicks: Sequence[LiveElement]) -> tuple[str, date] | None:
    """The layout and the day, of those that a text can mean, that was clicked."""
    meant = {day: layout for layout, day in readings.items() if any(_is_day(one, day) for one in clicks)}
    return next(((layout, day) for day, layout in meant.items()), None) if len(meant) == 1 else None


def _is_day(element: LiveElement, day: date) -> bool:
    number = element.attributes.get("text") or element.name
    if number.isdecimal():
        return int(number) == day.day
    return shows(element.name, day) or re.search(rf"(?<![\d./-])0?{day.day}(?![\d./-]?\d)", element.name) is not None


def _has_digits(element: LiveElement) -> bool:
    return any(map(str.isdigit, element.title))
