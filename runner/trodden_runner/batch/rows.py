"""Turns a file into the values for each run. The whole file is validated before any row runs."""

import logging
from collections.abc import Collection, Mapping, Set
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from trodden_runner.batch import conventions, records, sheets, texts
from trodden_runner.batch.cells import Cell, Line, Unusable, text_of
from trodden_runner.batch.columns import Columns, squeezed
from trodden_runner.runs import values
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.actions import Choose, Fill
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.version import Parameter
from trodden_taskgraph.store.library.tasks import Task

log = logging.getLogger("trodden.batch")

MOST_FAULTS = 10  # how many errors are shown


@dataclass(frozen=True)
class Reading:
    """The user's options for reading the file."""

    source: sheets.Source
    columns: Mapping[str, str] = field(default_factory=dict)
    dates: str = ""  # "dmy", "mdy" or "ymd"
    decimal: str = ""  # the decimal mark
    all_rows: bool = False  # run even those that look like totals or footers


@dataclass(frozen=True)
class Row:
    number: int
    values: dict[str, str]  # only those from the row's own columns


@dataclass(frozen=True)
class Understood:
    rows: list[Row]
    table: sheets.Table
    places: dict[str, int]  # each parameter's column
    conventions: dict[str, str]  # of the parameters that are dates or numbers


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


def read(
    task: Task, reading: Reading, given: Mapping[str, str], today: date, optional: Set[str], key: Collection[str] = ()
) -> list[Row]:
    """Reads and validates the rows. `given` values apply to every row, and `optional` parameters may be missing."""
    return understand(task, reading, given, today, optional, key).rows


def understand(
    task: Task, reading: Reading, given: Mapping[str, str], today: date, optional: Set[str], key: Collection[str] = ()
) -> Understood:
    path = reading.source.path
    values.check_names(task.name, task.version, {**given, **dict.fromkeys(filter(None, reading.columns.values()), "")})
    columns, faults = Columns(task.version, reading.columns, given), _Faults(path)
    table = texts.without_results(sheets.read(reading.source, columns.fit))
    places = columns.places(table.header, key)
    lines = _records(table, set(places.values()), reading, faults)
    rows, found = {line.number: dict[str, str]() for line in lines}, {}
    for parameter in (one for one in task.version.parameters if one.name in places):
        place = places[parameter.name]
        cells = {line.number: line.cell(place) for line in lines}
        column = _column(task, parameter, cells, reading, table.guarded, today)
        found[parameter.name] = column.convention
        for number, why in column.faults.items():
            text = text_of(cells[number]) * (parameter.kind != "secret")
            faults.add(number, f"{repr(text[:60]) if text else 'the cell'} under '{table.header.titles[place]}' {why}")
        for number, value in column.values.items():
            rows[number][parameter.name] = value
    _check_runs(task, rows, given, today, optional, faults)
    faults.check()
    for name in columns.lacking(places):
        if name in task.run_defaults:
            log.warning(_default_warning(task, name))
    return Understood([Row(number, own) for number, own in rows.items() if any(own.values())], table, places, found)


def _default_warning(task: Task, name: str) -> str:
    origin = "the default that you set" if name in task.chosen else "the value that the task was taught with"
    return (
        f"There is no column for '{name}', so every row gets {task.run_defaults[name][:60]!r}, {origin}. "
        f"To refuse such a file, run `trodden edit {task.name} --require {name}`."
    )


def headers(task: Task, source: sheets.Source) -> dict[str, str]:
    """The file's headers, each with the parameter that it is taken for, or with ""."""
    columns = Columns(task.version, {}, ())
    titles = texts.without_results(sheets.read(source, columns.fit)).header.titles.values()
    return {title: columns.name_of(title) for title in titles if title}


def _repeats(line: Line, titles: list[str]) -> bool:
    return len(line.cells) == len(titles) and all(
        squeezed(text_of(cell)[:200]) == title for cell, title in zip(line.cells.values(), titles, strict=True)
    )


def _records(table: sheets.Table, used: Set[int], reading: Reading, faults: _Faults) -> list[Line]:
    """Returns the lines that are records. Each other line is a fault, unless it is harmless to pass over."""
    path, header, is_grid = reading.source.path, table.header, table.format != "json"
    titles = list(map(squeezed, header.titles.values()))
    # A report repeats its header on each page.
    lines = [line for line in table.lines if not (is_grid and _repeats(line, titles))]
    if stray := records.record_above(table.above, header, lines):
        raise BadInput(
            f"{path} has its header in row {header.number}, and row {stray.number} above it looks like a record. "
            "If the header was sorted among the rows, move it back to the top. If that row is a title, delete it."
        )
    if not lines:
        raise BadInput(f"{path} has 0 rows below its header. Give it a row for each run.")
    width = max(header.cells)
    for line in lines:
        if line.hidden:
            faults.add(line.number, "it is hidden. Show it if it is to be run, or else delete it")
        elif max(line.cells) > width:
            remedy = "Put a value that holds the delimiter in quotes"
            faults.add(line.number, f"it has more values than the header has names. {remedy}")
    # A template may have rows that are numbered in advance and otherwise empty, so this is not an error.
    if blank := [line.number for line in lines if used.isdisjoint(line.cells)]:
        listed = ", ".join(map(str, blank[:MOST_FAULTS])) + ", …" * (len(blank) > MOST_FAULTS)
        log.warning("Rows with nothing in the task's columns are passed over: %s.", listed)
    lines = [line for line in lines if not used.isdisjoint(line.cells)]
    for number, what in records.non_records(lines if is_grid and not reading.all_rows else []).items():
        if number not in faults.rows:
            faults.add(number, f"it looks like {what}, not a record. Delete it, or give --all-rows if it is a record")
    return [line for line in lines if line.number not in faults.rows]


def _column(
    task: Task, parameter: Parameter, saved: Mapping[int, Cell], reading: Reading, guarded: bool, today: date
) -> conventions.Column:
    cells = {row: texts.plain(cell, parameter.kind, guarded) for row, cell in saved.items()}
    wrong = {row: cell.why for row, cell in cells.items() if isinstance(cell, Unusable)}
    plain = {row: text_of(cell) for row, cell in cells.items()}
    if parameter.kind in conventions.KINDS:
        said = reading.dates if parameter.kind == "date" else reading.decimal
        column = conventions.read_column(
            parameter, {row: cells[row] for row in cells if plain[row]}, said, today, task.name
        )
        return conventions.Column(plain | column.values, column.faults | wrong, column.convention)
    if parameter.kind == "file":
        folder = reading.source.path.parent
        plain = {row: text and str(folder / Path(text).expanduser()) for row, text in plain.items()}
    return conventions.Column(plain, wrong, conventions.ANY)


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
    shared, missing = task.run_defaults | dict(given), dict[str, int]()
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
                    missing.setdefault(name, number)
                elif name in own and (name in required or parameter.required or parameter.kind == "file"):
                    faults.add(number, f"'{name}' is blank, and the task cannot do without it")
            except BadInput as error:
                faults.add(number, str(error))
    for name, number in missing.items():
        remedy = f"Add that column, or give all rows one value with --param {name}=VALUE"
        faults.add(number, f"it needs a value for '{name}', and the file has no column for it. {remedy}")
