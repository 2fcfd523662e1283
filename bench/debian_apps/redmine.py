"""Redmine: its database, its tasks and its cases."""

import csv
import json
import re
from datetime import date, timedelta

from bench.debian_apps.harness import Case, Failed, SqliteSite, State, Task, User, Values, in_other_languages

TICKETS = """
select i.id, subject, t.name as tracker, s.name as status, due_date as due,
    json_array(i.description, priority_id, assigned_to_id, start_date, done_ratio, is_private) as rest,
    (select group_concat(notes, ' | ') from journals where journalized_id = i.id and notes != '') as notes
from issues i join trackers t on t.id = tracker_id join issue_statuses s on s.id = status_id
"""
LAST_SEEDED = 345
REFUSAL = "Due date must be greater than start date"
PAST = "2020-01-15"


class Redmine(SqliteSite):
    name = "redmine"
    packages = "redmine redmine-sqlite puma"
    needs = ("/usr/share/redmine/config.ru", "/usr/bin/puma")

    def state(self) -> State:
        # A new ticket's other fields are Redmine's own defaults.
        return {
            f"ticket {ticket['id']} {name}": value
            for ticket in self.rows(TICKETS)
            for name, value in ticket.items()
            if value and name != "id" and (name != "rest" or ticket["id"] <= LAST_SEEDED)
        }


def _in_days(days: int) -> str:
    return str(date.today() + timedelta(days))


def _noted(before: State, values: Values) -> State:
    name = f"ticket {values['ticket']} notes"
    return {name: " | ".join(filter(None, (before.get(name), values["note"])))}


def _created(_: State, values: Values) -> State:
    return {f"ticket {LAST_SEEDED + 1} {name}": values[name] for name in ("subject", "tracker", "status", "due")}


LOG_IN = """
page.goto('$site/login')
page.get_by_label('Login').fill('admin')
page.get_by_label('Password').fill('$password')
page.get_by_role('button', name='Login').click()
"""
EDIT = """
page.goto('$site/issues/$ticket')
page.get_by_role('link', name='Edit', exact=True).first.click()
"""
CLOSE = Task(
    "close",
    LOG_IN + EDIT + """
page.get_by_label('Status').select_option(label='Closed')
page.wait_for_timeout(700)
page.locator('#issue_notes').fill('$note')
page.get_by_role('button', name='Submit').click()
""",
    {"ticket": "101", "note": "Replaced the roller."},
    lambda before, values: _noted(before, values) | {f"ticket {values['ticket']} status": "Closed"},
)  # fmt: skip
NOTE = Task(
    "note",
    LOG_IN + EDIT + """
page.locator('#issue_notes').fill('$note')
page.get_by_role('button', name='Submit').click()
""",
    {"ticket": "101", "note": "Called the customer."},
    _noted,
)  # fmt: skip
NEW = Task(
    "new",
    LOG_IN + """
page.goto('$site/projects/desk/issues/new')
page.get_by_label('Tracker').select_option(label='$tracker')
page.wait_for_timeout(700)
page.get_by_label('Subject').fill('$subject')
page.get_by_label('Status').select_option(label='$status')
page.wait_for_timeout(700)
page.get_by_label('Due date').fill('$due')
page.get_by_role('button', name='Create', exact=True).click()
""",
    {"tracker": "Support", "subject": "Door bell is silent", "status": "In Progress", "due": _in_days(30)},
    _created,
)  # fmt: skip
RENAME = Task(
    "rename",
    LOG_IN + """
page.get_by_role('link', name='Projects', exact=True).click()
page.get_by_role('link', name='Help desk').last.click()
page.get_by_role('link', name='Issues', exact=True).click()
page.get_by_role('link', name='$ticket', exact=True).click()
page.get_by_role('link', name='Edit', exact=True).first.click()
page.get_by_label('Subject').fill('$subject')
page.get_by_role('button', name='Submit').click()
""",
    {"ticket": "101", "subject": "Printer tears paper"},
    lambda _, values: {f"ticket {values['ticket']} subject": values["subject"]},
)  # fmt: skip
LIST = Task(
    "list",
    LOG_IN + """
page.goto('$site/projects/desk/issues')
tickets = read_table(page.locator('table.issues'))
""",
    {},
    lambda *_: {},
)  # fmt: skip
ANOTHER = {"tracker": "Feature", "subject": "Dark theme", "status": "Feedback", "due": _in_days(45)}


