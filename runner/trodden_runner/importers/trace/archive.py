"""Reads the calls and events out of a trace."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import field
from pathlib import Path
from typing import Any

from pydantic import ConfigDict
from pydantic.dataclasses import dataclass

from trodden_runner.importers.reading import TRACE_REMEDY
from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput

OLDEST, NEWEST = 6, 10  # the versions of the trace format

_CHECKED = ConfigDict(validate_assignment=True)  # a trace may hold anything anywhere


@dataclass(config=_CHECKED)
class Call:
    """A call of the Playwright library or its test runner. An event is a call whose `kind` is "event"."""

    kind: str
    method: str
    time: float
    params: dict[str, Any]
    title: str = ""
    place: str = ""
    page: str = ""
    url: str = ""  # the page's URL after the call
    result: Any = None
    failed: bool = False


@dataclass(config=_CHECKED)
class Trace:
    calls: list[Call] = field(default_factory=list)
    title: str = ""
    base_url: str = ""
    viewport: tuple[int, int] | None = None
    began: float = 0  # in milliseconds since 1970
    contexts: int = 0
    failed: bool = False
    had_cookies: bool = False  # the very first request already had cookies


def _lines(archive: zipfile.ZipFile, name: str) -> Iterator[dict[str, Any]]:
    if name not in archive.namelist():
        return
    if archive.getinfo(name).file_size > limits.TRACE_BYTES:
        raise BadInput(f"Its {name} is larger than {limits.TRACE_BYTES:,} bytes. Split the test into smaller ones.")
    with archive.open(name) as lines:
        yield from (json.loads(line) for line in lines if line.strip())


def _place(file: str, line: object) -> str:
    return f"{file.replace(chr(92), '/').rpartition('/')[2]}:{line}"


def _call(line: dict[str, Any]) -> Call:
    call = Call(line["class"], line["method"], line["startTime"], dict(line.get("params") or {}))
    call.title, call.page = line.get("title") or line.get("apiName") or "", line.get("pageId", "")
    call.place = next((_place(frame["file"], frame["line"]) for frame in line.get("stack") or ()), "")
    return call


def _read_part(archive: zipfile.ZipFile, name: str, trace: Trace) -> dict[str, Call]:
    calls, events, header = dict[str, Call](), list[Call](), dict[str, Any]()
    for line in _lines(archive, name):
        match line:
            case {"type": "context-options"}:
                header = line
                if not OLDEST <= line["version"] <= NEWEST:
                    raise BadInput(
                        f"It is in version {line['version']} of the trace format, and Trodden reads {OLDEST} to "
                        f"{NEWEST}. Upgrade {'Playwright' if line['version'] < OLDEST else 'Trodden'}."
                    )
            case {"type": "before"}:
                calls[line["callId"]] = calls[line.get("stepId") or line["callId"]] = _call(line)
            case {"type": "after", "callId": key} if key in calls:
                calls[key].result, calls[key].failed = (line.get("result") or {}).get("value"), "error" in line
            case {"type": "frame-snapshot", "snapshot": {"callId": key, "isMainFrame": True}} if key in calls:
                calls[key].page, calls[key].url = line["snapshot"]["pageId"], line["snapshot"]["frameUrl"]
            case {"type": "event", "method": "page" | "pageClosed" | "download" | "dialog"}:
                events.append(Call("event", line["method"], line["time"], dict(line["params"])))
            case {"type": "error"}:
                trace.failed = True
    for stacks in _lines(archive, name.removesuffix("trace") + "stacks"):
        for key, frames in stacks["stacks"]:
            if frames and (call := calls.get(key) or calls.get(f"call@{key}")):
                call.place = _place(stacks["files"][frames[0][0]], frames[0][1])
    if any(call.kind == "Frame" for call in calls.values()):
        trace.contexts += 1
        trace.title, trace.began = header.get("title") or "", header.get("wallTime", 0)
        options = header.get("options") or {}
        trace.base_url = options.get("baseURL") or ""
        trace.viewport = (size["width"], size["height"]) if (size := options.get("viewport")) else None
        requests = (line["snapshot"] for line in _lines(archive, name.removesuffix("trace") + "network"))
        first = min(requests, key=lambda one: one["startedDateTime"], default=None)
        trace.had_cookies = bool(first and first["request"].get("cookies"))
    trace.calls.extend(events)
    return calls


def read(path: Path) -> Trace:
    trace, library, runner = Trace(), dict[str, Call](), dict[str, Call]()
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if re.fullmatch(r"[^/]+\.trace", name)]
            for name in names:
                (runner if name == "test.trace" else library).update(_read_part(archive, name, trace))
    except OSError as error:
        raise BadInput(f"It cannot be read: {error.strerror or 'it is damaged'}. Check its name.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, LookupError, TypeError, AttributeError):
        raise BadInput(f"It is damaged, or is not a Playwright trace. {TRACE_REMEDY}") from None
    if not names:
        raise BadInput(f"This zip file holds no Playwright trace. {TRACE_REMEDY}")
    # Keep only the test runner's assertions. Its other steps are hooks, fixtures and copies of the library's calls.
    checks = [call for key, call in runner.items() if key not in library and call.title.lower().startswith("expect")]
    once = {id(call): call for call in (*library.values(), *checks)}
    trace.calls = sorted([*trace.calls, *once.values()], key=lambda call: call.time)
    return trace
