"""`trodden account` and `trodden team`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from trodden.cli.console.output import say, show, table, when
from trodden.cli.sharing import remote

if TYPE_CHECKING:
    from trodden_runner.hub.client import Hub


@click.group()
def account() -> None:
    """Manage your account on a hub, and its access tokens."""


@account.command()
@click.argument("name")
@click.option(
    "--invitation",
    metavar="CODE",
    help="The invitation code from the hub's operator. It is needed unless sign-up is open.",
)
def join(name: str, invitation: str | None) -> None:
    """Create an account on the hub, and print its access token.

    Set TRODDEN_TOKEN to the token. The hub cannot show it again.
    """
    from dataclasses import replace

    from trodden_runner.hub.client import Hub

    async def work(hub: Hub) -> str:
        async with Hub(replace(hub.address, token="")) as anonymous:
            return (await anonymous.sign_up(name, invitation)).token

    show(remote.with_hub(work))
    say("Set TRODDEN_TOKEN to that. The hub keeps only its hash, and cannot tell it again.")


@account.command("show")
def show_() -> None:
    """Show the account that TRODDEN_TOKEN belongs to."""
    profile = remote.with_hub(lambda hub: hub.profile())
    show(profile.name)
    say("Your runs confirm repairs." if profile.trusted else "Your runs confirm repairs once the operator trusts you.")


@account.command()
def tokens() -> None:
    """List your access tokens."""
    found = remote.with_hub(lambda hub: hub.tokens())
    table(("ID", "MADE", "LABEL"), [(one.id[:8], when(one.created_at), one.label) for one in found])


@account.command("new-token")
@click.argument("label", default="")
def new_token(label: str) -> None:
    """Create another access token, and print it. LABEL is a note for you, such as the name of a machine."""
    show(remote.with_hub(lambda hub: hub.issue_token(label)).token)


@account.command()
@click.argument("start", metavar="ID")
def revoke(start: str) -> None:
    """Revoke an access token immediately. `trodden account tokens` lists the IDs."""

    async def work(hub: Hub) -> None:
        await hub.revoke_token(remote.by_id(await hub.tokens(), start, "trodden account tokens"))

    remote.with_hub(work)
    say("Revoked.", "green")


@click.group()
def team() -> None:
    """Manage teams on a hub. A task that is shared with a team is visible only to its members."""


@team.command("list")
def list_() -> None:
    """List your teams."""
    found = remote.with_hub(lambda hub: hub.teams())
    table(("TEAM", "OWNER", "MEMBERS"), [(one.name, one.owner, ", ".join(one.members)) for one in found])


@team.command()
@click.argument("name", metavar="TEAM")
def create(name: str) -> None:
    """Create a team that you own."""
    remote.with_hub(lambda hub: hub.create_team(name))
    say(
        f"Created the team '{name}'. Add a member with `trodden team add {name} ACCOUNT`, "
        f"and share with `trodden publish TASK --team {name}`.",
        "green",
    )


@team.command()
@click.argument("name", metavar="TEAM")
@click.argument("member", metavar="ACCOUNT")
def add(name: str, member: str) -> None:
    """Add an account to a team that you own."""
    remote.with_hub(lambda hub: hub.set_member(name, member, True))
    say(f"Added {member} to {name}.", "green")


@team.command()
@click.argument("name", metavar="TEAM")
@click.argument("member", metavar="ACCOUNT")
def remove(name: str, member: str) -> None:
    """Remove an account from a team. You can remove anyone from your own team, and yourself from any other."""
    remote.with_hub(lambda hub: hub.set_member(name, member, False))
    say(f"Removed {member} from {name}.", "green")
