"""The guard's rules for a teaching that asks before each commit, or that sends none."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, TypeVar

from trodden_runner.browser.exchange import Exchange
from trodden_runner.browser.traffic import Traffic, Verdict
from trodden_runner.ports import Choice, Person, Question
from trodden_runner.teach.builder.attribution import Operation, operation
from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.teach.forecast import Forecast, Forecaster, cause_among
from trodden_runner.traffic.guard import Permit, Rules, send_once
from trodden_runner.traffic.showing import Scrub, one_line, show_request
from trodden_taskgraph.errors import TroddenError
from trodden_taskgraph.format.actions import INPUTS
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.format.site import origin_of
from trodden_taskgraph.stops import Stop

T = TypeVar("T")

HELD = "it was held back"
NOT_NEEDED = "no step needs it"
TOGETHER_SECONDS = 0.5  # writes that a page sends side by side all come within this
DOUBT_SECONDS = 1.0  # for a step's own write to follow one that looks like a tracker's
POLL_SECONDS = 0.02


class TeachingStopped(TroddenError):
    pass


class Teacher(ABC):
    """What the gate needs to know of the script or the person whose requests it judges."""

    @abstractmethod
    def actions(self) -> Sequence[RecordedAction]:
        """Those that have begun, with plain values."""

    async def catch_up(self) -> bool:
        """Waits until `actions` has all that has been done. False if it does not."""
        return True

    def position(self) -> tuple[int, str]:
        """The step's number, and what would become of the later ones if the teaching ended here."""
        return len(self.actions()), ""


