"""Snapshots of small pages, as Chromium gave them. Run this module to record them again after a page script changes."""

import asyncio
import json
from functools import cache

from tests.lab import FIXTURES, Site
from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.reader import PageReader
from trodden_runner.browser.window import Window
from trodden_taskgraph.snapshot import Snapshot

FILE = FIXTURES / "snapshots.jsonl"
SEND = "<button id=send>Send reading</button>"


def meter(button=SEND, more="", action="/readings", heading="Meter reading"):
    field = "<label>Reading <input name=kwh></label>"
    return f"<nav><a href=/help>Help</a></nav><h1>{heading}</h1><form method=post action={action}>{field}{more}{button}</form>"


PAGES = {
    "taught": meter(),
    "restyled": meter("<div class=row><button id=x9 class=primary>Send reading</button></div>"),
    "reworded": meter("<button id=send>Submit reading</button>"),
    "reworded-beside-another": meter(
        "<button formaction=/delete>Delete reading</button><button>Submit reading</button>"
    ),
    "opposite": meter("<button id=send>Delete reading</button>"),
    "only-a-neighbour": meter("<button type=reset>Clear</button>"),
    "hidden": meter("<button id=send hidden>Send reading</button>"),
    "new-optional-field": meter(more="<label>Remark <input name=remark></label>"),
    "new-required-field": meter(more="<label>Serial number <input name=serial required></label>"),
    "new-ticked-box": meter(more="<label><input type=checkbox name=plus checked> Join the Plus plan</label>"),
    "new-fee": meter(more="<p>A handling fee of $4.50 applies.</p>"),
    "thanks": "<h1>Thank you</h1><p role=status>Your reading was received.</p>",
    "thanks-reworded": "<h1>Thanks</h1><p role=status>We have received your reading.</p>",
    "refused": meter(more="<p role=alert class=error>That reading is lower than the last one.</p>"),
    "log-in": "<h1>Log in</h1><form method=post action=/login><label>Password <input type=password name=p></label><button>Log in</button></form>",
    "bot-check": "<h1>Just a moment...</h1><p>Verify you are human to continue.</p>",
    "outage": "<h1>Down for maintenance</h1><p>Please try again later.</p>",
}


@cache
def snapshot(name):
    return Snapshot.model_validate(dict(map(json.loads, FILE.read_text(encoding="utf-8").splitlines()))[name])


async def record(chromium, site, name):
    site.pages["/"] = PAGES[name]
    async with Window.open(chromium, (1280, 720)) as window:
        reader = PageReader(window)
        await window.goto(site.url)
        return (await reader.settle(lambda: reader.read_page(notes=True))).replace(url="http://meter.test/")


async def main():
    with Site() as site:
        async with Chromium() as chromium:
            lines = [json.dumps([name, (await record(chromium, site, name)).data()]) for name in PAGES]
    FILE.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(main())
