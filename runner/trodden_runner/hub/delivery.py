"""Sends the reports in the outbox. The hub identifies a report by its id, so sending one again is always safe."""

import json
import logging
from typing import Any

from trodden_anonymizer.gate.clear import cleared_before
from trodden_runner.hub.client import Hub
from trodden_runner.hub.transport import Refused
from trodden_taskgraph import limits
from trodden_taskgraph.errors import HubError
from trodden_taskgraph.store.home import Home

BATCH_BYTES = limits.BODY_BYTES // 4

log = logging.getLogger("trodden.hub")


def _batch(documents: list[dict[str, Any]]) -> list[dict[str, Any]]:
    size = 0
    for count, document in enumerate(documents):
        if (size := size + len(json.dumps(document))) > BATCH_BYTES and count:
            return documents[:count]
    return documents


async def _send(hub: Hub, batch: list[dict[str, Any]]) -> tuple[set[str], list[str]]:
    """Returns the ids of the reports that the hub has answered, and its reasons for refusing any of them."""
    try:
        receipts = await hub.report([cleared_before(document) for document in batch])
    except Refused as refusal:
        if refusal.status not in (400, 413, 422):
            raise
        if len(batch) == 1:
            return {batch[0]["id"]}, [str(refusal)]
        # One report that the hub cannot take must not hold up the others for ever.
        return await _send(hub, batch[: len(batch) // 2])
    answered = {receipt.id for receipt in receipts} & {document["id"] for document in batch}
    if not answered:
        raise HubError(f"The hub at {hub.address.url} gave no receipt. Tell its operator.")
    return answered, [receipt.reason for receipt in receipts if receipt.result == "refused"]


async def deliver(home: Home, hub: Hub) -> int:
    """Sends all waiting reports, and returns how many the hub accepted."""
    taken = 0
    while batch := _batch(home.outbox.waiting(hub.address.url, limits.REPORTS_PER_BATCH)):
        answered, reasons = await _send(hub, batch)
        home.outbox.remove(answered)
        taken += len(answered) - len(reasons)
        for reason in dict.fromkeys(reasons):
            log.warning("The hub refused a report: %s", reason[:300])
    return taken
