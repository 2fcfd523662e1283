"""Learns workflows: finds reusable runs of steps in tasks that have worked, by rule or with a model."""

import itertools
import logging
from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Literal

from trodden_taskgraph import settings
from trodden_taskgraph.editing import workflows
from trodden_taskgraph.editing.workflows import Routine
from trodden_taskgraph.errors import TroddenError
from trodden_taskgraph.format import consent
from trodden_taskgraph.format.taskfile import WORKFLOW, is_workflow
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.descriptions import TaskDescription
from trodden_taskgraph.store.library.tasks import Task
from trodden_taskgraph.text.words import words

if TYPE_CHECKING:
    from trodden_runner.llm.client import Model
    from trodden_runner.llm.endpoint import Endpoint
    from trodden_runner.llm.usage import Usage

MOST_TASKS = 50  # of one site, to compare with each other
MOST_WORKFLOWS = 300  # of one site

log = logging.getLogger("trodden.workflows")


def method() -> Literal["rule", "model", "off"]:
    if settings.get("workflows").lower() == "model":
        return "model"
    return "rule" if settings.is_on("workflows", unset=True, unclear=True) else "off"


def has_worked(home: Home, task: Task) -> bool:
    """Whether the task is known to work. The user's own were taught from a working run; pulled ones must have run."""
    run = home.runs.latest(task)
    return task.consented and (run.status == "done" if run else "/" not in task.name and "not proved" not in task.note)


def successes(home: Home, origin: str) -> list[Task]:
    tasks = map(home.tasks.get, home.tasks.names(origin=origin)[:MOST_TASKS])
    return [task for task in tasks if has_worked(home, task)]


def keep(home: Home, task: Task, routines: Sequence[Routine]) -> list[Task]:
    """Stores each routine as a workflow, unless the site already has one with the same steps."""
    names = home.tasks.names(workflows=True, origin=task.version.site["main"])
    known, kept = {workflows.signature(home.tasks.get(name).version) for name in names}, list[Task]()
    for routine in routines:
        version = workflows.cut(task.version, routine.steps)
        if version is None or workflows.signature(version) in known or len(known) >= MOST_WORKFLOWS:
            continue
        known.add(workflows.signature(version))
        base = WORKFLOW + ("-".join(filter(str.isascii, words(routine.name)))[:50].strip("-") or "steps")
        name = next(one for n in itertools.count(1) if not home.tasks.exists(one := f"{base}-{n}" if n > 1 else base))
        defaults = {one.name: task.defaults[one.name] for one in version.parameters if one.name in task.defaults}
        kept.append(home.tasks.save(name, version, f"cut from {task.name}", defaults))
        home.descriptions.set(kept[-1].id, TaskDescription(routine.description))
    home.inductions.note(task.id, consent.scope(task.version), [one.id for one in kept])
    return kept


def by_rule(home: Home, task: Task, others: Sequence[Task]) -> list[Task]:
    return keep(home, task, workflows.induce(task.version, [one.version for one in others if one.id != task.id]))


async def by_model(home: Home, model: "Model", tasks: Sequence[Task]) -> list[Task]:
    from trodden_runner.teach.suggesting import suggest_routines  # slow to import, and most runs have no model

    return [one async for task, routines in suggest_routines(home, model, tasks) for one in keep(home, task, routines)]


def catch_up(home: Home, origin: str) -> None:
    """Learns from the site's tasks that were missed: those taught without a model that have not run since."""
    if method() != "off":
        tasks = successes(home, origin)
        for task in tasks:
            if not home.inductions.is_done(task.name):
                by_rule(home, task, tasks)


async def learn_all(home: Home, endpoint: "Endpoint | None") -> tuple[int, "Usage | None"]:
    """Learns from the tasks of every site. Returns the number of new workflows, and the model's usage."""
    from trodden_runner.llm.client import Model

    origins, count = {home.tasks.get(name).version.site["main"] for name in home.tasks.names()}, 0
    async with Model(endpoint) if endpoint else nullcontext() as model:
        for tasks in (successes(home, origin) for origin in sorted(origins)):
            count += len(await by_model(home, model, tasks)) if model else 0
            count += sum(len(by_rule(home, task, tasks)) for task in tasks)
    return count, model.usage if model else None


async def after_success(home: Home, name: str, model: "Model | None" = None) -> None:
    """Learns from a task the first time that it succeeds. Errors are only logged, since the run itself succeeded."""
    try:
        if method() == "off" or is_workflow(name) or home.inductions.is_done(name):
            return
        task = home.tasks.get(name)
        if model and method() == "model":
            await by_model(home, model, [task])
        by_rule(home, task, successes(home, task.version.site["main"]))
    except TroddenError as error:
        log.warning("No workflows were learned from '%s'. %s", name, error)


async def after_run(home: Home, name: str, endpoint: "Endpoint | None") -> None:
    if endpoint and method() == "model":
        from trodden_runner.llm.client import Model

        async with Model(endpoint) as model:
            return await after_success(home, name, model)
    return await after_success(home, name)
