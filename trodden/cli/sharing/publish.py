"""`trodden publish`, and `trodden terms`, which sets the anonymizer's privacy rules."""

from __future__ import annotations

import asyncio
import json
import os
import textwrap
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from trodden import _wiring
from trodden.cli import options
from trodden.cli.console.output import say, show, summary
from trodden.cli.sharing import remote
from trodden.cli.sharing.scrub import run_second_look
from trodden_taskgraph.errors import BadInput

if TYPE_CHECKING:
    from trodden_anonymizer.gate.clear import Prepared
    from trodden_runner.hub.client import Hub
    from trodden_taskgraph.api.tasks import Listing


def _checked(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[str]:
    from trodden_runner.hub.publishing import checked_terms

    return checked_terms(given)


def _term(flag: str, help: str) -> options.Decorator:
    return click.option(flag, metavar="TERM", multiple=True, callback=_checked, help=help)


def _listed(title: str, items: list[str]) -> None:
    if items:
        say(f"\n{title}", bold=True)
        say(textwrap.fill(" · ".join(items), 110, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False))


def preview(prepared: Prepared, every_word: bool) -> None:
    from trodden_taskgraph.sharing.page_texts import texts_of

    publication = prepared.publication.value
    audience = {"public": "everyone", "team": f"the team {publication.team}", "private": "you alone"}
    say(f"{publication.name}, for {audience[publication.visibility]}", bold=True)
    say("\n".join([publication.description] * bool(publication.description) + summary(publication.version, {})))
    if publication.repairs:
        say(f"Repairs: of step {', '.join(str(one.step) for one in publication.repairs)}")
    if every_word:
        _listed("Every text that leaves (--dry-run prints the whole document):", texts_of(publication))
    if prepared.doubts_name:
        say("\nThe task's name is sent as it is. If it names a person, choose another with --as.", "yellow")
    names = prepared.names
    # What was taken out is personal, so it is shown to a person and never to a log.
    if os.isatty(2):
        _listed("Taken out (--keep lets one through):", [f"{text} ({why})" for text, why in prepared.removals.items()])
        _listed("Now parameters:", [f"{{{name}}} for {text}" for name, text in names.lifted.items()])
    elif names.lifted:
        _listed("Now parameters, because they were personal:", [f"{{{name}}}" for name in names.lifted])


@click.command()
@click.argument("name")
@click.option("--description", "-d", help="What the task does, for those who search.")
@click.option(
    "--visibility", type=click.Choice(["public", "team", "private"]), help="Who can see it. [default: public]"
)
@click.option("--team", metavar="TEAM", help="Share it with this team only.")
@click.option("--as", "as_name", metavar="NAME", help="Its name on the hub.")
@click.option("--site", metavar="URL", help="Give this address instead of your own installation's.")
@_term("--remove", "Take this out of the task too.")
@_term("--keep", "Leave this in, though it looks personal.")
@options.second_look
@click.option("--dry-run", is_flag=True, help="Print exactly what would be sent, and send nothing.")
@remote.yes_option
def publish(name: str, as_name: str | None, second_look: bool, dry_run: bool, yes: bool, **asked: Any) -> None:
    """Share a task as OWNER/NAME, with nothing personal in it.

    Options that you leave out stay as they were when you last published it.
    """
    from trodden_runner.hub import publishing
    from trodden_runner.keys import keys_of
    from trodden_runner.runs.values import available_secrets
    from trodden_taskgraph.sharing.page_texts import texts_of

    with _wiring.open_home() as home:
        task = home.tasks.get(name)
        wanted = publishing.PublishOptions(as_name, **asked)

        secrets = available_secrets(task.version, keys_of(home.path, home.logins.profile_of(task.id)))

        async def prepare(chosen: publishing.PublishOptions) -> Prepared:
            prepared = publishing.prepare(home, task, chosen, secrets)
            if second_look and (more := await run_second_look(texts_of(prepared.publication.value))):
                prepared = publishing.prepare(home, task, replace(chosen, remove=[*chosen.remove, *more]), secrets)
            preview(prepared, every_word=not (yes or dry_run))
            return prepared

        async def send(hub: Hub) -> Listing:
            owner = (await hub.profile()).name
            prepared = await prepare(chosen := await publishing.complete_options_with(hub, owner, home, task, wanted))
            await remote.require_yes(f"\nSend this to {hub.address.url} as {owner}/{chosen.name}?", yes)
            return await publishing.send(home, hub, task, chosen, prepared)

        if dry_run:
            document = asyncio.run(prepare(publishing.complete_options(home, task, wanted))).publication.value.data()
            show(json.dumps(document, indent=2, ensure_ascii=False))
            return
        listing = remote.with_hub(send)
    say(f"\nThe hub has it, at version {listing.head}. It can be taken with `trodden pull {listing.name}`.", "green")
    show(listing.name)


@click.command()
@_term("--remove", "Always take this out of what is shared.")
@_term("--keep", "Never take this out.")
@_term("--forget", "Drop the rule for this term.")
def terms(remove: list[str], keep: list[str], forget: list[str]) -> None:
    """List or set the terms that the anonymizer always or never removes."""
    if both := {term.casefold() for term in remove} & {term.casefold() for term in keep}:
        raise BadInput(f"'{min(both)}' cannot be both removed and kept. Give it once.")
    with _wiring.open_home() as home:
        for term in forget:
            if not home.privacy_rules.set(term, None):
                raise BadInput(f"There is no rule for '{term}'. `trodden terms` lists them.")
        for term in (*remove, *keep):
            home.privacy_rules.set(term, "remove" if term in remove else "keep")
        rules = home.privacy_rules.all()
    for rule, listed in vars(rules).items():
        for term in listed:
            show(f"{rule:<6}  {term}")
    if not (rules.remove or rules.keep):
        say("There are no terms. Add one with --remove or --keep.")
