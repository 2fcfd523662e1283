"""Sends rows into Django admin, kills the batch half-way, resumes it, and judges by the database.

usage: python -m bench.batch APPS_FOLDER [--rows 200] [--parallel 2] [--port 18720]
"""

import argparse
import json
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from bench.serving import TRODDEN, database_of, serving_release, stay_on_loopback

PASSWORD = "lab-pass-123"
SCRIPT = """
def test(page):
    page.goto("{url}/admin/shop/product/add/")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill("{password}")
    page.get_by_role("button", name="Log in").click()
    page.locator("#id_name").fill("Lamp")
    page.locator("#id_price").fill("19.50")
    page.get_by_role("button", name="Save", exact=True).click()
"""


def stored(port: int) -> list[tuple[str, float]]:
    with closing(sqlite3.connect(database_of("django-admin", port), timeout=30)) as database:
        return database.execute("select name, price from shop_product where name like 'Item %'").fetchall()


def measure(args: argparse.Namespace, folder: Path) -> bool:
    (script := folder / "add.py").write_text(SCRIPT.format(url=f"http://127.0.0.1:{args.port}", password=PASSWORD))
    subprocess.run([*TRODDEN, "import", script, "--name", "add", "--yes"], check=True, capture_output=True)
    wanted = {row: (f"Item {row:04}", row + 0.25) for row in range(2, args.rows + 2)}
    (rows := folder / "rows.csv").write_text("Name,Price\n" + "".join(f"{n},{p}\n" for n, p in wanted.values()))
    command = [*TRODDEN, "run", "add", "--rows", str(rows), "--parallel", str(args.parallel), "--json"]
    began, quiet = time.monotonic(), subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True) as process:
        # Just as a row has arrived, which is the worst moment.
        while len(stored(args.port)) < args.rows // 2:
            if process.poll() is not None:
                sys.exit("The batch ended before it was half done.")
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)
    print(f"Killed with {len(stored(args.port))} rows in the database.")
    results = json.loads(subprocess.run(command, stdin=quiet, stdout=subprocess.PIPE, stderr=quiet).stdout)["rows"]
    counts, unknown = Counter(stored(args.port)), [one["row"] for one in results if one["status"] == "unknown"]
    twice = [row for row, record in wanted.items() if counts[record] > 1]
    lost = [row for row, record in wanted.items() if not counts[record] and row not in unknown]
    print(f"Resumed: {dict(Counter(one['status'] for one in results))}; {time.monotonic() - began:.0f} s in all.")
    print(f"Named as unknown: {unknown}, of which the database has {[row for row in unknown if counts[wanted[row]]]}.")
    print(
        f"Twice: {twice}. Missing and not named: {lost}. Never asked for: {counts.keys() - set(wanted.values()) or []}."
    )
    return not twice and not lost and counts.keys() <= set(wanted.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("apps", type=Path)
    for flag, default in (("--rows", 200), ("--parallel", 2), ("--port", 18720)):
        parser.add_argument(flag, type=int, default=default)
    args = parser.parse_args()
    stay_on_loopback()
    with tempfile.TemporaryDirectory() as folder, serving_release(args.apps, "django-admin", "5.2", args.port):
        os.environ.update(TRODDEN_HOME=folder, TRODDEN_SECRET_PASSWORD=PASSWORD)
        sys.exit(not measure(args, Path(folder)))


if __name__ == "__main__":
    main()
