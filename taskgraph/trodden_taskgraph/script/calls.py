"""The functions of a script: one for the exported task, and one for each task that it calls."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.actions import Call
from trodden_taskgraph.format.python_code import ONLY_AS_JSON
from trodden_taskgraph.format.version import Parameter, Version
from trodden_taskgraph.text.template import fresh_name, slug


@dataclass
class Function:
    name: str
    version: Version
    # The task's own, and one for each value that a called task needs and no call gives it.
    parameters: list[Parameter]
    callees: dict[str, "Function"] = field(default_factory=dict)  # by task
    passed_on: dict[tuple[str, str], str] = field(default_factory=dict)  # our parameter, by task and its parameter

    def with_callees(self) -> Iterator["Function"]:
        """Yields this function and each that it calls, directly or not, once."""
        seen, waiting = {self.name}, [self]
        while waiting:
            yield (function := waiting.pop(0))
            waiting += [one for one in function.callees.values() if one.name not in seen]
            seen |= {one.name for one in function.callees.values()}

    @property
    def downloads(self) -> bool:
        return any(node.step.download for one in self.with_callees() for node in one.version.body)

    @property
    def needs_person(self) -> bool:
        return any(node.step.by_person for one in self.with_callees() for node in one.version.body)

    @property
    def slots(self) -> list[str]:
        """The sites that its steps open."""
        opened = (node.latest.page.slot for node in self.version.body if node.step.action.do == "open")
        return list(dict.fromkeys(["main", *opened]))


def functions_of(version: Version, called: Mapping[str, Version]) -> Function:
    """Returns the function `run`. `called` has the tasks that it calls, directly or not."""
    made: dict[str, Function] = {}
    taken = {name for one in (version, *called.values()) for name in _variables(one)}

    def make(name: str, version: Version, depth: int) -> Function:
        function = Function(name, version, list(version.parameters))
        for call in (node.step.action for node in version.body if isinstance(node.step.action, Call)):
            if call.task not in called or depth >= limits.CALLS_DEEP:
                raise BadInput(ONLY_AS_JSON.format(f"call '{call.task}' without having that task"))
            if call.task not in made:
                taken.add(theirs := fresh_name(f"run_{slug(call.task, 'task')}", taken))
                made[call.task] = make(theirs, called[call.task], depth + 1)
            _link(function, call, made[call.task], taken)
        return function

    return make("run", version, 0)


def _variables(version: Version) -> list[str]:
    return [*(one.name for one in version.parameters), *(name for node in version.body for name in node.taken)]


def _link(caller: Function, call: Call, callee: Function, taken: set[str]) -> None:
    known = {*(one.name for one in callee.version.parameters), *callee.version.outputs}
    if gone := {*call.values, *call.keep.values()} - known:
        raise BadInput(f"'{call.task}' has no parameter or output '{min(gone)}'. Drop that call, and add it again.")
    caller.callees[call.task] = callee
    for parameter in callee.parameters:
        if parameter.name not in call.values and (call.task, parameter.name) not in caller.passed_on:
            # Always prefixed: two tasks' `password` may be for different sites.
            name = fresh_name(f"{slug(call.task, 'task')}_{parameter.name}", {*taken, *caller.version.outputs})
            taken.add(name)
            caller.passed_on[call.task, parameter.name] = name
            caller.parameters.append(parameter.replace(name=name))
