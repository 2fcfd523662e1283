"""`trodden edit`."""

from __future__ import annotations

import asyncio
import csv
from collections.abc import Iterator, Mapping
from dataclasses import replace
from difflib import SequenceMatcher
from typing import TYPE_CHECKING, Any, cast

import click

from trodden import _wiring
from trodden.cli import options
from trodden.cli.console.output import one_line, progress, say
from trodden.cli.console.terminal import Terminal
from trodden_taskgraph.errors import BadInput

if TYPE_CHECKING:
    from trodden_runner.editor.editor import Editor
    from trodden_taskgraph.format.version import Version
    from trodden_taskgraph.store.library.descriptions import TaskDescription
    from trodden_taskgraph.text.shaping import Keep

KEEPS: dict[str, Keep] = {"all": "", "trim": "trimmed", "number": "number", "match": "match"}


def _steps(flag: str, help: str) -> options.Decorator:
    return click.option(flag, type=int, metavar="STEP", multiple=True, help=help)


def _pairs(flag: str, metavar: str, help: str) -> options.Decorator:
    return click.option(flag, metavar=metavar, multiple=True, callback=options.pairs, help=help)


@click.command()
@click.argument("name")
@click.option(
    "--insert-after",
    type=int,
    metavar="STEP",
    help="Run the task up to this step, then record new steps that you perform in a browser window.",
)
@click.option("--reteach", type=int, metavar="STEP", help="Run the task up to this step, then record the step again.")
@options.param("With --insert-after or --reteach, use this value in place of the taught one.")
@_steps("--drop", "Remove a step.")
@_pairs("--move", "STEP=NUMBER", "Move a step to another position, as in 6=4.")
@_pairs("--effect", "STEP=EFFECT", "Set a step's effect: read, input, session or commit.")
@_steps("--optional", "Skip this step when its element is not on the page.")
@_steps("--required", "Undo --optional.")
@_steps("--leave-to-me", "Pause at this step until you approve it or perform it yourself.")
@_steps("--automatic", "Undo --leave-to-me.")
@_steps("--refused", "Expect the site to reject this step, as in a test of a wrong password.")
@_steps("--accepted", "Undo --refused.")
@_steps("--every-page", "Read every page of the table or list that this step reads.")
@_steps("--one-page", "Undo --every-page.")
@_pairs("--columns", "STEP=A,B,...", "Read only these columns of a table. An empty list reads all columns.")
@_pairs(
    "--keep",
    "STEP=PART",
    "Keep only part of the text that a step reads. PART is number, match:PATTERN, trim, trim:TEXT or all.",
)
@_pairs(
    "--parameter",
    "STEP=NAME[:TEXT]",
    "Choose a step's row, link, option or page by a parameter or an output. TEXT is the text it replaces.",
)
@_pairs("--from-output", "NAME=OUTPUT", "Replace a parameter with a value that an earlier step reads.")
@_pairs("--answer", "STEP=NAME", "Turn the choice of a checkbox or radio button into a parameter.")
@_pairs("--varies", "STEP=FIELD,...", "Allow these fields of a step's request to differ from the taught request.")
@_pairs(
    "--type",
    "NAME=TYPE",
    "Set the format in which a value is typed: text, 0.00, 0,00, or a date format such as dd/mm/yyyy.",
)
@_pairs("--rename-param", "OLD=NEW", "Rename a parameter or an output.")
@_pairs("--default", "NAME=VALUE", "Set a parameter's default value.")
@click.option("--no-default", metavar="NAME", multiple=True, help="Remove a parameter's default value.")
@click.option("--require", metavar="NAME", multiple=True, help="Refuse a run that is given no value for a parameter.")
@click.option("--no-require", metavar="NAME", multiple=True, help="Undo --require.")
@_pairs(
    "--fresh",
    "NAME=PATTERN",
    "Generate a new value for each run from a pattern such as 'user-<random>'. An empty pattern undoes it.",
)
@click.option(
    "--secret", metavar="NAME", multiple=True, help="Make a parameter a secret, and remove its default value."
)
@click.option("--success", metavar="TEXT", help="The text that the page must show when the task has succeeded.")
@click.option(
    "--description", metavar="TEXT", help="A description of the task, which is used for searching and publishing."
)
@click.option(
    "--goal",
    metavar="TEXT",
    help="What the task does, with its parameters in braces, such as 'Renew permit {permit}'. Search uses it.",
)
@click.option("--rename", metavar="NAME", help="Rename the task.")
@options.profile("The profile (saved log-in) that the task uses. Give '' for none.")
def edit(
    name: str, rename: str | None, profile: str | None, description: str | None, goal: str | None, **changes: Any
) -> int:
    """Change a task's steps, parameters or description.

    Without options, Trodden takes you through the task step by step. STEP is a step's number as `trodden show` prints
    it before the edit. A change to the steps is saved as a new version, so you can undo it with `trodden rollback`.
    """
    from trodden_runner.editor.editor import Editor

    by_doing = {key: changes.pop(key) for key in ("insert_after", "reteach", "params")}
    has_options = any(value or value == "" for value in (rename, profile, description, goal, *changes.values()))
    with _wiring.open_home() as home:
        editor = Editor(home, home.tasks.get(name))
        if any(value not in (None, {}) for value in by_doing.values()):
            if has_options or (by_doing["insert_after"] is None) == (by_doing["reteach"] is None):
                raise click.UsageError("Give --insert-after or --reteach alone, or with --param.")
            is_edited = asyncio.run(_amend(editor, **by_doing))
        else:
            is_edited = _apply_options(editor, **changes) if has_options else _review(editor)
        if not is_edited:
            say("Nothing was changed.")
            return 1
        _with_texts(home.descriptions.get(editor.task.id), editor.version, description, goal)  # refuses before a change
        profile = profile and home.profiles.get(profile).name
        if rename is not None:
            home.tasks.rename(name, rename)
            editor.task = replace(editor.task, name=rename)
        saved = editor.save()
        task, about = saved.task, home.descriptions.get(saved.task.id)
        if profile is not None:
            home.logins.set_profile(task.id, profile)
        if description is not None or goal is not None:
            home.descriptions.set(task.id, _with_texts(about, task.version, description, goal))
    for line in saved.changes:
        say(one_line(f"  {line}"))
    trial = f" Try it with `trodden run {task.name} --dry-run`." * saved.is_new_version
    say(f"'{task.name}' is at version {task.number}.{trial}", "green")
    return 0


