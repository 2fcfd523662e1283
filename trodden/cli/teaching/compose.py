"""`trodden compose`: loops, branches and calls."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from trodden import _wiring
from trodden.cli import options
from trodden.cli.console.output import one_line, say, step_lines
from trodden_taskgraph.errors import BadInput

if TYPE_CHECKING:
    from trodden_taskgraph.format.version import Version
    from trodden_taskgraph.store.home import Home

TESTS = ("is", "contains", "above", "below", "during")


def _range(_: click.Context, __: click.Parameter, text: str) -> range:
    said = re.fullmatch(r"(\d{1,4})(?:(?:-|\.\.)(\d{1,4}))?", text.strip())
    if not said or not (steps := range(int(said[1]), int(said[2] or said[1]) + 1)):
        raise click.BadParameter("give a step's number, or the first and the last, such as 5-7.")
    return steps


steps_argument = click.argument("steps", callback=_range)


def _change(name: str, note: str, change: Callable[[Home, Version | None], Version], new: bool = False) -> None:
    from pydantic import ValidationError

    from trodden_runner.replay.calling import called_tasks
    from trodden_taskgraph.format import taskfile

    with _wiring.open_home() as home:
        old = None if new and not home.tasks.exists(name) else home.tasks.get(name)
        try:
            version = change(home, old.version if old else None)
        except ValidationError as error:
            raise BadInput(f"That cannot be stored:\n{taskfile.explain(error)}") from None
        if old:
            list(called_tasks(home.tasks, replace(old, version=version)))
        else:
            taskfile.check_name(name)
        task = home.tasks.save(name, version, note, old.defaults if old else {}, based_on=old.number if old else None)
    say("\n".join(map(one_line, step_lines(task.version))))
    say(f"'{name}' is at version {task.number}.", "green")


def _edit(name: str, note: str, change: Callable[[Version], Version]) -> None:
    def on_stored(_: Home, version: Version | None) -> Version:
        assert version
        return change(version)

    _change(name, note, on_stored)


@click.group()
def compose() -> None:
    """Make a task repeat steps, branch, or call another.

    STEPS is a number or a range, such as 5-7, as `trodden show` prints them. Each change is a new version.
    """


@compose.command()
@click.argument("name")
@steps_argument
@click.option("--in", "over", metavar="OUTPUT", required=True, help="The table or list that an earlier step reads.")
@click.option(
    "--take", metavar="NAME[=COLUMN]", multiple=True, required=True, help="A value that each item gives the steps."
)
def each(name: str, steps: range, over: str, take: tuple[str, ...]) -> None:
    """Repeat steps for each row of a table, or item of a list."""
    from trodden_taskgraph.editing import structure
    from trodden_taskgraph.format.blocks import Each
    from trodden_taskgraph.text import template

    taken = {own.strip(): template.escape(column.strip()) for own, _, column in (one.partition("=") for one in take)}
    _edit(name, "a loop", lambda old: structure.enclose(old, steps, Each(node="each", over=over, take=taken)))


def _test_option(test: str, what: str) -> options.Decorator:
    return click.option(
        f"--{test}", metavar=what, multiple=True, help=f"Holds if it {'is ' * (test in TESTS[2:])}{test} this."
    )


@compose.command("if")
@click.argument("name")
@steps_argument
@click.argument("value")
@_test_option("is", "TEXT")
@_test_option("contains", "TEXT")
@_test_option("above", "NUMBER")
@_test_option("below", "NUMBER")
@_test_option("during", "PERIOD")
@click.option("--not", "negated", is_flag=True, help="Do the steps if it does not hold.")
@click.option("--first", type=click.Choice(["day", "month"]), help="In the site's dates, such as 03/04/2026.")
def if_(name: str, steps: range, value: str, negated: bool, first: Any, **tests: tuple[str, ...]) -> None:
    """Do steps only if VALUE, a parameter's or an output's name, passes a test.

    Repeat the test's option for "or". It may refer to another value as {name}.
    """
    from trodden_taskgraph.editing import structure
    from trodden_taskgraph.format.blocks import If

    if len(given := [test for test in TESTS if tests[test]]) != 1:
        raise click.UsageError(f"Give one kind of test: {', '.join(f'--{test}' for test in TESTS)}.")
    condition = {"value": f"{{{value.strip('{}')}}}", "test": given[0], "others": tests[given[0]]}
    block = {"node": "if", "negated": negated, "first": first, **condition}
    _edit(name, "a branch", lambda old: structure.enclose(old, steps, If.model_validate(block)))


@compose.command()
@click.argument("name")
@click.argument("other")
@options.param("A value for OTHER. {name} passes on one of NAME's, or makes that a new parameter.")
@click.option("--keep", metavar="[NAME=]OUTPUT", multiple=True, help="An output of OTHER, for later steps.")
@click.option("--before", type=int, metavar="STEP", help="Where to put the call. [default: at the end]")
def call(name: str, other: str, params: dict[str, str], keep: tuple[str, ...], before: int | None) -> None:
    """Add a step that runs the task OTHER. If there is no task NAME, it is made."""
    from trodden_taskgraph.editing import structure
    from trodden_taskgraph.format.actions import Call

    def add(home: Home, version: Version | None) -> Version:
        theirs = home.tasks.get(other)
        kept = {one.partition("=")[0]: one.rpartition("=")[2] for one in keep}
        action = Call(do="call", task=theirs.name, values=params, keep=kept)
        return structure.add_call(version, action, theirs.version, before)

    _change(name, f"a call of '{other}'", add, new=True)


@compose.command()
@click.argument("name")
@steps_argument
def release(name: str, steps: range) -> None:
    """Take steps out of the innermost loop or branch that they stand in."""
    from trodden_taskgraph.editing import structure

    _edit(name, "taken out of a block", lambda old: structure.release(old, steps))
