"""`trodden watch`."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable
from contextlib import nullcontext
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import click

from trodden import _wiring
from trodden.cli import options
from trodden.cli.console.output import one_line, print_json, sanitize, say, when
from trodden_taskgraph import settings
from trodden_taskgraph.errors import BadInput

if TYPE_CHECKING:
    from rich.table import Table

    from trodden_runner.watch.watcher import Plan, Status, Watcher

COLOURS = {"ok": "green", "repaired": "yellow", "broken": "red", "down": "red", "needs-person": "magenta"}
EXIT = {"broken": 1, "down": 1, "needs-person": 3}


def _line(status: Status) -> None:
    if status.doing == "with others":
        say(f"{status.name}: others are checking it")
    elif status.last and not status.doing:
        last = status.last
        say(one_line(f"{when(last.at)}  {last.state:<12}  {status.name}  {last.detail}").rstrip(), COLOURS[last.state])


def _table(watcher: Watcher) -> Table:
    from rich.table import Table
    from rich.text import Text

    table = Table("Task", "State", "Checked", "Next", "", box=None, header_style="bold")
    for one in list(watcher.statuses.values()):
        state = Text(one.last.state, COLOURS[one.last.state]) if one.last else Text("new", "dim")
        times = (one.last and one.last.at, one.due)
        checked, due = (moment.astimezone().strftime("%a %H:%M") if moment else "" for moment in times)
        detail = one_line(sanitize(one.last.detail if one.last else ""))
        table.add_row(Text(one.name), state, checked, Text(one.doing or due, "cyan" if one.doing else ""), Text(detail))
    return table


async def _watch(plan: Plan, once: bool) -> list[Status]:
    from rich.console import Console
    from rich.live import Live

    from trodden_runner.browser.pool import Browsers
    from trodden_runner.watch.watcher import Watcher

    live = os.isatty(2)
    show: Callable[[Status], None] = (lambda _: None) if live else _line
    with _wiring.open_home() as home, home.watching():
        if not (plan.names or home.tasks.names()):
            raise BadInput(
                "There is no task to watch. Teach one with `trodden record`, or take one with `trodden pull`."
            )
        async with Browsers(plan.jobs) as browsers:
            watcher = Watcher(home, browsers, plan, show)
            display = Live(console=Console(stderr=True), get_renderable=lambda: _table(watcher), refresh_per_second=2)
            with display if live else nullcontext():
                if once:
                    return await watcher.once()
                await watcher.forever()
    return []


def _result(status: Status) -> dict[str, Any]:
    if status.doing or status.last is None:
        return {"task": status.name, "state": "with-others", "detail": ""}
    return {"task": status.name, "state": status.last.state, "detail": status.last.detail}


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option(
    "--once", is_flag=True, help="Check each task once. Exit 1 if any is broken or down, else 3 if any needs you."
)
@click.option(
    "--every",
    default="1h",
    show_default=True,
    metavar="TIME",
    callback=options.duration,
    help="Between checks of a task.",
)
@click.option(
    "--recheck",
    default="15s",
    show_default=True,
    metavar="TIME",
    callback=options.duration,
    help="Before a failure is checked again.",
)
@click.option("--jobs", "-j", type=click.IntRange(1, 32), default=2, show_default=True, help="Checks at a time.")
@options.alerts
@click.option(
    "--leases/--no-leases",
    default=None,
    help="Leave shared tasks to others' watchers when the hub says so. [default: unless --once]",
)
@click.option("--json", "as_json", is_flag=True, help="With --once, print the results as one JSON object.")
def watch(
    names: tuple[str, ...],
    once: bool,
    every: timedelta,
    recheck: timedelta,
    jobs: int,
    alerts: tuple[str, ...],
    leases: bool | None,
    as_json: bool,
) -> int:
    """Check tasks on a schedule, repair them, and raise alerts. With no NAME, all of them.

    A check goes up to a task's first commit, and changes nothing on the site.
    """
    from trodden_runner.hub.transport import Address
    from trodden_runner.watch.watcher import Plan

    if as_json and not once:
        raise click.UsageError("--json goes with --once.")
    if every < timedelta(seconds=1):
        raise click.UsageError("--every must be a second or more.")
    channels = [*alerts, *settings.get("alerts").split()]
    leased = not once if leases is None else leases
    plan = Plan(names, every, jobs, recheck.total_seconds(), alerts=channels, leases=leased, hub=Address.configured())
    try:
        results = list(map(_result, asyncio.run(_watch(plan, once))))
    except KeyboardInterrupt:
        if once:
            raise
        return 0  # which is how a service is stopped
    status = min(filter(None, (EXIT.get(one["state"]) for one in results)), default=0)
    if as_json:
        print_json({"status": {0: "done", 1: "failed", 3: "needs-person"}[status], "tasks": results})
    return status
