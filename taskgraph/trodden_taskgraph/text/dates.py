"""Dates as sites write them, and as people ask for them: `03.11.2026`, `last-month`."""

import calendar
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, time, timedelta
from functools import cache

from trodden_taskgraph.text.digits import in_ascii

# A layout is made of these and of punctuation: `dd.mm.yyyy`, `mmmm d, yyyy`.
_PART = re.compile(r"yyyy|yy|mmmm|mmm|mm|m|dd|d")
LAYOUT = r"(?:yyyy|yy|mmmm|mmm|mm|m|dd|d|[ ,./-])+"
_RELATIVE = re.compile(
    r"(?:(?P<day>today|yesterday|tomorrow)|(?P<which>this|last|next)[-_ ](?P<unit>week|month|quarter|year))"
    r"(?:[.-](?P<edge>start|end))?(?P<shift>[+-]\d{1,4})?(?(shift)d?)"
)
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_TIME = re.compile(r"(?:T|,? )(\d\d?:\d\d.*)")
YEARS_AHEAD = 10  # a two-digit year that would be later than this may as well be a birth year
EXAMPLES = "2026-11-03, today, today-7d, last-month or last-month.end"


@dataclass(frozen=True)
class Period:
    """A range of days, including both ends."""

    start: date
    end: date

    def __str__(self) -> str:
        return str(self.start) if self.start == self.end else f"{self.start}..{self.end}"

    @property
    def label(self) -> str:
        """The shortest ISO form (a year, month, day or range), so that file names sort."""
        month = f"{self.start:%Y-%m}"
        return next((one for one in (month[:4], month) if self == read(one, "yyyy-mm"[: len(one)])), str(self))

    def holds(self, other: "Period") -> bool:
        return self.start <= other.start and other.end <= self.end


def _months(first: int, count: int) -> Period:
    """Returns `count` months from the month `first`, which is counted from January of the year 0."""
    (year, month), (last_year, last_month) = divmod(first, 12), divmod(first + count - 1, 12)
    last_day = calendar.monthrange(last_year, last_month + 1)[1]
    return Period(date(year, month + 1, 1), date(last_year, last_month + 1, last_day))


