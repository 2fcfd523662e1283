"""Puts js/channels.js into dedicated, shared and service workers, which Playwright's init scripts do not reach."""

import asyncio
import json
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from playwright.async_api import CDPSession, Error

from trodden_runner.browser.attached_tabs import AttachedTabs
from trodden_runner.browser.channels import Channels

KINDS = ("worker", "shared_worker", "service_worker")
Target = dict[str, Any]


class Workers:
    def __init__(self, session: CDPSession, channels: Channels, attached: AttachedTabs | None) -> None:
        self._session, self._channels, self._attached = session, channels, attached
        self._api = f"globalThis[Symbol.for('{channels.binding}')]"
        self._others: dict[str, Target] = {}  # the user's, until one of our tabs goes to their origin
        self._older: set[str] = set()  # those that ran before the window opened
        self._sessions: set[str] = set()
        self._preparing: set[asyncio.Future[None]] = set()
        self._answering: set[asyncio.Future[None]] = set()
        self._started = False
        self._count = 0

    async def start(self) -> None:
        self._session.on("Target.targetCreated", self._created)
        self._session.on("Target.targetDestroyed", self._destroyed)
        self._session.on("Target.detachedFromTarget", lambda event: self._sessions.discard(event["sessionId"]))
        self._session.on("Target.receivedMessageFromTarget", self._received)
        if self._attached:
            self._attached.on_new_origin = self._reconsider
        kinds = [{"type": kind} for kind in KINDS]
        await self._session.send("Target.setDiscoverTargets", {"discover": True, "filter": kinds})
        self._started = True

    async def prepared(self) -> None:
        """Returns when each new worker will run our script ahead of its own."""
        if self._preparing:
            await asyncio.wait(self._preparing)

    async def release(self) -> None:
        """Lets the workers that outlive the window carry on unguarded."""
        for session in list(self._sessions):
            await self._evaluate(session, f"{self._api}?.release()")

    def _spawn(self, work: Coroutine[Any, Any, None], group: set[asyncio.Future[None]]) -> None:
        group.add(task := asyncio.ensure_future(work))
        task.add_done_callback(group.discard)

    def _created(self, event: dict[str, Any]) -> None:
        target = event["targetInfo"]
        if not self._started:
            self._older.add(target["targetId"])
        if not target["url"].startswith("chrome"):  # the browser's own pages and extensions
            self._spawn(self._consider(target), self._preparing)

    def _destroyed(self, event: dict[str, Any]) -> None:
        self._others.pop(event["targetId"], None)

    async def _reconsider(self) -> None:
        await self.prepared()
        while self._others:
            self._spawn(self._consider(self._others.popitem()[1]), self._preparing)
        await self.prepared()

    async def _consider(self, target: Target) -> None:
        with suppress(Error):  # it has ended already
            if self._attached and not await self._attached.owns_worker(target):
                self._others[target["targetId"]] = target
                return
            # Playwright passes on no events of a flat session that it did not open itself.
            details = {"targetId": target["targetId"], "flatten": False}
            session = (await self._session.send("Target.attachToTarget", details))["sessionId"]
            self._sessions.add(session)
            # A worker's requests are intercepted only if that was asked for before it started. Asking a service
            # worker itself, for any address, makes it catch up. A shared worker has no such way.
            is_older = target["targetId"] in self._older
            await self._install(session, unwatched_requests=is_older and target["type"] == "shared_worker")
            if is_older and target["type"] == "service_worker":
                await self._send(session, "Fetch.enable", patterns=[{"urlPattern": "none:"}])

    async def _install(self, session: str, unwatched_requests: bool = False) -> None:
        await asyncio.gather(
            self._send(session, "Runtime.addBinding", name=self._channels.binding),
            self._evaluate(session, self._channels.script("worker", unwatched_requests)),
        )

    async def _restarted(self, session: str) -> None:
        await self._send(session, "Runtime.removeBinding", name=self._channels.binding)
        await self._install(session)
        await self._send(session, "Runtime.runIfWaitingForDebugger")

    def _received(self, event: dict[str, Any]) -> None:
        match json.loads(event["message"]):
            case {"method": "Runtime.bindingCalled", "params": {"payload": str(payload)}}:
                self._spawn(self._answer(event["sessionId"], payload), self._answering)
            case {"method": "Inspector.targetReloadedAfterCrash"}:  # also when it had merely stopped
                self._spawn(self._restarted(event["sessionId"]), self._preparing)

    async def _answer(self, session: str, payload: str) -> None:
        number, _, text = payload.partition(" ")
        with suppress(ValueError):
            if self._attached:
                self._spawn(self._evaluate(session, f"{self._api}.hear({int(number)})"), self._answering)
            allowed = await self._channels.hear(text)
            await self._evaluate(session, f"{self._api}.answer({int(number)}, {json.dumps(allowed)})")

    async def _evaluate(self, session: str, expression: str) -> None:
        await self._send(session, "Runtime.evaluate", expression=expression)

    async def _send(self, session: str, method: str, **params: object) -> None:
        """Queues a command for a worker, without waiting for its result."""
        self._count += 1
        message = json.dumps({"id": self._count, "method": method, "params": params})
        with suppress(Error):
            await self._session.send("Target.sendMessageToTarget", {"sessionId": session, "message": message})
