"""Commands that list, show, edit and export stored tasks."""

from __future__ import annotations

import asyncio
import sys
from dataclasses import replace
from difflib import SequenceMatcher
from typing import TYPE_CHECKING, Any

import click

from trodden import _wiring
from trodden.cli import options
from trodden.cli.console.output import one_line, say, show, summary, table, when
from trodden.cli.console.terminal import Terminal
from trodden_taskgraph.errors import BadInput

if TYPE_CHECKING:
    from trodden_runner.ports import Draft
    from trodden_taskgraph.format.version import Version
    from trodden_taskgraph.store.library.descriptions import TaskDescription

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
    show("\n".join([*map(one_line, filter(None, told)), *summary(task.version, task.defaults)]))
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


def _steps(flag: str, help: str) -> options.Decorator:
    return click.option(flag, type=int, metavar="STEP", multiple=True, help=help)


def _pairs(flag: str, metavar: str, help: str) -> options.Decorator:
    return click.option(flag, metavar=metavar, multiple=True, callback=options.pairs, help=help)


@click.command()
@click.argument("name")
@_steps("--drop", "Remove a step.")
@_pairs("--effect", "STEP=EFFECT", "Set a step's effect: read, input, session or commit.")
@_steps("--optional", "Skip a step when its target is not there.")
@_steps("--required", "Undo --optional.")
@_steps("--leave-to-me", "Stop at a step until a person approves or does it.")
@_steps("--automatic", "Undo --leave-to-me.")
@_steps("--refused", "Expect the site to refuse a step, as it does a wrong password.")
@_steps("--accepted", "Undo --refused.")
@_steps("--every-page", "Read a table or list from all its pages.")
@_steps("--one-page", "Undo --every-page.")
@_pairs("--answer", "STEP=NAME", "Make a ticked box or radio button a parameter.")
@_pairs("--varies", "STEP=FIELD,...", "Let fields of a step's request have any value.")
@_pairs("--type", "NAME=TYPE", "How the site takes a value: text, 0.00, 0,00, or a date such as dd/mm/yyyy.")
@_pairs("--rename-param", "OLD=NEW", "Rename a parameter or an output.")
@_pairs("--default", "NAME=VALUE", "Set a parameter's default.")
@_pairs("--fresh", "NAME=PATTERN", "Make a value anew for each run, such as 'user-<random>'; '' undoes it.")
@click.option("--secret", metavar="NAME", multiple=True, help="Make a parameter a secret, and forget its default.")
@click.option("--success", metavar="TEXT", help="The words that the page must show when the task has worked.")
@click.option("--description", metavar="TEXT", help="What the task does, for search and for publishing.")
@click.option("--goal", metavar="TEXT", help="The request that it answers, such as 'Renew permit {permit}'.")
@click.option("--rename", metavar="NAME", help="Rename the task.")
@options.profile("The profile that its runs and checks use; '' for none.")
def edit(
    name: str, rename: str | None, profile: str | None, description: str | None, goal: str | None, **changes: Any
) -> int:
    """Change a task. With no option, go through it step by step.

    Step numbers are those that `trodden show` prints now. The result is a new version.
    """
    from trodden_runner.ports import Draft

    with _wiring.open_home() as home:
        task = home.tasks.get(name)
        draft: Draft | None = Draft(task.version, dict(task.defaults))
        assert draft
        about = before = home.descriptions.get(task.id)
        if any(value or value == "" for value in (rename, profile, description, goal, *changes.values())):
            draft = _edited(draft, **changes)
            renames = [{old: new} for old, new in changes["rename_param"].items()]
        elif not Terminal().present:
            raise BadInput(
                "There is no terminal to go through the task in. Give the changes as options: `trodden edit --help`."
            )
        elif (draft := asyncio.run(Terminal().review(draft))) is None:
            say("Nothing was changed.")
            return 1
        else:
            renames = [_renames(task.version, draft.version)]
        for names in renames:
            about = about.renamed(names)
        about = _with_texts(about, draft.version, description, goal)
        if profile is not None:
            home.logins.set_profile(task.id, profile and home.profiles.get(profile).name)
        if rename is not None:
            home.tasks.rename(name, rename)
        name = rename or name
        if draft.version == task.version:
            home.tasks.set_defaults(name, draft.defaults)
        else:
            task = home.tasks.save(name, draft.version, "edited", draft.defaults, based_on=task.number)
        for names in renames:
            home.batches.rename(task.id, names)
        if about != before:
            home.descriptions.set(task.id, about)
    say(f"'{name}' is at version {task.number}.", "green")
    return 0


