"""Adds a schedule, and makes its occurrences as they fall due."""

from collections.abc import Set
from dataclasses import asdict, replace
from datetime import date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from trodden_runner.batch.job_options import JobOptions
from trodden_runner.batch.running import Batch
from trodden_runner.runs import values
from trodden_runner.runs.plan import set_up
from trodden_runner.runs.request import Request
from trodden_runner.schedule import calendar
from trodden_taskgraph.contract.held import check_confirmed
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.store.history.schedules import Occurrence, Schedule
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.tasks import Task
from trodden_taskgraph.text import dates

MOST_MISSED = 100  # that are caught up; a summary says if there were more


def day_of(schedule: Schedule, due: datetime) -> date:
    """What `today` means to that occurrence, however late it runs."""
    return due.astimezone(ZoneInfo(schedule.zone)).date()


def orders_of(schedule: Schedule, due: datetime) -> JobOptions:
    return JobOptions(**schedule.orders["run"]).on(day_of(schedule, due))


def _check_values(task: Task, orders: JobOptions, today: date, optional: Set[str]) -> dict[str, str]:
    """Checks the values, and returns them as they are to be stored: a file by its absolute path."""
    values.check_names(task.name, task.version, orders.params)
    kept, unused = dict(orders.params), values.unused_parameters(task.version, task.run_defaults | orders.params)
    for parameter in task.version.parameters:
        name = parameter.name
        if name in kept and parameter.kind == "secret":
            raise BadInput(f"A schedule stores no secret. Keep it with `trodden secret set {task.name} {name}`.")
        if name in kept:
            prepared = values.prepared(parameter, kept[name], today)
            kept |= {name: prepared} if parameter.kind == "file" else {}
        elif orders.rows or name in unused or parameter.kind == "secret" or parameter.fresh:
            continue
        elif parameter.kind == "date":
            example = "today" if "d" in "".join(parameter.written) else "last-month"
            raise BadInput(f"'{task.name}' needs a date for '{name}'. Give one such as --param {name}={example}.")
        elif name not in task.run_defaults and name not in optional:
            raise BadInput(f"'{task.name}' needs a value for '{name}'. Give one with --param {name}=VALUE.")
    return kept


def add(home: Home, schedule: Schedule, orders: JobOptions, missed: str) -> Schedule:
    """Stores the schedule. Whatever would fail later, with nobody there, is refused now."""
    task = home.tasks.get(schedule.task)
    check_confirmed(task.name, task.version, "scheduled")
    today = day_of(schedule, calendar.next_due(schedule, schedule.since) or schedule.since)
    labels, save_as = {"row": ""} if orders.rows else {}, orders.on(today).save_as
    setup = set_up(home, Request(task.name, sites=orders.sites, profile=orders.profile, save_as=save_as, labels=labels))
    orders = replace(orders, params=_check_values(task, orders, today, setup.profile.optional))
    first = orders.on(today)
    first.check_output(home, task.name)
    if first.rows and Path(first.rows).exists():
        Batch(home, Request(task.name, **first.request(), today=today), first.plan(), bool(first.cdp))
    schedule = replace(schedule, task=task.name, orders={"run": asdict(orders), "missed": missed})
    home.schedules.add(schedule, task.id)
    return schedule


def _job(schedule: Schedule, due: datetime) -> object:
    """The same for two occurrences that would do the same. Where files are put makes no other job."""
    orders, today = orders_of(schedule, due), day_of(schedule, due)
    return orders.rows, orders.batch, [dates.asked_for(value, today) for value in orders.params.values()]


def fall_due(home: Home, schedule: Schedule, now: datetime) -> None:
    if schedule.paused or not (dues := calendar.fallen_due(schedule, now, MOST_MISSED + 1)):
        return
    dropped, dues, missed = dues[:-MOST_MISSED], dues[-MOST_MISSED:], schedule.orders["missed"]
    jobs = [due if missed == "each" else None if missed == "last" else _job(schedule, due) for due in dues]
    kept = [due for place, due in enumerate(dues) if jobs[place] not in jobs[place + 1 :]]
    made = [Occurrence(schedule.name, due) for due in kept]
    if passed := [*dropped, *(due for due in dues if due not in kept)]:
        count = f"{len(passed)}{' or more' * bool(dropped)}"
        why = f"{count} missed run{'s' * (len(passed) > 1)}, for which a later one stands"
        made.append(Occurrence(schedule.name, passed[-1], "merged", lines=[why], told=False))
    home.schedules.fall_due(schedule, made, dues[-1])
