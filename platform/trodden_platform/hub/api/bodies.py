"""Reads a request's body: only once its caller is known, and only if it is small and simple enough to parse quickly."""

import re
from collections.abc import Callable, Coroutine
from itertools import accumulate
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from starlette.requests import ClientDisconnect

from trodden_platform.hub.api import shapes
from trodden_platform.hub.api.context import authenticate
from trodden_platform.hub.errors import Refused
from trodden_taskgraph import limits
from trodden_taskgraph.api.accounts import SignUp
from trodden_taskgraph.api.crowd import Reports
from trodden_taskgraph.api.leases import LeaseRequest
from trodden_taskgraph.api.predictor import SharedExamples
from trodden_taskgraph.api.tasks import Publication
from trodden_taskgraph.format.taskfile import explain_problems

LARGE = (Publication, Reports, SharedExamples, LeaseRequest)
MOST_PROBLEMS = 10_000  # more take too long to list
SEND_LESS = "Send fewer reports at once, or split the task."

_PAIR = re.compile(rb"\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.I)
# Databases reject a NUL or a lone surrogate in text.
_NOT_TEXT = re.compile(rb"\\u(?:0000|d[89a-f])", re.I)
_NOT_MARKS = bytes(set(range(256)) - set(b'[]{},:"'))


def _check_text(body: bytes) -> None:
    """Refuses a body that is not text, or that has too many values or too deep ones, without parsing it."""
    try:
        body.decode()
    except UnicodeDecodeError:
        raise HTTPException(400, "The body is not UTF-8. Send JSON in UTF-8.") from None
    bare = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    if b"\0" in bare or _NOT_TEXT.search(_PAIR.sub(b"", bare)):
        raise HTTPException(400, "The body holds a NUL or a lone surrogate. Send valid text.")
    # Two quotes side by side leave every other mark inside or outside a string, as it was.
    marks = bare.translate(None, _NOT_MARKS).replace(b'""', b"")
    if marks.count(b'"') <= 2 * limits.BODY_VALUES:  # more stay in `marks`, and are refused below
        marks = b"".join(marks.split(b'"')[::2])
    brackets = marks.translate(None, b",:")
    if marks.count(b",") >= limits.BODY_VALUES or len(brackets) > 2 * limits.BODY_COLLECTIONS:
        most = f"{limits.BODY_VALUES:,} values, in {limits.BODY_COLLECTIONS:,} objects and lists"
        raise HTTPException(413, f"A request can have {most}. {SEND_LESS}")
    if b":," * limits.BODY_KEYS in marks:  # an object that also holds lists or objects is left to `shapes`
        raise HTTPException(413, f"An object can have {limits.BODY_KEYS:,} keys. Leave some out.")
    if max(accumulate(1 if one in b"[{" else -1 for one in brackets), default=0) > limits.BODY_NESTING:
        raise HTTPException(400, f"The body is nested more than {limits.BODY_NESTING} deep. No task needs that.")


def _parse(model: type[BaseModel], body: bytes) -> BaseModel:
    _check_text(body)
    try:
        document = from_json(body)
    except ValueError as error:
        raise Refused(f"The request is not valid JSON: {error}. Send what /api/v1/openapi.json describes.") from None
    try:
        if len(body) > limits.SMALL_BODY_BYTES:
            shapes.check(model, document)
        return model.model_validate(document)
    except ValidationError as error:
        if error.error_count() > MOST_PROBLEMS:
            raise Refused(
                "The request is not valid in many places. Send what /api/v1/openapi.json describes."
            ) from None
        problems = [one | {"loc": ("body", *one["loc"])} for one in error.errors(include_url=False)]
        raise Refused(f"The request is not valid:\n{explain_problems(problems)}") from None


async def _read(request: Request, most_bytes: int) -> bytes:
    remedy = SEND_LESS if most_bytes == limits.BODY_BYTES else "Shorten its values."
    too_large = HTTPException(413, f"This request can have {most_bytes:,} bytes. {remedy}")
    declared, body = request.headers.get("content-length", ""), bytearray()
    if declared.isdecimal() and int(declared) > most_bytes:
        raise too_large
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > most_bytes:
                raise too_large
    except ClientDisconnect:
        raise HTTPException(499, "The connection closed before the body had arrived.") from None
    return bytes(body)


class _ParsedRequest(Request):
    """Hands FastAPI a body that is a model already, which it then does not parse again."""

    def __init__(self, request: Request, body: bytes, parsed: BaseModel) -> None:
        super().__init__(request.scope, request.receive)
        self._raw, self._parsed = body, parsed

    async def body(self) -> bytes:
        return self._raw

    async def json(self) -> Any:
        return self._parsed


class GuardedRoute(APIRoute):
    """A route of the API. FastAPI alone would parse a body before it asks who is calling, and on the event loop."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        if self.body_field is None:
            return handle
        model: Any = self.body_field.field_info.annotation

        async def guarded(request: Request) -> Response:
            if model is not SignUp:
                await authenticate(request)
            body = await _read(request, limits.BODY_BYTES if model in LARGE else limits.SMALL_BODY_BYTES)
            return await handle(_ParsedRequest(request, body, await run_in_threadpool(_parse, model, body)))

        return guarded