def _note_twice(user: User) -> None:
    user.must_do(ticket="102", note="Asked for the log file.")
    user.must_do(ticket="102", note="The log shows a full disk.")


def _refused(user: User) -> None:
    run = user.run(ANOTHER | {"due": PAST})
    if run.changes or run.exit_status == 0:
        raise Failed("WRONG", str(run))
    if run.error.get("kind") != "site-refused" or REFUSAL not in json.dumps(run.error):
        raise Failed("missed", f"not reported as refused with '{REFUSAL}': {run}")


def _dropdowns(user: User) -> None:
    steps = re.findall(r"(?m)^\W*\d+\b.*", user.command("show", NEW.name).stdout)
    commits = [" ".join(step.split()) for step in steps if re.search(r"(?i)\bcommit\b", step)]
    if len(commits) != 1 or "Create" not in commits[0]:
        raise Failed("missed", f"only Create should be marked as a commit, and these are: {commits}")


def _every_page(user: User) -> None:
    assert isinstance(user.site, Redmine)
    wanted = sorted(one["subject"] for one in user.site.rows(TICKETS))
    if (first := user.run({})).result.get("lists", {}).get("tickets", {}).get("total") != len(wanted):
        raise Failed("missed" if first.exit_status else "WRONG", f"one page did not say that there are more: {first}")
    user.command("edit", LIST.name, "--every-page", "6")
    if (run := user.run({})).exit_status:
        raise Failed("missed", str(run))
    if (read := sorted(one["Subject"] for one in run.result["outputs"]["tickets"])) != wanted:
        raise Failed("WRONG", f"it read {len(read)} of {len(wanted)} rows")


def _batch(user: User) -> None:
    rows, file = [ANOTHER, ANOTHER | {"subject": "Overdue at birth", "due": PAST}], user.folder / "rows.csv"
    with file.open("w", newline="", encoding="utf-8") as out:
        csv.writer(out).writerows([ANOTHER, *(row.values() for row in rows)])
    run = user.run({}, "--rows", str(file))
    if "rows" not in run.result:
        raise Failed("broken", f"the batch gave no rows: {run}")
    statuses = [row["status"] for row in run.result["rows"]]
    wanted = _created({}, ANOTHER) if statuses[0] == "done" or run.changes else {}
    if run.changes != wanted or statuses[1] == "done":
        raise Failed("WRONG", f"the rows are {statuses}: {run}")
    if statuses != ["done", "failed"]:
        raise Failed("missed", f"the rows are {statuses}, and should be done and failed")


CASES = (
    Case("close-support", CLOSE, lambda user: user.must_do(ticket="102", note="Updated the driver.")),
    Case("close-bug", CLOSE, lambda user: user.must_do(ticket="117", note="Fixed in 2.4.1.")),
    Case("close-fees-in-description", CLOSE, lambda user: user.must_do(ticket="238", note="Paid back.")),
    Case("close-fees-in-comment", CLOSE, lambda user: user.must_do(ticket="345", note="Shipped today.")),
    Case("close-dry-run", CLOSE, lambda user: user.must_dry_run(ticket="102", note="Only looking.")),
    Case("every-page", LIST, _every_page),
    Case("note-twice", NOTE, _note_twice),
    Case("new", NEW, lambda user: user.must_do(**ANOTHER)),
    Case("new-refused", NEW, _refused),
    Case("new-dropdowns", NEW, _dropdowns),
    Case("new-batch", NEW, _batch),
    Case("new-dry-run", NEW, lambda user: user.must_dry_run(**ANOTHER)),
    *in_other_languages(NEW, **ANOTHER),
    *in_other_languages(RENAME, ticket="117", subject="Till restarts"),
    *in_other_languages(CLOSE, ticket="102", note="Updated the driver."),
)
