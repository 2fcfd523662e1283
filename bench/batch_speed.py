"""Adds products to Django admin as a batch and with a plain Playwright loop that logs in once, and compares the times.

usage: python -m bench.batch_speed APPS_FOLDER [--rows 30] [--rounds 3] [--port 18721]

Both are whole commands in the same Chromium, and they take turns on the same data. A row's time is measured at the
database, from the arrival of the first product to that of the last, so it leaves out starting and logging in.
The loop has Playwright's own switches. With --same-switches it also gets those by which Trodden saves time.
"""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from bench.batch import PASSWORD, SCRIPT
from bench.serving import LOOPBACK_ONLY, TRODDEN, database_of, ignore_users_services, serving_release, stay_on_loopback
from trodden_runner.browser import executable
from trodden_runner.browser.switches import switches

TARGET = 1.25
PLAIN = """
import csv, json, sys
from playwright.sync_api import sync_playwright

url, password, path, browser, switches = sys.argv[1:]
with sync_playwright() as playwright, open(path) as rows:
    page = playwright.chromium.launch(executable_path=browser, args=json.loads(switches)).new_page()
    page.goto(f"{url}/admin/login/")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Log in").click()
    page.wait_for_url(f"{url}/admin/")
    for row in csv.DictReader(rows):
        page.goto(f"{url}/admin/shop/product/add/")
        page.locator("#id_name").fill(row["Name"])
        page.locator("#id_price").fill(row["Price"])
        page.get_by_role("button", name="Save", exact=True).click()
        page.locator(".messagelist .success").wait_for()
"""


def browser_path() -> str:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        return executable.find(playwright.chromium.executable_path)


def timed(command: list[str], port: int, wanted: dict[str, float]) -> tuple[float, float]:
    """The seconds for the whole command, and for each row after the first. The database must get just these rows."""
    began = time.monotonic()
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    whole = time.monotonic() - began
    query = """
        select name, price, (julianday(action_time) - 2440587.5) * 86400 from shop_product
        join django_admin_log on object_id = cast(shop_product.id as text) and action_flag = 1 where name like 'Item %'
    """
    with closing(sqlite3.connect(database_of("django-admin", port))) as database:
        added = database.execute(query).fetchall()
        with database:  # or each turn would load a longer list than the one before
            database.execute("delete from shop_product where name like 'Item %'")
            database.execute("delete from django_admin_log")
    if done.returncode or sorted(one[:2] for one in added) != sorted(wanted.items()):
        sys.exit(f"The database has {len(added)} of {len(wanted)} rows, or wrong ones.\n{done.stderr}")
    times = [one[2] for one in added]
    return whole, (max(times) - min(times)) / (len(times) - 1)


def measure(args: argparse.Namespace, folder: Path) -> bool:
    url, browser = f"http://127.0.0.1:{args.port}", browser_path()
    (script := folder / "add.py").write_text(SCRIPT.format(url=url, password=PASSWORD))
    subprocess.run([*TRODDEN, "import", script, "--name", "add", "--yes"], check=True, capture_output=True)
    arguments = switches() if args.same_switches else [LOOPBACK_ONLY]
    times: dict[str, list[tuple[float, float]]] = {"Playwright": [], "Trodden": []}
    for turn in range(1, args.rounds + 1):
        for who in sorted(times, reverse=turn % 2 == 0):
            wanted = {f"Item {who[0]}{turn} {row:04}": 1000 * turn + row + 0.25 for row in range(args.rows)}
            rows = folder / f"{who}-{turn}.csv"
            rows.write_text("Name,Price\n" + "".join(f"{name},{price}\n" for name, price in wanted.items()))
            plain = [sys.executable, "-c", PLAIN, url, PASSWORD, str(rows), browser, json.dumps(arguments)]
            command = [*TRODDEN, "run", "add", "--rows", str(rows)] if who == "Trodden" else plain
            times[who].append(timed(command, args.port, wanted))
            print("Round {}, {}: {:.1f} s in all, {:.3f} s a row".format(turn, who, *times[who][-1]), flush=True)
    (whole, row), (our_whole, our_row) = (map(median, zip(*one, strict=True)) for one in times.values())
    print(f"Medians of {args.rounds} rounds of {args.rows} rows, in {Path(browser).name}. The target is {TARGET}x.")
    print(f"Each row: {our_row:.3f} s against {row:.3f} s, {our_row / row:.2f}x.")
    print(f"Whole command: {our_whole:.1f} s against {whole:.1f} s, {our_whole / whole:.2f}x.")
    return max(our_row / row, our_whole / whole) <= TARGET


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("apps", type=Path)
    for flag, default in (("--rows", 30), ("--rounds", 3), ("--port", 18721)):
        parser.add_argument(flag, type=int, default=default)
    parser.add_argument("--same-switches", action="store_true")
    args = parser.parse_args()
    if args.rows < 2 or args.rounds < 1:
        parser.error("Give at least 2 rows and 1 round.")
    stay_on_loopback()
    ignore_users_services()
    with tempfile.TemporaryDirectory() as folder, serving_release(args.apps, "django-admin", "5.2", args.port):
        os.environ.update(TRODDEN_HOME=folder, TRODDEN_SECRET_PASSWORD=PASSWORD)
        sys.exit(not measure(args, Path(folder)))


if __name__ == "__main__":
    main()
