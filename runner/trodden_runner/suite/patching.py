"""Writes repairs to test files as a patch for `git apply`."""

import codecs
import difflib
import os
import re
from collections.abc import Iterable
from pathlib import Path

from trodden_runner.overwriting import has_content
from trodden_runner.result import Repair
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.testfile import SUFFIX

HEAD_BYTES = 1_000_000  # the summary of a file's repairs comes before its diff


def _from_root(path: Path) -> str:
    path = path.resolve()
    root = next((folder for folder in path.parents if (folder / ".git").exists()), Path.cwd())
    return Path(os.path.relpath(path, root)).as_posix()


def _quoted(name: str) -> str:
    """Quotes a file name with unusual characters, as git does."""
    if re.fullmatch(r"[\w./-]+", name, re.A):
        return name
    plain = (chr(one) if 32 <= one < 127 and chr(one) not in '"\\' else f"\\{one:03o}" for one in os.fsencode(name))
    return f'"{"".join(plain)}"'


def _lines(data: bytes) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", data.decode(errors="surrogateescape"))


def patch_for(path: Path, text: str, repairs: Iterable[Repair]) -> str:
    """Returns a patch from the file to `text`, keeping its line endings. Git ignores the summary at the top."""
    old, name = path.read_bytes(), _from_root(path)
    new = text.replace("\n", "\r\n" if b"\r\n" in old else "\n").encode()
    new = codecs.BOM_UTF8 + new if old.startswith(codecs.BOM_UTF8) else new
    before, after = _quoted(f"a/{name}"), _quoted(f"b/{name}")
    lines = difflib.unified_diff(_lines(old), _lines(new), before, after)
    diff = "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
    summary = "".join(f"# {_quoted(name)}, step {one.step}: {' '.join(one.summary.split())}\n" for one in repairs)
    return diff and f"{summary}diff --git {before} {after}\n{diff}"


def check_path(path: Path) -> None:
    """A run replaces or removes the file, so it must not be anything but an earlier run's patch."""
    if has_content(path):
        with path.open("rb") as file:
            if not re.search(rb"^diff --git .*" + re.escape(SUFFIX.encode()), file.read(HEAD_BYTES), re.M):
                raise BadInput(f"{path} exists, and is no patch of repairs. Give the patch another name.")


def write(path: Path, patches: Iterable[str]) -> bool:
    """Writes the patches and returns whether there were any. If not, it removes an earlier run's file."""
    if text := "".join(patches):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(errors="surrogateescape"))
    elif path.is_file():
        path.unlink()
    return bool(text)
