"""Prints the flows of an office's reminders. Each is a trigger, a message and a log, and nothing is sent anywhere."""

import json

REMINDERS = [
    ("Timesheet reminder", "Hand in your timesheet by Friday"),
    ("Invoice reminder", "Check the open invoices"),
    ("Fax reminder", "Empty the fax tray"),
    ("Backup reminder", "Swap the backup disk"),
]

nodes = []
for number, (label, message) in enumerate(REMINDERS, 1):
    flow, trigger, text, log = (f"{number:08}{part:08}" for part in range(4))
    topic = label.split()[0]
    rule = {"t": "set", "p": "payload", "pt": "msg", "to": message, "tot": "str"}
    steps = [
        {"id": trigger, "type": "inject", "name": f"{topic} trigger", "props": [], "repeat": "", "wires": [[text]]},
        {"id": text, "type": "change", "name": f"{topic} message", "rules": [rule], "wires": [[log]]},
        {"id": log, "type": "debug", "name": f"{topic} log", "active": True, "complete": "payload", "wires": []},
    ]
    steps[0] |= {"crontab": "", "once": False, "onceDelay": 0.1, "topic": ""}
    nodes.append({"id": flow, "type": "tab", "label": label, "disabled": False, "info": ""})
    nodes += [step | {"z": flow, "x": 140 + 210 * place, "y": 100} for place, step in enumerate(steps)]
print(json.dumps(nodes, indent=2))
