"""Writes the notes of a small office handbook as .tid files. usage: seed.py FOLDER"""

import sys
from pathlib import Path

NOTES = [
    ("$:/SiteTitle", "", "Office handbook"),
    ("$:/SiteSubtitle", "", "notes for the team"),
    ("$:/DefaultTiddlers", "", "Welcome"),
    ("Welcome", "", "Use the search box or the list of recent changes to find a note."),
    ("Travel policy", "Policy", "Book trains through the front desk."),
    ("Expenses policy", "Policy", "Hand in receipts within 30 days."),
    ("Leave policy", "Policy", "Ask two weeks ahead."),
    ("Printer setup", "Equipment", "The printer is on the second floor."),
    ("Fax machine", "Equipment", "Dial 9 for an outside line."),
    ("Budget meeting 14 May", "Meeting", "The budget was agreed."),
    ("Budget meeting 11 June", "Meeting", "Spending is on plan."),
    ("Budget meeting 9 July", "Meeting", "Two purchases were put off."),
    ("Safety meeting 2 July", "Meeting", "The fire drill went well."),
]

folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
for day, (title, tags, text) in enumerate(NOTES, 1):
    stamp = f"202607{day:02}120000000"
    head = f"created: {stamp}\nmodified: {stamp}\ntags: {tags}\ntitle: {title}\ntype: text/vnd.tiddlywiki"
    name = title.replace(":", "_").replace("/", "_")
    (folder / f"{name}.tid").write_text(f"{head}\n\n{text}", encoding="utf-8")
