"""What is settled about a run before it starts. A batch and a schedule settle it too, before they take it on."""

from collections.abc import Collection

from trodden_runner.replay import calling, downloads
from trodden_runner.runs import values
from trodden_runner.runs.profile import Door
from trodden_runner.runs.request import Request
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.tasks import Task


def site_of(task: Task, request: Request) -> Site:
    moved = {slot: request.moved[origin] for slot, origin in task.version.site.items() if origin in request.moved}
    return Site.bind(task.version.site, moved | dict(request.sites))


def door_of(home: Home, task: Task, site: Site, profile: str | None, attached: bool = False) -> Door:
    """The user's own Chrome has its own sessions, and none of them belongs in a profile."""
    name = home.logins.profile_of(task.id) if profile is None else profile
    return Door(home, task.version, site, home.profiles.get(name) if name and not attached else None, attached)


def check_plan(home: Home, task: Task, save_as: str, labels: Collection[str] = ()) -> None:
    """What can be found wrong with its calls and its files' names before anything is done."""
    tasks = [task, *calling.called(home.tasks, task)]
    names = set(labels)
    for version in (one.version for one in tasks):
        names |= {one.name for one in version.parameters if one.kind != "secret"}
        names |= {*version.outputs, *(name for node in version.body for name in node.taken)}
    if any(node.step.download for one in tasks for node in one.version.body):
        downloads.check_template(save_as, names)


def withheld_among(home: Home, names: Collection[str]) -> frozenset[str]:
    """The secrets that the environment must not supply to these tasks, or to those that they call."""
    tasks: dict[str, Task] = {}
    waiting = list(names)
    while waiting:
        if (name := waiting.pop()) not in tasks and home.tasks.exists(name):
            tasks[name] = task = home.tasks.get(name)
            waiting += [node.step.action.task for node in task.version.body if node.step.action.do == "call"]
    return values.of_several_sites(tasks.values())


def withheld_by_calls(home: Home, task: Task) -> frozenset[str]:
    return values.of_several_sites([task, *calling.called(home.tasks, task)])
