"""Decides a column's date order (day or month first) and decimal mark, from its own cells or the user's option."""

import calendar
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from trodden_runner.batch.cells import Cell, Formatted, text_of
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.version import Parameter
from trodden_taskgraph.text import amounts, dates
from trodden_taskgraph.text.digits import in_ascii
from trodden_taskgraph.values import typed

ANY = ""  # marks a cell with only one reading, which says nothing about the others
OPTIONS = {
    "dmy": "--dates dmy",
    "mdy": "--dates mdy",
    "ymd": "--dates ymd",
    ".": "--decimal point",
    ",": "--decimal comma",
}
KINDS = ("date", "number")

Readings = dict[str, str]  # the cell's normalized value under each convention that fits it


@dataclass(frozen=True)
class Column:
    values: dict[int, str]  # by row
    faults: dict[int, str]
    convention: str  # a key of OPTIONS, or ANY if no cell needed one


def _check_day_exists(text: str, parameter: Parameter) -> None:
    """Names the cause if the text would be a date with an earlier day of its month."""
    for day in re.finditer(r"(?<!\d)(29|3\d)(?!\d)", text[:40]):
        for period in dates.readings(f"{text[: day.start()]}27{text[day.end() :]}", parameter.language).values():
            last = calendar.monthrange(period.start.year, period.start.month)[1]
            if period.start.day == 27 and int(day[0]) > last:
                month = dates.write(period.start, "mmmm yyyy")
                raise BadInput(f"is not a date, because {month} has only {last} days. Correct the cell")


def _as_date(cell: Cell, parameter: Parameter, said: str, today: date) -> Readings:
    text = in_ascii(text_of(cell))
    if not parameter.written:
        return {ANY: text}
    if (day := dates.without_midnight(text)) is None:
        raise BadInput("has a time of day, and the site takes a date. Take the time out")
    found = typed.date_readings(parameter, day, year_first=said == "ymd")
    if not found and dates.asked_for(day, today):
        return {ANY: day}
    orders = {layout: dates.order_of(layout) for layout in found}
    by_order = {order: found[layout] for layout, order in orders.items() if order}
    for layout, period in found.items():
        is_meant = not said or orders[layout] in (ANY, said)
        if is_meant and "yyyy" not in layout and not dates.has_clear_century(period, today):
            raise BadInput(typed.century_doubt(period))
    if by_order:
        return {order: str(period) for order, period in by_order.items()}
    if len(periods := set(found.values())) == 1:
        return {ANY: day if dates.asked_for(day, today) else str(periods.pop())}
    if own := next(filter(None, (dates.read(day, one, parameter.language) for one in parameter.written)), None):
        return {ANY: str(own)}
    _check_day_exists(day, parameter)
    serial = " If Excel shows it as a number, format the column as dates" * bool(re.fullmatch(r"\d{5}", text))
    raise BadInput(f"is not a date. Write it like 2026-11-03.{serial}".rstrip("."))


def _as_number(cell: Cell, parameter: Parameter, task: str) -> Readings:
    cell = cell.amount if isinstance(cell, Formatted) else cell
    text, mark = in_ascii(text_of(cell)), "".join(parameter.written[:1]) or "."
    if isinstance(cell, Decimal) or text.isdecimal():
        return {ANY: text.replace(".", mark)}
    if not (found := amounts.readings(text)):
        retype = f"`trodden edit {task} --type {parameter.name}=text`"
        raise BadInput(f"is not a number. Correct the cell. If this field takes text, run {retype}")
    written = {convention: amounts.write(amount, mark) for convention, amount in found.items()}
    return {ANY: written["."]} if len(found) > 1 and len(set(written.values())) == 1 else written


def _other_currencies(cells: Mapping[int, Cell]) -> dict[int, str]:
    """Only the number is typed, so a column must keep to one currency. A code and a symbol may be the same one."""
    first, faults = dict[bool, tuple[int, str]](), {}
    for row, cell in cells.items():
        if currency := amounts.currency_of(text_of(cell)):
            place, usual = first.setdefault(currency.isalpha(), (row, currency))
            if currency != usual:
                faults[row] = f"is not in {usual} as row {place} is. Give the currency a column of its own"
    return faults


def read_column(parameter: Parameter, cells: Mapping[int, Cell], said: str, today: date, task: str) -> Column:
    """`said` is the convention that the user gave, if any."""
    is_date, readings = parameter.kind == "date", dict[int, Readings]()
    faults = {} if is_date else _other_currencies(cells)
    for row, cell in cells.items():
        try:
            readings[row] = _as_date(cell, parameter, said, today) if is_date else _as_number(cell, parameter, task)
        except BadInput as error:
            faults[row] = str(error)
    # The conventions that fit every row so far, and the row that last ruled one out.
    possible, proof = [said] if said else list(OPTIONS), 0
    for row, ways in readings.items():
        if (fitting := [one for one in possible if one in ways]) and fitting != possible:
            possible, proof = fitting, row
    values = {}
    for row, ways in readings.items():
        left = {one: value for one, value in ways.items() if one in (ANY, *possible)}
        if len(set(left.values())) == 1:
            values[row] = min(left.values())
        elif left:
            options = " or ".join(OPTIONS[one] for one in left)
            faults[row] = f"could be {' or '.join(left.values())}, and no other row tells. Give {options}"
        else:
            other = "the option that you gave says" if said else f"row {proof} is"
            faults[row] = f"is not written as {other}. Write the whole column in one way"
    return Column(values, faults, possible[0] if len(possible) == 1 else ANY)
