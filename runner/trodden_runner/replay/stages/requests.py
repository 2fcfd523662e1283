"""Tells a stored step's own request from the rest of the page's traffic."""

from dataclasses import dataclass

from trodden_runner.browser.exchange import Exchange
from trodden_runner.engine.executor import Performed
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.stages.dialogs import TaughtDialogs
from trodden_runner.traffic.taught import VALUE_LOST
from trodden_taskgraph.format.step import Step
from trodden_taskgraph.stops import Kind, Stop


def is_own_write(runtime: Runtime, step: Step, exchange: Exchange) -> bool:
    """Whether it left the browser, and is the taught request or a write that the site does not send by itself."""
    other_write = exchange.is_write and _is_for_site(runtime, exchange) and not runtime.rules.is_safe(exchange)
    return not exchange.blocked and (runtime.rules.fits(exchange, step.request) or other_write)


def _is_for_site(runtime: Runtime, exchange: Exchange) -> bool:
    return exchange.is_document or (exchange.kind != "Ping" and runtime.job.site.is_related(exchange.url))


@dataclass(frozen=True)
class StepRequests:
    """The requests that have been made since a step's action began."""

    runtime: Runtime
    step: Step
    performed: Performed

    def writes(self) -> list[Exchange]:
        return [one for one in self.performed.observed.exchanges if is_own_write(self.runtime, self.step, one)]

    def sent(self) -> Exchange | None:
        """The step's own request, once it has left."""
        writes = self.writes() if self.step.request else []
        return next(
            (one for one in writes if self.runtime.rules.fits(one, self.step.request)), next(iter(writes), None)
        )

    def held_back(self) -> Stop | None:
        """Why the step did not happen, if a dialog was declined or the guard held its request back."""
        dialogs = self.performed.command.dialog_handler
        if isinstance(dialogs, TaughtDialogs) and dialogs.declined:
            return Stop("new-input-or-terms", f"a dialog asks '{dialogs.declined}'")
        unsent = self.step.request is not None and not self.sent()
        for one in self.performed.observed.exchanges:
            page_load = one.is_document and self.runtime.window.is_tab_request(one)
            leaks_secret = "{" in one.blocked
            if one.blocked and (page_load or (unsent and (_is_for_site(self.runtime, one) or leaks_secret))):
                kind: Kind = "value-not-accepted" if one.blocked.startswith(VALUE_LOST) else "meaning-changed"
                return Stop(kind, f"a request ({one.method} {one.path}) that was held back, because {one.blocked}")
        return None

    async def reply_to(self, exchange: Exchange) -> Exchange:
        """Waits for the site's reply, through its redirects, and returns the last of them."""
        window = self.runtime.window
        await window.traffic.until(lambda: not exchange.pending, window.timeouts.page)
        following = next((one for one in self.performed.observed.exchanges if one.redirected is exchange), None)
        return await self.reply_to(following) if following else exchange
