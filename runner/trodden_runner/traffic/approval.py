"""The guard's rules for a step that a model proposed: a write that the person has not approved waits for them."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable

from trodden_runner.browser.exchange import Exchange
from trodden_runner.browser.traffic import Traffic, Verdict
from trodden_runner.traffic.guard import Permit, Rules, send_once
from trodden_runner.traffic.requests import is_analytics, is_single_sign_on
from trodden_taskgraph.format.site import Site, origin_of
from trodden_taskgraph.page.outcome import path_shape

DECLINED = "you did not allow it"

Endpoint = tuple[str, str, str]  # method, origin, and path without its ids


class ApprovalRules(Rules):
    def __init__(
        self,
        traffic: Traffic,
        site: Site,
        confirm: Callable[[str], Awaitable[bool]],
        committing: Callable[[str], None],
        leaving: Callable[[Exchange], None] = lambda _: None,
    ) -> None:
        """`committing` is called when the person allows a write, and `leaving` just before any such write leaves."""
        self._leaving = leaving
        self._traffic, self._site, self._confirm, self._committing = traffic, site, confirm, committing
        self._background: set[Endpoint] = set()  # what the site sends by itself, or for suggestions
        self._declined: set[Endpoint] = set()
        self._one_question, self._questions = asyncio.Lock(), 0
        self._late: list[asyncio.Future[None]] = []  # writes that came between steps, and wait to be asked about

    def step_began(self, permit: Permit) -> None:
        # This outlasts the step, since a page's script may be slow to send.
        self._may_write = permit.effect in ("commit", "session") or permit.by_hand
        self._typing, self._in_step, self._navigated = permit.effect == "input", True, False
        self.asked = False  # whether the person has been asked during this step
        self.refusal = ""  # why the first of the step's requests was refused, if one was

    def step_ended(self) -> None:
        self._in_step = False

    def refuse(self, reason: str) -> str:
        self.refusal = self.refusal or reason
        return reason

    async def ask_about_late_writes(self) -> bool:
        """Asks about writes that came after their step, such as an autosave. True if one was allowed."""
        if not self._late:
            return False
        self.step_began(Permit())
        while self._late:
            self._late.pop().set_result(None)
        await asyncio.sleep(0)
        await self.wait_for_answers()
        self.step_ended()
        return self._may_write

    @property
    def is_asking(self) -> bool:
        return self._questions > 0

    async def wait_for_answers(self) -> None:
        while self.is_asking:
            await asyncio.sleep(0.05)

    async def ask(self, question: str, settled: Callable[[], object] = lambda: False) -> bool:
        """Asks one question at a time. `settled` says whether an earlier answer already covers this one."""
        self._questions += 1
        try:
            async with self._one_question:
                if settled():
                    return True
                if self.refusal or not self._in_step:
                    return False
                self.asked = True
                return await self._confirm(question)
        finally:
            self._questions -= 1

    def judge(self, exchange: Exchange, permit: Permit) -> Verdict:
        send_once(exchange)
        if exchange.is_document and not self._site.slot_of(exchange.url):
            return self._judge_other_site(exchange)
        return self._judge_own_site(exchange)

    def judge_by_hand(self, exchange: Exchange, permit: Permit) -> Verdict:
        return self._admit_site(exchange) if exchange.is_document else None

    async def _admit_site(self, exchange: Exchange) -> None:
        if origin_of(exchange.url) and await self._traffic.loads_tab(exchange):
            self._site.admit(exchange.url)

    async def _judge_other_site(self, exchange: Exchange) -> str | None:
        if not await self._traffic.loads_tab(exchange) and not exchange.is_write:
            return None  # the site itself embeds this frame
        where = origin_of(exchange.url) or "an address that is no site"
        question = f"This leads to {where}, which is another site. Go there?"
        if not origin_of(exchange.url) or not await self.ask(question, lambda: self._site.slot_of(exchange.url)):
            return self.refuse(f"it leads to {where}, which is not allowed (--allow names another site)")
        self._site.admit(exchange.url)
        verdict = self._judge_own_site(exchange)
        return await verdict if inspect.isawaitable(verdict) else verdict

    def _judge_own_site(self, exchange: Exchange) -> Verdict:
        endpoint = (exchange.method, origin_of(exchange.url), path_shape(exchange.url))
        if exchange.is_write and not exchange.is_document and self._navigated and self._in_step:
            self._background.add(endpoint)
        harmless = not exchange.is_write or exchange.kind == "Ping" or is_single_sign_on(exchange)
        if harmless or self._may_write or (endpoint in self._background and not exchange.is_document):
            self._navigated |= exchange.is_document and self._is_main_frame(exchange)
            if self._may_write and not (harmless or is_analytics(exchange)):
                self._leaving(exchange)
            return None
        # A tracker is not worth a question, and holding it back fails no step.
        if not (exchange.is_document or self._site.is_related(exchange.url)) and is_analytics(exchange):
            return "it looks like a tracker's"
        return self._ask_about_write(exchange, endpoint)

    def _is_main_frame(self, exchange: Exchange) -> bool:
        return exchange.frame == next(one for one in self._traffic.exchanges if one.is_document).frame

    async def _ask_about_write(self, exchange: Exchange, endpoint: Endpoint) -> str | None:
        what = f"{exchange.method} {origin_of(exchange.url)}{exchange.path[:200]}"
        if late := not self._in_step:
            if endpoint in self._declined:
                return DECLINED
            self._late.append(turn := asyncio.get_running_loop().create_future())
            await turn
        sender = "After the last step, the page" if late else "This step"
        if not await self.ask(f"{sender} sends {what}, which may change something. Send it?", lambda: self._may_write):
            self._declined.add(endpoint)
            return self.refuse(f"it sends {what}, and {DECLINED}")
        if self._typing and not exchange.is_document:
            self._background.add(endpoint)
        self._committing(what)
        self._leaving(exchange)
        self._may_write = True
        return None
