"""Teaches a task by recording what a person does in a browser window."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import asynccontextmanager, nullcontext, suppress

from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.errors import Closed, PageError
from trodden_runner.browser.reader import PageReader
from trodden_runner.browser.recording.recorder import Recorder
from trodden_runner.browser.window import Window
from trodden_runner.ports import Draft
from trodden_runner.sites import access_to
from trodden_runner.teach.builder.build import Earlier, build
from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.teach.builder.retries import drop_refused_attempts
from trodden_runner.teach.commit_gate import CommitGate, Teacher, unless_ended
from trodden_runner.teach.late_writes import wait_for_late_writes
from trodden_runner.teach.signing_in import LOGGED_OUT, TeachingProfile
from trodden_runner.teach.transcript import Recording, open_action
from trodden_runner.traffic.guard import send_once
from trodden_runner.traffic.requests import is_analytics
from trodden_taskgraph import limits
from trodden_taskgraph.errors import TroddenError
from trodden_taskgraph.format.site import origin_of

KEEP_SECONDS = 0.5
WIND_UP_SECONDS = 8
REPORT_SECONDS = 0.15  # a request may overtake the recorder's message about the action that caused it


class _PersonAtWindow(Teacher):
    def __init__(self, window: Window, recorder: Recorder, recording: Recording) -> None:
        self._window, self._recorder, self._recording = window, recorder, recording
        self.is_followed = False

    def actions(self) -> Sequence[RecordedAction]:
        return self._recording.actions

    async def catch_up(self) -> bool:
        if self.is_followed:
            await asyncio.sleep(REPORT_SECONDS)
        return await self._window.traffic.until(
            lambda: self._recorder.is_idle or not self.is_followed, self._window.timeouts.request
        )


async def _until_held(gate: CommitGate, finished: Callable[[], Awaitable[object]]) -> None:
    futures = [asyncio.ensure_future(one) for one in (gate.until_ended(), finished())]
    try:
        await asyncio.wait(futures, return_when=asyncio.FIRST_COMPLETED)
        if gate.has_ended:
            await gate.close()  # the page is not at rest while its request waits
    finally:
        for future in futures:
            future.cancel()


async def follow(
    reader: PageReader, recorder: Recorder, recording: Recording, finished: Callable[[], Awaitable[object]]
) -> None:
    """Records until the person presses the toolbar's last button or closes the window, or `finished` returns."""

    async def told_to_finish() -> None:
        await finished()
        with suppress(TroddenError):
            await reader.settle()  # the page's last messages may still be on their way

    waiting = asyncio.ensure_future(told_to_finish())
    waiting.add_done_callback(lambda _: recorder.finish())
    try:
        while len(recording.actions) <= 10 * limits.STEPS:
            message = await recorder.next()
            with suppress(ValueError, KeyError, TypeError):  # the page itself may call the binding with invalid data
                recording.take(message)
            if message.type in ("finish", "leave") or (message.type == "closed" and message.details["last"]):
                break
    finally:
        waiting.cancel()


async def wind_up(reader: PageReader, recorder: Recorder, recording: Recording) -> None:
    """Takes in the last actions of a recording that was stopped, as far as a few seconds allow."""
    with suppress(TimeoutError, TroddenError):
        async with asyncio.timeout(WIND_UP_SECONDS):
            while not recorder.is_empty:
                with suppress(ValueError, KeyError, TypeError):
                    recording.take(await recorder.next())
            await follow(reader, recorder, recording, lambda: asyncio.sleep(0))
            recording.page = await reader.read_page(notes=True)


def draft_of(
    demonstration: Demonstration,
    named: Mapping[str, str],
    secrets: Collection[str] = (),
    earlier: Earlier | None = None,
) -> Draft:
    drop_refused_attempts(demonstration)
    draft = build(demonstration, named, secrets, earlier)
    # A page sees only the name of an uploaded file, so there is no path to keep as a default.
    files = {one.name for one in draft.version.parameters if one.kind == "file"} - named.keys()
    return Draft.of(draft.version, {name: value for name, value in draft.values.items() if name not in files})


