"""`trodden schedule`."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import click

from trodden import _wiring
from trodden.cli import options
from trodden.cli.console.output import print_json, say, show, table, when
from trodden.cli.running import run_options
from trodden.cli.running.run import EXIT
from trodden_taskgraph import settings

if TYPE_CHECKING:
    from trodden_runner.schedule.summary import Summary
    from trodden_taskgraph.store.history.schedules import Occurrence

NONE_YET = "There are no schedules yet. Add one with `trodden schedule add TASK --every month`."


@click.group()
def schedule() -> None:
    """Run tasks on a calendar, commits included, and get one summary."""


@schedule.command()
@click.argument("task")
@click.option("--name", "-n", help="The schedule's name. [default: the task's]")
@click.option("--every", type=click.Choice(["day", "weekday", "week", "month"]), help="How often.")
@click.option(
    "--on", metavar="DAYS", default="", help="Of the week (mon,thu) or month (1,15,last). [default: the first]"
)
@click.option("--at", metavar="TIME", help="The time of day. [default: 07:00]")
@click.option("--cron", metavar="RULE", help="Five cron fields, instead of --every.")
@click.option("--zone", metavar="ZONE", help="Such as Europe/Berlin. [default: this machine's]")
@click.option(
    "--missed",
    type=click.Choice(["distinct", "each", "last"]),
    default="distinct",
    show_default=True,
    help="Which missed runs to catch up: those whose dates differ, all, or the last.",
)
@options.param("A value for each run. A date counts from the day that the run is due, as in month=last-month.")
@run_options.order_options
def add(
    task: str,
    name: str | None,
    every: str | None,
    on: str,
    at: str | None,
    cron: str | None,
    zone: str | None,
    missed: str,
    **given: Any,
) -> None:
    """Put a task on the calendar. `trodden schedule run` then runs it."""
    from tzlocal import get_localzone_name

    from trodden_runner.browser.preferences import zone_named
    from trodden_runner.schedule import calendar, planning
    from trodden_taskgraph.format.taskfile import check_name, short_name
    from trodden_taskgraph.store.history.schedules import Schedule

    if bool(every) == bool(cron) or (cron and (on or at)):
        raise click.UsageError("Give either --every, perhaps with --on and --at, or else --cron.")
    check_name(name := name or short_name(task))
    rule = calendar.checked(cron) if cron else calendar.rule(every or "", on, at or "07:00")
    key, now = zone_named(zone or get_localzone_name() or "UTC").key, datetime.now(UTC)
    with _wiring.open_home() as home:
        added = planning.add(home, Schedule(name, task, rule, key, {}, now), run_options.take(given), missed)
        served = home.is_held("scheduler")
    say(f"'{name}' runs {calendar.in_words(added)}. The first time is {when(calendar.next_due(added, now))}.", "green")
    if not served:
        say("Keep `trodden schedule run` going, or have your system start `trodden schedule run --once` now and then.")


@schedule.command("list")
def list_() -> None:
    """List the schedules, with their next and last runs."""
    from trodden_runner.schedule import calendar

    rows, now = [], datetime.now(UTC)
    with _wiring.open_home() as home:
        for one in home.schedules.all():
            last = [f"{when(run.due)} {run.status}" for run in home.schedules.occurrences(most=1, schedule=one.name)]
            due = calendar.next_due(one, one.since)
            next_ = "paused" if one.paused else when(due) + " (overdue)" * bool(due and due < now)
            rows.append((one.name, one.task, calendar.in_words(one), next_, "".join(last) or "never"))
    table(("NAME", "TASK", "WHEN", "NEXT", "LAST"), rows) if rows else say(NONE_YET)


@schedule.command()
@click.argument("name")
def remove(name: str) -> None:
    """Take a schedule off the calendar. Its task stays."""
    with _wiring.open_home() as home:
        home.schedules.remove(home.schedules.get(name).name)
    say(f"Removed the schedule '{name}'.", "green")


@schedule.command()
@click.argument("name")
def pause(name: str) -> None:
    """Run a schedule no more until it is resumed."""
    with _wiring.open_home() as home:
        home.schedules.pause(home.schedules.get(name).name)
    say(f"Paused the schedule '{name}'.", "green")


@schedule.command()
@click.argument("name")
def resume(name: str) -> None:
    """Go on with a paused schedule. What fell into the pause is not caught up."""
    with _wiring.open_home() as home:
        home.schedules.resume(home.schedules.get(name).name, datetime.now(UTC))
    say(f"The schedule '{name}' runs again.", "green")


def _starting(occurrence: Occurrence) -> None:
    say(f"Running {occurrence.schedule}, due {when(occurrence.due)}" + ", once more" * bool(occurrence.tries))


def _show(summary: Summary) -> None:
    show(summary.title, bold=True)
    show(summary.text(details=True))


@schedule.command()
@click.option("--once", is_flag=True, help="Run what is due, and end. Exit 1 if any failed, else 3 if any needs you.")
@options.alerts
@click.option("--json", "as_json", is_flag=True, help="With --once, print the summary as one JSON object.")
def run(once: bool, alerts: tuple[str, ...], as_json: bool) -> int:
    """Run each schedule as it falls due, and catch up on what was missed."""
    from trodden_runner.schedule.scheduler import Scheduler

    if as_json and not once:
        raise click.UsageError("--json goes with --once.")
    with _wiring.open_home() as home:
        scheduler = Scheduler(home, [*alerts, *settings.get("alerts").split()], starting=_starting)
        if not home.schedules.all():
            say(NONE_YET)
        if not once:
            say("Waiting for schedules to fall due. Ctrl-C stops it.")
            with suppress(KeyboardInterrupt):  # which is how a service is stopped
                asyncio.run(scheduler.forever(_show))
            return 0
        summary = asyncio.run(scheduler.once())
    if as_json:
        runs = [
            {"schedule": one.schedule, "due": one.due.isoformat(), "status": one.status, "lines": one.lines}
            for one in summary.occurrences
        ]
        print_json({"status": summary.status, "runs": runs})
    else:
        _show(summary) if summary.occurrences else say("Nothing is due.")
    return EXIT[summary.status]


@schedule.command()
@click.argument("name")
@click.option("--again", is_flag=True, help="Send the commit although its result is unknown.")
@click.option("--resume", is_flag=True, help="Go on after its last commit.")
@run_options.row_answers
def retry(name: str, **allowed: Any) -> int:
    """Do a schedule's latest run that did not end well, with the dates that it had."""
    from trodden_runner.schedule.scheduler import RetryOptions, Scheduler

    with _wiring.open_home() as home:
        summary = asyncio.run(Scheduler(home, starting=_starting).retry(name, RetryOptions(**allowed)))
    _show(summary)
    return EXIT[summary.status]


@schedule.command()
@click.argument("name", required=False)
@click.option("--last", type=click.IntRange(1, 10_000), default=20, show_default=True, help="How many runs.")
def log(name: str | None, last: int) -> None:
    """Show the latest scheduled runs, with the details that a sent summary leaves out."""
    from trodden_runner.schedule.summary import Summary

    with _wiring.open_home() as home:
        same = {"schedule": home.schedules.get(name).name} if name else {}
        runs = home.schedules.occurrences(most=last, **same)
    show(Summary(runs).text(details=True)) if runs else say("Nothing has fallen due yet.")
