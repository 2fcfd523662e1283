"""What an importer is given (`InputFile`) and what it returns (`Source`)."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from trodden_runner.importers.script import Script
from trodden_taskgraph import userfile
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.taskfile import TaskFile

TRACE_REMEDY = "Run the test with `--trace on`, and give the trace.zip that it writes."
_REMEDY = "Give a Playwright script in Python or a trace.zip, a Selenium IDE project, or a Chrome Recorder file."
_CODING_COOKIE = re.compile(rb"[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")


class InputFile:
    def __init__(self, path: Path) -> None:
        self.path, self.suffix = path, path.suffix.lower()
        self.text = "" if self.suffix == ".zip" else read_text(path)
        self.is_json = self.suffix in (".json", ".side") or self.text.lstrip().startswith(("{", "["))

    @cached_property
    def document(self) -> object:
        return parse_json(self.text)


@dataclass(frozen=True)
class Source:
    """One test or task in a file. `content` is an error if this test cannot be imported."""

    file: Path
    title: str
    content: Script | TaskFile | BadInput
    group: str = ""  # the spec file or project that the test belongs to
    began: float = 0
    had_cookies: bool = False
    helpers: frozenset[str] = frozenset()  # tests of the same project that only work as part of this one


def _number(text: str) -> float:
    """JSON has one kind of number, so 1280.0 is 1280."""
    return int(number) if (number := float(text)).is_integer() else number


def _cause(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if rest.startswith("```"):
        return "it has a Markdown code fence"
    if rest.startswith(("//", "/*", "#")):
        return "it has a comment"
    if before.endswith(",") and rest.startswith(("]", "}")):
        return "it has a comma before the closing bracket"
    return error.msg.removesuffix(" at")


def parse_json(text: str) -> object:
    try:
        return json.loads(text, parse_float=_number)
    except json.JSONDecodeError as error:
        problem = f"{_cause(error)} at line {error.lineno}"
        raise BadInput(f"This is not valid JSON: {problem}. Mend it, or export it again.") from None
    except (RecursionError, ValueError):
        raise BadInput(
            "This JSON is nested too deeply, or has a number too long, to be a task or a recording."
        ) from None


def _declared_encoding(data: bytes) -> str:
    """Returns the encoding that a Python script names in a comment, or ""."""
    for cookie in filter(None, map(_CODING_COOKIE.match, data[:4096].splitlines()[:2])):
        with suppress(LookupError, UnicodeError):
            data.decode(cookie[1].decode())
            return cookie[1].decode()
    return ""


def read_text(path: Path, remedy: str = _REMEDY) -> str:
    data = userfile.read_bytes(path, remedy)
    text = userfile.decode(data, path, f"{remedy} Save it as UTF-8.", _declared_encoding(data))
    if _CONTROL_CHARACTER.search(text):
        raise BadInput(f"{path} is not a text file. {remedy}")
    if not text.strip():
        raise BadInput(f"{path} is empty. {remedy}")
    return text
