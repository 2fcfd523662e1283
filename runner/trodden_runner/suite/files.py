"""Finds and reads test files, and the logged-in state that they may start from."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from trodden_runner.importers.reading import parse_json, read_text
from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format import taskfile
from trodden_taskgraph.format.taskfile import TaskFile
from trodden_taskgraph.format.testfile import SUFFIX
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.profiles import State


def under(folder: Path) -> Iterator[Path]:
    for place, folders, names in os.walk(folder):
        folders[:] = [one for one in folders if not one.startswith(".") and one != "node_modules"]
        yield from (Path(place, name) for name in names if name.endswith(SUFFIX) and not name.startswith("."))


def collect(paths: Iterable[Path], shard: tuple[int, int] = (1, 1)) -> list[Path]:
    """Lists the shard's test files. The order is the same on every machine, so the shards add up to the whole."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise BadInput(f"{path} does not exist. Check its name and the folder you are in.")
        files = list(under(path)) if path.is_dir() else [path]
        if not files:
            raise BadInput(f"{path} has no *{SUFFIX} file. Make some with `trodden import FILE --into {path}`.")
        found |= {file.resolve(): file for file in files}
    if len(found) > limits.TESTS:
        raise BadInput(f"That is more than {limits.TESTS:,} tests. Run a part of them at a time.")
    return [found[key] for key in sorted(found, key=lambda one: one.parts)][shard[0] - 1 :: shard[1]]


def load(path: Path) -> TaskFile:
    text = read_text(path, "Restore the test file, or make it again with `trodden import --into`.")
    try:
        return taskfile.parse(parse_json(text))
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None


def values_of(test: TaskFile, path: Path) -> dict[str, str]:
    values, folder = dict(test.values), path.parent.resolve()
    for name in (one.name for one in test.version.parameters if one.kind == "file" and one.name in values):
        if not (file := (folder / values[name]).resolve()).is_relative_to(folder):
            raise BadInput(f"{path} uploads a file from outside its own folder. Copy that file beside it.")
        values[name] = str(file)
    return values


def read_state(path: Path) -> State:
    remedy = "Give the file that Playwright's `storageState({ path })` wrote."
    try:
        document = parse_json(read_text(path))
    except BadInput:
        raise BadInput(f"{path} cannot be read as JSON. {remedy}") from None
    needs = {"cookies": {"name", "value", "domain", "path"}, "origins": {"origin"}}
    if isinstance(document, dict) and document.keys() & needs.keys():
        state = {part: document.get(part, []) for part in needs}
        if all(isinstance(state[part], list) for part in needs) and all(
            isinstance(one, dict) and keys <= one.keys() for part, keys in needs.items() for one in state[part]
        ):
            return state
    raise BadInput(f"{path} holds no cookies and origins. {remedy}")


def profile_with(home: Home, state: State | None, number: int) -> str:
    """Saves a copy of the state as a profile for one test, so that no test sees what another left behind."""
    if state is None:
        return ""
    home.profiles.save(home.profiles.get(name := f"test-{number}"), state, {})
    return name
