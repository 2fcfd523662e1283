"""Times matching on large pages, beside Scrapling's adaptive relocation if the extra `bench` is installed.

usage: python -m bench.scale

Both start from a page that is already parsed, and look for one button whose label, class and place have changed.
"""

import asyncio
import statistics
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

from bench.mutations import teach
from bench.server import Reply, Request, Server
from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.reader import PageReader
from trodden_runner.browser.window import Window
from trodden_taskgraph import language
from trodden_taskgraph.match import similarity
from trodden_taskgraph.match.justification import MatchContext
from trodden_taskgraph.match.query import Query
from trodden_taskgraph.match.relocate import Match, relocate
from trodden_taskgraph.snapshot import Snapshot
from trodden_taskgraph.text import words

SIZES = (5_000, 15_000, 50_000)
ROUNDS = 5
CARD = """<article class=card><h3>Item {0}</h3><div><p>About <b>{0}</b></p><span>${0}</span></div>
<div><a href=/item/{0}>Details of {0}</a><button>Add item {0}</button><img alt=''></div></article>"""
OLD = "<form method=post action=/order><button id=order class=btn>Place order</button></form>"
NEW = "<section><form method=post action=/order><button class=primary>Place your order</button></form></section>"


def page(size: int, new: bool) -> str:
    cards = [CARD.format(number) for number in range(size // 10)]
    cards.insert(len(cards) // (2 if new else 3), NEW if new else OLD)
    return f"<!doctype html><html><body><h1>Shop</h1><main>{''.join(cards)}</main></body></html>"


class Shop(Server):
    def answer(self, request: Request) -> Reply:
        release, _, size = request.path.strip("/").partition("/")
        return Reply(page(int(size or 0), release == "new"))


def timed(work: Callable[[], object]) -> float:
    def once() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return statistics.median(once() for _ in range(ROUNDS))


def ours(query: Query, snapshot: Snapshot) -> None:
    # Every round meets the page's words for the first time.
    for cached in (words.words, words.plain, words.steady, words.stem, language.ideas, similarity.text_similarity):
        cached.cache_clear()
    match = relocate(MatchContext(query, snapshot), [one for one in snapshot.elements if one.shown])
    assert isinstance(match, Match) and match.element.name == "Place your order"


def scraplings(size: int) -> float:
    from scrapling.parser import Selector

    old, new = Selector(page(size, False)).css("#order")[0], Selector(page(size, True))
    return timed(lambda: new.relocate(old))


async def main() -> None:
    with Shop() as shop:
        async with Chromium() as chromium, Window.open(chromium, (1280, 720)) as window:
            reader = PageReader(window)
            for size in SIZES:
                await window.goto(f"{shop.url}/old/{size}")
                old = await reader.read_page()
                _, query = teach(old, next(one for one in old.elements if one.name == "Place order"))
                await window.goto(f"{shop.url}/new/{size}")
                await reader.read_page(only=())
                began = time.perf_counter()
                new = await reader.read_page()
                capture, seconds = time.perf_counter() - began, timed(partial(ours, query, new))
                tracemalloc.start()
                ours(query, new)
                peak = tracemalloc.get_traced_memory()[1]
                tracemalloc.stop()
                line = f"{size:6} elements: capture {capture * 1000:.0f} ms, "
                line += f"matching {seconds * 1000:.0f} ms and {peak / 1e6:.1f} MB"
                if find_spec("scrapling"):
                    theirs = scraplings(size)
                    line += f"; Scrapling {theirs * 1000:.0f} ms, {theirs / seconds:.1f}x"
                print(line, flush=True)


if __name__ == "__main__":
    asyncio.run(main())