async def _amend(editor: Editor, insert_after: int | None, reteach: int | None, params: Mapping[str, str]) -> bool:
    from trodden_runner.browser.chromium import Chromium
    from trodden_runner.editor.amending import Amendment, Place
    from trodden_runner.runs.request import Request

    place = Place(reteach or 0, replaces=True) if insert_after is None else Place(insert_after + 1)
    place.check(editor.version)
    if not Terminal().present:
        raise BadInput("You show the step in a window, and there is no terminal. Run this in one, or use `trodden ui`.")
    async with Chromium(headed=True) as chromium:
        amendment = Amendment(
            editor, place, chromium, Request(editor.task.name, params, person=Terminal(), events=progress)
        )
        is_made = await amendment.make()
    if amendment.problem:
        say(f"A dry run of the changed task did not get through. {amendment.problem}", "yellow")
    return is_made


def _review(editor: Editor) -> bool:
    from trodden_runner.ports import Draft

    if not Terminal().present:
        raise BadInput(
            "There is no terminal to go through the task in. Give the changes as options: `trodden edit --help`."
        )
    stored = Draft(editor.version, dict(editor.taught), chosen=editor.task.chosen)
    if (draft := asyncio.run(Terminal().review(stored))) is None:
        return False
    editor.note_renames(_renames(editor.version, draft.version))
    editor.version = draft.version
    for name, value in draft.defaults.items():
        if value != editor.taught.get(name):
            editor.set_default(name, value)
    return True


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

    longest = limits.DESCRIPTION_CHARACTERS  # as for publishing
    if max(len(description or ""), len(goal or "")) > longest:
        raise BadInput(f"A description or a goal can have {longest:,} characters. Shorten it.")
    usable = [one.name for one in version.parameters if one.kind != "secret"]
    if unknown := set(template.names(goal or "")) - set(usable):
        raise BadInput(f"A goal cannot fill {{{min(unknown)}}}. Those that it can: {', '.join(usable) or 'none'}.")
    about = about if description is None else replace(about, description=sentence(description))
    return about if goal is None else replace(about, goal=sentence(goal))


