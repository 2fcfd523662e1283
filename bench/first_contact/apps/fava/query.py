"""Prints the ledger's entries that contain a text, in order of date, each as a row of its lines without alignment."""

import json
import sys
from pathlib import Path

data, text = sys.argv[1:]
entries = []
for line in Path(data, "books.beancount").read_text(encoding="utf-8").splitlines():
    if words := line.split():
        if not line[0].isspace():
            entries.append([])
        entries[-1].append(" ".join(words))
print(json.dumps(sorted(entry for entry in entries if text in "\n".join(entry))))
