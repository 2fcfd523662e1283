"""Sends an alert through Apprise, once on each channel, when a task's state changes."""

import asyncio
import hashlib
import logging
from collections.abc import Sequence

from trodden_runner.watch.checking import Finding
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.store.history.checks import Alert, Check, Checks

HEALTHY = ("ok", "repaired")
TITLES = {
    "broken": "is broken",
    "down": "cannot reach its site",
    "needs-person": "needs you",
    "repaired": "was repaired",
    "recovered": "has recovered",
}
TONES = {"repaired": "info", "recovered": "success", "broken": "failure"}

log = logging.getLogger("trodden.watch")


def change_to_report(before: Check | None, finding: Finding) -> str | None:
    was_healthy = before is None or before.state in HEALTHY
    if finding.state == "repaired":
        return "repaired"
    if finding.state == "ok":
        return None if was_healthy else "recovered"
    return finding.state if before is None or before.state != finding.state else None


class Alerts:
    def __init__(self, checks: Checks, addresses: Sequence[str]) -> None:
        self._checks, self._sending = checks, asyncio.Lock()
        self._channels = {}
        for number, address in enumerate(addresses, 1):
            import apprise

            channel = apprise.Apprise()
            # The message leaves out the address, which may contain a token.
            if not channel.add(address):
                raise BadInput(
                    f"Alert address {number} is not one that Apprise knows. For a webhook, write jsons://HOST/PATH; "
                    "docs/watching.md has more."
                )
            self._channels[hashlib.sha256(address.encode()).hexdigest()[:32]] = channel

    def about(self, name: str, before: Check | None, finding: Finding) -> list[Alert]:
        if (kind := change_to_report(before, finding)) is None:
            return []
        title = f"{name} {TITLES[kind]}"
        return self.each(kind, title, f"{title}: {finding.summary}." if finding.summary else f"{title}.")

    def each(self, kind: str, title: str, body: str) -> list[Alert]:
        return [Alert(channel, kind, f"Trodden: {title}", body) for channel in self._channels]

    async def deliver(self) -> None:
        """Sends the waiting alerts in order. Those that a channel does not accept are kept for the next call."""
        async with self._sending:
            for number, (key, channel) in enumerate(self._channels.items(), 1):
                for alert_id, alert in self._checks.waiting(key):
                    tone = TONES.get(alert.kind, "warning")
                    if not await asyncio.to_thread(channel.notify, alert.body, alert.title, tone, body_format="text"):
                        log.warning("Alert address %s did not take an alert. It will be tried again.", number)
                        break
                    self._checks.delivered(alert_id)
