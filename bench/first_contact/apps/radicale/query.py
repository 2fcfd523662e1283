"""Answers a question in SQL about Radicale's storage folder, which it shows as the table `collection`."""

import json
import re
import sqlite3
import sys
from pathlib import Path

data, question = sys.argv[1:]
database = sqlite3.connect(":memory:")
database.execute("create table collection (path, title, description, colour, kind, components, items)")
root = Path(data, "collection-root")
for file in root.glob("*/*/.Radicale.props"):
    stored = json.loads(file.read_text(encoding="utf-8"))
    # A release may store a property's namespace as a prefix or in braces.
    properties = {re.split("[:}]", key)[-1]: value for key, value in stored.items()}
    kind = "addressbook" if properties.get("tag") == "VADDRESSBOOK" else "calendar"
    row = (
        re.sub("[0-9a-f-]{36}$", "(random)", file.parent.relative_to(root).as_posix()),
        properties.get("displayname", ""),
        properties.get(f"{kind}-description", ""),
        properties.get(f"{kind}-color", ""),
        properties.get("tag"),
        ",".join(sorted(properties.get("supported-calendar-component-set", "").split(","))),
        sum(not item.name.startswith(".") for item in file.parent.iterdir()),
    )
    database.execute("insert into collection values (?, ?, ?, ?, ?, ?, ?)", row)
print(json.dumps(database.execute(question).fetchall()))
