"""Reports how a file of rows was understood, without running any of them."""

from collections.abc import Mapping, Sequence, Set
from datetime import date

from trodden_runner.batch import keys, rows
from trodden_runner.batch.results import CheckedColumn, CheckedRow, FileCheck
from trodden_runner.runs import values
from trodden_taskgraph.store.library.tasks import Task

HIDDEN = "(secret)"


def check(
    task: Task,
    reading: rows.Reading,
    given: Mapping[str, str],
    today: date,
    optional: Set[str],
    key: Sequence[str] = (),
) -> FileCheck:
    """Raises `BadInput` for the same files as a batch does. The result holds no secret."""
    found = rows.understand(task, reading, given, today, optional, key)
    keys.read(task, reading, key, found.rows, given)
    table, parameters = found.table, {one.name: one for one in task.version.parameters}
    names = {column: name for name, column in found.places.items()}

    def typed(own: Mapping[str, str]) -> dict[str, str]:
        return {
            name: value
            and (HIDDEN if parameters[name].kind == "secret" else values.prepared(parameters[name], value, today))
            for name, value in own.items()
        }

    def column(place: int, title: str) -> CheckedColumn:
        convention = found.conventions.get(names.get(place, ""), "")
        return CheckedColumn(title, names.get(place), {".": "point", ",": "comma"}.get(convention, convention) or None)

    defaults = {
        name: one for name, one in task.run_defaults.items() if name in parameters and not parameters[name].fresh
    }
    return FileCheck(
        str(reading.source.path),
        table.format,
        table.encoding or None,
        table.separator or None,
        table.sheet or None,
        table.header.number or None,
        [column(place, title) for place, title in table.header.titles.items()],
        typed({name: value for name, value in (defaults | dict(given)).items() if name not in found.places}),
        [CheckedRow(row.number, typed(row.values)) for row in found.rows],
    )
