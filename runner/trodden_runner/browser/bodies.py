"""Reads a request's body and a reply's headers from the events of the DevTools Fetch domain."""

import base64
import re
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

from trodden_runner.browser.exchange import Exchange
from trodden_taskgraph import limits

REDIRECTS = (301, 302, 303, 307, 308)
_JSON = re.compile(r"(application|text)/(x-)?json|.+\+json")
_TEXT = re.compile(r"text/(plain|html|xml|javascript)|application/(xml|(x-)?javascript)|.+\+xml")
_STREAMED = re.compile(r".*\bstream\+json")


def request_body(request: dict[str, Any]) -> tuple[str, bool]:
    """The body as text, and whether it is binary or cannot be seen. A form's files do not count."""
    entries = request.get("postDataEntries") or ()
    raw = b"".join(base64.b64decode(entry.get("bytes", "")) for entry in entries)
    kind = next((value for name, value in request["headers"].items() if name.lower() == "content-type"), "")
    if raw and kind.lower().startswith("multipart/form-data"):
        return raw.decode(errors="replace"), False
    is_hidden = any("bytes" not in entry for entry in entries) or bool(request.get("hasPostData") and not entries)
    try:
        return raw.decode(), is_hidden or b"\0" in raw
    except UnicodeDecodeError:
        return raw.decode(errors="replace"), True


def note_headers(exchange: Exchange, headers: dict[str, str]) -> None:
    exchange.retry_after = headers.get("retry-after", "") if exchange.status in (429, 503) else ""
    exchange.asks_for_log_in = "www-authenticate" in headers
    control = headers.get("cache-control", "").lower()
    is_dated = re.search(r"max-age=0*[1-9]", control) or ("expires" in headers and not control)
    exchange.may_be_cached = bool(is_dated) and not re.search("no-(cache|store)", control)
    exchange.reply_type = headers.get("content-type", "").partition(";")[0].strip().lower()
    if exchange.status in REDIRECTS and "location" in headers:
        with suppress(ValueError):
            exchange.location = urljoin(exchange.url, headers["location"])


def reply_length(headers: dict[str, str]) -> int | None:
    length = headers.get("content-length", "").strip()
    return int(length) if length.isdecimal() else None


def wants_reply(exchange: Exchange, headers: dict[str, str]) -> bool:
    if exchange.kind not in ("XHR", "Fetch") or exchange.method == "HEAD" or exchange.status in (204, 205, *REDIRECTS):
        return False
    length, kind = reply_length(headers), exchange.reply_type
    if _STREAMED.fullmatch(kind) or (length is not None and not 0 < length <= limits.REPLY_BYTES):
        return False
    return bool(_JSON.fullmatch(kind) or (exchange.is_write and _TEXT.fullmatch(kind)))


def reply_text(body: dict[str, Any], headers: dict[str, str]) -> str:
    raw: bytes = base64.b64decode(body["body"]) if body["base64Encoded"] else body["body"].encode()
    if len(raw) > limits.REPLY_BYTES:  # it was compressed
        return ""
    if charset := re.search(r'charset="?([\w-]+)', headers.get("content-type", ""), re.IGNORECASE):
        with suppress(LookupError, UnicodeError):
            return raw.decode(charset[1], errors="replace").removeprefix("\ufeff")
    return raw.decode("utf-8-sig", errors="replace")
