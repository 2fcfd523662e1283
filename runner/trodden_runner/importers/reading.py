"""The text of a script or recording."""

import re
from pathlib import Path

from trodden_taskgraph import userfile
from trodden_taskgraph.errors import BadInput

_CODING_COOKIE = re.compile(rb"[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_REMEDY = "Give a Playwright script in Python or a trace.zip, a Selenium IDE project, or a Chrome Recorder file."


def read_text(path: Path, remedy: str = _REMEDY) -> str:
    data = userfile.read_bytes(path, remedy)
    cookies = map(_CODING_COOKIE.match, data[:4096].splitlines()[:2])
    text = userfile.decode(data, [cookie[1].decode() for cookie in cookies if cookie])
    if text is None or _CONTROL_CHARACTER.search(text):
        raise BadInput(f"{path} is not a text file. {remedy}")
    if not text.strip():
        raise BadInput(f"{path} is empty. {remedy}")
    return text
