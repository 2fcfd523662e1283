"""Assembles a complete Playwright script or pytest module."""

import re
from functools import cache
from pathlib import Path

from trodden_taskgraph.format.python_code import site_variable, string, variable
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.script.steps import Statements, indented
from trodden_taskgraph.text.template import slug

WIDTH = 110
HELPERS = ("set_dates", "answer_in_turn", "every_page", "give_answer", "only_match", "read_table", "save")
# Each import is added if the code contains its key.
IMPORTS = {
    "argparse.": "import argparse",
    "json.": "import json",
    "os.": "import os",
    "re.": "import re",
    "shlex.": "import shlex",
    "shutil.": "import shutil",
    "suppress(": "from contextlib import suppress",
    "date.fromisoformat(": "from datetime import date",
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


def _run(version: Version) -> str:
    body = Statements(version).all()
    arguments = ["page: Page", "*", *(f"{variable(one.name)}: str" for one in version.parameters)]
    arguments += [f"{site_variable(slot)}: str = {site_variable(slot).upper()}" for slot in _opened_slots(version)]
    arguments += ["downloads: Path = Path()"] * any(node.step.download for node in version.body)
    if version.outputs:
        body = ["outputs: dict[str, Any] = {}", *body, "return outputs"]
    signature = _wrapped("def run(", arguments, f") -> {'dict[str, Any]' if version.outputs else 'None'}:")
    return "\n".join([*signature, *indented(body[1:] if not body[0] else body)])


def _opened_slots(version: Version) -> list[str]:
    opened = (node.latest.page.slot for node in version.body if node.step.action.do == "open")
    return list(dict.fromkeys(["main", *opened]))


def _main(version: Version) -> str:
    lines = ["def main() -> None:", "    parser = argparse.ArgumentParser(description=__doc__)"]
    given = ["page"]
    for one in version.parameters:
        name = variable(one.name)
        flag = f"--{one.name.replace('_', '-')}{'-value' * (name != one.name)}"
        if one.kind == "secret":
            stored, prompt = string(f"TRODDEN_SECRET_{one.name.upper()}"), string(f"{one.name}: ")
            given.append(f"{name}=os.environ.get({stored}) or getpass({prompt})")
        else:
            destination = f", dest={string(name)}" * (name != one.name)
            lines.append(f"    parser.add_argument({string(flag)}{destination}, required=True)")
            given.append(f"{name}=args.{name}")
    attended = any(node.step.by_person for node in version.body)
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
    width, height = version.viewport
    size = f'viewport={{"width": {width}, "height": {height}}}' if (width, height) != (1280, 720) else ""
    return f"browser.new_context({size}).new_page()"


def _test(name: str, version: Version) -> str:
    def source(kind: str, key: str) -> str:
        return f"os.environ[{string(f'TRODDEN_{kind}_{key.upper()}')}]"

    given = [
        f"{variable(one.name)}={source('SECRET' if one.kind == 'secret' else 'PARAM', one.name)}"
        for one in version.parameters
    ]
    downloads = any(node.step.download for node in version.body)
    given += ['site=os.environ.get("TRODDEN_SITE", SITE)', *["downloads=tmp_path"] * downloads]
    fixture = _piece("fixture").replace("NEW_PAGE", _new_page(version))
    lines = [f"def test_{slug(name, 'task')}(page: Page{', tmp_path: Path' * downloads}) -> None:"]
    return "\n".join([fixture, "", "", *lines, *_wrapped("run(", ["page", *given], ")", " " * 4)])


def _module(summary: str, version: Version, ending: str) -> str:
    run = _run(version)
    parts = [run, *(_piece(helper) for helper in HELPERS if f"{helper}(" in _code_only(run)), _piece("launch"), ending]
    code = _code_only("\n".join(parts))
    imports = [line for mark, line in IMPORTS.items() if re.search(rf"(?<![\w.]){re.escape(mark)}", code)]
    if "Iterator" in code or "Callable" in code:
        kinds = ", ".join(kind for kind in ("Callable", "Iterator") if kind in code)
        imports.insert(sum(line.startswith("import") for line in imports), f"from collections.abc import {kinds}")
    names = ", ".join(name for name in PLAYWRIGHT if re.search(rf"(?<![\w.]){name}\b", code))
    constants = [f"{site_variable(slot).upper()} = {string(version.site[slot])}" for slot in _opened_slots(version)]
    libraries = [*["import pytest"] * ("pytest." in code), f"from playwright.sync_api import {names}"]
    head = [f'"""{summary}"""', "", *imports, "", *libraries, "", *constants]
    if secrets := [string(one.name) for one in version.secrets]:
        head.append(f"SECRETS = ({', '.join(secrets)}{',' * (len(secrets) == 1)})")
    return "\n\n\n".join(["\n".join(head), *parts]) + "\n"


def _code_only(source: str) -> str:
    """Strips comments and plain strings, where a site's words could look like a use of some name."""
    return re.sub(r"""(?<!f)"(?:[^"\\\n]|\\.)*"|#.*""", "", source)


def python_script(name: str, version: Version) -> str:
    return _module(f"{name}: exported from Trodden. Needs only Playwright.", version, _main(version))


def pytest_module(name: str, version: Version) -> str:
    summary = f"{name}: exported from Trodden. Needs only Playwright and pytest; values come from the environment."
    return _module(summary, version, _test(name, version))
