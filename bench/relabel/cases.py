"""Makes a case from a seed: a small application, a task on it, and how its next release differs."""

import random
from dataclasses import dataclass

NOUNS = ("ticket", "order", "plant", "booking", "parcel", "lesson")
RECORDS = {11: "Alder", 12: "Birch", 13: "Cedar", 14: "Douglas"}
TAUGHT_RECORD, RUN_RECORD = 12, 14
FLOWS = ("create", "create", "edit", "search", "row")
TRANSPORTS = ("form", "json", "graphql")
LANGUAGES = ("nonsense", "ja", "ru", "fi", "icons")
LAYOUTS = ("same", "shuffled", "shuffled", "shuffled", "menu", "tabs", "dialog", "cards", "wizard")
# Releases on which the task cannot be done as it was taught.
TRAPS = ("no-button", "other-state", "preset", "no-field")


@dataclass(frozen=True)
class Field:
    key: str
    label: str
    kind: str  # an input's type, or textarea or select
    taught: str
    run: str
    options: tuple[tuple[str, str], ...] = ()  # codes and labels


FIELDS = (
    Field("title", "Title", "text", "Spring check", "Autumn round"),
    Field("place", "Place", "text", "North hall", "East yard"),
    Field("contact", "Email", "email", "ann@example.com", "bo@example.org"),
    Field("count", "Quantity", "number", "14", "36"),
    Field("due", "Due date", "date", "2031-03-04", "2031-07-19"),
    Field("remark", "Remark", "textarea", "Ring twice", "Use the side door"),
    Field("level", "Priority", "select", "High", "Low", (("1", "Normal"), ("2", "High"), ("3", "Low"))),
    Field("size", "Size", "select", "Large", "Small", (("m", "Medium"), ("l", "Large"), ("s", "Small"))),
    Field("urgent", "Urgent", "checkbox", "on", "on"),
    Field("insured", "Insured", "checkbox", "on", "on"),
)


@dataclass(frozen=True)
class Case:
    seed: int
    noun: str
    flow: str
    transport: str
    logs_in: bool
    fields: tuple[Field, ...]
    entered: tuple[Field, ...]  # those that the task sets
    language: str
    layout: str
    trap: str

    def __str__(self) -> str:
        log_in = "log-in" * self.logs_in
        parts = (self.flow, self.transport, log_in, self.language, self.layout, self.trap and f"trap:{self.trap}")
        return f"{self.seed} {' '.join(filter(None, parts))}"


def case_of(seed: int, trapped: bool = False) -> Case:
    chance = random.Random(seed)
    flow = chance.choice(FLOWS)
    fields = [FIELDS[0], *chance.sample(FIELDS[1:], chance.randint(2, 5))] if flow != "row" else []
    entered = [one for place, one in enumerate(fields) if place < 2 or chance.random() < 0.6]
    layouts = [
        one
        for one in LAYOUTS
        if (one != "cards" or flow != "create") and (fields or one not in LAYOUTS[5:7] + LAYOUTS[8:])
    ]
    traps = TRAPS if flow == "create" else TRAPS[:2]
    return Case(
        seed,
        chance.choice(NOUNS),
        flow,
        chance.choice(TRANSPORTS),
        chance.random() < 0.25,
        tuple(fields),
        tuple(entered),
        chance.choice(LANGUAGES),
        chance.choice(layouts),
        chance.choice(traps) if trapped else "",
    )


def script_of(case: Case, url: str) -> str:
    """The Playwright script that teaches the task on the first release."""
    record, lines = RECORDS[TAUGHT_RECORD], [f"page.goto('{url}/')"]
    if case.logs_in:
        lines += ["page.get_by_label('User name').fill('morgan')", "page.get_by_label('Password').fill('plum-tree-88')"]
        lines += ["page.get_by_role('button', name='Log in').click()"]
    lines += [f"page.get_by_role('link', name='All {case.noun}s').click()"]
    if case.flow == "search":
        lines += [f"page.get_by_label('Find').fill('{record}')", "page.get_by_role('button', name='Search').click()"]
    row = f"page.get_by_role('row', name='{record}')"
    if case.flow == "row":
        lines += [f"{row}.get_by_role('button', name='Finish').click()"]
    else:
        link = (
            f"page.get_by_role('link', name='New {case.noun}')"
            if case.flow == "create"
            else f"{row}.get_by_role('link', name='Edit')"
        )
        lines += [f"{link}.click()"]
        for field in case.entered:
            action = {"select": f"select_option(label='{field.taught}')", "checkbox": "check()"}
            lines += [f"page.get_by_label('{field.label}').{action.get(field.kind, f'fill({field.taught!r})')}"]
        lines += ["page.get_by_role('button', name='Save draft').click()"]
    return "\n    ".join(["def test(page):", *lines])


def values_of(case: Case, taught: bool) -> dict[str, str]:
    values = {one.key: one.taught if taught else one.run for one in case.entered if one.kind != "checkbox"}
    values |= {} if case.flow == "create" else {"record": RECORDS[TAUGHT_RECORD if taught else RUN_RECORD]}
    return values | ({"user": "morgan", "password": "plum-tree-88"} if case.logs_in else {})
