"""HTTP requests to a hub, with limits on time and size. Failures are raised as Trodden's own errors."""

import asyncio
import ipaddress
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit

from trodden_taskgraph import extras, limits, settings
from trodden_taskgraph.errors import BadInput, HubError
from trodden_taskgraph.format.site import origin_of, web_address
from trodden_taskgraph.network import unusable_network

if TYPE_CHECKING:
    import httpx2

SECONDS = 60.0
IDLE_SECONDS = 2  # a hub closes idle connections after 5 seconds, and a request sent just then is lost
LONGEST_REFUSAL = 2_000


class Refused(BadInput):
    """The hub understood the request and refused it."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Address:
    url: str
    token: str = field(default="", repr=False)

    @classmethod
    def of(cls, url: str, token: str = "") -> Self:
        try:
            whole = web_address(url)
        except BadInput:
            raise BadInput("TRODDEN_HUB is not a hub's address. Set it to one such as https://hub.example.") from None
        if not re.fullmatch(r"[!-~]*", token.strip()):
            raise BadInput("TRODDEN_TOKEN has spaces or odd characters in it. Set it to the token alone.")
        path = urlsplit(whole).path.rstrip("/").removesuffix("/api/v1")
        return cls(origin_of(whole) + path, token.strip())

    @classmethod
    def configured(cls) -> Self | None:
        url = settings.get("hub")
        if not url or not extras.usable("TRODDEN_HUB", "sharing", "Going on without the hub."):
            return None
        return cls.of(url, os.environ.get("TRODDEN_TOKEN", ""))

    @property
    def exposes_token(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            local = ipaddress.ip_address(host).is_loopback
        except ValueError:
            local = host == "localhost"
        return bool(self.token) and self.url.startswith("http:") and not local


class Transport:
    def __init__(self, address: Address, seconds: float = SECONDS) -> None:
        extras.require("Using a hub", "sharing")
        self.address, self._seconds = address, seconds
        self._http: httpx2.AsyncClient | None = None

    async def close(self) -> None:
        if self._http:
            await self._http.aclose()

    def _client(self) -> "httpx2.AsyncClient":
        import httpx2

        if self._http is None:
            if self.address.exposes_token and not settings.is_on("hub_plain_http", unset=False, unclear=False):
                raise HubError(
                    f"{self.address.url} is not https, so others on the network could read your token. It was not "
                    "sent. Use the hub's https address, or set TRODDEN_HUB_PLAIN_HTTP=on if you trust the network."
                )
            headers = {"Accept-Encoding": "identity"}  # a small compressed answer could unpack into a huge one
            headers |= {"Authorization": f"Bearer {self.address.token}"} if self.address.token else {}
            base, pool = f"{self.address.url}/api/v1", httpx2.Limits(keepalive_expiry=IDLE_SECONDS)
            try:
                self._http = httpx2.AsyncClient(base_url=base, headers=headers, timeout=None, limits=pool)
            except Exception as error:  # each bad setting has its own kind
                raise HubError(f"The hub at {self.address.url} cannot be reached. {unusable_network(error)}") from None
        return self._http

    async def _exchange(self, method: str, path: str, body: Any, query: Mapping[str, Any]) -> tuple[int, bytes, str]:
        async with self._client().stream(method, path, json=body, params=query) as response:
            content = bytearray()
            async for chunk in response.aiter_raw():
                content += chunk
                if len(content) > limits.FILE_BYTES:
                    raise HubError(f"The hub at {self.address.url} sent more than any task needs. Tell its operator.")
            return response.status_code, bytes(content), response.headers.get("Retry-After", "")

    async def call(self, method: str, path: str, body: Any = None, **query: Any) -> bytes:
        url, given = self.address.url, {key: value for key, value in query.items() if value is not None}
        try:
            async with asyncio.timeout(self._seconds):
                status, content, wait = await self._exchange(method, path, body, given)
        except HubError:
            raise
        except Exception as error:  # httpx2 does not wrap all that a SOCKS proxy can cause
            why = "it did not answer in time" if isinstance(error, TimeoutError) else str(error) or type(error).__name__
            raise HubError(
                f"The hub at {url} cannot be reached ({why}). Check TRODDEN_HUB, or try again later."
            ) from None
        if 200 <= status < 300:
            return content
        if status == 429 or status >= 500:
            seconds = int(wait) if re.fullmatch(r"\d{1,6}", wait) else 0
            when = f"in {seconds} s" if seconds else "later"
            raise HubError(f"The hub at {url} is busy or down (HTTP {status}). Try again {when}.", seconds)
        raise self._refusal(status, content)

    def _refusal(self, status: int, content: bytes) -> Exception:
        from pydantic import ValidationError

        from trodden_taskgraph.api.base import Refusal

        try:
            return Refused(status, Refusal.model_validate_json(content).error[:LONGEST_REFUSAL])
        except ValidationError:
            return HubError(f"{self.address.url} does not answer as a hub does (HTTP {status}). Check TRODDEN_HUB.")
