"""Watches the requests of a step that a model proposed. What the person was not told of waits for their word."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Literal

from trodden_runner.browser.traffic import Exchange, Traffic
from trodden_runner.traffic.requests import is_single_sign_on, sounds_like_tracking
from trodden_runner.traffic.secrets import Secrets
from trodden_taskgraph.format.site import Site, origin_of
from trodden_taskgraph.format.version import Parameter
from trodden_taskgraph.page.outcome import path_shape

DECLINED = "you did not allow it"

# Between steps; in one that is to send nothing; in one that may; a person has the wheel.
Mode = Literal["idle", "quiet", "cleared", "person"]


class Escort:
    def __init__(
        self,
        traffic: Traffic,
        origins: Iterable[str],
        confirm: Callable[[str], Awaitable[bool]],
        committing: Callable[[str], None],
    ) -> None:
        """`committing` is called before a write that the person has just allowed leaves."""
        self._traffic, self._confirm, self._committing = traffic, confirm, committing
        self.site = Site({})
        for origin in origins:
            self.site.admit(origin)
        self._slots: dict[str, set[str]] = {}  # where each secret may go
        self._secrets = Secrets((), {}, self.site)
        self._mode: Mode = "quiet"
        self._acting = self._left = self._typing = False
        self._routine: set[tuple[str, str, str]] = set()  # what the site sends by itself, or to suggest
        self._turn, self._waiting = asyncio.Lock(), 0
        self._late: list[asyncio.Future[None]] = []  # writes that came between steps, and wait for their hearing
        self._unwanted: set[tuple[str, str, str]] = set()
        self.asked = False  # in this step
        self.refusal = ""

    def allows(self, url: str) -> bool:
        return self.site.slot_of(url) is not None

    def has_bound(self, secret: str, url: str) -> bool:
        return self.site.slot_of(url) in self._slots.get(secret, {"main"})

    def bind(self, values: Mapping[str, str], secret: str, urls: Iterable[str]) -> None:
        self._slots.setdefault(secret, set()).update(map(self.site.admit, urls))
        bound = (Parameter(name=name, kind="secret", slots=tuple(slots)) for name, slots in self._slots.items())
        self._secrets = Secrets(bound, values, self.site)

    def bind_new(self, values: Mapping[str, str]) -> None:
        """Secrets that a person typed may go to the sites that they have been to."""
        for secret in values.keys() - self._slots.keys():
            self.bind(values, secret, list(self.site.origins.values()))

    def begin(self, mode: Mode, typing: bool = False) -> None:
        self._mode, self._typing, self._acting, self._left = mode, typing, True, False
        self.asked, self.refusal = False, ""
        self._traffic.gate = self

    def end(self) -> None:
        """A step's leave to send lasts until the next begins, for a script that takes its time."""
        self._mode = "cleared" if self._mode in ("cleared", "person") else "idle"
        self._acting = False

    async def hear_late_writes(self) -> bool:
        """An autosave comes after its step, while the person may be busy with another question. True if one left."""
        if not self._late:
            return False
        self.begin("quiet")
        while self._late:
            self._late.pop().set_result(None)
        await asyncio.sleep(0)
        await self.answered()
        self.end()
        return self._mode == "cleared"

    @property
    def is_asking(self) -> bool:
        return self._waiting > 0

    async def answered(self) -> None:
        while self.is_asking:
            await asyncio.sleep(0.05)

    async def ask(self, question: str, settled: Callable[[], object] = lambda: False) -> bool:
        """One question at a time. `settled` says whether an earlier one has made this needless."""
        self._waiting += 1
        try:
            async with self._turn:
                if settled():
                    return True
                if self.refusal or not self._acting:
                    return False
                self.asked = True
                return await self._confirm(question)
        finally:
            self._waiting -= 1

    def __call__(self, exchange: Exchange) -> str | Awaitable[str | None] | None:
        if self._mode == "person":
            return self._follow(exchange) if exchange.is_document else None
        if reason := self._secrets.leak(exchange):
            return self._refuse(reason)
        if exchange.is_document and not self.allows(exchange.url):
            return self._abroad(exchange)
        return self._at_home(exchange)

    async def _follow(self, exchange: Exchange) -> None:
        if origin_of(exchange.url) and await self._traffic.loads_tab(exchange):
            self.site.admit(exchange.url)

    def _refuse(self, reason: str) -> str:
        self.refusal = self.refusal or reason
        return reason

    async def _abroad(self, exchange: Exchange) -> str | None:
        if not await self._traffic.loads_tab(exchange) and not exchange.is_write:
            return None  # a frame is the site's own doing
        where = origin_of(exchange.url) or "an address that is no site"
        question = f"This leads to {where}, which is another site. Go there?"
        if not origin_of(exchange.url) or not await self.ask(question, lambda: self.allows(exchange.url)):
            return self._refuse(f"it leads to {where}, which is not allowed (--allow names another site)")
        self.site.admit(exchange.url)
        verdict = self._at_home(exchange)
        return await verdict if inspect.isawaitable(verdict) else verdict

    def _at_home(self, exchange: Exchange) -> str | Awaitable[str | None] | None:
        kind = (exchange.method, origin_of(exchange.url), path_shape(exchange.url))
        if exchange.is_write and not exchange.is_document and self._left and self._acting:
            self._routine.add(kind)
        harmless = not exchange.is_write or exchange.kind == "Ping" or is_single_sign_on(exchange)
        if harmless or self._mode == "cleared" or (kind in self._routine and not exchange.is_document):
            self._left |= exchange.is_document and self._is_main(exchange)
            return None
        return "it looks like a tracker's" if self._tracks(exchange) else self._write(exchange, kind)

    def _tracks(self, exchange: Exchange) -> bool:
        """It is not worth a question, and holding it back fails no step."""
        own = exchange.is_document or self.site.is_related(exchange.url)
        return not own and sounds_like_tracking(exchange)

    def _is_main(self, exchange: Exchange) -> bool:
        first = next(one for one in self._traffic.exchanges if one.is_document)
        return exchange.frame == first.frame

    async def _write(self, exchange: Exchange, kind: tuple[str, str, str]) -> str | None:
        what = f"{exchange.method} {origin_of(exchange.url)}{exchange.path[:200]}"
        if late := not self._acting:
            if kind in self._unwanted:
                return DECLINED
            self._late.append(hearing := asyncio.get_running_loop().create_future())
            await hearing
        sender = "After the last step, the page" if late else "This step"
        question = f"{sender} sends {what}, which may change something. Send it?"
        if not await self.ask(question, lambda: self._mode == "cleared"):
            self._unwanted.add(kind)
            return self._refuse(f"it sends {what}, and {DECLINED}")
        if self._typing and not exchange.is_document:
            self._routine.add(kind)
        self._committing(what)
        self._mode = "cleared"
        return None
