"""Keeps a demonstration in the store until it has been reviewed, so that a restart does not lose it."""

from dataclasses import replace

from trodden_runner.ports import Draft, Person
from trodden_runner.teach.saving import save_draft
from trodden_taskgraph.format.site import origin_of
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.tasks import Task
from trodden_taskgraph.store.library.teachings import Teaching


def keep(home: Home, teaching: Teaching, draft: Draft) -> None:
    """Its secrets and dates are left out, as they are from a task. Of the named values only the names are kept."""
    stored = replace(teaching, status="unsaved", version=draft.version.data(), values=draft.defaults)
    stored.named, stored.url = dict.fromkeys(teaching.named, ""), origin_of(teaching.url)
    home.teachings.save(stored)
    teaching.id = stored.id


async def review(home: Home, teaching: Teaching, person: Person, draft: Draft | None = None) -> Task | None:
    """Has the person save or discard it. With no `draft`, the stored one is taken."""
    assert teaching.name
    draft = draft or Draft(Version.model_validate(teaching.version), teaching.values)
    note = "taught by recording"
    task = await save_draft(
        home, teaching.name, draft, note, person, teaching.profile, False, teaching.named, teaching.replaces
    )
    home.teachings.delete(teaching.id)
    return task
