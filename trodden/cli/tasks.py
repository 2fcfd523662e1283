"""Commands that list, show, edit and export stored tasks."""

from __future__ import annotations

import asyncio
import sys
from typing import TYPE_CHECKING

import click

from trodden import _wiring
from trodden.cli.console.output import one_line, say, show, summary, table, when
from trodden.cli.console.terminal import Terminal
from trodden.cli.editing import edit
from trodden_taskgraph.errors import BadInput

if TYPE_CHECKING:
    pass

version_option = click.option("--version", "number", type=int, help="An earlier version, instead of the latest.")


@click.command("list")
def list_() -> None:
    """List the stored tasks."""
    rows = []
    with _wiring.open_home() as home:
        for task in map(home.tasks.get, home.tasks.names()):
            run = home.runs.latest(task)
            status = run and (run.status or ("running" if home.is_running(run.id) else "interrupted"))
            last = f"{when(run.started_at)} {status}{' (a check)' * run.dry_run}" if run else "never"
            rows.append((task.name, str(task.number), str(len(task.version.body)), task.version.site["main"], last))
    if rows:
        table(("NAME", "VERSION", "STEPS", "SITE", "LAST RUN"), rows)
    else:
        say("There are no tasks yet. Teach one with `trodden record URL --name NAME`.")


@click.command("show")
@click.argument("name")
@version_option
def show_(name: str, number: int | None) -> None:
    """Show a task's steps, parameters and sign of success."""
    from trodden_taskgraph.editing.changes import describe_variant

    with _wiring.open_home() as home:
        task = home.tasks.get(name, number)
        profile, about = home.logins.profile_of(task.id), home.descriptions.get(task.id)
    show(f"{task.name}, version {task.number}" + f", with the profile {profile}" * bool(profile), bold=True)
    told = [about.description, about.goal and f"Goal: {about.goal}"]
    show("\n".join([*map(one_line, filter(None, told)), *summary(task.version, task.run_defaults)]))
    if meant := [(one.name, text) for one in task.version.parameters if (text := about.parameters.get(one.name))]:
        show("\n".join(["What the parameters are:", *(one_line(f"  {name}: {text}") for name, text in meant)]))
    repairs = [(n, node, one) for n, node in enumerate(task.version.body, 1) for one in node.variants[1:]]
    if repairs:
        show("\n".join(["Repairs:", *(f"{n:>3}. {describe_variant(node.taught, one)}" for n, node, one in repairs)]))


@click.command()
@click.argument("name")
def history(name: str) -> None:
    """Show each version of a task, newest first, and what it changed."""
    from trodden_taskgraph.editing.changes import changes

    with _wiring.open_home() as home:
        versions = home.tasks.history(name)
    for before, task in reversed(list(zip([None, *versions], versions, strict=False))):
        show(f"Version {task.number}  {when(task.created_at)}  {task.note}", bold=True)
        lines = changes(before.version, task.version) if before else [f"{len(task.version.body)} steps"]
        show("\n".join(f"  {line}" for line in lines or ["the same steps"]))


@click.command()
@click.argument("name")
@click.argument("number", metavar="[VERSION]", type=int, required=False)
def rollback(name: str, number: int | None) -> None:
    """Go back to an earlier version, by default the one before. History is kept."""
    with _wiring.open_home() as home:
        task = home.tasks.rollback(name, number)
    say(f"'{name}' was {task.note}, as version {task.number}.", "green")


@click.command()
@click.argument("name")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def delete(name: str, yes: bool) -> int:
    """Delete a task for good, with its history, defaults and runs."""
    with _wiring.open_home() as home:
        task = home.tasks.get(name)
        if not yes and not Terminal().present:
            raise BadInput(f"Deleting '{name}' cannot be undone, and there is no terminal to ask in. Add --yes.")
        if not yes and not asyncio.run(Terminal().confirm(f"Delete '{name}' and all of its {task.number} versions?")):
            return 1
        home.delete_task(name)
    say(f"Deleted '{name}'.", "green")
    return 0


@click.command()
@click.argument("name")
@click.option(
    "--format", "format_", type=click.Choice(["python", "pytest", "json", "test"]), default="python", show_default=True
)
@version_option
def export(name: str, format_: str, number: int | None) -> None:
    """Print a task as a Playwright script, a pytest file, a task file, or a test file with your values in it."""
    with _wiring.open_home() as home:
        sys.stdout.buffer.write(_wiring.export(home, home.tasks.get(name, number), format_).encode())


COMMANDS = (list_, show_, history, edit, rollback, delete, export)
