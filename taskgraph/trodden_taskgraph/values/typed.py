"""A parameter's type: learned from its taught value, and applied to the values of a run."""

import re
from datetime import date

from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.format.version import Parameter
from trodden_taskgraph.text import amounts, dates
from trodden_taskgraph.text.dates import Period
from trodden_taskgraph.text.words import code_words
from trodden_taskgraph.values.fields import date_layout, is_date

_STARTS = frozenset({"from", "start", "since", "begin", "first", "von"})
_ENDS = frozenset({"to", "end", "until", "till", "through", "last", "bis"})
_YES = frozenset({"yes", "y", "true", "1", "on", "x", "checked", "ticked", "✓", "ja", "oui"})
_NO = frozenset({"no", "n", "false", "0", "off", "unchecked", "unticked", "nein", "non"})


class Numeral(str):
    """A number that a program gave. Its point is a decimal point, even in `1.234`."""


def yes_or_no(text: str) -> bool | None:
    said = text.strip().casefold()
    return True if said in _YES else False if said in _NO else None


def learn(parameter: Parameter, text: str, field: Element | None, language: str) -> Parameter:
    """Infers a parameter's type from its taught value. `field` is where the value was entered, if anywhere."""
    if parameter.kind in ("secret", "file"):
        return parameter
    layouts = [one for one in dates.layouts_of(text, language) if "yyyy" in one]
    about = f"{parameter.name} {field.title if field else ''}"
    if not re.search("expir|valid|birth", about, re.I) or (field and is_date(text, field)):
        if hinted := field and date_layout(field):
            layouts = [one for one in layouts if one[0] == hinted[0]] or layouts
        elif len(layouts) > 1 and language[:2] not in ("", "en"):
            layouts = layouts[:1]  # outside English, the day comes first
        if layouts:
            return parameter.replace(kind="date", written=tuple(layouts), language=dates.language_of(text, language))
    counted = field is not None and field.attributes.get("type") == "number"
    if parameter.kind == "text" and field and (counted or re.fullmatch(r"-?\d[\d ,.]*[.,]\d\d", text)):
        marks = "." if counted else "".join(amounts.readings(text))
        return parameter.replace(kind="number", written=(marks,)) if len(marks) == 1 else parameter
    return parameter


def retyped(parameter: Parameter, said: str) -> Parameter:
    """Returns the parameter with the type that the user gave: `text`, `0.00`, `0,00`, or a date layout."""
    plain = Parameter(name=parameter.name)
    if parameter.kind in ("secret", "file"):
        raise BadInput(f"'{parameter.name}' is a {parameter.kind}, and has no other type.")
    if said == "text":
        return plain
    if number := re.fullmatch(r"0([.,])0+", said):
        return plain.replace(kind="number", written=(number[1],))
    if re.fullmatch(dates.LAYOUT, said.lower()) and re.search("[dmy]", said.lower()):
        return plain.replace(kind="date", written=(said.lower(),), language=parameter.language)
    raise BadInput(f"'{said}' is no type. Give text, 0.00, 0,00, or a date's layout such as dd/mm/yyyy or 'mmmm yyyy'.")


def _day_of(parameter: Parameter, period: Period, text: str) -> date:
    """Picks one day of a period by the parameter's name: `--param from=last-month` means its first day."""
    said = set(code_words(parameter.name).split())
    if period.start == period.end or (said & _STARTS and not said & _ENDS):
        return period.start
    if said & _ENDS and not said & _STARTS:
        return period.end
    both = f"{text}.start or {text}.end" if text[0].isalpha() else f"{period.start} or {period.end}"
    raise BadInput(f"'{parameter.name}' takes one day, and {text} is several. Give {both}.")


def write_date(parameter: Parameter, period: Period, text: str) -> str:
    if not parameter.written:
        return str(period)
    days = [_day_of(parameter, period, text)] if "d" in parameter.written[0] else [period.start, period.end]
    ways = [[dates.write(day, one, parameter.language) for day in days] for one in parameter.written]
    if len(set(ways[0])) > 1:
        raise BadInput(f"'{parameter.name}' takes one {parameter.written[0]}, and {text} is several. Give one of them.")
    if any(way != ways[0] for way in ways):
        raise BadInput(
            f"The date that '{parameter.name}' was taught with could be {' or '.join(parameter.written)}. "
            f"Say which the site takes: `trodden edit TASK --type {parameter.name}={parameter.written[0]}`."
        )
    return ways[0][0]


def date_readings(parameter: Parameter, text: str, year_first: bool = False) -> dict[str, Period]:
    """Returns what a user's date could mean, by layout. `year_first` says that a two-digit year may lead."""
    found = dates.readings(text, parameter.language)
    if short := re.fullmatch(r"\d\d([./-])\d\d?\1\d\d?", text):
        mark = short[1]
        # Between slashes or dots, the year leads only where the site writes its dates so, as in Japan.
        usual = mark == "-" or any(one.startswith("y") and mark in one for one in parameter.written)
        if (year_first or usual) and (period := dates.read(text, layout := f"yy{mark}mm{mark}dd")):
            found[layout] = period
    return found


def century_doubt(period: Period) -> str:
    return f"could be in {period.start.year - 100} or {period.start.year}. Write the year with four digits"


def for_site(parameter: Parameter, text: str, today: date) -> str:
    """Formats a value like the taught one. A value that cannot be parsed is left for the site to judge."""
    if isinstance(text, Numeral):
        text = str(text)
        if parameter.kind == "number" and parameter.written:
            return text.replace(".", parameter.written[0])
    if parameter.kind == "number" and parameter.written:
        found = amounts.readings(text)
        dressed = parameter.written[0] not in found or not re.fullmatch(r"-?\d*[.,]?\d*", text, re.ASCII)
        is_clear = len(set(found.values())) == 1
        return amounts.write(found.popitem()[1], parameter.written[0]) if is_clear and dressed else text
    if parameter.kind != "date" or any(dates.read(text, one, parameter.language) for one in parameter.written):
        return text
    if period := dates.asked_for(text, today):
        return write_date(parameter, period, text.strip())
    if re.match(r"\s*((last|this|next)[-_ ]|today|yesterday|tomorrow)", text, re.I):
        raise BadInput(f"'{text}' is not a date that Trodden knows. Write it like {dates.EXAMPLES}.")
    day = dates.without_midnight(text.strip())
    days = date_readings(parameter, day) if day and parameter.written else {}
    if len(periods := set(days.values())) != 1:
        return text
    if "yyyy" not in min(days) and not dates.has_clear_century(days[min(days)], today):
        raise BadInput(f"'{text}' {century_doubt(periods.pop())}.")
    return write_date(parameter, periods.pop(), text)


def in_iso(parameter: Parameter, text: str) -> str:
    """Returns a date value in ISO form, so that file names sort. Other values stay as they are."""
    periods = {dates.read(text, one, parameter.language) for one in parameter.written if parameter.kind == "date"}
    period = periods.pop() if len(periods) == 1 else None
    if parameter.kind == "date" and ".." in text:
        period = dates.asked_for(text, date.min)
    return period.label if period else text


def check_value(name: str, value: str) -> None:
    if len(value) > limits.VALUE_CHARACTERS:
        raise BadInput(f"The value of '{name}' is longer than the limit of {limits.VALUE_CHARACTERS:,} characters.")
    if "\0" in value or any("\ud800" <= character <= "\udfff" for character in value):
        raise BadInput(f"The value of '{name}' is not valid text. Check the encoding of wherever it came from.")
