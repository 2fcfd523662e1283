"""Assembles a complete Playwright script or pytest module."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from trodden_taskgraph.format.python_code import site_variable, string, variable
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.script.calls import Function, functions_of
from trodden_taskgraph.script.steps import Statements, indented, viewport_argument
from trodden_taskgraph.text.template import slug

WIDTH = 110
# A helper comes before those that it uses.
HELPERS = (
    "set_dates", "answer_in_turn", "every_page", "give_answer", "only_match", "read_table", "save",
    "is_above", "is_during", "same_answer", "folded",
)  # fmt: skip
# Each import is added if the code contains its key.
IMPORTS = {
    "argparse.": "import argparse",
    "json.": "import json",
    "os.": "import os",
    "re.": "import re",
    "shlex.": "import shlex",
    "shutil.": "import shutil",
    "unicodedata.": "import unicodedata",
    "suppress(": "from contextlib import suppress",
    "date.fromisoformat(": "from datetime import date",
    "timedelta(": "from datetime import date, datetime, timedelta",
    "Decimal(": "from decimal import Decimal",
    "getpass(": "from getpass import getpass",
    "Path": "from pathlib import Path",
    "Any": "from typing import Any",
    "quote(": "from urllib.parse import quote",
}
PLAYWRIGHT = ("Browser", "Download", "Locator", "Page", "Playwright", "TimeoutError", "expect", "sync_playwright")


@cache
def _piece(name: str) -> str:
    return (Path(__file__).with_name("pieces") / f"{name}.py.txt").read_text(encoding="utf-8").strip()


def _wrapped(opening: str, items: list[str], closing: str, indent: str = "") -> list[str]:
    line = f"{indent}{opening}{', '.join(items)}{closing}"
    if len(line) <= WIDTH:
        return [line]
    return [indent + opening, *(f"{indent}    {item}," for item in items), indent + closing]


def _definition(function: Function) -> str:
    version, body = function.version, Statements(function).all()
    arguments = ["page: Page", "*", *(f"{variable(one.name)}: str" for one in function.parameters)]
    for slot in function.slots:
        default = site_variable(slot).upper() if function.name == "run" else string(version.site[slot])
        arguments.append(f"{site_variable(slot)}: str = {default}")
    arguments += ["downloads: Path = Path()"] * function.downloads
    if version.outputs:
        body = ["outputs: dict[str, Any] = {}", *body, "return outputs"]
    result = "dict[str, Any]" if version.outputs else "None"
    signature = _wrapped(f"def {function.name}(", arguments, f") -> {result}:")
    return "\n".join([*signature, *indented(body[1:] if not body[0] else body)])


def _main(run: Function) -> str:
    version = run.version
    lines = ["def main() -> None:", "    parser = argparse.ArgumentParser(description=__doc__)"]
    given = ["page"]
    for one in run.parameters:
        name = variable(one.name)
        flag = f"--{one.name.replace('_', '-')}{'-value' * (name != one.name)}"
        if one.kind == "secret":
            stored, prompt = string(f"TRODDEN_SECRET_{one.name.upper()}"), string(f"{one.name}: ")
            given.append(f"{name}=os.environ.get({stored}) or getpass({prompt})")
        else:
            destination = f", dest={string(name)}" * (name != one.name)
            lines.append(f"    parser.add_argument({string(flag)}{destination}, required=True)")
            given.append(f"{name}=args.{name}")
    attended = run.needs_person
    lines.append('    parser.add_argument("--site", default=SITE)')
    if not attended:
        lines.append('    parser.add_argument("--headed", action="store_true")')
    lines += ["    args = parser.parse_args()", "    with sync_playwright() as playwright:"]
    lines.append(f"        browser = launch(playwright, headed={'True' if attended else 'args.headed'})")
    lines.append(f"        page = {_new_page(version)}")
    opening = "outputs = run(" if version.outputs else "run("
    lines += _wrapped(opening, [*given, 'site=args.site.rstrip("/")'], ")", " " * 8)
    lines.append("        browser.close()")
    if version.outputs:
        lines.append("    print(json.dumps(outputs, indent=2, ensure_ascii=False))")
    return "\n".join([*lines, "", "", 'if __name__ == "__main__":', "    main()"])


def _new_page(version: Version) -> str:
    return f"browser.new_context({viewport_argument(version)}).new_page()"


def _test(name: str, run: Function) -> str:
    def source(kind: str, key: str) -> str:
        return f"os.environ[{string(f'TRODDEN_{kind}_{key.upper()}')}]"

    given = [
        f"{variable(one.name)}={source('SECRET' if one.kind == 'secret' else 'PARAM', one.name)}"
        for one in run.parameters
    ]
    downloads = run.downloads
    given += ['site=os.environ.get("TRODDEN_SITE", SITE)', *["downloads=tmp_path"] * downloads]
    fixture = _piece("fixture").replace("NEW_PAGE", _new_page(run.version))
    lines = [f"def test_{slug(name, 'task')}(page: Page{', tmp_path: Path' * downloads}) -> None:"]
    return "\n".join([fixture, "", "", *lines, *_wrapped("run(", ["page", *given], ")", " " * 4)])


def _module(summary: str, run: Function, ending: str) -> str:
    version, parts = run.version, list(map(_definition, run.with_callees()))
    for helper in HELPERS:
        if re.search(rf"(?<![\w.]){helper}\(", _code_only("\n".join(parts))):
            parts.append(_piece(helper))
    parts += [_piece("launch"), ending]
    code = _code_only("\n".join(parts))
    imports = [line for mark, line in IMPORTS.items() if re.search(rf"(?<![\w.]){re.escape(mark)}", code)]
    if "Iterator" in code or "Callable" in code:
        kinds = ", ".join(kind for kind in ("Callable", "Iterator") if kind in code)
        imports.insert(sum(line.startswith("import") for line in imports), f"from collections.abc import {kinds}")
    names = ", ".join(name for name in PLAYWRIGHT if re.search(rf"(?<![\w.]){name}\b", code))
    constants = [f"{site_variable(slot).upper()} = {string(version.site[slot])}" for slot in run.slots]
    libraries = [*["import pytest"] * ("pytest." in code), f"from playwright.sync_api import {names}"]
    head = [f'"""{summary}"""', "", *imports, "", *libraries, "", *constants]
    if secrets := [string(one.name) for one in run.parameters if one.kind == "secret"]:
        head.append(f"SECRETS = ({', '.join(secrets)}{',' * (len(secrets) == 1)})")
    return "\n\n\n".join(["\n".join(head), *parts]) + "\n"


def _code_only(source: str) -> str:
    """Strips comments and plain strings, where a site's words could look like a use of some name."""
    return re.sub(r"""(?<!f)"(?:[^"\\\n]|\\.)*"|#.*""", "", source)


def python_script(name: str, version: Version, called: Mapping[str, Version] | None = None) -> str:
    """`called` has the tasks that this one calls, directly or not, by name."""
    run = functions_of(version, called or {})
    return _module(f"{name}: exported from Trodden. Needs only Playwright.", run, _main(run))


def pytest_module(name: str, version: Version, called: Mapping[str, Version] | None = None) -> str:
    summary = f"{name}: exported from Trodden. Needs only Playwright and pytest; values come from the environment."
    run = functions_of(version, called or {})
    return _module(summary, run, _test(name, run))
