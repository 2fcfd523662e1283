"""Makes the shop's database in the working folder, with six products and five orders."""

from datetime import UTC, datetime
from decimal import Decimal

import django
import oscar
from django.apps import apps
from django.core.management import call_command

PRODUCTS = [
    ("Copy paper A4", "4.90"),
    ("Stapler", "12.50"),
    ("Desk lamp", "34.00"),
    ("Whiteboard marker", "1.80"),
    ("Ring binder", "3.20"),
    ("Paper shredder", "89.00"),
]
ORDERS = [("ada", "Shipped"), ("bo", "Pending"), ("cy", "Pending"), ("di", "Cancelled"), ("ed", "Pending")]


def create(model, **fields):
    return apps.get_model(model).objects.create(**fields)


django.setup()
call_command("migrate", verbosity=0, skip_checks=True)
apps.get_model("auth.User").objects.create_superuser("office", "office@example.com", "lab-pass-123")
kind = create("catalogue.ProductClass", name="Supplies")
category = apps.get_model("catalogue.Category").add_root(name="Office")
partner = create("partner.Partner", name="Main warehouse")
stock = []
for number, (title, price) in enumerate(PRODUCTS, 1):
    product = create("catalogue.Product", title=title, upc=f"40000{number}", product_class=kind)
    product.categories.add(category)
    fields = {"partner_sku": f"SKU-{number}", "price": Decimal(price), "num_in_stock": 10 * number}
    stock.append(create("partner.StockRecord", product=product, partner=partner, **fields))
for number, ((name, status), item) in enumerate(zip(ORDERS, stock, strict=False), 1):
    order = create(
        "order.Order",
        number=f"10000{number}",
        status=status,
        guest_email=f"{name}@example.com",
        total_incl_tax=item.price,
        total_excl_tax=item.price,
        date_placed=datetime(2026, 3, number, 9, tzinfo=UTC),
    )
    prices = ["unit_price_{}_tax", "line_price_{}_tax", "line_price_before_discounts_{}_tax"]
    create(
        "order.Line",
        order=order,
        product=item.product,
        stockrecord=item,
        title=item.product.title,
        partner_sku=item.partner_sku,
        **({"num_allocated": 1} if oscar.VERSION >= (4,) else {}),
        **{one.format(tax): item.price for one in prices for tax in ("incl", "excl")},
    )
