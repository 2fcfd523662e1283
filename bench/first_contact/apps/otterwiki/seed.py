"""Writes a small handbook to the repository `pages`, and one account to db.sqlite3, in the working folder."""

import importlib
import os
import sqlite3
from pathlib import Path

from git import Actor, Repo
from werkzeug.security import generate_password_hash

PAGES = {
    "Home": "Welcome to the office handbook.",
    "Expenses": "Hand in receipts within thirty days.",
    "Fax": "The fax machine stands next to the lift.",
    "Holidays": "Ask your team lead two weeks ahead.",
    "Parking": "Spaces 1 to 12 are ours.",
    "Printers": "The colour printer is on the second floor.",
}

repository = Repo.init("pages")
author = Actor("Sam Sample", "sam@example.com")
for title, text in PAGES.items():
    file = f"{title.lower()}.md"
    Path("pages", file).write_text(f"# {title}\n\n{text}\n", encoding="utf-8")
    repository.index.add([file])
    repository.index.commit(f"Start {title}", author=author, committer=author)

# The server reads its settings as it is imported.
os.environ["REPOSITORY"] = str(Path("pages").resolve())
os.environ["SQLALCHEMY_DATABASE_URI"] = f"sqlite:///{Path('db.sqlite3').resolve()}"
importlib.import_module("otterwiki.server")  # This makes the tables.
with sqlite3.connect("db.sqlite3") as database:
    database.execute(
        "insert into user (name, email, password_hash, first_seen, last_seen, is_approved, is_admin, email_confirmed)"
        " values (?, ?, ?, '2026-01-05 09:00:00', '2026-01-05 09:00:00', 1, 1, 1)",
        (author.name, author.email, generate_password_hash("lab-pass-123")),
    )
