"""What is said about the commands as a whole: the job that each belongs to in --help, and the extras that it needs."""

from collections.abc import Iterator
from functools import wraps
from inspect import cleandoc
from typing import Any

import click

from trodden_taskgraph import extras
from trodden_taskgraph.extras import Extra

JOBS = {
    "Get started": "demo ui doctor",
    "Teach a task": "record import teachings workflows",
    "Run tasks": "run schedule settle watch test mcp predictor",
    "Look after your tasks": "list search show edit compose history rollback export delete",
    "Log in to sites": "login logout profiles secret",
    "Share your tasks": "publish scrub terms repairs versions audit erase",
    "Use shared tasks": "pull sync sharing health fork flag",
    "Accounts and hubs": "account team hub",
}

# A group's name stands for all of its commands. Where only an option or a setting needs an extra, its own code asks.
_USE_A_HUB = "publish repairs versions audit erase pull sync health fork flag account team"
NEEDS: dict[str, tuple[Extra, ...]] = {
    **dict.fromkeys((*_USE_A_HUB.split(), "scrub", "predictor share", "predictor pull"), ("sharing",)),
    **dict.fromkeys(("predictor train", "predictor evaluate"), ("ml",)),
    **dict.fromkeys(("hub worker", "hub beat"), ("server",)),
    "hub": ("ml", "sharing"),
    "mcp": ("mcp",),
}


class GroupedByJob(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for job, names in JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(one.ljust(width), self.commands[one].short_help or "") for one in names.split()])


def walk(group: click.Group, prefix: str = "") -> Iterator[tuple[str, click.Command]]:
    """Yields every command and group below this one, with a path such as 'hub serve'."""
    for name, command in group.commands.items():
        yield prefix + name, command
        if isinstance(command, click.Group):
            yield from walk(command, f"{prefix}{name} ")


def complete(root: click.Group) -> None:
    """Gives each command its whole first sentence as a summary, which Click would cut off, and its check for extras."""
    for path, command in walk(root):
        paragraph = " ".join(cleandoc(command.help or "").partition("\n\n")[0].split())
        command.short_help = paragraph.partition(". ")[0].removesuffix(".") + "."
        if not isinstance(command, click.Group) and (needed := NEEDS.get(path) or NEEDS.get(path.split()[0])):
            _require_first(path, command, needed)


def _require_first(path: str, command: click.Command, needed: tuple[Extra, ...]) -> None:
    """Wraps the callback, so that --help works without the extra."""
    callback = command.callback
    assert callback

    @wraps(callback)
    def checked(*args: Any, **options: Any) -> Any:
        extras.require(f"`trodden {path}`", *needed)
        return callback(*args, **options)

    command.callback = checked
