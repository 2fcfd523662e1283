"""Assembles the JavaScript that runs in pages from the files in js/."""

from functools import cache
from pathlib import Path

PAGE = (
    "dom", "causes", "names", "context", "cover", "notes", "snapshot", "capture", "scroll", "read", "editors",
    "calendar", "records", "point", "rehearsal",
)  # fmt: skip
RECORDER = ("hover", "toolbar", "record")
API = "globalThis[Symbol.for('trodden')]"


@cache
def source(name: str) -> str:
    return (Path(__file__).with_name("js") / f"{name}.js").read_text(encoding="utf-8")


@cache
def bundle(recording: bool) -> str:
    parts = "\n".join(map(source, PAGE + RECORDER * recording))
    return source("bundle").replace("/* parts */", parts)
