"""Answers SQL about the deployed flows, as the tables flow and node. usage: query.py DATA QUESTION"""

import json
import sqlite3
import sys
from pathlib import Path

items = json.loads(Path(sys.argv[1], "flows.json").read_text(encoding="utf-8"))
names = {item["id"]: item.get("label") or item.get("name") for item in items}

database = sqlite3.connect(":memory:")
database.execute("create table flow (place, label, disabled, info)")
database.execute("create table node (flow, type, name, disabled, rules, leads_to)")
for place, tab in enumerate(item for item in items if item["type"] == "tab"):
    row = (place, tab["label"], tab.get("disabled", False), tab.get("info", ""))
    database.execute("insert into flow values (?, ?, ?, ?)", row)
for node in items:
    if node["type"] not in ("tab", "global-config"):
        rules = "; ".join(f"{r['t']} {r['pt']}.{r['p']} {r.get('tot')}:{r.get('to')}" for r in node.get("rules", []))
        targets = ", ".join(str(names.get(target)) for output in node.get("wires", []) for target in output)
        row = (names.get(node.get("z")), node["type"], node.get("name"), node.get("d", False), rules, targets)
        database.execute("insert into node values (?, ?, ?, ?, ?, ?)", row)
print(json.dumps(database.execute(sys.argv[2]).fetchall()))
