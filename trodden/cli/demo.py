"""`trodden demo`."""

import asyncio
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import click

from trodden import _wiring
from trodden.cli.console.output import say
from trodden.cli.console.terminal import Terminal
from trodden.cli.servers import ui
from trodden_taskgraph import extras
from trodden_taskgraph.errors import BadInput

if TYPE_CHECKING:
    from trodden.demo.community import Member


def _serve_town(release: int, port: int) -> None:
    from trodden.demo.town import ACCOUNTS, Town

    with ExitStack() as stack, suppress(KeyboardInterrupt):
        try:
            town = stack.enter_context(Town(port))
        except OSError as error:
            raise BadInput(f"The town cannot use port {port}: {error.strerror}. Choose another --port.") from None
        town.release = release
        for one in ACCOUNTS:
            say(f"{one.email}, password {one.password}, has permits {', '.join(its.number for its in one.permits)}")
        say(f"The town is at {town.url}/login, in look {release}. Ctrl-C stops it.")
        threading.Event().wait()


def _start_hub(stack: ExitStack, folder: Path) -> tuple["Member", ...]:
    from trodden.demo.community import Community

    community = stack.enter_context(Community(folder))
    return tuple(map(community.join, ("ada", "ben", "cleo")))


@click.command()
@click.option("--headed", is_flag=True, help="Watch it in a browser window.")
@click.option("--ui/--no-ui", "dashboard", default=None, help="End in the dashboard. [default: ask, in a terminal]")
@click.option("--town", "release", type=click.IntRange(1, 3), help="Only serve the demo's site, in its look 1, 2 or 3.")
@click.option("--port", type=click.IntRange(0, 65535), default=8740, show_default=True, help="For --town.")
def demo(headed: bool, dashboard: bool | None, release: int | None, port: int) -> None:
    """See a task taught, repaired and shared, on a bundled site and hub. Your own tasks are not touched."""
    if release:
        return _serve_town(release, port)
    from trodden.cli.demo_tour import ADA, give_tour
    from trodden.demo.town import Town
    from trodden.demo.user import User

    if lack := extras.advice("The second half, which shares the task and its repairs,", "ml", "sharing"):
        say(f"This is the first half of the demo. {lack}", "yellow")
    with Town() as town, TemporaryDirectory(prefix="trodden-demo-") as scratch, ExitStack() as stack:
        folder = Path(scratch)
        members = () if lack else _start_hub(stack, folder)
        ada = members[0] if members else User("ada", stack.enter_context(_wiring.open_home(folder / "ada")), None)
        asyncio.run(give_tour(town, ada, members, folder, headed))
        if lack:
            say(f"\n{lack}", "yellow")
        if dashboard or (dashboard is None and asyncio.run(Terminal().confirm("\nOpen the dashboard on these runs?"))):
            say(f"\nThe town is at {town.url}, where Ada's password is {ADA.password}.")
            if ada.address:
                say(f"The hub's own site is at {ada.address.url}, where her token is {ada.address.token}.")
            ui.serve(ada.home, ada.address, 0, opens=True)
        elif dashboard is None:
            say("\nTo see these runs in the dashboard: trodden demo --ui")
    say("Now teach a task of your own: trodden ui, or trodden record URL --name NAME")
    return None
