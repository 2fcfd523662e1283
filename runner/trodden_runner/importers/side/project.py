"""The tests of a project."""

from typing import Any, NamedTuple

from trodden_runner.importers.script import Goto, Script
from trodden_runner.importers.side.commands import Reader
from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput


class Test(NamedTuple):
    name: str
    content: Script | BadInput
    runs: frozenset[str]  # its helpers, at any depth


def is_project(document: object) -> bool:
    return isinstance(document, dict) and "tests" in document and "steps" not in document and "format" not in document


def _is_test(test: object) -> bool:
    commands = test.get("commands") if isinstance(test, dict) and isinstance(test.get("name"), str) else None
    return isinstance(commands, list) and all(isinstance(one, dict) for one in commands)


def _script(reader: Reader) -> Script | BadInput:
    try:
        script = reader.script()
    except BadInput as error:
        return error
    return script if script.instructions else BadInput("This test has no command that does anything in a browser.")


def _stands_alone(script: Script | BadInput) -> bool:
    return isinstance(script, Script) and not script.inputs and isinstance(script.instructions[0].operation, Goto)


def parse_project(document: Any) -> list[Test]:
    """One that only works when another runs it is a helper, and is part of those that do."""
    tests = document.get("tests") if isinstance(document, dict) else None
    if not isinstance(tests, list) or not tests or not all(map(_is_test, tests)):
        raise BadInput("This is not a Selenium IDE project with tests. Save it again in Selenium IDE.")
    if len(tests) > limits.TESTS:
        raise BadInput(f"It has more than {limits.TESTS:,} tests. Split it into smaller projects.")
    base, commands = str(document.get("url") or ""), {test["name"]: test["commands"] for test in tests}
    found = []
    for test in tests:
        reader = Reader(base, commands)
        reader.run(test["commands"])
        found.append(Test(test["name"], _script(reader), frozenset(reader.called - {test["name"]})))
    called = set[str]().union(*(one.runs for one in found))
    # Tests that only run each other are nobody's helpers: they stay, to be refused.
    helpers = set[str]().union(*(one.runs for one in found if one.name not in called))
    helpers -= {one.name for one in found if _stands_alone(one.content)}
    return [one._replace(runs=one.runs & helpers) for one in found if one.name not in helpers]
