"""`trodden publish`, and `trodden terms`, which sets the anonymizer's privacy rules."""

from __future__ import annotations

import asyncio
import json
import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from trodden import _wiring
from trodden.cli import options
from trodden.cli.console.output import one_line, say, show, summary
from trodden.cli.sharing import remote
from trodden.cli.sharing.scrub import run_second_look
from trodden_taskgraph.errors import BadInput

if TYPE_CHECKING:
    from trodden_runner.hub.client import Hub
    from trodden_runner.publishing import Part
    from trodden_taskgraph.api.tasks import Listing

WIDTH = 107


def _checked(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[str]:
    from trodden_runner.hub.options import checked_terms

    return checked_terms(given)


def _term(flag: str, help: str) -> options.Decorator:
    return click.option(flag, metavar="TERM", multiple=True, callback=_checked, help=help)


def _listed(title: str, items: list[str]) -> None:
    """Prints short items side by side. None is broken over two lines, so that each can be searched for."""
    lines: list[str] = []
    for item in map(one_line, items):
        if lines and len(lines[-1]) + len(item) < WIDTH:
            lines[-1] += f" · {item}"
        else:
            lines.append(f"  {item}")
    if lines:
        say(f"\n{title}", bold=True)
        say("\n".join(lines))


def _print_task(part: Part) -> None:
    from trodden_runner.hub.options import audience_of

    publication = part.prepared.publication.value
    say(f"{publication.name}, for {audience_of(part.options).replace('its owner', 'you')}", bold=True)
    say("\n".join([publication.description] * bool(publication.description) + summary(publication.version, {})))
    if publication.repairs:
        say(f"Repairs: of step {', '.join(str(one.step) for one in publication.repairs)}")


def _print_changes(part: Part) -> None:
    from trodden_taskgraph.contract.describe import describe_constants

    prepared, names = part.prepared, part.prepared.names
    _listed(
        "Everyone's run must send these values. If one is yours alone, take it out with --remove:",
        describe_constants(prepared.publication.value.version),
    )
    if prepared.doubts_name:
        say("\nThe task's name is sent as it is. If it names a person, choose another with --as.", "yellow")
    # What was taken out is personal, so it is shown to a person and never to a log.
    if os.isatty(2):
        _listed("Taken out (--keep lets one through):", [f"{text} ({why})" for text, why in prepared.removals.items()])
        _listed("Now parameters:", [f"{{{name}}} for {text}" for name, text in names.lifted.items()])
    elif names.lifted:
        _listed("Now parameters, because they were personal:", [f"{{{name}}}" for name in names.lifted])
    _listed(
        "Renamed on the hub, because the name holds a personal word (--keep lets it through):",
        [f"{{{old}}} is {{{new}}}" for old, new in names.renamed.items()],
    )
    _listed(
        "Intranet addresses stay here, and whoever pulls gives their own (--keep HOST sends one):", [*part.left_open]
    )


def preview(parts: list[Part], every_word: bool) -> None:
    from trodden_taskgraph.sharing.page_texts import texts_of

    for part in parts:
        if len(parts) > 1:
            say("\nThe task itself:" if part is parts[-1] else "\nA task that it calls is published with it:", "yellow")
        _print_task(part)
        if every_word:
            texts = texts_of(part.prepared.publication.value)
            _listed("Every text that leaves (--dry-run prints the whole document):", texts)
        _print_changes(part)


@click.command()
@click.argument("name")
@click.option("--description", "-d", help="A description of the task, which is shown in search results.")
@click.option(
    "--visibility", type=click.Choice(["public", "team", "private"]), help="Who can see the task. [default: private]"
)
@click.option("--team", metavar="TEAM", help="Share the task with this team only.")
@click.option("--as", "as_name", metavar="NAME", help="Publish the task under this name.")
@click.option(
    "--replace",
    "replaces",
    is_flag=True,
    help="If you already have another task with this name on the hub, publish this as its next version.",
)
@click.option("--site", metavar="URL", help="Publish this URL in place of your own site's.")
@_term("--remove", "Also remove this text from the published task.")
@_term("--keep", "Keep this text, even if it looks like personal data or is an intranet host name.")
@options.second_look
@click.option("--dry-run", is_flag=True, help="Print exactly what would be sent, and send nothing.")
@remote.yes_option
def publish(
    name: str, as_name: str | None, replaces: bool, second_look: bool, dry_run: bool, yes: bool, **asked: Any
) -> None:
    """Publish a task on the hub as OWNER/NAME, with any tasks that it calls.

    Trodden removes personal data, shows you every text that would be sent, and asks you to confirm. Options that you
    leave out keep the values that they had when you last published the task.
    """
    from trodden_runner.hub.options import PublishOptions, audience_of
    from trodden_runner.publishing import Publisher, callers_cut_off
    from trodden_taskgraph.sharing.page_texts import texts_of

    with _wiring.open_home() as home:
        task = home.tasks.get(name)

        async def prepare(publisher: Publisher) -> list[Part]:
            chosen = await publisher.complete(task, PublishOptions(as_name, **asked))
            parts = await publisher.prepare(task, chosen)
            texts = [text for one in parts for text in texts_of(one.prepared.publication.value)]
            if second_look and (more := await run_second_look(texts)):
                parts = await publisher.prepare(task, replace(chosen, remove=[*chosen.remove, *more]))
            preview(parts, every_word=not dry_run)
            for caller in callers_cut_off(home, task, chosen):
                say(
                    f"\nYour task '{caller}' calls it. Those who cannot see this one cannot pull that either.", "yellow"
                )
            return parts

        async def send(hub: Hub) -> Listing:
            chosen = (await prepare(publisher := Publisher(home, hub, replaces)))[-1].options
            where = f"{hub.address.url} as {publisher.owner}/{chosen.name}"
            await remote.require_yes(f"\nSend this to {where}, for {audience_of(chosen)}?", yes)
            return await publisher.send()

        if dry_run:
            documents = [one.prepared.publication.value.data() for one in asyncio.run(prepare(Publisher(home)))]
            show(json.dumps(documents if len(documents) > 1 else documents[0], indent=2, ensure_ascii=False))
            return
        listing = remote.with_hub(send)
    say(f"\nThe hub has it, at version {listing.head}. It can be taken with `trodden pull {listing.name}`.", "green")
    if listing.visibility == "private":
        say("Only you can see it. To share it, publish it again with --visibility public or --team TEAM.", "yellow")
    show(listing.name)


@click.command()
@_term("--remove", "Always remove this text from what you share.")
@_term("--keep", "Never treat this text as personal data.")
@_term("--forget", "Delete the rule for this text.")
def terms(remove: list[str], keep: list[str], forget: list[str]) -> None:
    """List or change the words that Trodden always removes, or always keeps, when you share something."""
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
