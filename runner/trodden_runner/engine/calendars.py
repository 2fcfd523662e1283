"""Picks dates in a calendar: opens it, turns to each date's month, clicks the day, and checks what the field shows."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

from trodden_runner.browser.errors import Stale
from trodden_runner.engine.command import Tools
from trodden_runner.engine.widgets import Entered
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.format.step import Calendar
from trodden_taskgraph.format.version import Parameter
from trodden_taskgraph.language import concepts
from trodden_taskgraph.match.query import PRESSED, takes_typing
from trodden_taskgraph.page.calendars import first_month_in, month_index, shows
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text import dates
from trodden_taskgraph.text.words import code_words
from trodden_taskgraph.values.fields import date_layout

MOST_TURNS = 1_500  # of one month each, so more than a lifetime
NEAREST_FIELDS = 3
_BACK, _FORWARD = re.compile(r"\b(prev\w*|back|left)\b|[‹«<]"), re.compile(r"\b(next|forward|right)\b|[›»>]")
_BY_YEAR = re.compile(r"\b(year|super|double)\b|[«»]|<<|>>")


@dataclass(frozen=True)
class Month:
    """One month that a calendar shows."""

    index: int  # its `month_index`
    days: Sequence[str]  # the refs of its days
    arrows: Sequence[LiveElement]  # each has all that its markup says about it as its `label`
    years: Sequence[LiveElement]  # the lists or fields that show its year


def day_of(text: str, parameter: Parameter | None) -> date:
    """The day that a parameter's value means."""
    layouts, language = (parameter.written, parameter.language) if parameter else ((), "")
    taught = {period for one in layouts if (period := dates.read(text, one, language))}
    meant = {one.start for one in taught or dates.readings(text, language).values() if one.start == one.end}
    if len(meant) != 1:
        why = "could be either of two days" if meant else "is no date"
        raise Stop("value-not-accepted", f"that '{text[:80]}' {why}. Write it like 2026-11-03")
    return meant.pop()


async def type_in_parts(tools: Tools, parts: Mapping[str, LiveElement], day: date) -> Entered:
    """The day comes last, since its box takes only the days of the month that is shown."""
    wanted = {"year": day.year, "month": day.month, "day": day.day}
    for name, number in wanted.items():
        await tools.actor.type(parts[name], f"{number:02}", replace=False)
    now = {name: await tools.reader.inspect(parts[name]) for name in wanted}
    if any(re.sub(r"\D", "", now[name].value).lstrip("0") != str(number) for name, number in wanted.items()):
        raise Stop("value-not-accepted", f"{describe_element(now['day'])} does not show {day} after it was typed")
    return Entered(now["day"], others=(now["month"], now["year"]))


