"""Refuses a body that is too large, too deep or not text, before anything parses it."""

import re
from itertools import accumulate

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trodden_taskgraph import limits

TOO_LARGE = f"A request can have {limits.BODY_BYTES // 1_000_000} MB. Send fewer reports at once, or split the task."
_PAIR = re.compile(rb"\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.I)
# Databases reject a NUL or a lone surrogate in text.
_NOT_TEXT = re.compile(rb"\\u(?:0000|d[89a-f])|\x00", re.I)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


def _fault(body: bytes) -> str | None:
    try:
        body.decode()
    except UnicodeDecodeError:
        return "The body is not UTF-8. Send JSON in UTF-8."
    bare = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    if _NOT_TEXT.search(_PAIR.sub(b"", bare)):
        return "The body holds a NUL or a lone surrogate. Send valid text."
    brackets = b"".join(bare.split(b'"')[::2]).translate(None, _NOT_BRACKETS)
    if any(depth > limits.BODY_NESTING for depth in accumulate(1 if one in b"[{" else -1 for one in brackets)):
        return f"The body is nested more than {limits.BODY_NESTING} deep. No task needs that."
    return None


class LimitBodies:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        declared = Headers(scope=scope).get("content-length", "")
        too_large = declared.isdecimal() and int(declared) > limits.BODY_BYTES
        body, more = bytearray(), True
        while more and not too_large:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            body += message.get("body", b"")
            more, too_large = message.get("more_body", False), len(body) > limits.BODY_BYTES
        if fault := TOO_LARGE if too_large else _fault(bytes(body)):
            return await JSONResponse({"error": fault}, 413 if too_large else 400)(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, again, send)
