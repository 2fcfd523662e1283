"""Trodden's own task files, which are already tasks and need no teaching."""

from trodden_runner.importers.reading import InputFile, Source
from trodden_taskgraph.format import taskfile


def recognizes(file: InputFile) -> bool:
    return file.is_json and taskfile.is_task_file(file.document)


def parse(file: InputFile) -> list[Source]:
    return [Source(file.path, file.path.name.partition(".")[0], taskfile.parse(file.document))]
