from datetime import UTC, datetime

import pytest

from trodden_runner.schedule import calendar
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.store.history.schedules import Schedule


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def dues(rule, since, *looks):
    found = []
    for now in looks:
        schedule = Schedule("s", "task", rule, "Europe/Berlin", {}, found[-1] if found else at(since))
        found += calendar.fallen_due(schedule, at(now), 10)
    return [f"{one:%m-%d %H:%M}" for one in found]


def test_the_last_day_of_each_month_in_local_time():
    rule = calendar.rule("month", "last", "7pm")
    assert dues(rule, "2028-01-31 18:00", "2028-03-31 17:00") == ["02-29 18:00", "03-31 17:00"]


def test_a_time_that_comes_twice_or_never_falls_due_once():
    rule, looks = calendar.rule("day", "", "02:30"), [f"{hour:02}:{minute}" for hour in range(4) for minute in (15, 45)]
    assert dues(rule, "2027-10-30 12:00", *(f"2027-10-31 {one}" for one in looks)) == ["10-31 00:30"]
    assert dues(rule, "2027-03-27 12:00", *(f"2027-03-28 {one}" for one in looks)) == ["03-28 01:00"]


def test_a_clock_that_is_put_back_repeats_nothing():
    looks = ("2027-01-02 08:00", "2027-01-01 08:00", "2027-01-02 09:00")
    assert dues(calendar.rule("day", "", "7"), "2027-01-01 12:00", *looks) == ["01-02 06:00"]


@pytest.mark.parametrize(
    ("said", "says"),
    [(("month", "31", "7"), "'last'"), (("week", "t", "7"), "like monday"), (("day", "", "24:00"), "time of day")],
)
def test_a_rule_in_doubt_is_refused(said, says):
    with pytest.raises(BadInput, match=says):
        calendar.rule(*said)


@pytest.mark.parametrize("cron", ["* * * *", "0 7 30 2 *", "* * * * * *", "61 * * * *"])
def test_so_is_a_bad_cron_line(cron):
    with pytest.raises(BadInput, match="cannot be used"):
        calendar.checked(cron)
