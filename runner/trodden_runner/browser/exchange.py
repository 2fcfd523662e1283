"""One request or WebSocket message, and what is known of its reply."""

import time
from dataclasses import dataclass, field, replace
from functools import cached_property
from urllib.parse import urlsplit

from trodden_taskgraph.contract.message import READING_METHODS, Message, decode
from trodden_taskgraph.contract.message import SOCKET as SOCKET


@dataclass(eq=False)
class Exchange:
    method: str
    url: str  # a socket's is written with http or https, so that it has the origin of its site
    kind: str  # Document, XHR, Fetch, Ping, WebSocket, or Opaque for a channel whose messages cannot be seen
    body: str = field(default="", repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    frame: str = ""
    redirected: "Exchange | None" = field(default=None, repr=False)  # the hop before this one
    binary: bool = False  # the body is not text
    started: float = field(default_factory=time.monotonic)

    # Set by the guard
    blocked: str = ""  # why it was held back
    waiting: bool = False  # for the guard's answer
    once: bool = False  # the browser must not send it again by itself, even if its connection breaks

    # The reply
    ends: float | None = None
    status: int = 0
    failure: str = ""
    retry_after: str = ""
    asks_for_log_in: bool = False  # by HTTP authentication
    may_be_cached: bool = False  # the browser may use the reply again without asking the site
    location: str = ""  # where it redirects to, as an absolute URL
    reply_type: str = ""  # its media type, such as application/json
    reply: str = field(
        default="", repr=False
    )  # its body, if it is a script's JSON, or any text that answers a script's write
    received: list[str] = field(default_factory=list, repr=False)  # what came over the socket after this message

    @property
    def path(self) -> str:
        return urlsplit(self.url).path

    @property
    def is_document(self) -> bool:
        return self.kind == "Document"

    @cached_property
    def message(self) -> Message:
        headers = {name.lower(): value for name, value in self.headers.items()}
        message = decode(self.method, self.url, headers.get("content-type", ""), self.body, self.binary)
        return replace(message, headers={f"@{name}": value for name, value in headers.items() if name.startswith("x-")})

    @property
    def is_write(self) -> bool:
        """By its protocol alone. A GET may be a write too, which only its token or its result can show."""
        return self.method not in READING_METHODS and self.message.kind == "write"

    @property
    def is_client_error(self) -> bool:
        return 400 <= self.status < 500

    @property
    def pending(self) -> bool:
        return self.ends is None or self.ends > time.monotonic()
