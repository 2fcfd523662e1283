"""Playwright scripts in Python, read from their syntax tree and never executed.

`entry` finds where the steps begin. `statements` and `expressions` interpret the code from there, with the classes
in `values` standing in for Playwright's objects. `members` dispatches each call, those on Playwright's objects to
`api/`, and the handlers add instructions to the `draft`.
"""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import is_dataclass

from trodden_runner.importers import common
from trodden_runner.importers.python import entry
from trodden_runner.importers.python.draft import Draft, TooBig
from trodden_runner.importers.python.functions import Definition
from trodden_runner.importers.python.library import Stopped
from trodden_runner.importers.python.scope import Scope
from trodden_runner.importers.reading import TRACE_REMEDY, InputFile, Source
from trodden_runner.importers.script import Script, Wait
from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.text.template import fresh_name

_OTHER_LANGUAGES = (".js", ".ts", ".mjs", ".cjs", ".tsx", ".java", ".cs")
# Python's parser needs a few hundred bytes of memory for each character.
_MOST_CHARACTERS = 1_000_000
_MOST_WORK = 600_000  # for all the tests of a file, each of which reads the shared code again
_PASTED = {"U+00A0": "a no-break space", "U+200B": "a zero-width space", "U+001B": "a terminal's colour code"}
_PASTED |= dict.fromkeys(("U+2018", "U+2019", "U+201C", "U+201D"), "a curly quotation mark")


def recognizes(file: InputFile) -> bool:
    return file.suffix in _OTHER_LANGUAGES or not file.is_json


def parse(file: InputFile) -> list[Source]:
    if file.suffix in _OTHER_LANGUAGES:
        raise BadInput(f"Trodden reads Playwright's code only in Python. {TRACE_REMEDY}")
    module = _parse(file.text)
    if len(tests := entry.tests_in(module)) < 2:
        return [Source(file.path, file.path.stem, _read(module, Draft()))]
    if len(tests) > limits.TESTS:
        raise BadInput(f"It has more than {limits.TESTS:,} tests. Split it into smaller files.")
    found: dict[str, Source] = {}
    work = 0
    for test, alone in entry.each_alone(module):
        draft = Draft()
        # Codegen calls every test `test_example`, so a file of pasted recordings repeats that name.
        title = fresh_name(test.name, found)
        found[title] = Source(file.path, title, _read_test(test, alone, draft), file.path.stem)
        if (work := work + draft.work + sum(1 for _ in ast.walk(alone))) > _MOST_WORK:
            raise BadInput("Its tests expand to too much to read. Split it into smaller files.")
    return list(found.values())


def _read_test(test: Definition, module: ast.Module, draft: Draft) -> Script | BadInput:
    if any(re.search(r"'skip(if)?'", ast.dump(one)) for one in test.decorator_list):
        return BadInput("This test is marked to be skipped, and importing would carry it out. Remove the mark first.")
    try:
        return _read(module, draft, test)
    except BadInput as error:
        return error


def parse_python(source: str) -> Script:
    """Converts source code with one task to a script. Raises `BadInput` with every line that cannot be imported."""
    return _read(_parse(source), Draft())


def _read(module: ast.Module, draft: Draft, test: Definition | None = None) -> Script:
    scope = Scope(draft)
    # Paths made from __file__ come out relative to the script's folder.
    scope.names |= {"__name__": "__main__", "__file__": "script.py"}
    try:
        entry.read(module, scope, test)
    except Stopped:
        pass
    except TooBig as error:
        draft.problems.note(draft.line, str(error))
    except RecursionError:
        draft.problems.note(draft.line, "this is nested too deeply to read. Break it into shorter statements.")
    draft.problems.raise_any()
    return _script(draft)


def _parse(source: str) -> ast.Module:
    if len(source) > _MOST_CHARACTERS:
        raise BadInput(f"This script is longer than {_MOST_CHARACTERS:,} characters. Keep only one task in it.")
    # Python's own warnings and errors quote the source, which may hold a password.
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError) as error:
        line = getattr(error, "lineno", None)
        stray = next((f", which has {name}" for code, name in _PASTED.items() if code in str(error)), "")
        raise BadInput(
            f"This script is not valid Python{f' at line {line}' if line else ''}{stray}. "
            "Correct it, or record it again with `playwright codegen --target python`."
        ) from None
    except (RecursionError, MemoryError):
        raise BadInput("This script is nested too deeply to read. Break it into shorter statements.") from None


def _script(draft: Draft) -> Script:
    instructions = common.without_final_closes(draft.instructions)
    if all(isinstance(instruction.operation, Wait) for instruction in instructions):
        raise BadInput(
            "This script has no steps that Trodden can find. Put them at the top of the file, "
            "in a function that the file calls, or in `def run(page):`."
        )
    # A setting such as HEADLESS is read from the environment too, but no step uses it.
    used = {*draft.parameters, *_references(instructions), *names_in(draft.credentials)}
    inputs = {name: default for name, default in draft.inputs.items() if name in used}
    secrets = draft.secrets | names_in(draft.credentials and draft.credentials.password)
    return Script(
        instructions, inputs, frozenset(secrets & inputs.keys()), draft.viewport, credentials=draft.credentials
    )


def _references(value: object) -> Iterator[str]:
    if is_dataclass(value):
        value = tuple(vars(value).values())
    if isinstance(value, tuple):
        for item in value:
            yield from _references(item)
    else:
        yield from names_in(value)
