"""`trodden mcp`."""

import asyncio
from datetime import timedelta
from pathlib import Path

import click

from trodden import _wiring
from trodden.cli import options


@click.command()
@click.argument("names", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Offer all the tasks that you have when the server starts.")
@click.option(
    "--allow",
    metavar="NAME",
    multiple=True,
    help="Offer this task, and let the agent make its changes on the site without asking you.",
)
@click.option(
    "--wait",
    metavar="TIME",
    callback=options.duration,
    help="Ask for approval and help in `trodden ui` instead of the agent's client, and wait this long.",
)
@click.option(
    "--downloads",
    type=click.Path(path_type=Path, file_okay=False),
    help="The folder for downloaded files. [default: your Downloads folder]",
)
def mcp(
    names: tuple[str, ...], every: bool, allow: tuple[str, ...], wait: timedelta | None, downloads: Path | None
) -> None:
    """Let an AI agent run the named tasks as tools.

    This starts a Model Context Protocol (MCP) server on standard input and output.
    """
    from platformdirs import user_downloads_path

    from trodden.mcp.server import ServerOptions, serve
    from trodden.mcp.tools import TaskTool

    if not (names or every or allow):
        raise click.UsageError("Name the tasks that the agent may run, or give --all. `trodden list` shows them.")
    with _wiring.open_home() as home:
        for name in (*names, *allow):
            TaskTool.of(home, name)
        tasks = list(dict.fromkeys([*names, *allow, *(home.tasks.names() if every else ())]))
        seconds = None if wait is None else wait.total_seconds()
        asyncio.run(serve(home, ServerOptions(tasks, allow, seconds, (downloads or user_downloads_path()).absolute())))
