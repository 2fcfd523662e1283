"""Playwright's trace.zip: the calls that a test really made, whatever language, helpers and fixtures it has."""

import re

from trodden_runner.importers.reading import InputFile, Source
from trodden_runner.importers.script import Script
from trodden_runner.importers.trace import archive
from trodden_runner.importers.trace.calls import parse_trace
from trodden_taskgraph.errors import BadInput


def recognizes(file: InputFile) -> bool:
    return file.suffix == ".zip"


def parse(file: InputFile) -> list[Source]:
    path, trace = file.path, archive.read(file.path)
    named = re.fullmatch(r"(.+?)(?:\.(?:spec|test))?\.\w+:\d+ › (.+)", trace.title, re.S)
    group, title = named.groups() if named else ("", trace.title or (path.parent.name if path.stem == "trace" else ""))
    try:
        content: Script | BadInput = parse_trace(trace)
    except BadInput as error:
        content = error
    return [Source(path, title or path.stem, content, group, trace.began, trace.had_cookies)]
