"""What must hold of templates and generated scripts, whatever a site or a user has written."""

import ast
import builtins
import json
import keyword
import re
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests.lab import FIXTURES
from trodden_taskgraph.editing import edits
from trodden_taskgraph.format import taskfile
from trodden_taskgraph.format.base import map_text
from trodden_taskgraph.format.python_code import Expressions
from trodden_taskgraph.script.compile import pytest_module, python_script
from trodden_taskgraph.text import template

VERSION = taskfile.parse(json.loads((FIXTURES / "format-1" / "task.json").read_text(encoding="utf-8"))).version
SYNTAX = ['"', "'", '"""', "\\", "{", "}", "\n", "\r", "#", "\0", "\u2028", "\\N{", "boom()", "%s", "f", " "]

texts = st.lists(st.sampled_from(SYNTAX) | st.text(max_size=3), max_size=8).map("".join)
# Every word that a script has, or that Python has, is a name that somebody's form will have too.
words = {*re.findall(r"[a-z][a-z0-9_]*", python_script("task", VERSION)), *keyword.kwlist, *dir(builtins)}
names = st.sampled_from(sorted(word for word in words if re.fullmatch(template.NAME, word)))
writers = st.sampled_from([python_script, pytest_module])


def with_text(text):
    return map_text(VERSION, lambda said: said + template.escape(text) if " " in said else said)


def code_in(source):
    tree = ast.parse(source)
    return {
        getattr(node, "id", "") or node.attr for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute)
    }


@given(texts, texts, texts)
def test_a_template_gives_back_its_text_and_values_as_they_are(before, value, after):
    source = f"{template.escape(before)}{{who}}{template.escape(after)}"
    assert template.names(source) == ["who"]
    assert template.render(source, {"who": value}) == before + value + after


@given(st.lists(texts.map(template.escape) | st.sampled_from(["{who}", "{seen}", "{unknown}"]), max_size=5), texts)
def test_an_expression_means_what_its_template_does(pieces, value):
    source = "".join(pieces)
    expression = Expressions(["who"], ["seen"]).value(source)
    rendered = template.render(source, {"who": value, "seen": "B"})
    assert eval(expression, {"who": value, "outputs": {"seen": "B"}}) == rendered


@pytest.mark.long
@given(texts, writers)
def test_a_sites_words_add_no_code(text, write):
    assert code_in(write("task", with_text(text))) == code_in(write("task", VERSION))


@pytest.mark.long
@given(texts)
def test_a_task_file_gives_back_the_task(text):
    version = with_text(text)
    assert taskfile.parse(json.loads(taskfile.dump("task", version))).version == version


def calls_of(version, values):
    """What the script's `main` does to a page, given the values in the parameters' order."""
    playwright, script = MagicMock(), {"__name__": "script"}
    exec(python_script("task", version), script)
    parser = script["argparse"].ArgumentParser

    class Parser(parser):
        def parse_args(self):
            flags = [action.option_strings[0] for action in self._actions if action.required]
            return super().parse_args([f"{flag}={value}" for flag, value in zip(flags, values, strict=True)])

    script |= {"argparse": SimpleNamespace(ArgumentParser=Parser), "getpass": lambda _: "secret"}
    script |= {"sync_playwright": playwright, "expect": MagicMock(), "print": MagicMock(), "json": MagicMock()}
    script["main"]()
    return [(name, [one for one in arguments if isinstance(one, str)]) for name, arguments, _ in playwright.mock_calls]


@pytest.mark.long
@given(st.sampled_from(VERSION.parameters), names)
def test_a_parameters_name_changes_nothing_that_the_script_does(parameter, name):
    assume(name not in {*VERSION.outputs, *(one.name for one in VERSION.parameters)})
    values = [f"value {n}" for n in range(len(VERSION.parameters) - len(VERSION.secrets))]
    assert calls_of(edits.rename(VERSION, parameter.name, name), values) == calls_of(VERSION, values)
