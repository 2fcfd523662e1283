"""A file's text, whichever editor or shell saved it."""

import codecs
import re
from pathlib import Path

from trodden_taskgraph import userfile
from trodden_taskgraph.errors import BadInput

_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16, whose mark it starts with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_CODING_COOKIE = re.compile(rb"[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_REMEDY = "Give a Playwright script in Python or a trace.zip, a Selenium IDE project, or a Chrome Recorder file."


def read_text(path: Path, remedy: str = _REMEDY) -> str:
    """The text of a script or recording, with every line ending in a line feed."""
    text = _decode(userfile.read_bytes(path, remedy))
    if text is None or _CONTROL_CHARACTER.search(text):
        raise BadInput(f"{path} is not a text file. {remedy}")
    if not text.strip():
        raise BadInput(f"{path} is empty. {remedy}")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decode(data: bytes) -> str | None:
    for encoding in _likely_encodings(data):
        try:
            return data.decode(encoding)
        except (UnicodeError, LookupError):
            continue
    return None


def _likely_encodings(data: bytes) -> list[str]:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return [encoding]
    # Code is mostly ASCII, so UTF-16 without a mark shows as a zero in every other byte.
    head = data[:4096]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) // 4:
        return ["utf-16-be" if even > odd else "utf-16-le"]
    cookies = (_CODING_COOKIE.match(line) for line in head.splitlines()[:2])
    return [*(cookie[1].decode() for cookie in cookies if cookie), "utf-8", "cp1252"]
