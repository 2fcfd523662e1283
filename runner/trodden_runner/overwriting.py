"""Keeps `--output` and `--video` from replacing a file that Trodden did not write for the same task."""

import hashlib
from contextlib import suppress
from pathlib import Path

from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.store.home import Home

RESULT = "result"  # in the ledger of a task's files, it stands where a download has its values


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def is_free(home: Home, task: str, path: Path) -> bool:
    """Whether the path holds nothing, or just what an earlier run of the task wrote there."""
    if not has_content(path):
        return True
    with suppress(OSError):
        return bool(home.downloads.find(home.tasks.get(task).id, asked=RESULT, content=digest(path)))
    return False


def check(home: Home, task: str, path: Path, option: str) -> None:
    if not is_free(home, task, path):
        raise BadInput(
            f"{path} exists, and is not the unchanged result of an earlier run of '{task}'. "
            f"Give {option} another name, move that file away, or add --overwrite to replace it."
        )


def remember(home: Home, task: str, path: Path) -> None:
    if has_content(path) and home.tasks.exists(task):
        home.downloads.add(home.tasks.get(task).id, RESULT, digest(path), path.absolute())


def reserve(wish: Path) -> Path:
    """Creates an empty file at the wished path, or at a numbered one beside it if that is taken."""
    wish.parent.mkdir(parents=True, exist_ok=True)
    number = 0
    while True:
        path = wish.with_stem(f"{wish.stem} ({number})") if number else wish
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            return path
        number += 1
