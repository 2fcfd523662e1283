"""Everything that one replay of a version is given."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Any

from trodden_anonymizer.redactor import Redactor
from trodden_runner.ports import Events, Hint, Person, Unattended, no_hints
from trodden_runner.replay.checkpoints import Checkpoint
from trodden_runner.replay.downloads import DownloadFolder
from trodden_runner.replay.journal import JournalWriter
from trodden_runner.result import Result
from trodden_taskgraph import limits
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.format.step import Step, Variant
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.logins import LogIn
from trodden_taskgraph.stops import Stop

if TYPE_CHECKING:
    from trodden_runner.llm.asking import Asker

# Runs a task, given its name, its values and the labels for its files. Also says whether it may have sent a commit.
Caller = Callable[[str, Mapping[str, str], Mapping[str, str]], Awaitable[tuple[Result, bool]]]


@dataclass
class Budget:
    """How many more rounds of loops are allowed. A run shares it with all the tasks that it calls."""

    left: int = limits.ROUNDS

    def spend(self, rounds: int) -> None:
        self.left -= rounds
        if self.left < 0:
            raise Stop("too-many", f"more than {limits.ROUNDS:,} items to repeat steps for")


@dataclass(frozen=True)
class Job:
    version: Version
    site: Site
    values: Mapping[str, str]  # parameters and secrets
    downloads: DownloadFolder
    person: Person = field(default_factory=Unattended)
    events: Events = lambda _: None
    today: date = field(default_factory=date.today)
    taught_values: Mapping[str, str] = field(default_factory=dict)  # as far as this machine knows them

    dry_run: bool = False
    validation: bool = False  # a watcher's check: a dry run that goes as far as its values allow, and keeps its repairs
    excerpt: bool = False  # the version is part of a longer task, so it need not end in a sign of success
    relearns: bool = False  # a dry run after an edit: the commit's request is learned anew, and not compared
    any_text: bool = False  # the text of a record that a parameter picked is not searched for new terms

    shared_variants: Callable[[Step], Sequence[Variant]] = lambda _: ()  # from the user's other tasks
    neighbours: Callable[[], Sequence[Version]] = tuple  # the user's other tasks on the site
    hints: Callable[[int], Awaitable[Sequence[Hint]]] = no_hints  # the crowd's repairs, by the step's index
    asker: Callable[[Redactor], "Asker"] | None = None  # connects to a model, which never sees those secrets
    rejected: Sequence[tuple[str, Variant]] = ()  # repairs that the user has turned down, each with its step's id

    journal: JournalWriter | None = None  # only a dry run may do without
    finished_rounds: Mapping[str, Any] = field(default_factory=dict)  # by earlier runs of the job, with their outputs
    resume: Checkpoint | None = None  # go on after this commit of an earlier run
    budget: Budget = field(default_factory=Budget)
    caller: Caller | None = None
    claim_code_period: Callable[[str, int], int] = lambda _, period: period  # so that no one-time code is used twice
    forbid_log_in: Callable[[LogIn], str | None] = lambda _: None  # why a validation run must not send this log-in
