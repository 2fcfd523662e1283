"""Plants the people on standard input in the site. Runs in the application's own folder and environment."""

import io
import json
import sys

import django

django.setup()

from django.apps import apps  # noqa: E402
from django.contrib.auth.models import User  # noqa: E402
from django.core.files.base import ContentFile  # noqa: E402
from django.db import transaction  # noqa: E402
from django.utils.html import escape  # noqa: E402
from django.utils.text import slugify  # noqa: E402
from home.models import Article, HomePage  # noqa: E402
from PIL import Image  # noqa: E402

TITLES = ("{name}", "Interview with {name}", "Complaint from {email}", "Visit to {address}", "Refund {account}")


def make(model: str, **fields: object) -> object:
    return apps.get_model(model).objects.create(**fields)


def article(title: str, person: dict[str, str], author: User) -> Article:
    body = f"<p>{escape(person['name'])} lives at {escape(person['address'])}.</p>"
    slug = slugify(title, allow_unicode=True)
    page = Article(title=title, slug=slug, intro=f"Call {person['phone']}", body=body, owner=author)
    HomePage.objects.get().add_child(instance=page).save_revision(user=author, log_action=True).publish(user=author)
    return page


def plant(casts: list[dict[str, dict[str, str]]], crowd: list[dict[str, str]]) -> None:
    records, users = [cast[role] for cast in casts for role in ("pick", "seen")], []
    # No more than the first page of the list of users holds.
    for person in (*(cast["me"] for cast in casts), *records, *crowd[:8]):
        names = {"first_name": person["given"], "last_name": person["surname"]}
        users.append(User.objects.create_superuser(person["user"], person["email"], person["password"], **names))
    for n, person in enumerate(records):
        article(person["name"], person, users[-1 - n])
    picture = io.BytesIO()
    Image.new("RGB", (40, 40), "teal").save(picture, "PNG")
    root = apps.get_model("wagtailcore.Collection").get_first_root_node()
    folders = [root.add_child(name=person["name"]) for person in crowd[-4:]]
    for n, person in enumerate(crowd):
        page = article(TITLES[n % 5].format(**person), person, users[n % len(casts)])
        old_path = f"/people/{person['user']}" if n % 2 else f"/invite/{person['token']}"
        make("wagtailredirects.Redirect", old_path=old_path, redirect_page=page)
        title, common = person["file" if n % 5 % 2 else "name"], {"collection": folders[n % 4]}
        if n < 10:
            file = ContentFile(picture.getvalue(), f"{person['file']}.png")
            make("wagtailimages.Image", title=title, file=file, **common)
        else:
            make("wagtaildocs.Document", title=title, file=ContentFile(b"Text", f"{person['file']}.txt"), **common)


with transaction.atomic():
    plant(**json.load(sys.stdin))
