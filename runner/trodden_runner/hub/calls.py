"""How a step that calls another task is written on a hub, and in the home of whoever pulls it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from trodden_taskgraph.format.actions import Call
from trodden_taskgraph.format.version import Parameter, Version
from trodden_taskgraph.store.library.links import Names
from trodden_taskgraph.text import template

NAME_ROOM = 71  # of a task's 80 characters, beside a dot and the start of an id


@dataclass(frozen=True)
class Callee:
    """A called task, as the hub has it or is about to."""

    name: str  # OWNER/NAME
    id: str
    version: Version
    names: Names


def names_called(version: Version) -> list[str]:
    return [node.step.action.task for node in version.body if isinstance(node.step.action, Call)]


def _with_calls(version: Version, change: Callable[[Call], Call]) -> Version:
    body = (
        node.replace(step=node.step.replace(action=change(action))) if isinstance(action, Call) else node
        for node in version.body
        for action in [node.step.action]
    )
    return version.replace(body=tuple(body))


def pinned(version: Version, callees: Mapping[str, Callee]) -> Version:
    """Pins each call. What a called task took from its defaults, which do not leave, becomes a parameter here."""
    taken = {*(one.name for one in version.parameters), *version.outputs}
    taken |= {name for node in version.body for name in node.taken}
    added: dict[tuple[str, str], Parameter] = {}

    def pin(call: Call) -> Call:
        callee = callees[call.task]
        renamed = callee.names.renamed
        values = {renamed.get(name, name): value for name, value in call.values.items()}
        for one in callee.version.parameters:
            if one.kind != "secret" and one.name not in values:
                if (key := (call.task, one.name)) not in added:
                    taken.add(name := template.fresh_name(one.name, taken))
                    added[key] = Parameter(name=name, kind=one.kind if one.kind in ("date", "file") else "text")
                values[one.name] = template.reference(added[key].name)
        keep = {ours: renamed.get(theirs, theirs) for ours, theirs in call.keep.items()}
        return call.replace(task=callee.name, version=callee.id, values=values, keep=keep)

    version = _with_calls(version, pin)
    return version.replace(parameters=(*version.parameters, *added.values()))


def local_name(call: Call) -> str:
    """A pinned task is stored under a name of its own, so that pulling a later version of it changes no caller."""
    owner, _, name = call.task.partition("/")
    return f"{owner}/{name[:NAME_ROOM]}.{call.version[:8]}"


def localized(version: Version) -> Version:
    return _with_calls(version, lambda call: call.replace(task=local_name(call), version=""))
