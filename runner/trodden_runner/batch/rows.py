"""Turns a file into the values for each run. The whole file is validated before any row runs."""

import logging
import re
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from trodden_runner.batch import conventions, sheets
from trodden_runner.batch.cells import Cell, Line, Unusable, text_of
from trodden_runner.batch.columns import Columns, squeezed
from trodden_runner.runs import values
from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.actions import Choose, Fill
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.version import Parameter
from trodden_taskgraph.store.library.tasks import Task

log = logging.getLogger("trodden.batch")

MOST_FAULTS = 10  # how many errors are shown
_ERROR = re.compile(r"#(N/A|NV|REF!|BEZUG!|VALUE!|WERT!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|#{3,})")
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d\d")
_TOTAL = re.compile(r"((grand |sub-?)?totals?|sum|(gesamt)?summe|gesamt|totaal|totale|somme)\s*:?", re.I)


@dataclass(frozen=True)
class Reading:
    """The user's options for reading the file."""

    source: sheets.Source
    columns: Mapping[str, str] = field(default_factory=dict)
    dates: str = ""  # "dmy" or "mdy"
    decimal: str = ""  # the decimal mark


@dataclass(frozen=True)
class Row:
    number: int
    values: dict[str, str]  # only those from the row's own columns


class _Faults:
    def __init__(self, path: Path) -> None:
        self._path, self.rows = path, dict[int, list[str]]()

    def add(self, row: int, fault: str) -> None:
        self.rows.setdefault(row, []).append(fault)

    def check(self) -> None:
        lines = [f"Row {row}: {fault.rstrip('.')}." for row in sorted(self.rows) for fault in self.rows[row]]
        more = [f"… and {len(lines) - MOST_FAULTS:,} more."] * (len(lines) > MOST_FAULTS)
        if lines:
            raise BadInput("\n  ".join([f"{self._path} has faults, so no row was run:", *lines[:MOST_FAULTS], *more]))


def read(task: Task, reading: Reading, given: Mapping[str, str], today: date, optional: Set[str]) -> list[Row]:
    """Reads and validates the rows. `given` values apply to every row, and `optional` parameters may be missing."""
    path = reading.source.path
    values.check_names(task.name, task.version, {**given, **dict.fromkeys(filter(None, reading.columns.values()), "")})
    columns, faults = Columns(task.version, reading.columns, given), _Faults(path)
    header, *lines = sheets.read(reading.source, columns.fit)
    places, titles = columns.places(header), _titles(header)
    lines = [line for line in lines if _titles(line) != titles]  # a report repeats its header on each page
    if not lines or len(lines) > limits.ROWS:
        raise BadInput(f"{path} has {len(lines):,} rows below its header, and a batch takes 1 to {limits.ROWS:,}.")
    for line in lines:
        if fault := _shape_fault(line, header, max(places.values()), line is lines[-1]):
            faults.add(line.number, fault)
    rows = {line.number: dict[str, str]() for line in lines if line.number not in faults.rows}
    for parameter in (one for one in task.version.parameters if one.name in places):
        place = places[parameter.name]
        cells = {one.number: (one.cells[place : place + 1] or [""])[0] for one in lines if one.number in rows}
        for number, value in _column(parameter, text_of(header.cells[place]), cells, reading, today, faults).items():
            rows[number][parameter.name] = value
    _check_runs(task, rows, given, today, optional, faults)
    faults.check()
    # A template may have rows that are numbered in advance and otherwise empty, so this is not an error.
    if blank := [number for number, own in rows.items() if not any(own.values())]:
        listed = ", ".join(map(str, blank[:MOST_FAULTS])) + ", …" * (len(blank) > MOST_FAULTS)
        log.warning("Rows with nothing in the task's columns are passed over: %s.", listed)
    return [Row(number, own) for number, own in rows.items() if any(own.values())]


def headers(task: Task, source: sheets.Source) -> dict[str, str]:
    """The file's headers, each with the parameter that it is taken for, or with ""."""
    columns = Columns(task.version, {}, ())
    titles = (text_of(cell)[:200] for cell in sheets.read(source, columns.fit)[0].cells)
    return {title: columns.name_of(title) for title in titles if title}


