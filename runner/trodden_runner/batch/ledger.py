"""Records which run each row was given to. Whether that run sent anything is for the commit journal to say."""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from trodden_runner.batch import matching
from trodden_runner.batch.edits import Values
from trodden_runner.batch.keys import Key, loosened
from trodden_runner.batch.matching import Answers, History, Matches, Sheet
from trodden_runner.batch.rows import Row
from trodden_runner.batch.sheets import Source
from trodden_runner.runs import values
from trodden_runner.runs.plan import Setup
from trodden_taskgraph.store.history.batches import BatchFile, Entry
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.text import amounts


def _hash(value: object, length: int = 16) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


BLANK = _hash("")


class Ledger:
    def __init__(
        self, home: Home, setup: Setup, source: Source, rows: Sequence[Row], key: Key, label: str, attached: bool
    ) -> None:
        self._home, self._task, request = home, setup.task, setup.request
        self._batch = _hash([label, setup.site.origins["main"]], 32)
        self._kinds = {one.name: one.kind for one in setup.task.version.parameters}
        self._is_on_disk = source.content is None
        self._history, self._unsent = History(()), list[str]()
        self._record: BatchFile | None = None
        self._reading = 0

        given = self._marks(request.params)  # as typed, so that `today` does not make the same rows new tomorrow
        usual = self._marks({name: one for name, one in self._task.run_defaults.items() if name in given})
        dated = (one for one in setup.task.version.parameters if one.kind == "date" and one.name in given)
        dates = {one.name: values.prepared(one, request.params[one.name], request.today) for one in dated}
        # Names are left out of the scope, since a parameter may be renamed.
        unusual = sorted(mark for name, mark in given.items() if usual.get(name) != mark)
        scope = _hash([setup.profile.name, attached, setup.site.origins, unusual])
        scope += _hash([source.sheet, sorted(dates.values())])

        shared = {**request.params, **dates}
        marks = {row.number: self._marks(row.values) | self._marks(key.beyond(row, shared)) for row in rows}
        loose = {row.number: self._loose(row.values | key.beyond(row, shared), key.names) for row in rows}
        columns = [name for name in self._kinds if rows and name in marks[rows[0].number]]
        self._sheet = Sheet(
            str(source.path.resolve() if self._is_on_disk else source.path),
            scope,
            {row.number: self._values(marks[row.number], row.values, columns) for row in rows},
            marks,
            given,
            columns,
            request.today,
            datetime.fromtimestamp(source.path.stat().st_mtime, UTC) if self._is_on_disk else None,
            key.names,
            [name for name in columns if self._kinds[name] == "date"],
            self._kinds.keys() - set(columns),
            bool(label),
            loose,
        )

    def _plain(self, name: str, value: str) -> str:
        """Normalizes a value for comparison, since saving a file again may turn 12.50 into 12.5."""
        found = amounts.readings(value) if self._kinds.get(name) == "number" else {}
        return f"{found[min(found)].normalize():f}" if found else " ".join(value.split())

    def _marks(self, known: Mapping[str, str]) -> dict[str, str]:
        return {name: _hash(self._plain(name, one)) for name, one in known.items() if self._kinds.get(name) != "secret"}

    def _loose(self, known: Mapping[str, str], key: Sequence[str]) -> dict[str, str]:
        return {name: _hash(loosened(self._plain(name, known[name]))) for name in key if name in known}

    def _values(self, marks: Mapping[str, str], texts: Mapping[str, str], columns: Collection[str]) -> Values:
        filled = {name: marks[name] for name in columns if marks.get(name, BLANK) != BLANK}
        worded = (name for name in filled if name in texts and self._kinds[name] not in ("number", "date"))
        return Values(filled, {name: texts[name] for name in worded})

    def sent_values(self, entry: Entry) -> dict[str, str]:
        """The values that its run was given. Only those of a task's latest runs are kept."""
        return self._values_by_run.get(entry.run_id, {})

    @cached_property
    def _values_by_run(self) -> dict[str, dict[str, str]]:
        return self._home.run_details.values_by_run(self._task.id)

    def differences(self, number: int, entry: Entry) -> list[str]:
        """The parameters in which a row differs from an entry."""
        marks = {**self._sheet.given, **self._sheet.marks[number]}
        return [name for name in self._kinds if name in marks and entry.marks.get(name, marks[name]) != marks[name]]

    def params_apart(self, entry: Entry) -> tuple[list[str], list[str]]:
        """The --param options that have been added since an entry was sent, and those that have been dropped."""
        sheet, defaults = self._sheet, self._marks(self._task.run_defaults)
        added = [name for name, mark in sheet.given.items() if name not in entry.marks and defaults.get(name) != mark]
        absent = (name for name in entry.marks if name in sheet.without_column and name not in sheet.given)
        return added, [name for name in absent if defaults.get(name) != entry.marks[name]]

    def has_other_period(self, entry: Entry) -> bool:
        """Whether the entry is from another sheet of the workbook, or a relative date meant another day for it."""
        return bool(entry.scope) and entry.scope != self._sheet.scope

    def load(self, periods: Collection[str] = ()) -> None:
        """Reads what has been sent. Rows from a file that is not named for the `periods` are left out."""
        home, columns, entries, unfinished = self._home, self._sheet.columns, [], set()
        self._unsent, self._sheet = [], replace(self._sheet, is_labelled=self._sheet.is_labelled or bool(periods))
        for entry in home.batches.entries(self._task.id, self._batch):
            if not entry.scope and Path(entry.file).is_absolute():  # its path was stored as it was typed
                entry = replace(entry, file=str(Path(entry.file).resolve()))
            if lacking := [name for name in self._sheet.key if name not in entry.loose]:  # it was sent without the key
                entry = replace(entry, loose=entry.loose | self._loose(self.sent_values(entry), lacking))
            chain = home.journal.chain_of(entry.run_id) if entry.outputs is None else None
            if chain and chain.status == "unsent":
                self._unsent.append(entry.run_id)
            elif all(one in entry.file for one in periods):
                entries.append(replace(entry, outputs={}) if chain and chain.status == "done" else entry)
                if chain and chain.status != "done" and not chain.all_made:
                    unfinished.add(entry.run_id)

        def values_of(entry: Entry) -> Values:
            return self._values(entry.marks, self.sent_values(entry), columns)

        self._history = History(entries, home.batches.files(self._task.id, self._batch), unfinished, values_of)

    def match(self, answers: Answers) -> Matches:
        return matching.match(self._sheet, self._history, answers)

    def begin(self, matches: Matches) -> None:
        """Stores how the rows were matched. Only the process that runs the batch may call it."""
        self._record, entries, self._reading = matching.to_store(self._sheet, self._history, matches)
        self._home.batches.forget(self._unsent)
        self._home.batches.keep_file(self._task.id, self._batch, self._record, entries)

    def enter(self, row: Row, run_id: str) -> None:
        sheet = self._sheet
        marks = {**sheet.given, **sheet.marks[row.number]}
        entry = Entry(
            run_id, marks, file=sheet.file, scope=sheet.scope, seen=self._reading, loose=dict(sheet.loose[row.number])
        )
        self._home.batches.enter(self._task.id, self._batch, entry)

    def finish(self) -> None:
        """Notes that every row of the file is done."""
        if self._record:
            self._home.batches.keep_file(self._task.id, self._batch, replace(self._record, waiting=(), finished=True))

    def clear(self) -> None:
        self._home.batches.forget([entry.run_id for entry in self._home.batches.entries(self._task.id, self._batch)])
