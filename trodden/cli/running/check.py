"""`trodden run --rows --check`."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from trodden import _wiring
from trodden.cli.console.output import one_line, print_json, say, show

if TYPE_CHECKING:
    from trodden_runner.batch.job_options import JobOptions
    from trodden_runner.batch.results import FileCheck

MOST_ROWS = 50
_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
_CONVENTIONS = {
    "dmy": "day first",
    "mdy": "month first",
    "ymd": "year first",
    "point": "decimal point",
    "comma": "decimal comma",
}


def _listed(values: dict[str, str]) -> str:
    return "  ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in values.items())


def _print(found: FileCheck) -> None:
    facts = {
        "Format": found.format,
        "Encoding": found.encoding,
        "Separator": found.separator and _SEPARATORS.get(found.separator, found.separator),
        "Sheet": found.sheet,
        "Header": found.header_row and f"row {found.header_row}",
    }
    for name, fact in facts.items():
        if fact:
            show(f"{name}: {fact}")
    for column in found.columns:
        convention = f" ({_CONVENTIONS[column.convention]})" if column.convention else ""
        show(f"Column '{one_line(column.header)}': {column.parameter or 'not used'}{convention}")
    if found.shared:
        show(f"Every row: {_listed(found.shared)}")
    for row in found.rows[:MOST_ROWS]:
        show(f"Row {row.row}: {_listed(row.values)}")
    if len(found.rows) > MOST_ROWS:
        show(f"… and {len(found.rows) - MOST_ROWS:,} more. Add --json to see them all.")
    say(f"The file has {len(found.rows):,} row{'s' * (len(found.rows) != 1)} and no faults. Nothing was run.", "green")


def check_rows(orders: JobOptions, as_json: bool, **request: Any) -> int:
    from trodden_runner.batch import checking
    from trodden_runner.runs.plan import set_up
    from trodden_runner.runs.request import Request

    with _wiring.open_home() as home:
        setup = set_up(home, Request(request["name"], today=request["today"], **orders.request()), bool(orders.cdp))
        reading, optional = orders.plan().reading, setup.profile.optional
        found = checking.check(setup.task, reading, orders.params, request["today"], optional, orders.key)
    print_json(found.as_dict()) if as_json else _print(found)
    return 0
