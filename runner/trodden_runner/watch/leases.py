"""Asks the hub which of the due tasks this watcher should check. Other watchers check the rest."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

from trodden_runner.hub import delivery, offers
from trodden_runner.hub.client import Hub
from trodden_runner.hub.sharing import reports_are_on
from trodden_runner.hub.transport import Address
from trodden_taskgraph.api.leases import MOST_WATCHED, LeaseRequest, Watched
from trodden_taskgraph.errors import BadInput, HubError
from trodden_taskgraph.store.database import now
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.tasks import Task

HUB_SECONDS = 10
SHORTEST_WAIT = 5  # even if the hub asks to be polled more often

log = logging.getLogger("trodden.watch")


@dataclass
class Shares:
    own: list[Task]
    others: list[Task] = field(default_factory=list)
    retry_after: float = 0


class Leases:
    def __init__(self, home: Home, address: Address) -> None:
        self._home, self._address = home, address
        self._quiet_until = 0.0

    def _shared(self, tasks: Sequence[Task]) -> dict[str, tuple[Task, Watched]]:
        """Returns the tasks whose checks are reported to the hub. Only those help others, so only they need a lease."""
        links = ((task, offers.link_of(self._home, task)) for task in tasks)
        return {
            link.name: (task, Watched(task=link.name, version=link.version))
            for task, link in list(links)[:MOST_WATCHED]
            if link and link.hub == self._address.url and link.reports and link.can_report and reports_are_on()
        }

    async def divide(self, due: Sequence[Task], most: int) -> Shares:
        """Splits the due tasks between this watcher and others. If the hub is unreachable, this one checks them all."""
        shared = self._shared(due)
        if not shared or now().timestamp() < self._quiet_until:
            return Shares(list(due))
        try:
            async with Hub(self._address, HUB_SECONDS) as hub:
                await delivery.deliver(self._home, hub)
                wanted = tuple(watched for _, watched in shared.values())
                answer = await hub.leases(LeaseRequest(tasks=wanted, most=min(most, MOST_WATCHED)))
        except (HubError, BadInput) as error:
            wait = max(error.retry_after if isinstance(error, HubError) else 0, 60)
            self._quiet_until = now().timestamp() + wait
            log.warning("Checking without leases for %s s. %s", wait, error)
            return Shares(list(due))
        # A hub can only leave tasks out. It cannot add one that the user did not choose.
        names = dict.fromkeys((*(lease.task for lease in answer.leases), *answer.unmanaged))
        granted = [shared.pop(name)[0] for name in names if name in shared]
        others = [task for task, _ in shared.values()]
        rest = [task for task in due if task not in granted and task not in others]
        return Shares([*granted, *rest], others, max(answer.retry_after, SHORTEST_WAIT))