class Session:
    """One stretch of a person's work in a window. With a gate, it ends at the first commit, which is held back."""

    def __init__(self, reader: PageReader, recorder: Recorder, recording: Recording, gate: CommitGate | None) -> None:
        self._reader, self._window, self._recorder, self._gate = reader, reader.window, recorder, gate
        self._recording, self._teacher = recording, _PersonAtWindow(reader.window, recorder, recording)
        self._viewport = (1280, 720)
        self._window.traffic.gate = gate.judge if gate else send_once
        if gate:
            gate.watch(self._window.traffic, self._teacher, str)

    def progress(self) -> object:
        """A value that changes whenever `so_far` would."""
        writes = [one.pending for one in self._window.traffic.exchanges if one.is_write]
        actions = self._recording.actions
        return len(actions), actions[-1].action, writes, self._recording.page.notes

    def so_far(self) -> Demonstration:
        """A write that has no reply yet counts as held, so that a person confirms its reply in the first run."""
        demonstration = Demonstration(self._recording.actions, self._recording.page, self._viewport).copy()
        demonstration.attribute(self._window.traffic.exchanges)
        unanswered = (one for one in demonstration.actions[-1].writes if one.pending or one.blocked)
        demonstration.held = [one for one in unanswered if not is_analytics(one)]
        return demonstration

    async def follow(self, finished: Callable[[], Awaitable[object]]) -> Demonstration:
        reader, window, recording, gate = self._reader, self._window, self._recording, self._gate
        self._viewport, self._teacher.is_followed = await reader.viewport(), True
        try:
            await follow(reader, self._recorder, recording, (lambda: _until_held(gate, finished)) if gate else finished)
        except asyncio.CancelledError:
            await wind_up(reader, self._recorder, recording)
            raise
        self._teacher.is_followed = False
        with suppress(Closed, PageError):
            window.name_each_tab()
            window.switch(recording.actions[-1].opens_tab or recording.actions[-1].tab)
            recording.page = await reader.settle(lambda: reader.read_page(notes=True))
        demonstration = Demonstration(recording.actions, recording.page, self._viewport)
        await unless_ended(gate, lambda: wait_for_late_writes(window, demonstration))
        if gate:
            await gate.close()
            gate.complete(demonstration, window.traffic.exchanges)
        demonstration.attribute(window.traffic.exchanges)
        return demonstration


@asynccontextmanager
async def _keeping(session: Session, named: Mapping[str, str], keep: Callable[[Draft], None]) -> AsyncIterator[None]:
    """Gives `keep` the draft so far whenever it has changed, and once more if the block is cut short."""

    def keep_now() -> None:
        with suppress(TroddenError):  # the finished demonstration will report what is wrong with it
            if len((demonstration := session.so_far()).actions) > 1:
                keep(draft_of(demonstration, named))

    async def watch() -> None:
        kept = None
        while True:
            began = time.monotonic()
            if (now := session.progress()) != kept:
                kept = now
                keep_now()
            # A long demonstration takes long to build, and the person's typing must not lag.
            await asyncio.sleep(max(KEEP_SECONDS, 10 * (time.monotonic() - began)))

    watching = asyncio.ensure_future(watch())
    try:
        yield
    except BaseException:
        keep_now()
        raise
    finally:
        watching.cancel()


async def record(
    chromium: Chromium,
    url: str,
    named: Mapping[str, str],
    finished: Callable[[], Awaitable[object]],
    start: TeachingProfile = LOGGED_OUT,
    gate: CommitGate | None = None,
    keep: Callable[[Draft], None] | None = None,
) -> Draft:
    """`keep` is given the draft so far, now and then, so that a crash does not lose it."""
    async with start.window(chromium, None, access_to([url]), recording=True, gate=gate) as window:
        reader = PageReader(window)
        recorder = await Recorder.listen(reader)
        await recorder.start()
        session = Session(reader, recorder, Recording(window, open_action(url, 0, None), opening=True), gate)
        try:
            await window.goto(url)
        except PageError as error:
            if stop := await window.why_no_access(url, str(error)):
                raise TroddenError(f"Trodden found {stop.found}.") from None
            raise TroddenError(
                f"{origin_of(url)} cannot be reached ({error}). Check the address and the network."
            ) from None
        async with _keeping(session, named, keep) if keep else nullcontext():
            demonstration = await session.follow(finished)
    if len(demonstration.actions) == 1:
        raise TroddenError("Nothing was done in the window, so there is no task. Record again, and do the task there.")
    return start.note_log_ins(draft_of(demonstration, named))
