"""`trodden ui`."""

import threading
import webbrowser
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from trodden import _wiring
from trodden.cli.console.output import say, show

if TYPE_CHECKING:
    from trodden_runner.hub.transport import Address
    from trodden_taskgraph.store.home import Home


def serve(home: "Home", hub: "Address | None", port: int, opens: bool) -> None:
    """Serves the dashboard until the user stops it."""
    from trodden_platform.dashboard.app import create_app
    from trodden_platform.dashboard.authentication import LaunchKey
    from trodden_platform.web import server
    from trodden_runner.browser.chromium import has_display

    key = LaunchKey()
    with suppress(KeyboardInterrupt), server.listen("127.0.0.1", port) as listener:
        app, address = create_app(home, key, hub), server.address(listener)
        say("The dashboard is at this address. Whoever has it can act as you, so keep it to yourself. Ctrl-C stops it.")
        show(f"{address}/?token={key.token}")
        if opens and has_display():
            threading.Thread(
                target=webbrowser.open, args=(f"{address}/?token={key.single_use_token()}",), daemon=True
            ).start()
        server.serve(app, listener)


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="The port to listen on. [default: any free port]"
)
@click.option("--no-browser", is_flag=True, help="Print the dashboard's URL, and do not open a browser.")
def ui(port: int, no_browser: bool) -> None:
    """Open the dashboard, where you teach, run and approve tasks. Only this machine can reach it."""
    from trodden_runner.hub.transport import Address

    hub = Address.configured()
    with _wiring.open_home() as home:
        serve(home, hub, port, not no_browser)