class DatePicker:
    def __init__(self, tools: Tools, field: LiveElement, taught: Calendar | None) -> None:
        """`field` is what opens the calendar: the date's own field, or a button beside it."""
        self._reader, self._actor, self._waiter = tools.reader, tools.actor, tools.waiter
        self._field, self._taught = field, taught or Calendar()
        self._language = ""
        self._turns: dict[str, int] = {}  # by how many months each arrow has turned the calendar

    async def pick(self, days: Sequence[date]) -> Entered:
        before = await self._reader.read_page()
        self._language = before.language
        if self._field.attributes.get("type") == "date" or not await self._open():
            await self._type(days)
        else:
            for day in days:
                await self._click_day(day)
            await self._finish(before, days)
        now = await self._reader.settle(until=lambda page: self._shows_all(page, days))
        field = now.again(self._field) or now.by_ref(self._field.ref) or self._field
        if not self._shows_all(now, days):
            wanted = " to ".join(map(str, days))
            raise Stop("value-not-accepted", f"{describe_element(field)} does not show {wanted} after it was picked")
        return Entered(field)

    async def _open(self) -> bool:
        await self._actor.click(self._field)
        for _ in range(3):
            await self._waiter.until_drawn(self._field)
            if await self._months():
                return True
            await self._reader.settle()
        return False

    async def _type(self, days: Sequence[date]) -> None:
        """For a release that has no calendar."""
        field = self._field
        layout = date_layout(field) or self._taught.layout
        if not takes_typing(field) or field.readonly or not layout:
            raise Stop("value-not-accepted", f"{describe_element(field)}, but it opens no calendar that can be read")
        await self._actor.fill(
            field, self._taught.between.join(dates.write(one, layout, self._language) for one in days)
        )
        await self._actor.leave(field)

    async def _months(self) -> list[Month]:
        found = json.loads(await self._reader.call(self._reader.frame_of(self._field), "calendars"))
        return [month for one in found if (month := self._month(one, found))]

    def _month(self, shown: dict[str, Any], all_shown: list[dict[str, Any]]) -> Month | None:
        captioned = ((box, first_month_in(box["caption"], self._language)) for box in shown["boxes"])
        box, index = next(((box, index) for box, index in captioned if index is not None), (None, None))
        if box and index is not None:  # months that stand side by side may share one caption
            sharing = [one for one in all_shown if any(other["ref"] == box["ref"] for other in one["boxes"])]
            index += sharing.index(shown)
        if (index := first_month_in(shown["label"], self._language) or index) is None:
            return None
        outer = shown["boxes"][shown["boxes"].index(box) if box else 0 :]
        controls = next((one for one in outer if one["arrows"]), outer[0])
        arrows, years = (list(map(LiveElement.model_validate, controls[key])) for key in ("arrows", "years"))
        return Month(index, shown["days"], arrows, years)

    async def _click_day(self, day: date) -> None:
        wanted, has_set_year = month_index(day), False
        for _ in range(MOST_TURNS):
            if not (months := await self._months()) and not (await self._open() and (months := await self._months())):
                break
            with suppress(Stale):  # it was still being redrawn
                if month := next((one for one in months if one.index == wanted and day.day <= len(one.days)), None):
                    await self._actor.click(self._field.replace(ref=month.days[day.day - 1], handle=""))
                    return await self._waiter.until_drawn(self._field)
                if abs(wanted - months[0].index) >= 12 and months[0].years and not has_set_year:
                    has_set_year = True
                    await self._set_year(months[0].years[0], day.year)
                elif not await self._turn(months, wanted):
                    break
        raise Stop("value-not-accepted", f"the calendar of {describe_element(self._field)} does not go to {day:%Y-%m}")

    async def _set_year(self, control: LiveElement, year: int) -> None:
        if control.tag != "select":
            await self._actor.type(control, str(year))
        elif any(one.label == str(year) for one in control.options):
            await self._actor.select(
                control, [one.value for one in control.options if one.label == str(year)], [str(year)]
            )
        await self._waiter.until_drawn(self._field)

    async def _turn(self, months: Sequence[Month], wanted: int) -> bool:
        """Presses the arrow that should come nearest, and notes what it really did. False if none is left to try."""
        first = months[0].index
        distance = wanted - (first if wanted < first else months[-1].index)
        arrows = {_key(one): one for month in months for one in month.arrows}
        middle = sum(one.box[0] for one in arrows.values()) / max(len(arrows), 1)
        turns = {key: self._turns.get(key, _likely_turn(one, middle)) for key, one in arrows.items()}
        closer = [key for key, turn in turns.items() if abs(distance - turn) < abs(distance)]
        # An arrow's place or name may mislead, so one that has not been tried may still be the right one.
        untried = [key for key in arrows if key not in self._turns]
        if (key := min(closer, key=lambda one: abs(distance - turns[one]), default=next(iter(untried), None))) is None:
            return False
        await self._actor.click(arrows[key])
        if not (now := await self._months()) or len(now) != len(months) or now[0].index == first:
            await self._waiter.until_drawn(self._field)
            await self._reader.settle(quiet=0)
            now = await self._months()
        self._turns[key] = now[0].index - first if now else 0
        return True

    async def _finish(self, before: Snapshot, days: Sequence[date]) -> None:
        """Presses a button such as "Apply", if the calendar has one and the choice needs it."""
        now = await self._reader.read_page()
        if not await self._months() or (not self._taught.button and self._shows_all(now, days)):
            return
        old = {one.ref for one in before.elements if one.shown}
        new = [one for one in now.elements if one.shown and one.role in PRESSED and one.ref not in old]
        taught = [one for one in new if one.title and one.title == self._taught.button]
        affirming = [one for one in new if concepts(one.title, "submit") - {"@next"} and not one.submits]
        if len(buttons := taught or affirming) == 1 and not buttons[0].disabled:
            await self._actor.click(buttons[0])

    def _shows_all(self, page: Snapshot, days: Sequence[date]) -> bool:
        """The opener shows the dates itself, or else the fields beside it do."""
        opener = page.by_ref(self._field.ref) or page.again(self._field) or self._field
        fields = [one for one in page.elements if takes_typing(one) and one.document == opener.document]
        fields.sort(key=lambda one: -one.closeness(opener))
        is_own_field = takes_typing(opener) and len(days) == 1
        beside = [] if is_own_field else [one.value for one in fields[:NEAREST_FIELDS]]
        own = (opener.value, opener.state, opener.name, opener.attributes.get("text", ""))
        return all(any(shows(text, day, self._language) for text in (*own, *beside)) for day in days)


def _key(arrow: LiveElement) -> str:
    return f"{arrow.tag} {arrow.path.count('/')} {arrow.box[0] // 20}"


def _likely_turn(arrow: LiveElement, middle: float) -> int:
    said = f"{code_words(arrow.label).lower()} {arrow.name}"
    back, forward = bool(_BACK.search(said)), bool(_FORWARD.search(said))
    is_forward = forward if back != forward else arrow.box[0] > middle
    return (1 if is_forward else -1) * (12 if _BY_YEAR.search(said) else 1)
