"""Plants the people on standard input as the owners of pets. Runs in the application's own folder."""

import json
import sqlite3
import sys
from contextlib import closing

OWNERS = ("{name}, {phone}", "{name} <{email}>", "{user}, {address}", "{name}, account {account}")

crowd = json.load(sys.stdin)["crowd"]
with closing(sqlite3.connect("db.sqlite3")) as database, database:
    for n, person in enumerate(crowd):
        database.execute("insert into pet(name, status) values (?, 'sold')", [OWNERS[n % 4].format(**person)])
