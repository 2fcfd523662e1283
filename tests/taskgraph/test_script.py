import ast

import pytest

from trodden_taskgraph.format import taskfile
from trodden_taskgraph.format.base import map_text
from trodden_taskgraph.format.python_code import Expressions
from trodden_taskgraph.script.compile import pytest_module, python_script
from trodden_taskgraph.text import template

HOSTILE = ['"""; boom() #', "'); boom(); ('", "\\", "{boom()}", "\nboom()\r\u2028boom()", "\\N{DASH}'\"{"]


@pytest.mark.parametrize("text", HOSTILE)
def test_text_beside_a_parameter_stays_text(text):
    expression = Expressions(["who"], ["seen"]).value(f"{template.escape(text)}{{who}}{{seen}}")
    assert eval(expression, {"who": "A", "outputs": {"seen": "B"}}) == f"{text}AB"


@pytest.mark.parametrize("write", [python_script, pytest_module])
@pytest.mark.parametrize("text", HOSTILE)
def test_a_sites_words_never_become_code(document, write, text):
    version = taskfile.parse(document).version
    hostile = map_text(version, lambda words: words + template.escape(text) if " " in words else words)
    names = {node.id for node in ast.walk(ast.parse(write("task", hostile))) if isinstance(node, ast.Name)}
    assert "page" in names and "boom" not in names
