"""The Django project around django-helpdesk. usage: python project.py DATA seed|PORT"""

import sys
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command
from django.urls import include, path

TICKETS = [
    ("Printer on floor 2 jams", "it", "ada", 3, 1),
    ("Laptop for the new trainee", "it", None, 2, 1),
    ("Heating is off in room 14", "facilities", "bo", 2, 1),
    ("Parking card was lost", "facilities", None, 4, 1),
    ("Cheap watches offer", "it", None, 5, 1),
    ("Shared mailbox is full", "it", "bo", 3, 1),
    ("Kitchen tap drips", "facilities", "ada", 4, 4),
]

data, action = sys.argv[1:]
settings.configure(
    SECRET_KEY="only-for-the-trial",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    SITE_ID=1,
    USE_TZ=True,
    TIME_ZONE="UTC",
    STATIC_URL="/static/",
    MEDIA_URL="/media/",
    MEDIA_ROOT=Path(data, "media"),
    LOGIN_URL="/login/",
    LOGIN_REDIRECT_URL="/",
    EMAIL_BACKEND="django.core.mail.backends.dummy.EmailBackend",
    DEFAULT_AUTO_FIELD="django.db.models.AutoField",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": Path(data, "db.sqlite3")}},
    HELPDESK_TEAMS_MODE_ENABLED=False,
    INSTALLED_APPS=[
        *(f"django.contrib.{name}" for name in ("admin", "auth", "contenttypes", "sessions", "sites")),
        *(f"django.contrib.{name}" for name in ("messages", "staticfiles", "humanize")),
        *filter(find_spec, ["bootstrap4form"]),  # not every release depends on it
        "rest_framework",
        "helpdesk",
    ],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.common.CommonMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {
                "context_processors": [
                    "django.template.context_processors.request",
                    "django.contrib.auth.context_processors.auth",
                    "django.contrib.messages.context_processors.messages",
                ]
            },
        }
    ],
)
django.setup()


def routes():
    from django.contrib import admin

    return [path("admin/", admin.site.urls), path("", include("helpdesk.urls"))]


def seed():
    from django.contrib.auth.models import User
    from helpdesk.models import Queue, Ticket

    call_command("migrate", verbosity=0, skip_checks=True)
    User.objects.create_superuser("office", "office@example.com", "lab-pass-123")
    for name in ("ada", "bo"):
        User.objects.create_user(
            name, f"{name}@example.com", first_name=name.title(), last_name="Sample", is_staff=True
        )
    Queue.objects.create(title="IT support", slug="it")
    Queue.objects.create(title="Facilities", slug="facilities")
    for day, (title, queue, owner, priority, status) in enumerate(TICKETS, 1):
        ticket = Ticket.objects.create(
            title=title,
            description="Reported at the front desk.",
            submitter_email="cy.sample@example.com",
            queue=Queue.objects.get(slug=queue),
            assigned_to=User.objects.filter(username=owner).first(),
            priority=priority,
            status=status,
        )
        Ticket.objects.filter(pk=ticket.pk).update(created=datetime(2026, 3, day, 9, tzinfo=UTC))


if action == "seed":
    seed()
else:
    urlpatterns = routes()
    call_command("runserver", f"127.0.0.1:{action}", "--noreload", "--insecure", "--skip-checks")