def _titles(line: Line) -> list[str]:
    return [squeezed(text_of(cell)[:200]) for cell in line.cells if cell != ""]


def _shape_fault(line: Line, header: Line, last_used: int, is_last: bool) -> str | None:
    filled = [cell for cell in line.cells if cell != ""]
    if line.hidden:
        return "it is hidden. Show it if it is to be run, or else delete it"
    width = max(place for place, cell in enumerate(header.cells, 1) if cell != "")
    if any(cell != "" for cell in line.cells[width:]):
        return "it has more values than the header has names. Put a value that holds the delimiter in quotes"
    if _TOTAL.fullmatch(text_of(filled[0])) and (len(filled) < width or is_last):
        return "it looks like a total, not a record. Delete it; if it is a record, fill all its columns and move it up"
    is_rule = not any(map(str.isalnum, text_of(filled[0])))  # such as dashes, or a code fence
    if len(filled) == 1 and len(line.cells) <= last_used and (width > 2 or is_rule) and line.cells[0] != "":
        return "it has one value, and looks like a remark. Delete it, or fill its other columns"
    return None


def _corruption(cell: Cell) -> str | None:
    if isinstance(cell, Unusable):
        return cell.why
    if _ERROR.fullmatch(text := text_of(cell)):
        return "is a spreadsheet's error. Mend its formula"
    return "is a number that a spreadsheet has rounded. Enter it as text" if _ROUNDED.fullmatch(text) else None


def _column(
    parameter: Parameter, title: str, cells: Mapping[int, Cell], reading: Reading, today: date, faults: _Faults
) -> dict[int, str]:
    wrong = {
        row: why
        for row, cell in cells.items()
        if parameter.kind != "secret" or not isinstance(cell, str)
        if (why := _corruption(cell))
    }
    # Excel users write ="007" to keep the zeros.
    texts = {row: re.sub(r'^="([^"]*)"$', r"\1", text_of(cell)) for row, cell in cells.items()}
    if parameter.kind in conventions.READERS:
        said = reading.dates if parameter.kind == "date" else reading.decimal
        filled = {row: texts[row] if isinstance(cell, str) else cell for row, cell in cells.items() if texts[row]}
        plain, unclear = conventions.read_column(parameter, filled, said, today)
        texts, wrong = texts | plain, unclear | wrong
    elif parameter.kind == "file":
        folder = reading.source.path.parent
        texts = {row: text and str(folder / Path(text).expanduser()) for row, text in texts.items()}
    for row, why in wrong.items():
        shown = f"'{text_of(cells[row])[:60]}'" if text_of(cells[row]) else "the cell"
        faults.add(row, f"{shown} under '{title}' {why}")
    return texts


def _check_runs(
    task: Task,
    rows: Mapping[int, dict[str, str]],
    given: Mapping[str, str],
    today: date,
    optional: Set[str],
    faults: _Faults,
) -> None:
    version, parameters = task.version, {one.name: one for one in task.version.parameters}
    for name, value in given.items():
        values.prepared(parameters[name], value, today)
    required = {
        name
        for node in version.body
        if isinstance(node.step.action, Fill | Choose) and node.taught.target and node.taught.target.element.required
        for name in names_in(node.step.action)
    } | names_in(tuple(node.step.target for node in version.body))
    shared = task.run_defaults | dict(given)
    for number, own in rows.items():
        if number in faults.rows or not any(own.values()):
            continue
        known = shared | own
        unused = values.unused_parameters(version, known)
        for name, parameter in parameters.items():
            try:
                if own.get(name):
                    values.prepared(parameter, own[name], today)
                elif name in unused or name in optional or (parameter.kind == "secret" and name not in own):
                    continue
                elif name not in known and not parameter.fresh:
                    faults.add(number, f"it needs a value for '{name}'. Add that column, or give --param {name}=VALUE")
                elif name in own and (name in required or parameter.required or parameter.kind == "file"):
                    faults.add(number, f"'{name}' is blank, and the task cannot do without it")
            except BadInput as error:
                faults.add(number, str(error))
