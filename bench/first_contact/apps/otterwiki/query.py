"""Answers a question in SQL about Otter Wiki: its accounts as `user`, and its repository as `page` and `change`."""

import json
import sqlite3
import subprocess
import sys
from pathlib import Path

data, question = sys.argv[1:]


def git(*arguments: str) -> str:
    return subprocess.check_output(["git", "-C", Path(data, "pages"), *arguments], encoding="utf-8")


database = sqlite3.connect(Path(data, "db.sqlite3"))
database.execute("create temporary table page (file, text)")
database.execute("create temporary table change (message)")
for file in git("ls-tree", "-rz", "--name-only", "HEAD").split("\0")[:-1]:
    database.execute("insert into page values (?, ?)", (file, git("show", f"HEAD:{file}").strip()))
for message in git("log", "--reverse", "--format=%s").splitlines():
    database.execute("insert into change values (?)", (message,))
print(json.dumps(database.execute(question).fetchall()))