def _by_step(given: Mapping[str, Mapping[str, str]], option: str, wanted: str) -> Iterator[tuple[int, str]]:
    for step, value in given[option].items():
        if not step.isdecimal():
            raise BadInput(f"--{option} {step}={value}: give a step's number, and {wanted}.")
        yield int(step[:9]), value


def _apply_options(editor: Editor, *, success: str | None, **given: Any) -> bool:
    from trodden_taskgraph.editing import edits

    _change_steps(editor, given)
    _change_reading(editor, given)
    for name, said in given["type"].items():
        editor.apply(edits.set_type, name, said)
    # These two change the steps' numbers.
    if len(given["move"]) + bool(given["drop"]) > 1:
        raise BadInput("--move changes the steps' numbers. Give it once, and without --drop.")
    for number, place in _by_step(given, "move", "the number that it should get"):
        editor.apply(edits.move, number, int(place[:9]) if place.isdecimal() else 0)
    if given["drop"]:
        editor.apply(edits.drop, *given["drop"])
    _change_parameters(editor, given)
    if success is not None:
        editor.apply(edits.set_success, success)
    return True


def _change_steps(editor: Editor, given: Mapping[str, Any]) -> None:
    from trodden_taskgraph.editing import edits

    for number, effect in _by_step(given, "effect", wanted := "read, input, session or commit"):
        if effect not in ("read", "input", "session", "commit"):
            raise BadInput(f"--effect {number}={effect}: give a step's number, and {wanted}.")
        editor.apply(edits.set_effect, number, cast(Any, effect))
    for flag, change, state in (
        ("optional", edits.set_optional, True),
        ("required", edits.set_optional, False),
        ("leave_to_me", edits.leave_to_person, True),
        ("automatic", edits.leave_to_person, False),
        ("refused", edits.set_refused, True),
        ("accepted", edits.set_refused, False),
    ):
        for number in given[flag]:
            editor.apply(change, number, state)
    for number, name in _by_step(given, "answer", "a name for its parameter"):
        editor.ask_for(number, name)
    for number, said in _by_step(given, "parameter", "a name for its parameter"):
        name, _, text = said.partition(":")
        editor.pick_by(number, name, text)
    for number, names in _by_step(given, "varies", "a field's name as a stop shows it"):
        for name in names.split(","):
            editor.apply(edits.let_vary, number, name.strip())


def _change_reading(editor: Editor, given: Mapping[str, Any]) -> None:
    from trodden_taskgraph.editing import outputs

    for number, columns in _by_step(given, "columns", "its columns, with commas between them"):
        editor.apply(outputs.read_columns, number, next(csv.reader([columns], skipinitialspace=True), []))
    for flag, every in (("every_page", True), ("one_page", False)):
        for number in given[flag]:
            editor.apply(outputs.read_every_page, number, every)
    for number, said in _by_step(given, "keep", wanted := "number, match:PATTERN, trim, trim:TEXT or all"):
        part, _, pattern = said.partition(":")
        if part not in KEEPS:
            raise BadInput(f"--keep {number}={said}: give {wanted}.")
        editor.apply(outputs.shape, number, KEEPS[part], pattern)


def _change_parameters(editor: Editor, given: Mapping[str, Any]) -> None:
    from trodden_taskgraph.editing import edits, parameters

    for old, new in given["rename_param"].items():
        editor.rename(old, new)
    for name, output in given["from_output"].items():
        editor.apply(parameters.use_output, name, output)
    for name in given["secret"]:
        editor.apply(edits.make_secret, name)
    for name, pattern in given["fresh"].items():
        editor.apply(edits.set_fresh, name, pattern)
    for name, value in given["default"].items():
        editor.set_default(name, value)
    for name in given["no_default"]:
        editor.clear_default(name)
    for name in given["require"]:
        editor.apply(parameters.set_required, name, True)
    for name in given["no_require"]:
        editor.stop_requiring(name)
