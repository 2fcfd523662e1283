"""Prints the page, name and value of each field in the content files under a path. usage: query.py DATA PATH"""

import json
import sys
from pathlib import Path

content = Path(sys.argv[1], "site", "content")
rows = []
for file in (content / sys.argv[2]).rglob("*.lr"):
    for field in file.read_text(encoding="utf-8").split("\n---\n"):
        name, _, value = field.partition(":")
        if value.strip():
            rows.append([str(file.parent.relative_to(content)), name.strip(), value.strip()])
print(json.dumps(sorted(rows)))
