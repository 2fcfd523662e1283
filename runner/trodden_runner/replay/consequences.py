"""What an action sets off: dialogs, tabs, downloads and requests."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trodden_runner.browser.traffic import Exchange
from trodden_runner.browser.window import decline_dialogs
from trodden_runner.replay.context import Context
from trodden_runner.replay.downloads import WantedFile
from trodden_runner.result import Download
from trodden_runner.traffic.guard import VALUE_LOST
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.step import Step
from trodden_taskgraph.match.likeness import text_similarity
from trodden_taskgraph.page.outcome import masked
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Kind, Stop
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import MONEY, concepts, mentions


def _asks_no_more(message: str, taught: str, topic: frozenset[str]) -> bool:
    """Whether a dialog only asks what was approved, or merely whether the person is sure."""
    if masked(message) == masked(taught):
        return True
    costs = MONEY.search(message) and not MONEY.search(taught)
    duties = {*mentions(message, "obligation"), *mentions(message, "wider")} - {
        *mentions(taught, "obligation"),
        *mentions(taught, "wider"),
    }
    deeds = concepts(message.replace("undone", ""), "grave") - concepts(taught, "grave") - topic
    asks = (
        "sure" in message.lower()
        or concepts(message, "grave", "plain", "actions")
        or text_similarity(message, taught) > 0.5
    )
    return bool(asks) and not (costs or duties or deeds)


class Consequences:
    """Watches from just before an action until its effects are in."""

    def __init__(self, context: Context, step: Step) -> None:
        self._context, self._step, self._window = context, step, context.window
        window = context.window
        self._exchanges, self._tabs = len(window.traffic.exchanges), len(window.opened)
        self._downloads, self._prompts = len(window.downloads), len(window.dialogs)
        self._refused = ""
        self.began = time.monotonic()

    @contextmanager
    def answering(self, topic: frozenset[str]) -> Iterator[None]:
        waiting = list(self._step.dialogs)

        def answer(kind: str, message: str) -> tuple[bool, str | None]:
            taught = next((dialog for dialog in waiting if dialog.kind == kind), None)
            if taught:
                waiting.remove(taught)
            if kind in ("alert", "beforeunload") or (taught and not taught.accept):
                return (taught.accept, None) if taught else decline_dialogs(kind, message)
            was = gaps.fill(template.render(taught.message, self._context.values), [message]) if taught else ""
            if (taught or (kind == "confirm" and self._step.effect == "commit")) and _asks_no_more(message, was, topic):
                return True, template.render(
                    taught.text, self._context.with_secrets
                ) if taught and taught.text else None
            self._refused = message
            return False, None

        self._window.dialog_handler = answer
        try:
            yield
        finally:
            self._window.dialog_handler = decline_dialogs

    @property
    def exchanges(self) -> list[Exchange]:
        return self._window.traffic.exchanges[self._exchanges :]

    @property
    def alerts(self) -> list[str]:
        return [prompt.message for prompt in self._window.dialogs[self._prompts :] if prompt.kind == "alert"]

    async def check_dialogs(self) -> None:
        """Those whose words the user asserted."""
        for place, dialog in enumerate(self._step.dialogs, self._prompts):
            if dialog.exact:
                await self._window.traffic.until(lambda: len(self._window.dialogs) > place, self._window.timeouts.popup)  # noqa: B023
                wanted = template.render(dialog.message, self._context.values)
                said = [one.message for one in self._window.dialogs[place:][:1]]
                if said != [wanted]:
                    found = f"a dialog says '{said[0]}'" if said else "no dialog"
                    raise Stop("check-failed", found, expected=f"a dialog that says '{wanted}'")

    def _own(self, exchange: Exchange) -> bool:
        return exchange.is_document or (exchange.kind != "Ping" and self._context.job.site.is_related(exchange.url))

    def writes(self) -> list[Exchange]:
        """The writes that left the browser, other than the site's own background ones."""
        guard = self._context.guard
        return [
            one for one in self.exchanges
            if not one.blocked
            and (guard.fits(one, self._step.request) or (one.is_write and self._own(one) and not guard.is_safe(one)))
        ]  # fmt: skip

    def sent(self) -> Exchange | None:
        """The step's own request."""
        writes = self.writes()
        taught = (one for one in writes if self._context.guard.fits(one, self._step.request))
        return next(taught, None) or next((one for one in writes if self._step.request), None)

    def held(self) -> Stop | None:
        """Why the step did not happen, if a dialog was declined or its request was held back."""
        if self._refused:
            return Stop("new-input-or-terms", f"a dialog asks '{self._refused}'")
        sends = self._step.request is not None and not self.sent()
        for one in self.exchanges:
            main = one.is_document and self._window.is_tab_request(one)
            if one.blocked and (main or (sends and (self._own(one) or "{" in one.blocked))):
                kind: Kind = "value-not-accepted" if one.blocked.startswith(VALUE_LOST) else "meaning-changed"
                return Stop(kind, f"a request ({one.method} {one.path}) that was held back, because {one.blocked}")
        return None

    async def answered(self, exchange: Exchange) -> Exchange:
        """Waits for the site's answer, through its redirects, and returns the last hop."""
        traffic = self._window.traffic
        while True:
            await traffic.until(lambda: not exchange.pending, self._window.timeouts.page)  # noqa: B023
            following = next((one for one in self.exchanges if one.redirected is exchange), None)
            if following is None:
                return exchange
            exchange = following

    async def follow_tabs(self, target: LiveElement | None) -> None:
        window, step = self._window, self._step

        def decided() -> bool:
            stayed = any(one.is_document and window.is_tab_request(one) for one in self.exchanges)
            return stayed or len(window.opened) > self._tabs

        if step.opens_tab is not None or (target and target.attributes.get("target") == "_blank" and not step.download):
            await window.traffic.until(decided, self._window.timeouts.popup)
        if len(window.opened) > self._tabs and not step.download:
            window.name_newest(step.tab if step.opens_tab is None else step.opens_tab)

    async def download(self, wanted: WantedFile) -> Download:
        window = self._window
        if not await window.traffic.until(lambda: len(window.downloads) > self._downloads, self._window.timeouts.page):
            kind: Kind = "result-unknown" if self._step.effect == "commit" else "bad-download"
            raise Stop(kind, "no download began", expected="a download")

        async def save(path: Path) -> str:
            return self._context.secrets.redactor.scrub(await window.save_download(path))

        return await self._context.job.filing.fetch(wanted, save)