class CommitGate(Rules):
    def __init__(self, person: Person | None) -> None:
        """With no person, the first commit is held back without a question."""
        self.person = person
        self.before_commit: Callable[[], None] = lambda: None  # called just before each one that leaves
        self.sent: list[Exchange] = []  # the commits that the person has let go
        self.held: list[Exchange] = []
        self.dropped: list[str] = []  # possible commits that no step caused, and that were therefore not taught
        self.withheld = False  # the page may have queued something that did not leave
        self._stopped = self._sends_all = False
        self._ended, self._closed, self._one_question = asyncio.Event(), asyncio.Event(), asyncio.Lock()
        self._deciding = 0  # how many possible commits wait for an answer
        self._arrivals: dict[Exchange, float] = {}
        self._pauses: list[tuple[float, float]] = []  # while the person was asked
        self._last_commit_at = self._held_cause_at = 0.0
        self._allowed: set[tuple[float, Operation]] = set()  # a field may send at every key

    def watch(self, traffic: Traffic, teacher: Teacher, scrub: Scrub) -> None:
        self._forecaster, self._teacher, self._scrub = Forecaster(traffic.exchanges), teacher, scrub

    @property
    def has_ended(self) -> bool:
        """Whether a commit has been held back, or the person has said to stop."""
        return self._ended.is_set()

    async def until_ended(self) -> None:
        await self._ended.wait()

    def interrupted_since(self, moment: float) -> bool:
        return self.has_ended or bool(self._deciding) or any(end > moment for _, end in self._pauses)

    def holds_request_of(self, recorded: RecordedAction) -> bool:
        """Whether a request of this action has been taken for a commit."""
        return self._last_commit_at == recorded.at

    def describe_held(self) -> str:
        return f"Held back, and not sent: {', '.join(show_request(one.message, self._scrub)[0] for one in self.held)}"

    async def until_answered(self) -> None:
        while self._deciding and not self.has_ended:
            await asyncio.sleep(POLL_SECONDS)

    async def between_questions(self, work: Callable[[], Coroutine[Any, Any, T]]) -> T | None:
        """Does work that only looks or waits, and begins it again after a question. None once the teaching has ended.

        A page cannot get on while its request waits, so the work would run out of time.
        """
        while True:
            await self.until_answered()
            if self.has_ended:
                return None
            began, task = time.monotonic(), asyncio.ensure_future(work())
            try:
                while not (task.done() or self.interrupted_since(began)):
                    await asyncio.wait([task], timeout=POLL_SECONDS)
                if not self.interrupted_since(began):
                    return task.result()
            finally:
                task.cancel()
                await asyncio.gather(task, return_exceptions=True)

    async def close(self) -> None:
        """From now on nothing leaves, not even what a page sends as it is closed. Raises if the person said to stop."""
        await self.until_answered()
        if self.held:
            await asyncio.sleep(TOGETHER_SECONDS)
        self._closed.set()
        await asyncio.sleep(POLL_SECONDS)
        if self._stopped:
            earlier = " The commits that you allowed before it were made." if self.sent else ""
            raise TeachingStopped(f"Teaching was stopped. That request was not sent, and nothing was stored.{earlier}")

    def complete(self, demonstration: Demonstration, exchanges: Sequence[Exchange]) -> None:
        """Adds what was held back, and takes out the time that requests waited here: it is not the page's own delay."""
        demonstration.held = self.held

        def corrected(moment: float) -> float:
            return moment - sum(min(moment, end) - start for start, end in self._pauses if start < moment)

        for exchange in exchanges:
            exchange.started = corrected(self._arrivals.get(exchange, exchange.started))
            exchange.ends = exchange.ends and corrected(exchange.ends)
        for recorded in demonstration.actions:
            recorded.at = corrected(recorded.at)

    def judge(self, exchange: Exchange, permit: Permit | None = None) -> Verdict:
        send_once(exchange)
        if self._closed.is_set():
            return HELD
        self._arrivals[exchange] = exchange.started
        return self._judge(exchange)

    async def _judge(self, exchange: Exchange) -> str | None:
        is_read = not (
            exchange.is_write or exchange.is_document or exchange.message.has_token or self._actions(exchange)
        )
        if not (is_read or exchange.redirected or await self._teacher.catch_up()):
            return self._withhold("it is not known which action caused it")
        actions = self._actions(exchange)
        forecast, cause = self._forecaster.forecast(exchange, actions), cause_among(actions)
        if forecast == "commit" and cause:
            self._last_commit_at = cause.at
        if forecast in ("harmless", "background"):
            return self._other(forecast)
        self._deciding += 1
        try:
            if forecast == "doubtful" and cause and await self._sends_another(cause):
                return self._other("background")
            async with self._one_question:
                if not self.has_ended and await self._may_send(exchange, cause):
                    self.before_commit()
                    self.sent.append(exchange)
                    exchange.once = exchange.kind != "Ping"
                    return None
        finally:
            self._deciding -= 1
        return await self._hold(exchange, cause)

    def _actions(self, exchange: Exchange) -> list[RecordedAction]:
        return [one for one in self._teacher.actions() if one.at <= exchange.started]

    def _other(self, forecast: Forecast) -> str | None:
        if self.has_ended:
            return HELD
        return self._withhold(NOT_NEEDED) if forecast == "background" and self.person is None else None

    def _withhold(self, reason: str) -> str:
        self.withheld = True
        return reason

    async def _sends_another(self, cause: RecordedAction) -> bool:
        deadline = time.monotonic() + DOUBT_SECONDS
        while not self._forecaster.has_done_more(cause) and time.monotonic() < deadline:
            await asyncio.sleep(POLL_SECONDS)
        return self._forecaster.has_done_more(cause)

    async def _may_send(self, exchange: Exchange, cause: RecordedAction | None) -> bool:
        """If not, the teaching ends, unless no step is behind the request."""
        key = (cause.at, operation(exchange)) if cause and isinstance(cause.action, INPUTS) else None
        if self._sends_all or key in self._allowed:
            return True
        choice = await self._ask(self.person, exchange, cause) if self.person else "hold"
        self._sends_all = choice == "send-all"
        if choice in ("send", "send-all"):
            self._allowed.update([key] if key else [])
            return True
        self._stopped = choice != "hold"
        if cause or self._stopped:
            self._held_cause_at = cause.at if cause else 0
            self._ended.set()
        return False

    async def _ask(self, person: Person, exchange: Exchange, cause: RecordedAction | None) -> Choice:
        number, later = self._teacher.position()
        stop = Stop("left-to-person", f"a request to {origin_of(exchange.url)} that may be a commit, and has not left")
        lines = [f"  {line}" for line in show_request(exchange.message, self._scrub)]
        stop.table = "\n".join([*lines, *[later] * bool(later and cause)])
        what = f"{cause.action.do} {describe_element(cause.element) if cause.element else ''}" if cause else ""
        text = one_line(what, self._scrub) or "the page sends this by itself"
        choices: tuple[Choice, ...] = ("send", "send-all", "hold", "stop") if cause else ("send", "send-all", "stop")
        began = time.monotonic()
        try:
            return (await person.decide(Question(number, text, stop, choices))).choice
        except Exception:  # as at the end of the terminal's input
            return "stop"
        finally:
            self._pauses.append((began, time.monotonic()))

    async def _hold(self, exchange: Exchange, cause: RecordedAction | None) -> str:
        self.withheld = True
        if cause is None and not self.has_ended:
            self.dropped.append(show_request(exchange.message, self._scrub)[0])
        if cause is None or cause.at != self._held_cause_at or self._stopped or self._closed.is_set():
            return HELD
        # A field that saves itself at every key is known by its last write.
        replaces = isinstance(cause.action, INPUTS)
        same = [one for one in self.held if operation(one) == operation(exchange)]
        self.held = [one for one in self.held if not (one in same and (replaces or one.body == exchange.body))]
        self.held.append(exchange)
        if not exchange.is_document:
            await self._closed.wait()  # a page that saw it fail would send what it does only after a failure
        return HELD


async def unless_ended(gate: CommitGate | None, work: Callable[[], Coroutine[Any, Any, T]]) -> T | None:
    return await (gate.between_questions(work) if gate else work())
