"""Answers SQL about the wiki's files, as a table tiddler(title, tags, fields, text). usage: query.py DATA QUESTION"""

import json
import re
import sqlite3
import sys
from pathlib import Path

# The wiki also stores what is open on the screen, and the drafts of its editor. Neither is saved content.
SCREEN = ("$:/StoryList", "$:/HistoryList", "$:/state/", "$:/temp/")
BOOKKEEPING = {"created", "modified", "creator", "modifier", "revision", "bag"}


def tiddlers(folder):
    for file in folder.rglob("*"):
        if file.suffix == ".tid":
            head, _, text = file.read_text(encoding="utf-8").partition("\n\n")
        elif file.suffix == ".meta":
            head, text = file.read_text(encoding="utf-8"), file.with_suffix("").read_text("utf-8", "replace")
        else:
            if file.suffix == ".json" and not Path(f"{file}.meta").exists():
                yield from json.loads(file.read_text(encoding="utf-8"))
            continue
        yield dict(re.findall(r"^(.+?): ?(.*)$", head, re.MULTILINE)) | {"text": text}


database = sqlite3.connect(":memory:")
database.execute("create table tiddler (title, tags, fields, text)")
for fields in tiddlers(Path(sys.argv[1], "tiddlers")):
    title, text = fields.pop("title"), fields.pop("text", "").strip()
    if title.startswith(SCREEN) or "draft.of" in fields:
        continue
    tags = sorted(tag.strip("[]") for tag in re.findall(r"\[\[.*?\]\]|\S+", fields.pop("tags", "")))
    if fields.get("type") in ("", "text/vnd.tiddlywiki"):  # the default, which a release may or may not write
        del fields["type"]
    others = [f"{name}={value}" for name, value in sorted(fields.items()) if name not in BOOKKEEPING]
    database.execute("insert into tiddler values (?, ?, ?, ?)", (title, ", ".join(tags), ", ".join(others), text))
print(json.dumps(database.execute(sys.argv[2]).fetchall()))
