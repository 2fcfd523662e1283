"""`trodden record` and `trodden import`."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trodden import _wiring
from trodden.cli import options
from trodden.cli.console.output import progress, say, summary
from trodden.cli.console.terminal import Terminal
from trodden.cli.sharing.remote import NEEDS_PERSON
from trodden.cli.teaching.agent import teach_with_model
from trodden.cli.teaching.import_suite import import_tests
from trodden_taskgraph.errors import BadInput

if TYPE_CHECKING:
    from trodden_runner.ports import Person
    from trodden_runner.teach.commit_gate import CommitGate
    from trodden_taskgraph.store.library.tasks import Task
    from trodden_taskgraph.store.profiles import State

NAME_HELP = "The task's name. An existing task gets a new version."
extend_option = click.option(
    "--extend", metavar="NAME", help="Do that task again with another answer, to teach the branch that it opens."
)
param_option = options.param("Name a value that is typed, or that picks a row, a link or an address.")
profile_option = options.profile("Start logged in, as this profile. The task then uses it too.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Approve every step without asking.")
no_commit_option = click.option(
    "--no-commit", is_flag=True, help="Hold back the first commit, and end there. You confirm it in the first real run."
)


def _gate(no_commit: bool, asks: bool = False) -> CommitGate | None:
    from trodden_runner.teach.commit_gate import CommitGate

    return CommitGate(None if no_commit else Terminal()) if no_commit or asks else None


def _reviewer(yes: bool) -> Person:
    from trodden_runner.ports import PreApproved

    if not yes and not Terminal().present:
        say("A person must approve each step, and there is no terminal. Run this in one, or add --yes.", "red")
        raise click.exceptions.Exit(NEEDS_PERSON)
    return PreApproved() if yes else Terminal()


def _task_name(name: str | None, extend: str | None) -> str:
    if len(names := {name, extend} - {None}) != 1:
        raise click.UsageError("Give either --name NAME, or --extend NAME for a task that you have.")
    return names.pop() or ""


def _start_of(name: str) -> str:
    from trodden_taskgraph.format.actions import Open
    from trodden_taskgraph.format.base import names_in
    from trodden_taskgraph.format.site import Site

    with _wiring.open_home() as home:
        task = home.tasks.get(name)
    first = task.version.body[0].step.action
    if not isinstance(first, Open) or names_in(first) - task.defaults.keys():
        raise click.UsageError(f"Give the address that '{name}' starts on.")
    return Site(dict(task.version.site)).url(first.page, task.defaults)


def _announce(task: Task | None, named: Mapping[str, str], yes: bool, gate: CommitGate | None) -> int:
    from trodden_taskgraph.contract.held import how_to_confirm, unconfirmed_steps

    if task is None:
        say("Nothing was stored.")
        return 1
    if yes:
        say("\n" + "\n".join(summary(task.version, task.run_defaults)))
        for name in sorted(named.keys() - {one.name for one in task.version.parameters}):
            say(
                f"Warning: the value of '{name}' was not typed, clicked or in an address, so it is no parameter.",
                "yellow",
            )
    for request in dict.fromkeys(gate.dropped if gate else ()):
        say(f"Warning: a page sends {request} as it opens. That was not sent now, but a run may send it.", "yellow")
    if held := unconfirmed_steps(task.version):
        say(f"Stored '{task.name}' as version {task.number}. Step {held[0]} was held back, and not sent.", "green")
        say(how_to_confirm(task.name))
        return 0
    if gate and not (gate.person or gate.held):
        say("No step sent anything that looked like a commit, so none was held back.")
    say(f"Stored '{task.name}' as version {task.number}. Run it with `trodden run {task.name}`.", "green")
    return 0


@click.command()
@click.argument("url", required=False)
@click.option("--name", "-n", help=f"{NAME_HELP} With --goal, the model can choose it.")
@extend_option
@click.option("--goal", metavar="TEXT", help="Say what you want, and approve the steps that a language model proposes.")
@click.option(
    "--resume",
    type=click.IntRange(0, 2**31 - 1),
    is_flag=False,
    flag_value=0,
    metavar="[NUMBER]",
    help="Go on with a paused goal.",
)
@param_option
@click.option(
    "--secret", "secrets", metavar="NAME", multiple=True, help="A secret that the model may use, and never sees."
)
@click.option("--allow", "origins", metavar="URL", multiple=True, help="Another site that the model may go to.")
@profile_option
@click.option(
    "--screenshots", is_flag=True, default=None, help="Show the model the page too. Pictures are not anonymized."
)
@click.option("--video", type=click.Path(path_type=Path), metavar="FILE", help="Film it as an MP4, secrets hidden.")
@click.option("--headless", is_flag=True, help="Approve in the terminal alone, with no window.")
@click.option(
    "--max-steps", "most_steps", type=click.IntRange(1, 500), help="How many proposals at most. [default: 40]"
)
@click.option("--max-tokens", "most_tokens", type=click.IntRange(1), help="How many tokens at most. [default: 300000]")
@options.ask(None, "With --goal: which harmless steps to approve. A commit always asks. [default: always]")
@no_commit_option
@click.option("--yes", "-y", is_flag=True, help="Approve every step without asking. With --goal, a commit still asks.")
def record(
    url: str | None,
    name: str | None,
    extend: str | None,
    params: dict[str, str],
    profile: str | None,
    no_commit: bool,
    yes: bool,
    **agent: Any,
) -> int:
    """Teach a task by doing it in a browser window, or by approving a model's steps towards a --goal."""
    if agent["goal"] is not None or agent["resume"] is not None:
        if extend:
            raise click.UsageError("A branch is taught by doing it. Leave out --goal.")
        if no_commit:
            raise click.UsageError("--no-commit is for a task that you do yourself. With --goal, each commit asks.")
        return teach_with_model(url, yes=yes, name=name, params=params, profile=profile, **agent)
    if any(agent.values()):
        raise click.UsageError(
            "--ask, --secret, --allow, --screenshots, --video, --headless and the budgets go with --goal."
        )
    if extend:
        name, url = _task_name(name, extend), url or _start_of(extend)
    if not url or not name:
        raise click.UsageError("Give the address to start on and --name NAME, or else say what you want with --goal.")
    gate = _gate(no_commit)
    task = asyncio.run(_wiring.record(url, name, params, Terminal(), _reviewer(yes), profile, bool(extend), gate))
    return _announce(task, params, yes, gate)


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.option("--name", "-n", help=f"{NAME_HELP} Several tests are stored as NAME.TITLE.")
@extend_option
@click.option("--into", type=click.Path(path_type=Path), metavar="FOLDER", help="Write test files, and store nothing.")
@click.option("--test", metavar="TITLE", help="Only this test of a file or a folder.")
@param_option
@options.fresh
@click.option("--site", metavar="URL", help="Teach on this site instead of the file's, or start here if it names none.")
@click.option("--headed", is_flag=True, help="Show the browser window.")
@profile_option
@options.storage_state
@no_commit_option
@yes_option
def import_(
    file: Path,
    name: str | None,
    extend: str | None,
    into: Path | None,
    test: str | None,
    params: dict[str, str],
    fresh: dict[str, str],
    site: str | None,
    headed: bool,
    profile: str | None,
    state: State | None,
    no_commit: bool,
    yes: bool,
) -> int:
    """Teach a task from a file, or one task from each test in a file or a folder of traces.

    A Playwright script in Python, a Playwright trace.zip, a Selenium IDE project or a Chrome Recorder file is
    carried out once on the live site. It asks before each commit, unless you give --yes or --into. A task file from
    `trodden export` is stored without running.
    """
    from trodden_runner.importers.sources import sources_in
    from trodden_runner.suite.importing import ImportOptions

    if into and (name or extend):
        raise click.UsageError("With --into, each file is named after its test. Leave out --name and --extend.")
    if into and no_commit:
        raise click.UsageError("A test file runs with nobody to confirm its commit. Leave out --no-commit or --into.")
    new_gate = partial(_gate, no_commit, asks=not (yes or into))
    name = name if into else _task_name(name, extend)
    sources = sources_in(file, test)
    if len(sources) == 1 and isinstance(fault := sources[0].content, BadInput):
        raise BadInput(f"{file}: {fault}")
    if into or len(sources) > 1 or state or (sources[0].had_cookies and not profile):
        if extend or profile:
            raise click.UsageError("--extend and --profile are for one stored task. Choose it with --test TITLE.")
        return import_tests(
            sources,
            ImportOptions(params, fresh, site, state, headed, new_gate),
            into or name or "",
            lambda: _reviewer(yes),
        )
    assert name
    gate = new_gate()
    work = _wiring.import_file(
        None, file, name, params, site, headed, _reviewer(yes), progress, profile, bool(extend), test, fresh, gate
    )
    return _announce(asyncio.run(work), params | fresh, yes, gate)
