"""Writes one user's calendars and address books into the storage folder that is given."""

import json
import sys
from pathlib import Path

COLLECTIONS = [  # folder, title, description, colour, components (none in an address book)
    ("archive", "Trade fair 2024", "Stand duty and travel", "#8a8a8aff", "VEVENT"),
    ("chores", "Office chores", "Who waters the plants", "#2e8b57ff", "VTODO"),
    ("customers", "Customers", "Buyers and their assistants", "#b8860bff", ""),
    ("fair", "Trade fair 2027", "Stand duty and travel", "#cc5500ff", "VEVENT"),
    ("rooms", "Meeting rooms", "Bookings for the first floor", "#1e6fd9ff", "VEVENT"),
    ("suppliers", "Suppliers", "Paper, coffee and repairs", "#7b3fa0ff", ""),
]

for name, title, description, colour, components in COLLECTIONS:
    if components:
        properties = {
            "tag": "VCALENDAR",
            "C:calendar-description": description,
            "ICAL:calendar-color": colour,
            "C:supported-calendar-component-set": components,
        }
    else:
        properties = {
            "tag": "VADDRESSBOOK",
            "CR:addressbook-description": description,
            "{http://inf-it.com/ns/ab/}addressbook-color": colour,
        }
    folder = Path(sys.argv[1], "collection-root", "office", name)
    folder.mkdir(parents=True)
    (folder / ".Radicale.props").write_text(json.dumps(properties | {"D:displayname": title}), encoding="utf-8")
