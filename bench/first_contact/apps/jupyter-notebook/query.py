"""Prints the path and the text of each served file that matches a glob. Jupyter's checkpoints are left out."""

import json
import sys
from pathlib import Path

data, glob = sys.argv[1:]
root = Path(data, "files")
rows = [
    [path.relative_to(root).as_posix(), path.read_text(encoding="utf-8") if path.is_file() else "(folder)"]
    for path in sorted(root.rglob(glob))
    if ".ipynb_checkpoints" not in path.parts
]
print(json.dumps(rows))