def _renames(before: Version, after: Version) -> dict[str, str]:
    """Infers renamed parameters from their order. Where one was dropped next to a renamed one, nothing is guessed."""
    old, new = ([one.name for one in version.parameters] for version in (before, after))
    if len(old) == len(new):
        return dict(zip(old, new, strict=True))
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return {was: now for _, a, b, c, d in blocks if b - a == d - c for was, now in zip(old[a:b], new[c:d], strict=True)}


def _with_texts(about: TaskDescription, version: Version, description: str | None, goal: str | None) -> TaskDescription:
    from trodden_taskgraph import limits
    from trodden_taskgraph.search.keywords import sentence
    from trodden_taskgraph.text import template

    longest = limits.DESCRIPTION_CHARACTERS // 2  # as for publishing
    if max(len(description or ""), len(goal or "")) > longest:
        raise BadInput(f"A description or a goal can have {longest:,} characters. Shorten it.")
    usable = [one.name for one in version.parameters if one.kind != "secret"]
    if unknown := set(template.names(goal or "")) - set(usable):
        raise BadInput(f"A goal cannot fill {{{min(unknown)}}}. Those that it can: {', '.join(usable) or 'none'}.")
    about = about if description is None else replace(about, description=sentence(description))
    return about if goal is None else replace(about, goal=sentence(goal))


def _edited(draft: Draft, *, success: str | None, **given: Any) -> Draft:
    from trodden_runner.ports import Draft
    from trodden_taskgraph.editing import edits
    from trodden_taskgraph.values.typed import check_value

    version, defaults = draft.version, draft.defaults
    for step, effect in given["effect"].items():
        if not step.isdecimal() or effect not in ("read", "input", "session", "commit"):
            raise BadInput(f"--effect {step}={effect}: give a step's number, and read, input, session or commit.")
        version = edits.set_effect(version, int(step), effect)
    for flag, change, state in (
        ("optional", edits.set_optional, True),
        ("required", edits.set_optional, False),
        ("leave_to_me", edits.leave_to_person, True),
        ("automatic", edits.leave_to_person, False),
        ("refused", edits.set_refused, True),
        ("accepted", edits.set_refused, False),
        ("every_page", edits.read_every_page, True),
        ("one_page", edits.read_every_page, False),
    ):
        for step in given[flag]:
            version = change(version, step, state)
    for step, name in given["answer"].items():
        if not step.isdecimal():
            raise BadInput(f"--answer {step}={name}: give a step's number, and a name for its parameter.")
        version, defaults[name] = edits.ask_for(version, int(step[:9]), name)
    for step, name in given["varies"].items():
        if not step.isdecimal():
            raise BadInput(f"--varies {step}={name}: give a step's number, and a field's name as a stop shows it.")
        for one in name.split(","):
            version = edits.let_vary(version, int(step[:9]), one.strip())
    for name, said in given["type"].items():
        version = edits.set_type(version, name, said)
    version = edits.drop(version, *given["drop"]) if given["drop"] else version
    for old, new in given["rename_param"].items():
        version = edits.rename(version, old, new)
        defaults |= {new: defaults[old]} if old in defaults else {}
    for name in given["secret"]:
        version = edits.make_secret(version, name)
    for name, pattern in given["fresh"].items():
        version = edits.set_fresh(version, name, pattern)
    kinds = {one.name: one.kind for one in version.parameters}
    for name, value in given["default"].items():
        if kinds.get(name) in (None, "secret", "date"):
            usable = ", ".join(one for one, kind in kinds.items() if kind not in ("secret", "date")) or "none"
            raise BadInput(f"'{name}' cannot have a default: secrets and dates never do. Those that can: {usable}.")
        check_value(name, value)
        defaults[name] = value
    return Draft(version if success is None else edits.set_success(version, success), defaults)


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
        sys.stdout.buffer.write(_wiring.export(home.tasks.get(name, number), format_).encode())


COMMANDS = (list_, show_, history, edit, rollback, delete, export)
