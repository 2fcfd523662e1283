"""Security headers and CSRF protection, which keep other sites and untrusted text from acting through the pages."""

import hashlib
import hmac
from urllib.parse import parse_qsl

from fastapi import HTTPException, Request
from starlette.datastructures import MutableHeaders, UploadFile
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With no-referrer, a form's Origin would be "null".
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
FORM_BYTES = 2_000_000
MOST_FIELDS = 5_000
CSRF_REFUSED = "That did not come from one of these pages, or the page is too old. Reload it, and try again."

Form = dict[str, str]


class SecurityHeaders:
    """ASGI middleware that adds the security headers which a response has not set itself."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self._app(scope, receive, send_with_headers)


def same_secret(given: str, secret: str) -> bool:
    return bool(secret) and hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def csrf_token(cookie: str) -> str:
    """Derives the CSRF token from the cookie, so that only a page served to the cookie's holder can have it."""
    return cookie and hmac.new(cookie.encode(errors="replace"), b"csrf", hashlib.sha256).hexdigest()


def _is_cross_origin(request: Request) -> bool:
    """Whether the request is cross-origin, as from another port. A proxy may change Host, but not Sec-Fetch-Site."""
    if site := request.headers.get("sec-fetch-site"):
        return site != "same-origin"
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


async def read_form(request: Request, cookie: str, most_bytes: int = FORM_BYTES) -> Form:
    """Parses a form and checks its origin and CSRF token. Every request that changes anything goes through this."""
    if _is_cross_origin(request):
        raise HTTPException(403, CSRF_REFUSED)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most_bytes:
            raise HTTPException(413, f"A form can have {most_bytes:,} bytes. Shorten its values.")
    try:
        fields = parse_qsl(body.decode(), keep_blank_values=True, errors="strict", max_num_fields=MOST_FIELDS)
    except ValueError:
        raise HTTPException(400, "That is not a form in UTF-8. Send it from the page.") from None
    form = {name: value.replace("\r\n", "\n") for name, value in fields}
    if not same_secret(form.pop("csrf", ""), csrf_token(cookie)):
        raise HTTPException(403, CSRF_REFUSED)
    if any("\0" in value for value in form.values()):
        raise HTTPException(400, "A value holds a NUL. Type it again.")
    return form


async def read_upload(request: Request, cookie: str, name: str, most_bytes: int) -> tuple[str, bytes]:
    """Returns the name and the content of a form's one file, after the same checks as `read_form`."""
    if _is_cross_origin(request):
        raise HTTPException(403, CSRF_REFUSED)
    size = request.headers.get("content-length", "")
    if not (size.isascii() and size.isdigit() and int(size) <= most_bytes + 10_000):
        raise HTTPException(413, f"A file can have {most_bytes // 1_000_000} MB. Split it into smaller ones.")
    async with request.form(max_files=1, max_fields=10) as form:
        if not same_secret(str(form.get("csrf", "")), csrf_token(cookie)):
            raise HTTPException(403, CSRF_REFUSED)
        if not (isinstance(file := form.get(name), UploadFile) and file.filename):
            raise HTTPException(400, "No file came with the form. Choose one.")
        return file.filename, await file.read()


def whole_number(form: Form, name: str) -> int:
    text = form.get(name, "")
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise HTTPException(400, f"'{name}' must be a whole number. Send the form from the page.")
    return int(text)
