"""The folder that holds all of a user's state. It can be copied elsewhere."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from trodden_taskgraph import settings
from trodden_taskgraph.errors import BadInput, StoreError
from trodden_taskgraph.store.database import Database
from trodden_taskgraph.store.health import HealthRecords
from trodden_taskgraph.store.history.batches import Batches
from trodden_taskgraph.store.history.checks import Checks
from trodden_taskgraph.store.history.downloads import Downloads
from trodden_taskgraph.store.history.journal import CommitJournal
from trodden_taskgraph.store.history.outbox import Outbox
from trodden_taskgraph.store.history.runs import Runs
from trodden_taskgraph.store.history.schedules import Schedules
from trodden_taskgraph.store.history.traces import Traces
from trodden_taskgraph.store.library.descriptions import Descriptions
from trodden_taskgraph.store.library.experience import Experience
from trodden_taskgraph.store.library.inductions import Inductions
from trodden_taskgraph.store.library.links import Links
from trodden_taskgraph.store.library.repairs import Repairs
from trodden_taskgraph.store.library.tasks import Tasks
from trodden_taskgraph.store.library.teachings import Teachings
from trodden_taskgraph.store.logins import LogIns
from trodden_taskgraph.store.privacy_rules import PrivacyRules
from trodden_taskgraph.store.profiles import Profiles
from trodden_taskgraph.store.run_details import RunDetails
from trodden_taskgraph.store.waiting import Waiting


def _is_held(lock: Path, seconds: float = 0) -> bool:
    if not lock.exists():
        return False
    try:
        with FileLock(lock, timeout=seconds):
            return False
    except Timeout:
        return True


class Home:
    def __init__(self, path: Path | None = None) -> None:
        self.path = (path or settings.home_path()).absolute()
        database = self.path / "trodden.db"
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            for folder in ("running", "screenshots", "traces"):
                (self.path / folder).mkdir(mode=0o700, exist_ok=True)
            if not database.exists():
                database.touch(mode=0o600)
            self._database = Database(database)
        except OSError as error:
            raise StoreError(
                f"{self.path} cannot be Trodden's home: {error.strerror}. Set TRODDEN_HOME to a folder you can write."
            ) from None
        self.tasks, self.runs = Tasks(self._database), Runs(self._database)
        self.journal = CommitJournal(self._database, self.is_running)
        self.privacy_rules = PrivacyRules(self._database)
        self.links, self.outbox = Links(self._database), Outbox(self._database)
        self.logins, self.checks = LogIns(self._database), Checks(self._database)
        self.descriptions = Descriptions(self._database)
        self.inductions, self.teachings = Inductions(self._database), Teachings(self._database)
        self.health, self.repairs = HealthRecords(self._database), Repairs(self._database)
        self.waiting, self.experience = Waiting(self._database), Experience(self._database)
        self.downloads, self.batches = Downloads(self._database), Batches(self._database)
        self.schedules, self.run_details = Schedules(self._database), RunDetails(self._database)
        self.profiles, self.traces = Profiles(self.path / "profiles"), Traces(self.path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    @contextmanager
    def running(self, run_id: str) -> Iterator[None]:
        """Marks a run as under way, with a lock that the operating system releases however the process ends."""
        lock = self.path / "running" / run_id
        try:
            with FileLock(lock, thread_local=False):
                yield
        finally:
            lock.unlink(missing_ok=True)

    def writing_together(self) -> AbstractContextManager[None]:
        """Stores all of the block's changes at its end, or none. The block must not await."""
        return self._database.together()

    def watching(self) -> AbstractContextManager[None]:
        """Admits one watcher, as two would check and alert twice. `is_watched` holds the lock briefly."""
        return self.alone("watch", "`trodden watch`")

    @contextmanager
    def alone(self, name: str, what: str) -> Iterator[None]:
        lock = FileLock(self.path / f"{name}.lock", timeout=0.5, thread_local=False)
        try:
            lock.acquire()
        except Timeout:
            raise StoreError(
                f"Another {what} is running on {self.path}. Try again when its work is done, or stop it."
            ) from None
        try:
            yield
        finally:
            lock.release()

    def is_running(self, run_id: str) -> bool:
        """Waits briefly for the run's lock, since another process that is only testing it would look like the run."""
        return _is_held(self.path / "running" / run_id, 0.2)

    def is_watched(self) -> bool:
        return self.is_held("watch")

    def is_held(self, name: str) -> bool:
        """Whether any process holds the lock that `alone` takes under that name."""
        return _is_held(self.path / f"{name}.lock")

    def running_now(self) -> list[str]:
        """The ids of the runs that are under way, in any process."""
        return [lock.name for lock in sorted((self.path / "running").iterdir()) if _is_held(lock)]

    def stamp(self) -> int:
        """Returns a number that changes whenever any process writes to the store."""
        # Opening the file instead would let go of the locks that this process has on it.
        return (self.path / "trodden.db").stat().st_mtime_ns

    def delete_task(self, name: str) -> None:
        task = self.tasks.get(name)
        if any(one.status == "unknown" and not one.running for one in self.journal.unfinished(name)):
            raise BadInput(
                f"A run of '{name}' has a commit of unknown result, and deleting the task would erase that. "
                f"First say what became of it: `trodden settle {name}`."
            )
        run_ids = self.runs.ids(task)
        self.tasks.delete(name)
        for teaching in self.teachings.all():
            if teaching.task_id == task.id:
                self.teachings.delete(teaching.id)
        for run_id in run_ids:
            self.traces.delete(run_id)
