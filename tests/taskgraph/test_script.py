import ast
from datetime import date

import pytest

from trodden_taskgraph.format import taskfile
from trodden_taskgraph.format.base import map_text
from trodden_taskgraph.format.blocks import If
from trodden_taskgraph.format.python_code import Expressions
from trodden_taskgraph.script.blocks import opening
from trodden_taskgraph.script.compile import pytest_module, python_script
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text import template
from trodden_taskgraph.values.conditions import holds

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


TEXTS = ["Yes", " yes", "true", "No", "0", "Paid  in full", "PAID IN FULL", "paid", ""]
AMOUNTS = ["5", "1,234", "1,234.50", "1.234,50 €", "$ 20.00", "(12)", "-0,5", "1 000", "n/a", ""]
DAYS = ["2026-11-03", "03.11.2026", "03/11/2026", "11/23/2026 9:30", "3 Nov 2026", "October 31, 2026", "soon"]
PERIODS = [
    "2026-11", "2026-11-01..2026-11-10", "03/11/2026", "last-month", "this-week", "this-quarter", "next-year",
    "today-40d..yesterday", "last-month.end", "November 2026", "last",
]  # fmt: skip


class Today(date):
    @classmethod
    def today(cls):
        return date(2026, 11, 5)


@pytest.mark.parametrize(
    ("test", "first", "values", "others"),
    [
        *((test, None, TEXTS, TEXTS) for test in ("is", "contains")),
        *((test, None, AMOUNTS, AMOUNTS) for test in ("above", "below")),
        ("during", None, DAYS, PERIODS),
        *(("during", first, DAYS, PERIODS[:2]) for first in ("day", "month")),
    ],
)
def test_a_script_takes_the_branch_that_a_run_takes(document, test, first, values, others):
    block = If(node="if", value="{value}", test=test, others=("{other}",), first=first)
    version, script = taskfile.parse(document).version, {"__name__": "script"}
    exec(python_script("task", version.replace(body=(version.body[0].replace(within=(block,)),))), script)
    script["date"] = Today
    condition = opening(block, Expressions(["value", "other"], []))[0].removeprefix("if ").removesuffix(":")

    def answer(decide, *arguments):
        try:
            return decide(*arguments)
        except (Stop, ValueError):
            return "stops"

    for given in ({"value": value, "other": other} for value in values for other in others):
        assert answer(eval, condition, script, given) == answer(holds, block, given, Today.today()), given
