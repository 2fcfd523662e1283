"""Makes Tryton's database `office` in the working folder, with the party module and six business partners."""

import os
import sqlite3
import subprocess
import sys
from pathlib import Path

from trytond.pool import Pool
from trytond.transaction import Transaction

PARTIES = [
    ("Alder Paper Mill", "Mill Lane 4", "Northtown"),
    ("Birch Catering", "Market Square 12", "Southtown"),
    ("Cedar Logistics", "Harbour Road 80", "Northtown"),
    ("Elm Cleaning", "Station Street 7", "Easttown"),
    ("Hazel Print Shop", "High Street 31", "Southtown"),
    ("Larch Insurance", "Park Avenue 2", "Westtown"),
]

Path("office.sqlite").touch()
Path("password").write_text("lab-pass-123")
subprocess.run(
    [
        Path(sys.executable).with_name("trytond-admin"),
        *("--database", "office", "--update", "party", "--activate-dependencies"),
        *("--password", "--email", "office@example.com"),
    ],
    env=os.environ | {"TRYTONPASSFILE": "password"},
    check=True,
)

pool = Pool("office")
pool.init()
with Transaction().start("office", 0):
    # Otherwise the first log-in opens the set-up wizard.
    items, users = pool.get("ir.module.config_wizard.item"), pool.get("res.user")
    items.write(items.search([]), {"state": "done"})
    (admin,) = users.search([("login", "=", "admin")])
    users.write([admin], {"actions": [("remove", [action.id for action in admin.actions])]})
    pool.get("party.party").create(
        [
            {"name": name, "addresses": [("create", [{"street": street, "city": city}])]}
            for name, street, city in PARTIES
        ]
    )

# The street's column has another name in the newer series, so the trial reads addresses through a view.
database = sqlite3.connect("office.sqlite")
columns = {row[1] for row in database.execute("pragma table_info(party_address)")}
street = "" if "street" in columns else ", street_unstructured as street"
database.execute(f"create view address as select *{street} from party_address")
