"""Finds the tests in a file or folder. All that can be wrong with them is found here, before a browser opens."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from trodden_runner.importers.chrome import parse_recording
from trodden_runner.importers.python import parse_python
from trodden_runner.importers.reading import read_text
from trodden_runner.importers.script import Script
from trodden_runner.importers.side.project import is_project, parse_project
from trodden_runner.importers.trace import archive
from trodden_runner.importers.trace.calls import parse_trace
from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format import taskfile
from trodden_taskgraph.format.taskfile import TaskFile

SOURCE_CODE = (".js", ".ts", ".mjs", ".cjs", ".tsx", ".java", ".cs")


@dataclass(frozen=True)
class Source:
    file: Path
    title: str
    content: Script | TaskFile | BadInput
    group: str = ""  # the spec file or project that it is one test of
    began: float = 0
    had_cookies: bool = False
    helpers: frozenset[str] = frozenset()  # tests of its project that only work as part of it


def parse_json(text: str) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise BadInput(
            f"This is not valid JSON: {error.msg.removesuffix(' at')} at line {error.lineno}. "
            "Mend it, or export it again."
        ) from None
    except (RecursionError, ValueError):
        raise BadInput(
            "This JSON is nested too deeply, or has a number too long, to be a task or a recording."
        ) from None


def _traced(path: Path) -> Source:
    trace = archive.read(path)
    named = re.fullmatch(r"(.+?)(?:\.(?:spec|test))?\.\w+:\d+ › (.+)", trace.title, re.S)
    group, title = named.groups() if named else ("", trace.title or (path.parent.name if path.stem == "trace" else ""))
    try:
        content: Script | BadInput = parse_trace(trace)
    except BadInput as error:
        content = error
    return Source(path, title or path.stem, content, group, trace.began, trace.had_cookies)


def _written(path: Path, text: str) -> list[Source]:
    suffix = path.suffix.lower()
    if suffix in SOURCE_CODE:
        raise BadInput(f"Trodden reads Playwright's code only in Python. {archive.REMEDY}")
    if suffix not in (".json", ".side") and not text.lstrip().startswith(("{", "[")):
        return [Source(path, path.stem, parse_python(text))]
    document = parse_json(text)
    if suffix == ".side" or is_project(document):
        return [Source(path, one.name, one.content, path.stem, helpers=one.runs) for one in parse_project(document)]
    content = taskfile.parse(document) if taskfile.is_task_file(document) else parse_recording(document)
    return [Source(path, path.name.partition(".")[0], content)]


def _in_file(path: Path) -> list[Source]:
    text = None if path.suffix.lower() == ".zip" else read_text(path)
    try:
        return [_traced(path)] if text is None else _written(path, text)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    except ValidationError as error:
        raise BadInput(f"{path} has a step that a task cannot hold:\n{taskfile.explain(error)}") from None


def _in_folder(folder: Path) -> list[Source]:
    files = sorted(
        path
        for path in folder.rglob("*")
        if (path.suffix.lower() == ".side" or path.match("*trace*.zip")) and not path.name.startswith("._")
    )
    if not files:
        raise BadInput(f"{folder} is a folder with no trace.zip and no .side project in it. {archive.REMEDY}")
    if len(files) > limits.TESTS:
        raise BadInput(f"{folder} has more than {limits.TESTS:,} tests. Import a part of it at a time.")
    found: list[Source] = []
    for file in files:
        try:
            found += _in_file(file)
        except BadInput as error:
            found.append(Source(file, str(file), error))
    # A test that was tried again, or run in several browsers, has several traces. One that works will do.
    best: dict[object, Source] = {}
    for index, one in sorted(enumerate(found), key=lambda entry: isinstance(entry[1].content, BadInput)):
        best.setdefault((one.group, one.title) if one.began and one.group else index, one)
    order = {id(one): index for index, one in enumerate(found)}
    return sorted(best.values(), key=lambda one: (one.began, order[id(one)]))


def sources_in(path: Path, test: str | None = None) -> list[Source]:
    """In the order in which they ran. With `test`, only those of that title."""
    found = _in_folder(path) if path.is_dir() else _in_file(path)
    if test is None:
        return found
    if chosen := [
        one for one in found if test.strip().casefold() in (one.title.casefold(), *one.title.casefold().split(" › "))
    ]:
        return chosen
    raise BadInput(f"{path} has no test called '{test}'. It has: {', '.join(one.title for one in found[:30])}.")


def read_file(path: Path, test: str | None = None) -> Script | TaskFile:
    """For a file of one test."""
    one, *others = sources_in(path, test)
    if others:
        raise BadInput(
            f"{path} has {len(others) + 1} tests. Name the one that you mean, or use `trodden import --into`."
        )
    if isinstance(one.content, BadInput):
        raise BadInput(f"{path}: {one.content}")
    return one.content
