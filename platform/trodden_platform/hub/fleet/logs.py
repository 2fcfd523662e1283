"""A hub's log: lines for a person, or with TRODDEN_HUB_LOG=json an object a line."""

import json
import logging
import traceback
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from trodden_platform.hub.settings import text_of
from trodden_taskgraph.errors import BadInput, StoreError

NARRATORS = ("trodden.hub.requests", "trodden.hub.jobs")  # they tell of what went well too, in JSON only


def _entry(record: logging.LogRecord) -> dict[str, Any]:
    entry = {
        "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": record.getMessage().strip(),
        **getattr(record, "fields", {}),
    }
    if record.exc_info and (error := record.exc_info[1]):
        # An error's own words may quote what was sent, so it is told by its type and place.
        entry["error"] = str(error) if isinstance(error, StoreError) else type(error).__name__
        frames = traceback.extract_tb(error.__traceback__)[-8:]
        entry["trace"] = [f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames]
    return entry


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_entry(record))


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = _entry(record)
        details = (f"{key}={value}" for key, value in entry.items() if key not in ("at", "level", "logger", "message"))
        return " ".join([entry["message"], *details])


def configure() -> None:
    style = text_of("LOG").lower() or "text"
    if style not in ("text", "json"):
        raise BadInput(f"TRODDEN_HUB_LOG is '{style}'. Set it to text or json.")
    handler = logging.StreamHandler()
    handler.setFormatter(_Json() if style == "json" else _Text())
    # Other libraries get no voice: a browser's log may quote a page.
    for name in ("trodden", "uvicorn", "celery"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(logging.WARNING)
    for name in NARRATORS:
        logging.getLogger(name).setLevel(logging.INFO if style == "json" else logging.WARNING)
    logging.getLogger("trodden.hub.life").setLevel(logging.INFO)
    logging.captureWarnings(True)


def announce(message: str) -> None:
    """That a process has started."""
    logging.getLogger("trodden.hub.life").info("%s", message)
