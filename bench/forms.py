"""Teaches each TurkingBench form on its first row, runs the others as a batch, and judges what is sent.

usage: python -m bench.forms TURKINGBENCH_FOLDER [--forms NAME ...] [--rows 19] [--any-text] [--keep FOLDER]
"""

import argparse
import csv
import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import sync_playwright

from bench.server import Reply, Request, Server
from bench.serving import LOOPBACK_ONLY, TRODDEN
from trodden_runner.browser import executable
from trodden_taskgraph.text.template import slug

Row = dict[str, str]
FIRST_ITEM = 7001
ABOUT = "(fields) => fields.map(({name, type, value}) => ({name, type, value}))"
SUBMIT = '<p><input type="submit" id="submitButton" value="Submit"></p>'


class Form(Server):
    """As Mechanical Turk does, it puts a row's inputs into the template, and that into a form."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._template = (folder / "template.html").read_text(encoding="utf-8")
        with (folder / "batch_first20.csv").open(encoding="utf-8", newline="") as file:
            self.rows = dict(enumerate(csv.DictReader(file), FIRST_ITEM))
        self.sent: dict[int, list[dict[str, list[str]]]] = {}

    def page(self, item: int) -> str:
        html = re.sub(r"\$\{(\w+)\}", lambda blank: self.rows[item].get(blank[1], blank[0]), self._template)
        html = re.sub(r"</?form\b[^>]*>", "", html)
        button = SUBMIT * (not re.search(r"""<input[^>]*type=["']?submit""", html))
        return (
            f'<!doctype html><meta charset=utf-8><form method=post action="/submit?item={item}">{html}{button}</form>'
        )

    def answer(self, request: Request) -> Reply:
        item = int(parse_qs(urlsplit(request.target).query).get("item", ["0"])[0])
        if request.method == "POST":
            self.sent.setdefault(item, []).append(parse_qs(request.body, keep_blank_values=True))
            return Reply("<h1>Thank you</h1><p role=status>Your work has been submitted.</p>")
        return Reply(self.page(item)) if item in self.rows else Reply(status=404)

    def answers(self, item: int) -> Row:
        return {key.removeprefix("Answer."): text for key, text in self.rows[item].items() if key.startswith("Answer.")}

    def wrong(self, item: int) -> list[str]:
        """The fields that were not sent as the worker had them. White space at a value's ends is left aside."""

        def plain(texts: list[str]) -> list[str]:
            return sorted(part for text in texts for part in text.replace("\r\n", "\n").strip().split("|") if part)

        (sent,) = self.sent[item]
        # The data has "None" where the worker's browser sent no such field.
        answers = {name: text for name, text in self.answers(item).items() if name in sent or text != "None"}
        return [name for name, text in answers.items() if plain(sent.get(name, [])) != plain([text])]


def _fields(url: str) -> dict[str, list[Row]]:
    """By name, as a person sees them: scripts write some, and the page sets its hidden ones itself."""
    found: dict[str, list[Row]] = {}
    with sync_playwright() as playwright:
        path = executable.find(playwright.chromium.executable_path)
        page = playwright.chromium.launch(executable_path=path, args=[LOOPBACK_ONLY]).new_page()
        page.goto(url)
        for field in page.locator("input[name]:not([type=hidden]), textarea[name], select[name]").evaluate_all(ABOUT):
            found.setdefault(field["name"], []).append(field)
    return found


def _lines(fields: list[Row], answer: str) -> Iterator[str]:
    """What a person would do to give that answer."""
    field, css = fields[0], f"[name={json.dumps(fields[0]['name'])}]"
    if field["type"] in ("radio", "checkbox"):
        for value in filter(None, answer.split("|")):
            option = css + f"[value={json.dumps(value, ensure_ascii=False)}]" * (len(fields) > 1)
            yield f"page.locator({option!r}).first.check()"
    elif field["type"].startswith("select"):
        yield f"page.locator({css!r}).select_option({answer!r})"
    elif answer or field["value"]:
        yield f"page.locator({css!r}).first.fill({answer!r})"


def _trodden(folder: Path, *words: object) -> subprocess.CompletedProcess[str]:
    env = os.environ | {"TRODDEN_HOME": str(folder / "home"), "TRODDEN_BROWSER_ARGS": f"'{LOOPBACK_ONLY}'"}
    done = subprocess.run([*TRODDEN, *map(str, words)], env=env, input="", capture_output=True, text=True)
    (folder / f"{words[0]}.log").write_text(done.stderr, encoding="utf-8")
    return done


def _teach(form: Form, folder: Path) -> list[str] | None:
    """Gives the names of the answers that a person enters."""
    url, answers = f"{form.url}/hit?item={FIRST_ITEM}", form.answers(FIRST_ITEM)
    if not (fields := {name: alike for name, alike in _fields(url).items() if name in answers}):
        return None
    steps = [line for name in fields for line in _lines(fields[name], answers[name])]
    lines = [f"page.goto({url!r})", *steps, "page.locator('[type=submit]').last.click()"]
    (script := folder / "teach.py").write_text("def test(page):\n    " + "\n    ".join(lines), encoding="utf-8")
    named = [f"--param={slug(name)}={text}" for name, text in answers.items() if name in fields]
    done = _trodden(folder, "import", script, "--name", "form", "--yes", f"--param=item={FIRST_ITEM}", *named)
    return None if done.returncode else list(fields)


def judge(form: Form, folder: Path, most: int, flags: list[str]) -> tuple[int, int, int, str]:
    """How many rows were right, stopped and wrong, and a word on the first that was not right."""
    items = list(form.rows)[1 : most + 1]
    if (names := _teach(form, folder)) is None:
        return 0, len(items), 0, "it could not be taught"
    with (rows := folder / "rows.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["item", *names], *([item, *map(form.answers(item).get, names)] for item in items)])
    result = json.loads(_trodden(folder, "run", "form", "--rows", rows, "--json", *flags).stdout)
    sent = [item for item in items if item in form.sent]
    wrong = [f"{', '.join(names[:3])} differ" for item in sent if (names := form.wrong(item))]
    errors = [one["error"]["message"] for one in (*result.get("rows", ()), result) if one["error"]]
    return len(sent) - len(wrong), len(items) - len(sent), len(wrong), " ".join("".join([*wrong, *errors][:1]).split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--forms", nargs="+", default=[""], help="the starts of their names")
    parser.add_argument("--rows", type=int, default=19)
    parser.add_argument("--any-text", action="store_true", help="as for `trodden run`")
    parser.add_argument("--keep", type=Path, help="a folder for each form's home and logs")
    args, passed = parser.parse_args(), []
    csv.field_size_limit(10**8)
    for source in sorted(one.parent for one in args.folder.glob("*/template.html")):
        if source.name.startswith(tuple(args.forms)):
            with Form(source) as form, tempfile.TemporaryDirectory() as scratch:
                (folder := (args.keep or Path(scratch)) / slug(source.name)).mkdir(parents=True)
                began, (right, stopped, wrong, why) = (
                    time.monotonic(),
                    judge(form, folder, args.rows, ["--any-text"] * args.any_text),
                )
            passed.append(not stopped and not wrong)
            counts = f"{right:2} right, {stopped:2} stopped, {wrong:2} wrong; {time.monotonic() - began:3.0f} s"
            print(f"{source.name[:34]:34} {counts}  {why[:240]}", flush=True)
    print(f"Every row was right on {sum(passed)} of {len(passed)} forms.")


if __name__ == "__main__":
    main()
