"""Journals an import or a recording.

Which of its steps are commits is judged only once it has ended, so it has one entry for all that it sends.
"""

import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from trodden_runner.ports import Person, PreApproved
from trodden_runner.runs.doubts import advice, describe
from trodden_runner.teach.commit_gate import CommitGate
from trodden_runner.teach.signing_in import TeachingProfile
from trodden_runner.traffic.requests import is_analytics
from trodden_taskgraph.errors import TroddenError
from trodden_taskgraph.store.history.commits import Commit, Sender
from trodden_taskgraph.store.home import Home


@asynccontextmanager
async def journaled(
    home: Home,
    name: str,
    start: TeachingProfile,
    person: Person,
    gate: CommitGate | None = None,
    is_kept: Callable[[], bool] = lambda: False,
) -> AsyncIterator[None]:
    """Wraps the part of a teaching that works on the site, in a window that `start` opens.

    With a gate, there is an entry only once it lets a commit leave. `is_kept` says whether the steps of a
    teaching that was cut short are stored: then a write that has been answered is in no doubt.
    """
    journal, run_id = home.journal, secrets.token_hex(16)
    for chain in (one for one in journal.unfinished(name) if one.is_teaching):
        # A yes that was given in advance knew nothing of this.
        may_ask = not (chain.running or isinstance(person, PreApproved))
        if not (may_ask and await person.confirm(f"{describe(chain)} Have you checked the site, and shall it go on?")):
            raise TroddenError(f"{describe(chain)} Nothing was sent this time.\n{advice(chain)}")
        journal.finish(chain.id)
    entries: list[int] = []

    def add_entry() -> None:
        if not entries:
            sender = Sender(run_id, run_id, teaching=name)
            entries.append(journal.add(sender, Commit(0, "its requests", remaining="nothing")))

    with home.running(run_id):
        if gate:
            gate.before_commit = add_entry
        else:
            add_entry()
        try:
            yield
        except BaseException:
            writes = [one for one in start.exchanges if one.is_write and not one.blocked]
            for entry in entries:
                if is_kept() and all(0 < one.status < 500 or is_analytics(one) for one in writes):
                    journal.set_result(entry, "accepted")
                    journal.finish(run_id)
                elif gate or writes:
                    journal.set_result(entry, "unknown")
                else:
                    journal.withdraw(entry)
            raise
        for entry in entries:
            journal.set_result(entry, "accepted")
            journal.finish(run_id)
