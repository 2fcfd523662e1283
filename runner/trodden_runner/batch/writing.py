"""Writes the outputs of a run or a batch as CSV, JSON or JSON Lines."""

import csv
import io
import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from trodden_runner.batch.results import BatchResult
from trodden_runner.result import Result
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.text import template

Record = dict[str, str]
FORMATS = (".csv", ".json", ".jsonl")
# A spreadsheet that expects another delimiter starts a new cell after any of these marks.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[ \xa0"']*[-=+@＝＋－＠])""")
_GUARD = re.compile(r"""(^|[;\t\r\n])'(?=[ \xa0"']*[-=+@＝＋－＠])""")
RESULT_COLUMNS = ("row", "status", "message")
_NUMBER = re.compile(r"[-+]?[$€£]?\d[\d.,]*( ?[%$€£])?|-")


def inert(text: str) -> str:
    """Prefixes an apostrophe to anything that a spreadsheet would run as a formula."""
    return text if _NUMBER.fullmatch(text) else _FORMULA.sub(r"\1'", text)


def restored(text: str) -> str:
    """Undoes `inert`."""
    return _GUARD.sub(r"\1", text)


def _flat(name: str, value: Any) -> Iterator[Record]:
    if isinstance(value, list):
        for item in value:
            yield from _flat(name, item)
    else:
        yield {str(key): str(one) for key, one in value.items()} if isinstance(value, dict) else {name: str(value)}


def _merged(record: Record, more: Mapping[str, str]) -> Record:
    joined = dict(record)
    for name, value in more.items():
        joined[template.fresh_name(name, joined)] = value
    return joined


def records_of(outputs: Mapping[str, Any]) -> list[Record]:
    """Flattens outputs to records. Lists of equal length become columns side by side; others are stacked."""
    single = {name: str(value) for name, value in outputs.items() if not isinstance(value, list)}
    lists = {name: list(_flat(name, value)) for name, value in outputs.items() if isinstance(value, list)}
    if len(lists) > 1 and len({len(one) for one in lists.values()}) > 1:
        return [_merged(_merged({"output": name}, one), single) for name, rows in lists.items() for one in rows]
    records = []
    for parts in zip(*lists.values(), strict=True):
        record: Record = {}
        for part in (*parts, single):
            record = _merged(record, part)
        records.append(record)
    return records or [single] * bool(single)


def _records(result: Result | BatchResult) -> Iterator[Record]:
    if isinstance(result, Result):
        # Where a file was saved makes no row of an empty table.
        paths = [one.path for one in result.downloads]
        if not result.lists or any(one != [] and one not in paths for one in result.outputs.values()):
            yield from records_of(result.outputs)
        return
    for row in result.rows:
        message = " ".join(row.error.message.split()) if row.error else ""
        message = message or " ".join(f"'{name}' has {read}." for name, read in row.lists.items() if not read.complete)
        head = dict(zip(RESULT_COLUMNS, (str(row.row), row.status, message), strict=True))
        yield from (_merged(_merged(head, row.values), one) for one in records_of(row.outputs) or [{}])


def render(result: Result | BatchResult, suffix: str) -> str:
    if suffix == ".json":
        document = result.outputs if isinstance(result, Result) else result.as_dict()["rows"]
        return json.dumps(document, ensure_ascii=False, indent=2) + "\n"
    records = list(_records(result))
    if suffix == ".jsonl":
        return "".join(json.dumps(one) + "\n" for one in records)
    # A table with no rows still has its headers.
    lists = result.lists.values() if isinstance(result, Result) else ()
    headers = [name for one in lists if not one.rows for name in one.headers]
    own = [name for one in records for name in one]
    if isinstance(result, Result) and lists and not any(one.rows for one in lists):
        own = [*headers, *(name for name, value in result.outputs.items() if not isinstance(value, list))]
    names, text = list(dict.fromkeys((*own, *headers))), io.StringIO()
    lines = [names, *([one.get(name, "") for name in names] for one in records)] if names else []
    csv.writer(text).writerows(map(inert, line) for line in lines)
    return text.getvalue()


def check_path(path: Path, rows: Path | None = None) -> None:
    if path.suffix.lower() not in FORMATS:
        raise BadInput(f"--output takes its format from the file's name. End it with {', '.join(FORMATS)}.")
    folder = next(one for one in path.absolute().parents if one.exists())
    if path.is_dir() or not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise BadInput(f"{path} cannot be written. Give --output a file in a folder that you can write to.")
    if rows and path.exists() and rows.exists() and path.samefile(rows):
        raise BadInput("--output would overwrite the file of --rows. Give it another name.")


def encoded(result: Result | BatchResult, suffix: str) -> bytes:
    # Without a byte order mark, Excel reads UTF-8 as the local code page.
    return render(result, suffix).encode("utf-8-sig" if suffix == ".csv" else "utf-8", "replace")


def write(result: Result | BatchResult, path: Path) -> None:
    suffix, draft = path.suffix.lower(), path.with_name(f".{path.name}.{os.getpid()}.part")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft.write_bytes(encoded(result, suffix))
    draft.replace(path)
