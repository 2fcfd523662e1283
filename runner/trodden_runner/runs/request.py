"""What a caller asks of a run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from trodden_runner.hub.transport import Address
from trodden_runner.llm.endpoint import Endpoint
from trodden_runner.ports import Ask, Events, Person, Unattended
from trodden_runner.replay.job import Budget


@dataclass
class WatcherCheck:
    """Makes a run a watcher's check. The watcher sets `report_stop`, and the run fills in the rest."""

    report_stop: bool = True  # whether the hub is told of a stop
    short: str = ""  # why it ended before the first commit
    locked_out: bool = False  # it ended at a log-in
    retry_after: str = ""  # the site's Retry-After header
    about_values: bool = False  # it stopped only because no row has its value


@dataclass(frozen=True)
class Request:
    name: str
    params: Mapping[str, str] = field(default_factory=dict)
    sites: Mapping[str, str] = field(default_factory=dict)
    dry_run: bool = False
    again: bool = False
    downloads: Path = Path()
    person: Person = field(default_factory=Unattended)
    events: Events = lambda _: None
    exposed: Callable[[str], None] = lambda _: None  # called with the name of each secret that was given in `params`
    hub: Address | None = field(default_factory=Address.configured)
    profile: str | None = None  # None for the task's own, "" for none at all
    check: WatcherCheck | None = None  # makes it a validation run
    ask: Ask = "never"
    video: Path | None = None
    trace: Path | None = None  # where to save a Playwright trace
    screenshots: bool = False  # keep one of each step
    started: Callable[[str], None] = lambda _: None  # called with the run's id, before the site is opened
    model: Endpoint | None = field(default_factory=Endpoint.configured)
    today: date = field(default_factory=date.today)  # what relative dates count from
    save_as: str = ""
    skip_existing: bool = False  # do not fetch a file again that was fetched with the same values
    overwrite: bool = False  # the video may replace any file
    any_text: bool = False
    withheld: frozenset[str] = frozenset()  # secrets that must not come from the environment
    labels: Mapping[str, str] = field(default_factory=dict)  # more names for `save_as`, such as a batch's row
    resume: bool = False  # go on after the last commit of an earlier run
    continues: str | None = None  # that run's id, if the caller knows it; otherwise it is found by its values
    blocked: Callable[[str], None] = lambda _: None  # called with the id of an earlier run that keeps it from starting
    siblings: set[str] | None = None  # the runs of a batch's other rows, which never block it. It adds its own id
    # These come from the task that calls this one.
    moved: Mapping[str, str] = field(default_factory=dict)  # its `sites`, by taught origin
    budget: Budget | None = None
