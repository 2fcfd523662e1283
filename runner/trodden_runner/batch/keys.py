"""Key columns: those whose values tell which record a row is."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from trodden_runner.batch import sheets
from trodden_runner.batch.cells import text_of
from trodden_runner.batch.columns import Columns, squeezed
from trodden_runner.batch.rows import MOST_FAULTS, Reading, Row
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.store.library.tasks import Task

EXTRA = "#"  # begins the name of a part of the key that is not a parameter with a column


@dataclass(frozen=True)
class Key:
    names: Sequence[str] = ()
    cells: Mapping[str, Mapping[int, str]] = field(default_factory=dict)  # of the columns that the task does not use

    def beyond(self, row: Row, given: Mapping[str, str]) -> dict[str, str]:
        """The parts of a row's key that are not among its values: unused columns, and --param values."""
        return {
            name: self.cells[name].get(row.number, "") if name in self.cells else given[name.removeprefix(EXTRA)]
            for name in self.names
            if name.startswith(EXTRA)
        }


def loosened(text: str) -> str:
    """A key without what a spreadsheet may rewrite: case, spaces, and the zeros and plus sign around a number."""
    text = "".join(unicodedata.normalize("NFKC", text).casefold().split())
    if number := re.fullmatch(r"""[+'="]*(-?)(\d+)(?:[.,](\d*))?"?""", text):
        sign, whole, fraction = number.groups("")
        return f"{sign}{whole.lstrip('0') or 0}.{fraction.rstrip('0')}".rstrip(".")
    return text


def read(task: Task, reading: Reading, wanted: Sequence[str], rows: Sequence[Row], given: Mapping[str, str]) -> Key:
    """Finds the columns, each by its header or its parameter, and checks that every row has a key of its own."""
    if not (wanted and rows):
        return Key()
    columns, secrets = Columns(task.version, reading.columns, given), {one.name for one in task.version.secrets}
    titles, cells = dict[str, str](), dict[str, dict[int, str]]()
    for title in wanted:
        name = title if title in {**rows[0].values, **given} else columns.name_of(title)
        if name in secrets:
            raise BadInput(f"'{title}' holds a secret, and no trace of a secret is stored. Choose another key column.")
        if name in given:
            name = EXTRA + name
        elif name not in rows[0].values:
            name = EXTRA + squeezed(title)
            cells[name] = _unused_column(reading, columns, title)
        titles[name] = title
    key = Key(list(titles), cells)
    _check(reading, titles, {row.number: row.values | key.beyond(row, given) for row in rows})
    return key


def _unused_column(reading: Reading, columns: Columns, title: str) -> dict[int, str]:
    table = sheets.read(reading.source, columns.fit)
    titles = table.header.titles
    places = [place for place, one in titles.items() if one and squeezed(one) == squeezed(title)]
    if len(places) != 1:
        listed = ", ".join(f"'{one[:40]}'" for one in list(titles.values())[:20] if one)
        raise BadInput(f"The key '{title}' must name one column of the file, and its columns are {listed}.")
    return {line.number: text_of(line.cell(places[0])) for line in table.lines}


def _check(reading: Reading, titles: Mapping[str, str], rows: Mapping[int, Mapping[str, str]]) -> None:
    faults, holders = [], defaultdict[tuple[str, ...], list[int]](list)
    for number, row in rows.items():
        parts = tuple(" ".join(row[name].split()) for name in titles)
        if blank := [title for title, part in zip(titles.values(), parts, strict=True) if not part]:
            faults.append(f"Row {number}: the key column '{blank[0]}' is blank. Fill it in.")
        else:
            holders[parts].append(number)
    for parts, (first, *others) in holders.items():
        shown = ", ".join(f"'{part[:60]}'" for part in parts)
        remedy = "Delete one of them, or name a further key column that tells them apart."
        faults += (f"Row {number}: it has the same key as row {first}, {shown}. {remedy}" for number in others)
    if faults:
        more = [f"… and {len(faults) - MOST_FAULTS:,} more."] * (len(faults) > MOST_FAULTS)
        head = f"{reading.source.path} has faults in its keys, so no row was run:"
        raise BadInput("\n  ".join([head, *faults[:MOST_FAULTS], *more]))
