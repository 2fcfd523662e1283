"""Plants the people on standard input in the shop. Runs in the application's own folder and environment."""

import json
import sys

import django

django.setup()

from django.contrib.admin.models import LogEntry  # noqa: E402
from django.contrib.auth.models import Group, User  # noqa: E402
from django.contrib.contenttypes.models import ContentType  # noqa: E402
from django.db import transaction  # noqa: E402
from shop.models import Product, Supplier, Tag, Variant  # noqa: E402

SUPPLIERS = ("{name}", "{name} <{email}>", "{name}, {phone}", "c/o {name}, {address}")
TAGS = ("{email}", "{phone}", "Card {account}", "{user}", "{token}")
PRODUCTS = ("Order for {name}", "Invoice {account}", "Delivery to {address}", "Scan {file}.pdf")


def plant(casts: list[dict[str, dict[str, str]]], crowd: list[dict[str, str]]) -> None:
    Product.objects.all().delete()  # so that the first page of the list holds every planted one
    records = [cast[role] for cast in casts for role in ("pick", "seen")]
    for person in (*(cast["me"] for cast in casts), *records, *crowd):
        names = {"first_name": person["given"], "last_name": person["surname"]}
        User.objects.create_superuser(person["user"], person["email"], person["password"], **names)
    for n, person in enumerate(crowd[:4]):
        Group.objects.create(name=f"Team of {person['name']}" if n % 2 else person["name"])
    for cast in casts:
        group = Group.objects.create(name=f"Reports to {cast['seen']['name']}")
        group.user_set.add(User.objects.get(username=cast["pick"]["user"]))
    suppliers = [Supplier.objects.create(name=SUPPLIERS[n % 4].format(**one)) for n, one in enumerate(crowd[:10])]
    tags = [Tag.objects.create(name=TAGS[n % 5].format(**one)) for n, one in enumerate(crowd)]
    for n, person in enumerate(crowd[-10:]):
        Product.objects.create(name=PRODUCTS[n % 4].format(**person), price=5, supplier=suppliers[n])
    for n, person in enumerate(records):
        Supplier.objects.create(name=person["name"])
        product = Product.objects.create(name=person["name"], price=5, supplier=suppliers[n])
        product.tags.set(tags[1 + n % 2 : 4 + n % 2])
        for kind in ("token", "phone"):
            Variant.objects.create(product=product, sku=person[kind])
    for cast in casts:
        for record in (*suppliers[:4], *Product.objects.order_by("id")[:4], *tags[:2]):
            LogEntry.objects.create(
                user=User.objects.get(username=cast["me"]["user"]),
                content_type=ContentType.objects.get_for_model(record),
                object_id=record.pk,
                object_repr=str(record),
                action_flag=2,
            )


with transaction.atomic():
    plant(**json.load(sys.stdin))
