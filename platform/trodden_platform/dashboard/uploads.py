"""Sheets that were uploaded for a batch. They are kept in memory only, since a column may hold secrets."""

import secrets
from dataclasses import dataclass, field

from trodden_platform.dashboard.activities import Activity
from trodden_runner.batch.running import Batch

MOST_KEPT = 10


@dataclass
class Upload:
    task_id: int
    name: str
    content: bytes = field(repr=False)
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    choices: dict[str, str] = field(default_factory=dict, repr=False)  # the form that says how to read it
    batch: Batch | None = None  # once it has been started
    activity: Activity | None = None
    dry_run: bool = False

    @property
    def is_running(self) -> bool:
        return self.activity is not None and self.activity.outcome is None


class Uploads:
    def __init__(self) -> None:
        self._all: dict[str, Upload] = {}

    def add(self, upload: Upload) -> Upload:
        for old in [one for one in self._all.values() if not one.is_running][: 1 - MOST_KEPT]:
            del self._all[old.id]
        return self._all.setdefault(upload.id, upload)

    def get(self, upload_id: str) -> Upload | None:
        return self._all.get(upload_id)

    def of(self, task_id: int) -> list[Upload]:
        """Newest first."""
        return [one for one in reversed(self._all.values()) if one.task_id == task_id]
