"""Selenium IDE projects (`.side`)."""

from dataclasses import replace

from trodden_runner.importers.reading import InputFile, Source
from trodden_runner.importers.script import Goto, Script
from trodden_runner.importers.side.commands import Reader
from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput


def recognizes(file: InputFile) -> bool:
    keys = file.document.keys() if file.is_json and isinstance(file.document, dict) else ()
    return file.suffix == ".side" or ("tests" in keys and "steps" not in keys and "format" not in keys)


def _is_test(test: object) -> bool:
    commands = test.get("commands") if isinstance(test, dict) and isinstance(test.get("name"), str) else None
    return isinstance(commands, list) and all(isinstance(one, dict) for one in commands)


def _script(reader: Reader) -> Script | BadInput:
    try:
        script = reader.script()
    except BadInput as error:
        return error
    return script if script.instructions else BadInput("This test has no command that does anything in a browser.")


def _stands_alone(script: object) -> bool:
    return isinstance(script, Script) and not script.inputs and isinstance(script.instructions[0].operation, Goto)


def parse(file: InputFile) -> list[Source]:
    """Returns the project's tests. A test that only works when another runs it is inlined there, and not listed."""
    project = file.document if isinstance(file.document, dict) else {}
    tests = project.get("tests")
    if not isinstance(tests, list) or not tests or not all(map(_is_test, tests)):
        raise BadInput("This is not a Selenium IDE project with tests. Save it again in Selenium IDE.")
    if len(tests) > limits.TESTS:
        raise BadInput(f"It has more than {limits.TESTS:,} tests. Split it into smaller projects.")
    base, commands = str(project.get("url") or ""), {test["name"]: test["commands"] for test in tests}
    found = []
    for test in tests:
        reader = Reader(base, commands)
        reader.run(test["commands"])
        runs = frozenset(reader.called - {test["name"]})
        found.append(Source(file.path, test["name"], _script(reader), file.path.stem, helpers=runs))
    called = set[str]().union(*(one.helpers for one in found))
    # Tests that only run each other are not helpers. They stay in the list, so that their error is reported.
    helpers = set[str]().union(*(one.helpers for one in found if one.title not in called))
    helpers -= {one.title for one in found if _stands_alone(one.content)}
    return [replace(one, helpers=one.helpers & helpers) for one in found if one.title not in helpers]
