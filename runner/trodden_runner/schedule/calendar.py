"""Computes when a schedule is due. Its rule is stored as a cron expression with a time zone."""

import re
from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.store.history.schedules import Schedule

WEEKDAYS = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")
SHORTEST_MONTH = 28


def _time(text: str) -> str:
    said = re.fullmatch(r"(\d\d?)(?:[:.](\d\d))? ?([ap]m)?", text.strip().lower())
    if not said or int(said[1]) > (12 if said[3] else 23) or int(said[2] or 0) > 59:
        raise BadInput(f"--at {text} is no time of day. Write it like 07:30.")
    hour = int(said[1]) % 12 + 12 * (said[3] == "pm") if said[3] else int(said[1])
    return f"{int(said[2] or 0)} {hour}"


def _weekday(text: str) -> str:
    if len(days := [str(n) for n, day in enumerate(WEEKDAYS) if day.startswith(text)]) != 1:
        raise BadInput(f"--on {text} is no day of the week. Write it like monday, or mon,thu.")
    return days[0]


def _day_of_month(text: str) -> str:
    if text == "last":
        return "L"
    if not (said := re.fullmatch(r"(\d\d?)(st|nd|rd|th|\.)?", text)) or not 1 <= int(said[1]) <= SHORTEST_MONTH:
        raise BadInput(f"--on {text} is not a day that every month has. Give 1 to {SHORTEST_MONTH}, or 'last'.")
    return str(int(said[1]))


def rule(every: str, on: str, at: str) -> str:
    days = [one.strip() for one in on.lower().split(",") if one.strip()]
    if every == "month":
        return f"{_time(at)} {','.join(map(_day_of_month, days)) or 1} * *"
    if every == "week":
        return f"{_time(at)} * * {','.join(map(_weekday, days)) or 1}"
    if days:
        raise BadInput("--on goes with --every week or --every month.")
    return f"{_time(at)} * * {'1-5' if every == 'weekday' else '*'}"


def checked(cron: str) -> str:
    try:
        if len(cron.split()) == 5 and next(CronSim(cron, datetime.now(UTC)), None):
            return " ".join(cron.split())
        why = "it needs five fields, and a day that comes"
    except CronSimError as error:
        why = str(error).lower()
    raise BadInput(f"--cron '{cron}' cannot be used: {why}. Write it like '30 7 1 * *'.")


def in_words(schedule: Schedule) -> str:
    said = re.sub(r"\b(of|in) every month", "of each month", CronSim(schedule.cron, schedule.since).explain())
    return f"{said[0].lower()}{said[1:]}, {schedule.zone}"


def next_due(schedule: Schedule, now: datetime) -> datetime | None:
    return next(CronSim(schedule.cron, max(now, schedule.since).astimezone(ZoneInfo(schedule.zone))), None)


def fallen_due(schedule: Schedule, now: datetime, most: int) -> list[datetime]:
    """Returns the latest `most` times that have come due since the schedule was last checked, oldest first."""
    backwards = CronSim(schedule.cron, (now + timedelta(seconds=1)).astimezone(ZoneInfo(schedule.zone)), reverse=True)
    # Compare in UTC, since local times of one zone compare as if clocks were never put back.
    moments = (one.astimezone(UTC) for one in backwards)
    return list(islice(takewhile(lambda one: one > schedule.since, (one for one in moments if one <= now)), most))[::-1]
