"""Times replay, repair and growth.

usage: python -m bench.speed [replay] [repair] [growth] [--pairs 30] [--apps APPS_FOLDER] [--same-switches]

Replay is of the demo's task and, with --apps, of one on Django admin 5.2. Some of Trodden's Chromium switches make a
window cheaper; --same-switches gives the plain script those too.
"""

import argparse
import asyncio
import os
import shlex
import tempfile
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from bench.serving import serving_release, stay_on_loopback
from bench.speed import replay
from bench.speed.growth import growth
from bench.speed.repair import repairs
from trodden.demo.town import ACCOUNTS, Town
from trodden_runner.browser.switches import switches
from trodden_taskgraph.store.home import Home

PARTS = ("replay", "repair", "growth")
EDIT_PRODUCT = """
def test(page):
    page.goto("@SITE/admin/shop/product/")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill("lab-pass-123")
    page.get_by_role("button", name="Log in").click()
    page.locator("#searchbar").fill("Widget 27")
    page.get_by_role("button", name="Search").click()
    page.get_by_role("link", name="Widget 27", exact=True).click()
    page.locator("#id_price").fill("99")
    page.get_by_role("button", name="Save", exact=True).click()
"""


def _sites(apps: Path | None, port: int) -> Iterator[tuple[str, str, str]]:
    """Each with its script and password, for as long as it is served."""
    with Town() as town:
        script = (files("trodden.demo") / "renew_permit.py.txt").read_text(encoding="utf-8")
        yield "The demo", script.replace("@SITE", town.url), ACCOUNTS[0].password
    if apps:
        with serving_release(apps, "django-admin", "5.2", port):
            yield "Django admin", EDIT_PRODUCT.replace("@SITE", f"http://127.0.0.1:{port}"), "lab-pass-123"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", choices=[*PARTS, []], default=[])
    parser.add_argument("--pairs", type=int, default=30)
    parser.add_argument("--apps", type=Path)
    parser.add_argument("--port", type=int, default=18730)
    parser.add_argument("--same-switches", action="store_true")
    args = parser.parse_args()
    parts = args.parts or PARTS
    stay_on_loopback()
    if args.same_switches:
        os.environ["TRODDEN_BROWSER_ARGS"] = shlex.join(switches())
    for name, script, password in _sites(args.apps, args.port) if "replay" in parts else ():
        with tempfile.TemporaryDirectory() as folder, Home(Path(folder)) as home:
            taught = replay.Taught.by(script, {"password": password}, home)
            print(f"{name}, in one process: {replay.in_one_process(taught, args.pairs)}", flush=True)
            print(f"{name}, as a command: {replay.as_commands(taught, args.pairs)}", flush=True)
            print(f"{name}, peak memory: {replay.peak_memory(taught)}", flush=True)
    if "repair" in parts:
        print(f"A repaired step's extra time, {asyncio.run(repairs())}", flush=True)
    if "growth" in parts:
        print(f"Growth from {asyncio.run(growth())}")


if __name__ == "__main__":
    main()
