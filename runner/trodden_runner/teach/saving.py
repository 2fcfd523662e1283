"""Stores a draft, once a person has reviewed it."""

from trodden_runner.ports import Draft, Person
from trodden_taskgraph.editing import extending
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.tasks import Task


async def save_draft(
    home: Home, name: str, draft: Draft, note: str, person: Person, profile: str | None, extend: bool = False
) -> Task | None:
    """Reviews and saves the draft. With `extend`, it becomes a branch of the stored task, taken for another answer."""
    if extend:
        old = home.tasks.get(name)
        draft = Draft(*extending.extend(old.version, old.defaults, draft.version, draft.defaults))
        note = f"a branch, {note}"
    if (approved := await person.review(draft)) is None:
        return None
    task = home.tasks.save(name, approved.version, note, approved.defaults)
    if profile:
        home.logins.set_profile(task.id, profile)
    return task
