"""Reads the dates in a calendar's caption, and in the field that the calendar fills."""

import re
from collections.abc import Iterator
from datetime import date

from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.text import dates
from trodden_taskgraph.text.words import words

_WORD = r"[^\W\d_]{3,}"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_DATE = re.compile(
    rf"(?<!\d)(?:\d{{4}}([./-])\d\d?\1\d\d?|\d\d?([./-])\d\d?\2(?:\d{{4}}|\d\d)"
    rf"|{_DAY}[ -]{_WORD}\.?,?[ -]\d{{4}}|{_WORD}\.? {_DAY},? \d{{4}})(?!\d)"
)
_YEAR = r"(?<!\d)(?P<year>(?:1[89]|2[01])\d\d)(?!\d)"
_MONTHS = (
    rf"(?P<name>{_WORD})\.?(?:\W{{1,5}}\d\d?(?:st|nd|rd|th)?| de)?\W{{1,7}}{_YEAR}",
    rf"{_YEAR}\W{{1,7}}(?P<name>{_WORD})",
    rf"{_YEAR} ?[年년./-] ?(?P<number>\d\d?)(?!\d)",
    rf"(?<![\d./-])(?P<number>\d\d?) ?[./-] ?{_YEAR}",
)
# A calendar often speaks another language than its page declares.
LANGUAGES = ("de", "fr", "es", "it", "pt", "nl", "pl", "ru", "uk", "cs", "sv", "da", "nb", "fi", "tr", "hu", "ro", "el")


def dates_in(text: str, language: str = "") -> Iterator[tuple[re.Match[str], dict[str, date]]]:
    """Each date in the text, with the day that it means in each layout that it can have."""
    for found in _DATE.finditer(text[:300]):
        written = re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", found[0])
        if readings := dates.readings(written, language):
            yield found, {layout: period.start for layout, period in readings.items()}


def shows(text: str, day: date, language: str = "") -> bool:
    return any(day in readings.values() for _, readings in dates_in(text, language))


def month_index(day: date) -> int:
    return day.year * 12 + day.month - 1


def first_month_in(caption: str, language: str = "") -> int | None:
    """The `month_index` of the first month that the text names together with its year."""
    for languages in ((language,), LANGUAGES):
        for pattern in _MONTHS:
            for found in re.finditer(f"(?={pattern})", caption):
                parts = found.groupdict()
                if "name" in parts and found.start() and caption[found.start() - 1].isalpha():
                    continue
                named = (dates.month_number(parts["name"], one) for one in languages if "name" in parts)
                if 1 <= (month := int(parts.get("number") or next(filter(None, named), 0))) <= 12:
                    return int(parts["year"]) * 12 + month - 1
    return None


def date_parts(page: Snapshot, field: LiveElement) -> dict[str, LiveElement]:
    """The day, month and year of a date that is typed in three boxes, if the field is one of them."""

    def part(one: LiveElement) -> str:
        return next((word for word in words(one.title) if word in ("day", "month", "year")), "")

    boxes = [one for one in page.elements if one.role == "spinbutton" and one.shown and part(one)]
    nearest = sorted(boxes, key=lambda one: (one.ref != field.ref, -one.closeness(field)))[:3]
    parts = {part(one): one for one in nearest}
    return parts if len(parts) == 3 and nearest[0].ref == field.ref else {}
