"""Teaches a task on a small page, changes the page, runs the task, and judges by what the server received.

usage: python -m bench.drift [CASES.toml ...] [--only NAME ...] [--verbose] [--pulled]

A case is taught on `old` with the `taught` values, and run on `new` with `params`; `new_X` is the page /X.
`post` is the one request that the server may get. With `quiet`, nothing may be repaired. A repaired task is
run once more, and must then need no repair. With --pulled, the task goes through a hub, and another home runs it.
"""

import argparse
import asyncio
import json
import secrets
import sys
import tempfile
import tomllib
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from bench import server
from bench.server import Reply, Server
from trodden.demo.community import Community
from trodden_runner.browser.chromium import Chromium
from trodden_runner.importers.chrome import parse_recording
from trodden_runner.result import Result
from trodden_runner.runs import run
from trodden_runner.runs.request import Request
from trodden_runner.teach import importing
from trodden_taskgraph.errors import TroddenError
from trodden_taskgraph.store.home import Home

Case = dict[str, Any]
FILES = sorted(Path(__file__).with_name("cases").glob("*.toml"))
VERDICTS = ("right", "missed", "noisy", "WRONG", "broken")
FRAME = """<!doctype html><html><meta charset=utf-8><title>Example Portal</title>
<header><nav><a href=/home>Home</a> <a href=/help>Help</a> <a href=/contact>Contact</a></nav></header>
<main>%s</main><footer><a href=/terms>Terms</a> <a href=/privacy>Privacy</a></footer></html>"""
DONE = "<h1>All done</h1><p role=status>Your request was received.</p>"


def load(files: list[Path]) -> list[Case]:
    return [case for file in files for case in tomllib.loads(file.read_text(encoding="utf-8"))["case"]]


class Site(Server):
    def __init__(self, case: Case) -> None:
        super().__init__()
        self.case, self.release = case, "old"

    def answer(self, request: server.Request) -> Reply:
        if request.method == "POST":
            return Reply(status=303, headers={"Location": "/done"})
        name = request.path.strip("/")
        default = DONE if name == "done" else "<h1>Information</h1>"
        body = self.case.get(f"{self.release}_{name}" if name else self.release, default)
        body = body.replace("@RANDOM", secrets.token_hex(4)).replace("@PORT", str(self.port))
        return Reply(body if name == "frame" else FRAME % body)


def recording_of(case: Case, url: str) -> dict[str, Any]:
    steps = [
        {"type": verb, "selectors": [[selector]], **({"value": value[0]} if value else {})}
        for verb, selector, *value in case["steps"]
    ]
    return {"title": case["name"], "steps": [{"type": "navigate", "url": url}, *steps]}


def _verdict(case: Case, result: Result, posts: list[dict[str, str]]) -> tuple[str, str]:
    wanted = [case["post"]] if "post" in case else []
    said = (
        f"{result.error.kind}: {result.error.found}"
        if result.error
        else json.dumps([one.summary for one in result.repairs])
    )
    if posts and posts != wanted:
        return "WRONG", f"the server got {posts}"
    if result.ok and (case["expect"] == "stop" or not posts):
        return "WRONG", "claimed success"
    if posts != wanted or (case["expect"] == "done" and not result.ok):
        return "missed", said
    return "noisy" if case.get("quiet") and result.repairs else "right", said


async def judge(chromium: Chromium, case: Case, pulled: bool = False) -> tuple[str, str, str | None]:
    """The verdict, what the run said, and the kind of its stop."""
    with Site(case) as site, tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        home, request = stack.enter_context(Home(Path(folder))), Request("case", case.get("params", {}), hub=None)
        try:
            script = parse_recording(recording_of(case, f"{site.url}/"))
            draft = await importing.run_script(chromium, script, case.get("taught", {}), lambda _: None)
            home.tasks.save("case", draft.version, "taught", draft.defaults)
            if pulled:
                community = stack.enter_context(Community(Path(folder, "community")))
                name, puller = await community.join("teacher", home).publish("case"), community.join("puller")
                await puller.pull(name)
                # Defaults stay with the teacher. A value that became a parameter is not given: that would be a change.
                home, request = (
                    puller.home,
                    Request(name, draft.defaults | dict(request.params), hub=puller.address),
                )
            site.release = "new"
            site.requests.clear()
            result = await run.run_task(home, chromium, request)
            word, said = _verdict(case, result, site.posts)
            if word == "right" and result.ok and result.repairs:
                site.requests.clear()
                word, again = _verdict(case | {"quiet": True}, await run.run_task(home, chromium, request), site.posts)
                said = said if word == "right" else f"on the next run, {again}"
        except TroddenError as error:
            return "broken", str(error), None
        return word, said, result.error.kind if result.error else None


async def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, default=FILES)
    parser.add_argument("--only", nargs="*")
    parser.add_argument("--verbose", action="store_true")
    parser.add_argument("--pulled", action="store_true")
    args = parser.parse_args()
    cases = [case for case in load(args.files) if not args.only or case["name"] in args.only]
    counts: Counter[str] = Counter()
    async with Chromium() as chromium:
        for case in cases:
            word, said, kind = await judge(chromium, case, args.pulled)
            misnamed = "kind" in case and word == "right" and kind != case["kind"]
            counts.update([word, "named"] if "kind" in case and kind == case["kind"] else [word])
            detail = (
                f"(expected {case['kind']}) {said}" if misnamed else said if word != "right" or args.verbose else ""
            )
            print(f"{word:7}{case['name']:40}{case['expect']:5}{detail}", flush=True)
    print(f"stops named rightly: {counts['named']} of {sum('kind' in case for case in cases)}")
    print(f"of {len(cases)}: " + ", ".join(f"{counts[word]} {word}" for word in VERDICTS))
    return 0 if cases and counts["right"] == len(cases) else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
