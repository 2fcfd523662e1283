"""A hub's logging: plain lines, or one JSON object a line with TRODDEN_HUB_LOG=json."""

import json
import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from trodden_platform.hub.settings import text_of
from trodden_taskgraph.errors import BadInput, StoreError

VERBOSE_LOGGERS = ("trodden.hub.requests", "trodden.hub.jobs")  # these also log successes, but only in JSON


def _entry(record: logging.LogRecord) -> dict[str, Any]:
    entry = {
        "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": record.getMessage().strip(),
        **getattr(record, "fields", {}),
    }
    if record.exc_info and (error := record.exc_info[1]):
        # An error's message may quote a request, so only its type and its traceback are logged.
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
    # Other libraries' logs are dropped, since a browser's log may quote a page.
    for name in ("trodden", "uvicorn", "celery"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(logging.WARNING)
    for name in VERBOSE_LOGGERS:
        logging.getLogger(name).setLevel(logging.INFO if style == "json" else logging.WARNING)
    logging.getLogger("trodden.hub.life").setLevel(logging.INFO)
    logging.captureWarnings(True)


@contextmanager
def logging_store_errors() -> Iterator[None]:
    """Lets a background loop outlast an outage of the database."""
    try:
        yield
    except StoreError as error:
        logging.getLogger("trodden.hub.jobs").error("%s", error)


def announce(message: str) -> None:
    """Logs a process's start-up message, which is shown in either log style."""
    logging.getLogger("trodden.hub.life").info("%s", message)
