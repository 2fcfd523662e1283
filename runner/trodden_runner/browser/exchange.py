"""One request or WebSocket message, and what is known of its reply."""

import re
import time
from dataclasses import dataclass, field
from urllib.parse import urlsplit

SOCKET = "WS"  # stands in for the HTTP method of a WebSocket message
_GRAPHQL_QUERY = re.compile(r'"query"\s*:\s*"(\s|\\n)*(query\b|\{)')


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
    keep_reply: bool = False  # keep the reply's body, whatever kind of text it is

    # The reply
    ends: float | None = None
    status: int = 0
    failure: str = ""
    retry_after: str = ""
    location: str = ""  # where it redirects to, as an absolute URL
    reply_type: str = ""  # its media type, such as application/json
    reply: str = field(default="", repr=False)  # its body, if that was kept
    received: list[str] = field(default_factory=list, repr=False)  # what came over the socket after this message

    @property
    def path(self) -> str:
        return urlsplit(self.url).path

    @property
    def is_document(self) -> bool:
        return self.kind == "Document"

    @property
    def is_write(self) -> bool:
        reads = _GRAPHQL_QUERY.search(self.body) and "mutation" not in self.body
        return self.method not in ("GET", "HEAD", "OPTIONS") and not reads

    @property
    def pending(self) -> bool:
        return self.ends is None or self.ends > time.monotonic()
