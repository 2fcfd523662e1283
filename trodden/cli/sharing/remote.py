"""What the commands that talk to a hub have in common."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

import click

from trodden import _wiring
from trodden.cli.console.output import say
from trodden.cli.console.terminal import Terminal
from trodden_taskgraph.errors import BadInput

if TYPE_CHECKING:
    from trodden_runner.hub.client import Hub
    from trodden_taskgraph.api.accounts import Token
    from trodden_taskgraph.api.crowd import Offer

NEEDS_PERSON = 3
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")


T = TypeVar("T")
WithId = TypeVar("WithId", "Offer", "Token")


def with_hub(work: Callable[[Hub], Awaitable[T]]) -> T:
    from trodden_runner.hub.client import Hub

    async def run() -> T:
        async with Hub.configured() as hub:
            return await work(hub)

    return asyncio.run(run())


def shared_name(name: str) -> str:
    """Returns the hub's OWNER/NAME for `name`, which is either that or the name of a task that was published."""
    if "/" in name:
        return name
    with _wiring.open_home() as home:
        if link := home.links.get(home.tasks.get(name).id):
            return link.name
    raise BadInput(f"'{name}' is not on a hub. Publish it with `trodden publish {name}`, or give OWNER/NAME.")


async def require_yes(question: str, yes: bool) -> None:
    """Ends the command unless the user says yes."""
    if yes:
        return
    if not Terminal().present:
        say("This needs your yes, and there is no terminal to ask in. Run it in one, or add --yes.", "red")
        raise click.exceptions.Exit(NEEDS_PERSON)
    if not await Terminal().confirm(question):
        say("Nothing was done.")
        raise click.exceptions.Exit(1)


def by_id(items: Sequence[WithId], start: str, lister: str) -> WithId:
    found = {one.id: one for one in items if start and one.id.startswith(start.lower())}
    if len(found) != 1:
        raise BadInput(f"{'Several ids begin' if found else 'No id begins'} with '{start}'. `{lister}` lists them.")
    return found.popitem()[1]
