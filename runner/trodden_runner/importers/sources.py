"""Picks the importer for each file, and lists the tests in it. Every problem is found here, before a browser opens."""

from pathlib import Path
from typing import Protocol

from pydantic import ValidationError

from trodden_runner.importers import chrome, python, side, task_file, trace
from trodden_runner.importers.reading import TRACE_REMEDY, InputFile, Source
from trodden_runner.importers.script import Script
from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.taskfile import TaskFile, explain

__all__ = ["Source", "read_file", "sources_in"]


class Importer(Protocol):
    """A module or package of this folder with these two functions."""

    def recognizes(self, file: InputFile) -> bool: ...

    def parse(self, file: InputFile) -> list[Source]: ...


# The first that recognizes a file reads it. Add a new one at the front: `python` takes any text that is not JSON,
# and `chrome` any JSON that is left.
IMPORTERS: tuple[Importer, ...] = (trace, python, side, task_file, chrome)


def _in_file(path: Path) -> list[Source]:
    file = InputFile(path)
    try:
        return next(one for one in IMPORTERS if one.recognizes(file)).parse(file)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    except ValidationError as error:
        raise BadInput(f"{path} has a step that a task cannot hold:\n{explain(error)}") from None


def _in_folder(folder: Path) -> list[Source]:
    paths = (path for path in folder.rglob("*") if not path.name.startswith("._"))
    files = sorted(path for path in paths if path.suffix.lower() == ".side" or path.match("*trace*.zip"))
    if not files:
        raise BadInput(f"{folder} is a folder with no trace.zip and no .side project in it. {TRACE_REMEDY}")
    if len(files) > limits.TESTS:
        raise BadInput(f"{folder} has more than {limits.TESTS:,} tests. Import a part of it at a time.")
    found: list[Source] = []
    for file in files:
        try:
            found += _in_file(file)
        except BadInput as error:
            found.append(Source(file, str(file), error))
    # A test that was retried, or run in several browsers, has several traces. Keep one that can be imported.
    best: dict[object, Source] = {}
    for index, one in sorted(enumerate(found), key=lambda entry: isinstance(entry[1].content, BadInput)):
        best.setdefault((one.group, one.title) if one.began and one.group else index, one)
    order = {id(one): index for index, one in enumerate(found)}
    return sorted(best.values(), key=lambda one: (one.began, order[id(one)]))


def sources_in(path: Path, test: str | None = None) -> list[Source]:
    """Returns the tests in a file or folder, in the order in which they ran. `test` selects those of one title."""
    found = _in_folder(path) if path.is_dir() else _in_file(path)
    if test is None:
        return found
    wanted = test.strip().casefold()
    if chosen := [one for one in found if wanted in (one.title.casefold(), *one.title.casefold().split(" › "))]:
        return chosen
    raise BadInput(f"{path} has no test called '{test}'. It has: {', '.join(one.title for one in found[:30])}.")


def read_file(path: Path, test: str | None = None) -> Script | TaskFile:
    """Returns the only test in the file, or the one named `test`."""
    one, *others = sources_in(path, test)
    if others:
        raise BadInput(
            f"{path} has {len(others) + 1} tests. Name the one that you mean, or use `trodden import --into`."
        )
    if isinstance(one.content, BadInput):
        raise BadInput(f"{path}: {one.content}")
    return one.content
