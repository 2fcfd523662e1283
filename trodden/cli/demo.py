"""`trodden demo`."""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from trodden.cli import ui
from trodden.cli.output import say
from trodden.cli.terminal import Terminal


@click.command()
@click.option("--headed", is_flag=True, help="Watch it in a browser window.")
@click.option("--ui/--no-ui", "dashboard", default=None, help="End in the dashboard. [default: ask, in a terminal]")
def demo(headed: bool, dashboard: bool | None) -> None:
    """See a task taught, repaired and shared, on a bundled site and hub. Your own tasks are not touched."""
    from trodden.cli.story import ADA, tell
    from trodden.demo.community import Community
    from trodden.demo.town import Town

    with Town() as town, TemporaryDirectory(prefix="trodden-demo-") as folder, Community(Path(folder)) as community:
        ada = asyncio.run(tell(town, community, Path(folder), headed))
        if dashboard or (dashboard is None and asyncio.run(Terminal().confirm("\nOpen the dashboard on these runs?"))):
            say(f"\nThe town is at {town.url}, where Ada's password is {ADA.password}.")
            say(f"The hub's own site is at {community.url}, where her token is {ada.address.token}.")
            ui.serve(ada.home, ada.address, 0, opens=True)
        elif dashboard is None:
            say("\nTo see these runs in the dashboard: trodden demo --ui")
    say("Now teach a task of your own: trodden ui, or trodden record URL --name NAME")
