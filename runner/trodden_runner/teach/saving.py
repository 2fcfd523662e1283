"""Stores a draft, once a person has reviewed it."""

from collections.abc import Collection
from dataclasses import replace
from itertools import count

from trodden_runner.ports import Draft, Person
from trodden_taskgraph.editing import corrections, extending
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.tasks import Task


def with_corrections(home: Home, name: str, draft: Draft, named: Collection[str]) -> Draft:
    """For a task that is taught again: the draft with what the user had corrected in it."""
    if not home.tasks.exists(name) or (old := home.tasks.get(name)).version.site["main"] != draft.version.site["main"]:
        return draft
    pairs = corrections.paired(old.version, draft.version)
    version, values = corrections.carry_over(old.version, draft.version, draft.values, pairs, named)
    values |= {key: old.defaults[key] for key in old.chosen if key not in named}
    return replace(Draft.of(version, values), approved=draft.approved)


async def agreed_name(home: Home, name: str, person: Person) -> str:
    """The name itself if it is free or the person agrees to replace its task, and otherwise a free one like it."""
    if not home.tasks.exists(name):
        return name
    free = next(one for number in count(2) if not home.tasks.exists(one := f"{name[:75]}-{number}"))
    question = f"There is a task named '{name}' already. Replace it, as a new version? If not, this one is '{free}'."
    return name if await person.confirm(question) else free


async def save_draft(
    home: Home,
    name: str,
    draft: Draft,
    note: str,
    person: Person,
    profile: str | None,
    extend: bool = False,
    named: Collection[str] | None = None,
    replaces: bool = False,
) -> Task | None:
    """Reviews and saves the draft. With `extend`, it becomes a branch of the stored task, taken for another answer.

    `named` are the values that the user named for the teaching; a task file has none, and is stored as it is.
    `replaces` says that the user has already agreed to replace a task of that name.
    """
    if extend:
        old = home.tasks.get(name)
        draft = Draft(*extending.extend(old.version, old.defaults, draft.version, draft.defaults))
        note = f"a branch, {note}"
    else:
        name = name if replaces else await agreed_name(home, name, person)
        draft = draft if named is None else with_corrections(home, name, draft, named)
    existed = home.tasks.exists(name)
    if (approved := await person.review(draft)) is None:
        return None
    name = name if existed else await agreed_name(home, name, person)  # a review can take hours
    task = home.tasks.save(name, approved.version, note, approved.defaults)
    if profile:
        home.logins.set_profile(task.id, profile)
    return task
