"""Records which run each row was given to. Whether that run sent anything is for the commit journal to say."""

import hashlib
import json
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from trodden_runner.batch.rows import Row
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.store.history.batches import Entry
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.tasks import Task
from trodden_taskgraph.text import amounts

FILE = "@file"  # a key in an entry's marks that cannot be a parameter's name


def _hash(value: object, length: int) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


class Ledger:
    def __init__(self, home: Home, task: Task, site: Site, label: str, given: Mapping[str, str], file: Path) -> None:
        """`given` holds the values as typed, so that `today` does not make the same rows look new tomorrow."""
        self._home, self._task, self._given, self._file = home, task, given, file
        self._batch = _hash([label, site.origins["main"]], 32)
        self._kinds = {one.name: one.kind for one in task.version.parameters}

    def _plain(self, name: str, value: str) -> str:
        """Normalizes a value for comparison, since saving a file again may turn 12.50 into 12.5."""
        found = amounts.readings(value) if self._kinds[name] == "number" else {}
        return f"{found[min(found)].normalize():f}" if found else " ".join(value.split())

    def _marks(self, row: Row) -> dict[str, str]:
        known = {**self._given, **row.values}
        return {name: _hash(self._plain(name, known[name]), 16) for name in known if self._kinds[name] != "secret"}

    def _sent(self) -> list[Entry]:
        """Returns the entries that were or may have been sent, the finished ones first."""
        batches, entries = self._home.batches, []
        for entry in batches.entries(self._task.id, self._batch):
            chain = self._home.journal.chain_of(entry.run_id) if entry.outputs is None else None
            if chain and chain.status == "unsent":
                batches.forget([entry.run_id])
            else:
                entries.append(replace(entry, outputs={}) if chain and chain.status == "done" else entry)
        return sorted(entries, key=lambda entry: entry.outputs is None)

    def earlier(self, rows: Sequence[Row], periods: Collection[str] = ()) -> dict[int, Entry]:
        """Returns each row's earlier entry. Only shared values are compared, since columns may have been added."""
        if not rows:
            return {}
        marks, pools = {row.number: self._marks(row) for row in rows}, dict[tuple[str, ...], dict[str, deque[Entry]]]()
        for entry in self._sent():
            shared = tuple(sorted(entry.marks.keys() & marks[rows[0].number].keys()))
            if rows[0].values.keys() & shared and all(one in entry.marks[FILE] for one in periods):
                alike = "".join(entry.marks[name] for name in shared)
                pools.setdefault(shared, {}).setdefault(alike, deque()).append(entry)
        found = {}
        for shared in sorted(pools, key=len, reverse=True):
            for number, own in marks.items():
                if number not in found and (twins := pools[shared].get("".join(own[name] for name in shared))):
                    found[number] = twins.popleft()
        return found

    def enter(self, row: Row, run_id: str) -> None:
        self._home.batches.enter(self._task.id, self._batch, Entry(run_id, self._marks(row) | {FILE: str(self._file)}))

    def clear(self) -> None:
        self._home.batches.forget([entry.run_id for entry in self._home.batches.entries(self._task.id, self._batch)])