def relative(text: str, today: date) -> Period | None:
    if not (said := _RELATIVE.fullmatch(text.strip().lower())):
        return None
    step = {"yesterday": -1, "last": -1, "tomorrow": 1, "next": 1}.get(said["day"] or said["which"], 0)
    if said["day"]:
        start = end = today + timedelta(step)
    elif said["unit"] == "week":
        start = today + timedelta(7 * step - today.weekday())
        end = start + timedelta(6)
    else:
        size = _MONTHS_IN[said["unit"]]
        period = _months(((today.year * 12 + today.month - 1) // size + step) * size, size)
        start, end = period.start, period.end
    start, end = {"start": (start, start), "end": (end, end)}.get(said["edge"], (start, end))
    shift = timedelta(int(said["shift"] or 0))
    return Period(start + shift, end + shift)


def asked_for(text: str, today: date) -> Period | None:
    """Parses a relative date, an ISO day or month, or two days with `..` between them."""
    first, dots, last = text.strip().partition("..")
    if not dots:
        return relative(first, today) or read(first, "yyyy-mm-dd") or read(first, "yyyy-mm")
    ends = [None if ".." in one else asked_for(one, today) for one in (first, last)]
    return Period(ends[0].start, ends[1].end) if ends[0] and ends[1] and ends[0].start <= ends[1].end else None


@cache
def _month_names(language: str, short: bool, alone: bool = False) -> tuple[str, ...]:
    """Some languages have one form for a month in a date, and another for a month `alone`."""
    from babel import UnknownLocaleError
    from babel.dates import get_month_names

    try:
        names = get_month_names(
            "abbreviated" if short else "wide", "stand-alone" if alone else "format", language.partition("-")[0] or "en"
        )
    except (UnknownLocaleError, ValueError):
        return _month_names("en", short)
    return tuple(names[month].rstrip(".") for month in range(1, 13))


def month_number(name: str, language: str) -> int:
    """Returns a month's number, or 0. English is tried too, since many pages declare the wrong language."""
    for tongue in dict.fromkeys((language, "en")):
        for form in ((False, False), (True, False), (False, True)):
            if (folded := name.casefold()) in (names := [one.casefold() for one in _month_names(tongue, *form)]):
                return names.index(folded) + 1
    return 9 if name.casefold() == "sept" else 0


def language_of(text: str, language: str) -> str:
    """Returns the page's language if the text names a month in it, or else "" for English."""
    tongue = language.partition("-")[0].lower()
    said = set(re.findall(r"[^\W\d]+", text.casefold()))
    if tongue in ("", "en") or not said:
        return ""
    names = {one.casefold() for short in (False, True) for one in _month_names(tongue, short)}
    return tongue if said & names else ""


def read(text: str, layout: str, language: str = "") -> Period | None:
    """Parses the text as a day, month or year in that layout."""
    shapes = {"yyyy": r"(\d{4})", "yy": r"(\d\d)", "mmmm": r"([^\W\d]+)", "mmm": r"([^\W\d]+)"}
    parts = _PART.findall(layout)
    literals = map(re.escape, _PART.split(layout))
    pattern = "".join(
        one + shape for one, shape in zip(literals, [*(shapes.get(p, r"(\d\d?)") for p in parts), ""], strict=True)
    )
    if not (found := re.fullmatch(pattern, text.strip())):
        return None
    numbers = {
        part[0]: month_number(said, language) if "mmm" in part else int(said) + 2000 * (part == "yy")
        for part, said in zip(parts, found.groups(), strict=True)
    }
    with suppress(ValueError, KeyError):
        day = date(numbers["y"], numbers.get("m", 1), numbers.get("d", 1))
        months = 1 if "m" in numbers else 12
        return Period(day, day) if "d" in numbers else _months(day.year * 12 + day.month - 1, months)
    return None


def write(day: date, layout: str, language: str = "") -> str:
    def part(found: re.Match[str]) -> str:
        if "mmm" in found[0]:
            return _month_names(language, found[0] == "mmm")[day.month - 1]
        number = {"y": day.year, "m": day.month, "d": day.day}[found[0][0]]
        return f"{number % 100:02}" if found[0] == "yy" else f"{number:0{len(found[0])}}"

    return _PART.sub(part, layout)


def layouts_of(text: str, language: str = "") -> list[str]:
    """Returns each layout in which the text is a valid day or month. `03/04/2026` has two."""
    pieces = re.split(r"([ ,./-]+)", text.strip()[:40])
    tokens, marks = pieces[::2], [*pieces[1::2], ""]
    orders = {2: ("ym", "my"), 3: ("ymd", "dmy", "mdy")}.get(len(tokens), ())
    numbers = [one for one in tokens if one.isdigit() and len(one) <= 2]
    named = any(one.isalpha() for one in tokens)
    padded = any(one.startswith("0") for one in numbers) or not (named or any(len(one) == 1 for one in numbers))

    def part(unit: str, token: str) -> str:
        if unit == "y":
            return "yy" if len(token) == 2 and len(tokens) == 3 and token is tokens[-1] else "yyyy"
        if unit == "m" and token.isalpha():
            wide = {one.casefold() for tongue in (language, "en") for one in _month_names(tongue, False)}
            return "mmmm" if token.casefold() in wide else "mmm"
        return unit * (1 + (padded and len(token) > 1))

    layouts = (
        "".join(part(*pair) + mark for *pair, mark in zip(order, tokens, marks, strict=True)) for order in orders
    )
    # Nobody writes the month first between dots.
    return [one for one in layouts if read(text, one, language) and not re.match(r"mm?\.d", one)]


def readings(text: str, language: str = "") -> dict[str, Period]:
    """Returns the date that the text means in each possible layout, ignoring any time of day."""
    day = _TIME.sub("", in_ascii(text.strip()))
    return {one: period for one in layouts_of(day, language) if (period := read(day, one, language))}


def order_of(layout: str) -> str:
    """Returns "dmy", "mdy" or "ymd" for a layout that could be mistaken for another, or else ""."""
    parts = _PART.findall(layout)
    is_clear = len(parts) != 3 or parts[0] == "yyyy" or "mmm" in layout
    return "" if is_clear else "".join(part[0] for part in parts)


def has_clear_century(period: Period, today: date) -> bool:
    """Whether a date that was written with a two-digit year is surely in this century."""
    return period.start.year <= today.year + YEARS_AHEAD


def without_midnight(text: str) -> str | None:
    """Drops the time that programs write after a plain date. Returns None if the text has another time of day."""
    if not (found := _TIME.search(text)):
        return text
    from babel.dates import parse_time

    clock = re.sub(r"\s*(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)$", "", found[1]).replace(".m.", "m")
    with suppress(ValueError):
        if re.fullmatch(r"[\d:.]+\s*([ap]m)?", clock, re.I) and parse_time(clock, "en_US") == time():
            return text[: found.start()]
    return None
