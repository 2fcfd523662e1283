"""Builds pretalx's static files, and fills its database with one conference and a few proposals."""

from datetime import date

import django
from django.apps import apps
from django.core.management import call_command, get_commands
from django.db import connection
from django_scopes import scopes_disabled

PROPOSALS = [
    ("TALKAA", "Budgets without tears", "Erin Example", "submitted"),
    ("TALKBB", "Filing for beginners", "Pat Placeholder", "submitted"),
    ("TALKCC", "Meetings that end on time", "Dana Dummy", "accepted"),
    ("TALKDD", "Paperless in a year", "Toni Testcase", "submitted"),
    ("TALKEE", "Spreadsheets at scale", "Max Mockup", "rejected"),
]


def create(model: str, **fields):
    return apps.get_model(model).objects.create(**fields)


def create_user(name: str, password: str | None = None):
    email = f"{name.split()[0].lower()}@example.com"
    return apps.get_model("person.User").objects.create_user(name=name, email=email, password=password)


django.setup()
call_command("migrate", verbosity=0)
call_command("collectstatic", interactive=False, verbosity=0)
if "compress" in get_commands():
    call_command("compress", verbosity=0)

with scopes_disabled():
    organiser = create("event.Organiser", name="Sample Society", slug="sample")
    event = create(
        "event.Event",
        organiser=organiser,
        name="Office Days",
        slug="days",
        email="days@example.com",
        date_from=date(2040, 5, 14),
        date_to=date(2040, 5, 15),
    )
    rights = [
        "can_change_event_settings",
        "can_change_submissions",
        "can_change_teams",
        "can_change_organiser_settings",
    ]
    team = create("event.Team", organiser=organiser, name="Organisers", all_events=True, **dict.fromkeys(rights, True))
    team.members.add(create_user("Sam Sample", "lab-pass-123"))
    for position, (name, capacity) in enumerate([("Main hall", 200), ("Library", 40), ("Basement", 25)]):
        create("schedule.Room", event=event, name=name, capacity=capacity, position=position)
    for code, title, name, state in PROPOSALS:
        speaker = create_user(name)
        create("person.SpeakerProfile", event=event, user=speaker)
        proposal = create(
            "submission.Submission",
            event=event,
            code=code,
            title=title,
            abstract=f"{name} shares what worked.",
            state=state,
            submission_type=event.cfp.default_type,
        )
        proposal.speakers.add(speaker)

# The releases name this table differently, and tasks.toml asks the same question of both.
table = apps.get_model("submission.Submission").speakers.through._meta.db_table
connection.cursor().execute(f"create view proposal_speaker as select submission_id, user_id from {table}")
