"""Times the reading of large files of rows, and fails if a refusal is slow or the time grows faster than the size.

usage: python -m bench.rows
"""

import io
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import openpyxl

from trodden_runner.batch import records, sheets
from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput

MOST_SECONDS = 5  # of processor time, for a refusal
MOST_GROWTH = 1.5  # of the time for each byte, when a file is four times as large


def as_csv(count: int) -> bytes:
    return b"name,day,amount\n" + "".join(f"Item {n},2026-11-03,{n % 97}.50\n" for n in range(count)).encode()


def as_xlsx(count: int) -> bytes:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(["name", "day", "amount"])
    for n in range(count):
        sheet.append([f"Item {n}", "2026-11-03", n % 97 + 0.5])
    book.save(data := io.BytesIO())
    return data.getvalue()


def as_sparse_json(count: int) -> bytes:
    """The number of keys grows with the number of rows, and each row has two of them."""
    return "".join(json.dumps({"name": "Ada", f"k{min(n // 101, 990)}": n}) + "\n" for n in range(count)).encode()


def timed(title: str, data: bytes) -> tuple[float, bool]:
    start, refused = time.process_time(), False
    try:
        table = sheets.read(sheets.Source(Path("rows"), content=data), lambda line: "name" in line.cells.values())
        records.non_records(table.lines if table.format != "json" else [])
    except BadInput as error:
        refused = "more than" in str(error)
    seconds = time.process_time() - start
    print(f"{title:36} {len(data) / 1e6:5.1f} MB  {seconds:5.2f} s  {'refused' if refused else 'read'}")
    return seconds, refused


def main() -> int:
    too_large: dict[str, Callable[[], bytes]] = {
        "CSV, one row too many": lambda: as_csv(limits.ROWS + 1),
        "CSV, nine million rows": lambda: b"name\n" + b"a\n" * 9_000_000,
        "CSV, nine million columns": lambda: b"name" + b",a" * 9_000_000,
        "xlsx, one row too many": lambda: as_xlsx(limits.ROWS + 1),
        "xlsx, twice too many rows": lambda: as_xlsx(2 * limits.ROWS),
        "JSON Lines, five times too many": lambda: as_sparse_json(5 * limits.ROWS),
        "JSON array, a million rows": lambda: b"[" + b'{"name": 1},' * 1_000_000 + b"{}]",
    }
    refusals = [timed(title, make()) for title, make in too_large.items()]
    passed = all(refused and seconds <= MOST_SECONDS for seconds, refused in refusals)
    for title, make in (("sparse JSON Lines", as_sparse_json), ("CSV", as_csv)):
        small, large = (timed(f"{title}, {count:,} rows", make(count)) for count in (limits.ROWS // 4, limits.ROWS))
        passed &= not large[1] and large[0] <= 4 * MOST_GROWTH * small[0]
    print("passed" if passed else "FAILED")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
