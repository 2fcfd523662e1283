"""Notes what each step has sent and what the site has answered, with no secret in it."""

from collections.abc import Mapping
from typing import Any

from trodden_runner.browser.exchange import Exchange
from trodden_runner.replay.plugin import Plugin
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.state import QueuedStep, StepState
from trodden_runner.replay.variants import NewVariant
from trodden_runner.traffic.requests import has_shape, is_analytics, responses
from trodden_runner.traffic.showing import show_reply, show_request

MOST_REQUESTS = 200  # of one run


class SentRequests(Plugin):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._noted: list[tuple[int, Exchange]] = []
        self._seen = len(runtime.window.traffic.exchanges)

    async def step_ended(self, state: StepState, repair: NewVariant | None) -> None:
        self._note(state.queued, state.run.values)

    def interrupted(self) -> None:
        for step in self.runtime.journal.sent[-1:]:
            self._note(step, self.runtime.job.values)

    def _note(self, step: QueuedStep, values: Mapping[str, str]) -> None:
        exchanges, shape, site = self.runtime.window.traffic.exchanges, step.node.step.request, self.runtime.job.site
        for one in exchanges[self._seen :]:
            is_own = shape is not None and not one.redirected and has_shape(one, shape, site, values)
            is_other = one.is_write and not (is_analytics(one) or self.runtime.rules.is_background(one))
            if (is_own or is_other) and len(self._noted) < MOST_REQUESTS:
                self._noted.append((step.number, one))
        self._seen = len(exchanges)

    def shown(self) -> list[dict[str, Any]]:
        """It is made at the end, when late replies have come and every secret is known."""
        scrub = self.runtime.scrub
        return [
            {
                "step": number,
                "held": bool(one.blocked),
                "sent": show_request(one.message, scrub),
                "reply": []
                if one.blocked
                else [line for reply in responses(one)[:1] for line in show_reply(reply, scrub)],
            }
            for number, one in self._noted
        ]
