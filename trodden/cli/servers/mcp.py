"""`trodden mcp`."""

import asyncio
from datetime import timedelta
from pathlib import Path

import click

from trodden import _wiring
from trodden.cli import options


@click.command()
@click.argument("names", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Offer every task that you have now.")
@click.option("--allow", metavar="NAME", multiple=True, help="Offer this task, and consent to all its commits now.")
@click.option(
    "--wait",
    metavar="TIME",
    callback=options.duration,
    help="Ask for consent and help in `trodden ui`, not through the client, and wait this long.",
)
@click.option("--downloads", type=click.Path(path_type=Path, file_okay=False), help="[default: your Downloads folder]")
def mcp(
    names: tuple[str, ...], every: bool, allow: tuple[str, ...], wait: timedelta | None, downloads: Path | None
) -> None:
    """Offer these tasks to an AI agent as tools, over MCP on standard input and output."""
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
