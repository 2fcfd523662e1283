"""The ways in which a run can stop short."""

from typing import Literal

from trodden_taskgraph.errors import TroddenError
from trodden_taskgraph.snapshot import LiveElement

Kind = Literal[
    "target-gone", "ambiguous", "meaning-changed", "new-input-or-terms", "value-not-accepted",
    "log-in-needed", "bot-check", "site-down", "site-refused", "result-unknown",
    "left-to-person", "check-failed", "page-too-large", "untaught-branch", "bad-download", "too-many",
    "partial-read", "bad-certificate",
]  # fmt: skip

# Stops that a person could not fix by looking at the page.
FAILURES: frozenset[Kind] = frozenset({
    "value-not-accepted", "site-down", "site-refused", "check-failed", "page-too-large", "bad-download", "too-many",
    "partial-read", "bad-certificate",
})  # fmt: skip
LOST: frozenset[Kind] = frozenset({"target-gone", "ambiguous", "meaning-changed"})
# Stops that show that the site has changed. The rest may be due to one user's values, network or log-in.
DRIFT: frozenset[Kind] = LOST | {"new-input-or-terms"}
RUN_SPECIFIC = ("value-not-accepted", "site-refused", "left-to-person", "untaught-branch", "too-many")


class Stop(TroddenError):
    def __init__(self, kind: Kind, found: str, *, expected: str = "", nearest: tuple[LiveElement, ...] = ()) -> None:
        super().__init__(found)
        self.kind, self.found, self.expected, self.nearest = kind, found, expected, nearest
        self.about_values = False  # no row of the page has the value that the run was given
        self.new_field: LiveElement | None = None  # whose default is the objection
        self.unfilled = False  # the form needs a value, so approving the change would not help
        self.acceptable = False  # a person may read the objection, and let the step go on
        self.has_remedy = False  # its text says what to do, in place of the usual advice for its kind
        self.table = ""  # the taught and the actual request, side by side
        self.not_made = kind == "site-refused"  # the site itself has shown that it did not make the step's commit

    @property
    def needs_person(self) -> bool:
        return self.kind not in FAILURES

    @property
    def condition(self) -> Literal["broken", "down", "needs-person"] | None:
        """The task's health as this stop shows it, or None if this run's values or choices explain the stop."""
        if self.about_values or self.kind in RUN_SPECIFIC:
            return None
        if self.kind in DRIFT or self.kind in ("check-failed", "bad-download", "partial-read"):
            return "broken"
        return "down" if self.kind == "site-down" else "needs-person"
