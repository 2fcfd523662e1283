"""A register of suppliers' invoices on Piccolo Admin. usage: app.py DATABASE seed|PORT"""

import sys
from datetime import date
from enum import Enum

import uvicorn
from piccolo.apps.user.tables import BaseUser
from piccolo.columns import Boolean, Date, ForeignKey, Integer, Text, Varchar
from piccolo.columns.readable import Readable
from piccolo.engine.sqlite import SQLiteEngine
from piccolo.table import Table
from piccolo_admin.endpoints import create_admin
from piccolo_api.session_auth.tables import SessionsBase

DATABASE, ACTION = sys.argv[1:]
DB = SQLiteEngine(path=DATABASE)
Status = Enum("Status", {name: name for name in ("received", "approved", "paid")}, type=str)


class Clerk(BaseUser, db=DB):
    pass


class Visit(SessionsBase, db=DB):
    pass


class Supplier(Table, db=DB):
    name = Varchar(required=True)
    city = Varchar()

    @classmethod
    def get_readable(cls):
        return Readable(template="%s", columns=[cls.name])


class Invoice(Table, db=DB):
    reference = Varchar(required=True)
    supplier = ForeignKey(Supplier)
    amount = Integer()
    due_date = Date()
    status = Varchar(choices=Status, default="received")
    urgent = Boolean()
    notes = Text()


def seed():
    for table in (Clerk, Visit, Supplier, Invoice):
        table.create_table().run_sync()
    Clerk(
        username="clerk", password="lab-pass-123", email="clerk@example.com", active=True, admin=True
    ).save().run_sync()
    for name, city in [("Alder Paper", "Leeds"), ("Birch Couriers", "Ghent"), ("Cedar Catering", "Porto")]:
        Supplier(name=name, city=city).save().run_sync()
    invoices = [
        (1, 240, "2027-01-15", "paid"),
        (2, 85, "2027-01-22", "approved"),
        (3, 610, "2027-02-01", "received"),
        (1, 1300, "2027-02-08", "approved"),
        (2, 45, "2027-02-12", "received"),
        (2, 45, "2027-02-19", "received"),
        (3, 980, "2027-03-05", "approved"),
    ]
    for number, (supplier, amount, due, status) in enumerate(invoices, 2041):
        Invoice(
            reference=f"INV-{number}", supplier=supplier, amount=amount, due_date=date.fromisoformat(due), status=status
        ).save().run_sync()


if ACTION == "seed":
    seed()
else:
    admin = create_admin([Invoice, Supplier], auth_table=Clerk, session_table=Visit, site_name="Invoice register")
    uvicorn.run(admin, host="127.0.0.1", port=int(ACTION), log_level="warning")
