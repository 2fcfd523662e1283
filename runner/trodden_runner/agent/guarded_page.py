"""The agent's window under its guard. Any request may have to wait for the person, so every wait allows for that."""

from collections.abc import Awaitable
from typing import TypeVar

from trodden_runner.agent.context import AgentContext
from trodden_runner.browser.errors import TimedOut
from trodden_runner.browser.exchange import Exchange
from trodden_runner.browser.reader import PageReader
from trodden_runner.traffic.approval import ApprovalRules
from trodden_runner.traffic.guard import Guard
from trodden_runner.traffic.secrets import Secrets
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.snapshot import LiveElement, Snapshot

T = TypeVar("T")
QUIET_SECONDS = 0.3


class GuardedPage:
    def __init__(self, context: AgentContext, reader: PageReader) -> None:
        self._context, self.reader, self._traffic = context, reader, reader.window.traffic
        self._seen, self._waiting = 0, list[Exchange]()
        site = Site({})
        for origin in (context.origin, *context.teaching.origins):
            site.admit(origin)
        self.approval = ApprovalRules(
            self._traffic, site, self._confirm, context.note_pending_commit, context.note_leaving
        )
        self.guard = Guard(self._traffic, site, Secrets((), {}, site), self.approval)
        self.guard.end_step()
        reader.window.dialog_handler = self.answer_dialog
        for name, value in context.secrets.items():
            self.guard.secrets.bind(name, value, [context.origin])

    async def _confirm(self, question: str) -> bool:
        allowed = await self._context.person.confirm(self._context.redactor.scrub(question))
        self._context.note(question=question, decision="approve" if allowed else "reject")
        return allowed

    async def answer_dialog(self, kind: str, message: str) -> tuple[bool, str | None]:
        if kind in ("alert", "beforeunload"):
            return True, None
        return kind == "confirm" and await self.approval.ask(f"The page asks: '{message[:300]}'. Say yes?"), None

    def destinations(self, field: LiveElement) -> list[str]:
        """Where a value typed into the field would go: its page, and the URL that its form submits to."""
        return [url := self.reader.url_of(field), field.form_address(url)]

    def new_requests(self) -> list[Exchange]:
        """The requests that the guard has decided on since this was last called."""
        new, self._seen = [*self._waiting, *self._traffic.exchanges[self._seen :]], len(self._traffic.exchanges)
        self._waiting = [one for one in new if one.waiting]
        return [one for one in new if not one.waiting]

    async def patiently(self, work: Awaitable[T]) -> T | None:
        """None if the browser gave up because a request was waiting for the person."""
        try:
            return await work
        except TimedOut:
            if not self.approval.asked:
                raise
            return None
        finally:
            await self.approval.wait_for_answers()

    async def settle(self) -> Snapshot:
        """Waits again after each question, since its answer sets the page going again."""
        while True:
            self.approval.asked = self.approval.is_asking
            page = await self.patiently(
                self.reader.settle(lambda: self.reader.read_page(notes=True), quiet=QUIET_SECONDS)
            )
            if page and not self.approval.asked:
                return page
