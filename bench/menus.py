"""Translates a long menu and changes all its addresses, and sees whether a model helps a rehearsal to find the way.

usage: python -m bench.menus [--cases N] [--seed S]

It uses the model that TRODDEN_MODEL and OPENAI_BASE_URL name, and none without them. The menu is model-written.
"""

import argparse
import asyncio
import csv
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from bench.server import Reply, Request, Server
from bench.serving import stay_on_loopback
from trodden_runner.browser.chromium import Chromium
from trodden_runner.importers.python import parse_python
from trodden_runner.runs import request, run
from trodden_runner.teach import importing
from trodden_taskgraph.store.home import Home

with Path(__file__).with_name("menus.csv").open(encoding="utf-8") as file:
    ITEMS = list(csv.DictReader(file))
LANGUAGES = ("de", "fr", "ja")
WORDS = {
    "en": ("Services", "Note", "Send"),
    "de": ("Dienste", "Anmerkung", "Absenden"),
    "fr": ("Prestations", "Remarque", "Envoyer"),
    "ja": ("サービス", "備考", "送信"),
}


class Site(Server):
    """Every item leads to a form that looks the same, and posts to an address of its own."""

    def __init__(self, chance: random.Random) -> None:
        super().__init__()
        self._chance = chance
        self.release("en")

    def release(self, language: str) -> None:
        self._language = language
        items = self._chance.sample(ITEMS, len(ITEMS))
        self._pages = {"/" + "".join(self._chance.choices("bcdfghkmpqvwxz", k=6)): item for item in items}

    def answer(self, request: Request) -> Reply:
        if request.method == "POST":
            return Reply("", 303, {"Location": "/thanks"})
        heading, label, button = WORDS[self._language]
        body = " ".join(f'<a href="{path}">{item[self._language]}</a>' for path, item in self._pages.items())
        if item := self._pages.get(request.path):
            heading, action = item[self._language], f"/forms/{item['en'].lower().replace(' ', '-')}"
            field = f"<label>{label} <input name=note></label>"
            body = f"<form method=post action={action}>{field}<button>{button}</button></form>"
        elif request.path == "/thanks":
            heading, body = "OK", "<p class=success>OK</p>"
        return Reply(f"<!doctype html><html lang={self._language}><meta charset=utf-8><h1>{heading}</h1>{body}")


async def try_item(chromium: Chromium, item: str, language: str, chance: random.Random) -> tuple[str, float, int]:
    """The verdict, the seconds that the run took, and its calls to the model."""
    with Site(chance) as site, tempfile.TemporaryDirectory() as folder, Home(Path(folder)) as home:
        steps = (
            f"page.goto('{site.url}/')",
            f"page.get_by_role('link', name='{item}', exact=True).click()",
            "page.get_by_label('Note').fill('As agreed')",
            "page.get_by_role('button').click()",
        )
        script = parse_python("\n    ".join(("def test(page):", *steps)))
        draft = await importing.run_script(chromium, script, {}, lambda _: None)
        home.tasks.save("case", draft.version, "taught", draft.defaults)
        wanted, began = site.posts, time.monotonic()
        site.requests.clear()
        site.release(language)
        result = await run.run_task(home, chromium, request.Request("case", {}, hub=None))
        is_wrong = site.posts not in ([], wanted) or (result.ok and not site.posts)
        verdict = "WRONG" if is_wrong else "right" if result.ok else "missed"
        return verdict, time.monotonic() - began, result.usage.calls if result.usage else 0


async def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cases", type=int, default=12)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    stay_on_loopback()
    results = []
    async with Chromium() as chromium:
        for number, item in enumerate(random.Random(args.seed).sample(ITEMS, args.cases)):
            language, chance = LANGUAGES[number % len(LANGUAGES)], random.Random(f"{args.seed} {number}")
            results.append(result := await try_item(chromium, item["en"], language, chance))
            print(f"{result[0]:7}{item['en']:22}{language}{result[1]:6.1f} s{result[2]:3} calls", flush=True)
    counts = Counter(verdict for verdict, _, _ in results)
    print(f"median {statistics.median(one[1] for one in results):.1f} s; {sum(one[2] for one in results)} calls")
    print(f"of {len(results)}: " + ", ".join(f"{counts[word]} {word}" for word in ("right", "missed", "WRONG")))
    return int(counts["WRONG"] > 0)


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
