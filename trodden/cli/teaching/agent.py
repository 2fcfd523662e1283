"""`trodden record --goal`, and the commands that list its teachings and workflows."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, Any

import click

from trodden import _wiring
from trodden.cli.console.output import one_line, print_json, progress, say, show, summary, table, when
from trodden.cli.console.terminal import Terminal
from trodden.cli.running import run
from trodden.cli.sharing.remote import NEEDS_PERSON, json_option
from trodden_taskgraph.errors import BadInput

if TYPE_CHECKING:
    from trodden_taskgraph.store.home import Home
    from trodden_taskgraph.store.library.teachings import Teaching

number_type = click.IntRange(1, 2**31 - 1)


def _paused(home: Home, number: int) -> Teaching:
    teaching = (
        home.teachings.get(number)
        if number
        else next((one for one in home.teachings.all() if one.status == "open"), None)
    )
    if teaching is None or teaching.status != "open":
        raise BadInput(
            f"{f'Teaching {number} is not' if number else 'No teaching is'} paused. `trodden teachings` lists them."
        )
    return teaching


def _warn_exposed(name: str) -> None:
    say(
        f"Warning: the model will not see the secret {{{name}}}, but other programs and your shell's history can. "
        f"Set TRODDEN_SECRET_{name.upper()} instead, and add --secret {name}.",
        "yellow",
    )


def teach_with_model(
    url: str | None, goal: str | None, resume: int | None, yes: bool, headless: bool, **asked: Any
) -> int:
    from trodden_runner.agent.context import Options
    from trodden_runner.agent.request import TeachingRequest, begin
    from trodden_runner.browser.chromium import has_display
    from trodden_runner.llm.endpoint import Endpoint

    endpoint, person = Endpoint.required("--goal"), Terminal()
    if not yes and not person.present:
        say("A person must approve the task, and there is no terminal. Run this in one, or add --yes.", "red")
        return NEEDS_PERSON
    wanted = TeachingRequest(url, goal, *map(asked.pop, ("name", "params", "secrets", "origins", "profile")))
    visible = person.present and has_display() and not headless
    options = Options(
        person, progress, yes, visible, **{key: value for key, value in asked.items() if value is not None}
    )
    if options.screenshots and not endpoint.local:
        say(
            "Warning: screenshots cannot be anonymized. All that they show, secrets aside, goes to the model.", "yellow"
        )
    with _wiring.open_home() as home:
        teaching, secrets = begin(
            home, wanted, None if resume is None else _paused(home, resume), options, _warn_exposed
        )
        say(f"Goal: {teaching.goal}", bold=True)
        say(f"Model: {endpoint.model}, {'on this machine' if endpoint.local else 'which sees only anonymized pages'}")
        try:
            taught = asyncio.run(_wiring.teach(home, teaching, secrets, endpoint, options))
        except (KeyboardInterrupt, click.Abort):
            if teaching.id:
                say(f"\nThe steps so far are kept. Go on with `trodden record --resume {teaching.id}`.")
            raise
        about = home.descriptions.get(taught.task.id) if taught.task else None
    say(f"\nSpent: {taught.usage}")
    if taught.result:
        run.report(taught.result)
        run.print_outputs(taught.result)
        return run.EXIT[taught.result.status]
    if taught.task and about:
        say(
            "\n".join([one_line(about.description), *summary(taught.task.version, taught.task.run_defaults)])
            if yes
            else ""
        )
        task = taught.task
        say(f"Stored '{task.name}' as version {task.number}. Run it with `trodden run {task.name}`.", "green")
    elif taught.kind == "answered":
        show(taught.text)
    elif taught.kind == "paused":
        say(
            f"{taught.text}\nThe steps so far are kept. Go on with `trodden record --resume {teaching.id}`.".strip(),
            "yellow",
        )
    else:
        say("Nothing was stored.")
    return {"paused": NEEDS_PERSON, "discarded": 1}.get(taught.kind, 0)


def _describe_turn(turn: dict[str, Any]) -> str:
    if proposal := turn.get("proposal"):
        said = f"{proposal['text']}: {turn['decision']} ({turn['by']})"
        correction = turn.get("correction") or ""
        words = " ".join(str(one) for one in correction.values() if one) if isinstance(correction, dict) else correction
        return said + f": {words}" * bool(words)
    return ", ".join(f"{key.replace('_', ' ')}: {item}" for key, item in turn.items() if key != "at" and item != "")


@click.command()
@click.argument("number", type=number_type, required=False)
@click.option("--delete", is_flag=True, help="Delete that teaching and its log.")
@json_option
def teachings(number: int | None, delete: bool, as_json: bool) -> None:
    """List the goals that a model was given, or show the log of one: each page, proposal, decision and correction."""
    with _wiring.open_home() as home:
        found = home.teachings.all() if number is None else [home.teachings.get(number)]
        if delete and number is None:
            raise BadInput("Give the number of the teaching to delete.")
        if delete and number:
            home.teachings.delete(number)
            say(f"Deleted teaching {number}.", "green")
            return
        turns = home.teachings.turns(number) if number else []
    states = [(one, "paused" if one.status == "open" else one.status) for one in found]
    if as_json:
        listed = [{"number": one.id, "status": status, "goal": one.goal, "url": one.url} for one, status in states]
        print_json(listed[0] | {"turns": turns} if number else {"teachings": listed})
    elif not found:
        say('There are none yet. Begin one with `trodden record URL --goal "..."`.')
    else:
        rows = [(one.id, status, when(one.updated_at), one.goal[:80]) for one, status in states]
        table(("NUMBER", "STATUS", "WHEN", "GOAL"), rows)
        for turn in turns:
            show(f"  {one_line(_describe_turn(turn))}")


@click.command()
@click.option("--learn", is_flag=True, help="First look for new ones in all the tasks that have worked.")
@click.option("--by-model", is_flag=True, help="Have the model look too. Implies --learn.")
def workflows(learn: bool, by_model: bool) -> None:
    """List the sub-routines that were found in tasks. Each is a task: show, run, edit, publish or delete it by name."""
    with _wiring.open_home() as home:
        if learn or by_model:
            from trodden_runner.llm.endpoint import Endpoint
            from trodden_runner.teach.inducing import learn_all

            count, usage = asyncio.run(learn_all(home, Endpoint.required("--by-model") if by_model else None))
            say(f"Found {count} new." + f" Spent: {usage}" * bool(usage), "green")
        rows = []
        for task in map(home.tasks.get, home.tasks.names(workflows=True)):
            description = home.descriptions.get(task.id).description
            rows.append((task.name, len(task.version.body) - 1, task.version.site["main"], description[:80]))
    if rows:
        table(("NAME", "STEPS", "SITE", "DOES"), rows)
    else:
        say("There are no workflows yet. They are found in tasks as those succeed, or with --learn.")


COMMANDS = (teachings, workflows)
