"""Decides a column's date order (day or month first) and decimal mark, from its own cells or the user's option."""

import re
from collections.abc import Callable, Mapping
from datetime import date

from trodden_runner.batch.cells import Cell, text_of
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.version import Parameter
from trodden_taskgraph.text import amounts, dates

ANY = ""  # marks a cell with only one reading, which says nothing about the others

Readings = dict[str, str]  # the cell's normalized value under each convention that fits it


def _as_date(cell: Cell, parameter: Parameter, today: date) -> Readings:
    text = text_of(cell)
    if not parameter.written or dates.asked_for(text, today):
        return {ANY: text}
    if re.search(r"\d:\d", text) and not re.search(r"[T ]0?0:00(:00(\.0+)?)?$", text):
        raise BadInput("has a time of day, and the site takes a date. Take the time out")
    found = dates.readings(text, parameter.language)
    numeric = {layout: period for layout, period in found.items() if re.match(r"(dd?|mm?)\W+(dd?|mm?)\W", layout)}
    by_order = {layout[0]: str(period) for layout, period in numeric.items()}
    if by_order:
        return {{"d": "dmy", "m": "mdy"}[first]: day for first, day in by_order.items()}
    if len(periods := set(found.values())) == 1:
        return {ANY: str(periods.pop())}
    if own := next(filter(None, (dates.read(text, one, parameter.language) for one in parameter.written)), None):
        return {ANY: str(own)}
    serial = " If Excel shows it as a number, format the column as dates" * bool(re.fullmatch(r"\d{5}", text))
    raise BadInput(f"is no date. Write it like 2026-11-03.{serial}".rstrip("."))


def _as_number(cell: Cell, parameter: Parameter, _: date) -> Readings:
    text, mark = text_of(cell), "".join(parameter.written[:1]) or "."
    if not isinstance(cell, str) or text.isdecimal():
        return {ANY: text.replace(".", mark)}
    if not (found := amounts.readings(text)):
        raise BadInput(f"is no number. If the site takes it, `trodden edit TASK --type {parameter.name}=text`")
    written = {convention: amounts.write(amount, mark) for convention, amount in found.items()}
    return {ANY: written["."]} if len(found) > 1 and len(set(written.values())) == 1 else written


READERS: dict[str, tuple[Callable[[Cell, Parameter, date], Readings], str]] = {
    "date": (_as_date, "--dates dmy or --dates mdy"),
    "number": (_as_number, "--decimal point or --decimal comma"),
}


def read_column(
    parameter: Parameter, cells: Mapping[int, Cell], said: str, today: date
) -> tuple[dict[int, str], dict[int, str]]:
    """Returns the values and the errors, by row. `said` is the convention that the user gave, if any."""
    (reader, remedy), readings, faults = READERS[parameter.kind], dict[int, Readings](), dict[int, str]()
    for row, cell in cells.items():
        try:
            readings[row] = reader(cell, parameter, today)
        except BadInput as error:
            faults[row] = str(error)
    # For each convention, the first row that can be read under no other.
    proofs = {min(ways): row for row, ways in reversed(readings.items()) if len(ways) == 1 and ANY not in ways}
    convention = said or (min(proofs, key=proofs.__getitem__) if proofs else ANY)
    values = {}
    for row, ways in readings.items():
        if convention in ways or (len(set(ways.values())) == 1 and (ANY in ways or len(ways) > 1)):
            values[row] = ways.get(convention) or min(ways.values())
        elif len(ways) > 1:
            faults[row] = f"could be {' or '.join(ways.values())}, and no other row tells. Give {remedy}"
        else:
            other = "the option that you gave says" if said else f"row {proofs[convention]} is"
            faults[row] = f"is not written as {other}. Write the whole column in one way"
    return values, faults
