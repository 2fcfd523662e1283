"""Answers a question in SQL about Calibre-Web's two databases: its settings and the library."""

import json
import sqlite3
import sys

data, question = sys.argv[1:]
database = sqlite3.connect(f"{data}/app.db")
database.execute("attach ? as library", (f"{data}/library/metadata.db",))
print(json.dumps(database.execute(question).fetchall()))
