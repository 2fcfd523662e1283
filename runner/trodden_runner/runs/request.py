"""What a caller asks of a run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from trodden_runner.hub.transport import Address
from trodden_runner.llm.endpoint import Endpoint
from trodden_runner.ports import Ask, Events, Nobody, Person
from trodden_runner.replay.context import Budget


@dataclass
class Checking:
    """What a watcher asks of a validation run, and what it learns beyond the result."""

    report_stop: bool = True
    short: str = ""
    locked_out: bool = False
    retry_after: str = ""
    about_values: bool = False


@dataclass(frozen=True)
class Request:
    name: str
    params: Mapping[str, str] = field(default_factory=dict)
    sites: Mapping[str, str] = field(default_factory=dict)
    dry_run: bool = False
    again: bool = False
    downloads: Path = Path()
    person: Person = field(default_factory=Nobody)
    events: Events = lambda _: None
    exposed: Callable[[str], None] = lambda _: None  # told of each secret that is among the params
    hub: Address | None = field(default_factory=Address.configured)
    profile: str | None = None  # None for the task's own, "" for none at all
    check: Checking | None = None  # makes it a validation run
    ask: Ask = "never"
    video: Path | None = None
    trace: Path | None = None  # Playwright's
    screenshots: bool = False  # one of each step is kept
    started: Callable[[str], None] = lambda _: None  # told the run's id
    model: Endpoint | None = field(default_factory=Endpoint.configured)
    today: date = field(default_factory=date.today)  # what relative dates count from
    save_as: str = ""
    any_text: bool = False
    withheld: frozenset[str] = frozenset()  # secrets that must not come from the environment
    labels: Mapping[str, str] = field(default_factory=dict)  # for `save_as`, from the task that calls this one
    moved: Mapping[str, str] = field(default_factory=dict)  # that task's `sites`, by taught origin
    budget: Budget | None = None  # that task's
