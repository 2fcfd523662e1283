"""Teaches a task by recording what a person does in a browser window."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress

from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.errors import Closed, PageError
from trodden_runner.browser.reader import PageReader
from trodden_runner.browser.recording.recorder import Message, Recorder
from trodden_runner.browser.window import AnsweredDialog, Window
from trodden_runner.ports import Draft
from trodden_runner.sites import access_to
from trodden_runner.teach.builder.build import build
from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.teach.commit_gate import CommitGate, Teacher, unless_ended
from trodden_runner.teach.late_writes import wait_for_late_writes
from trodden_runner.teach.signing_in import LOGGED_OUT, TeachingProfile
from trodden_runner.traffic.guard import send_once
from trodden_taskgraph import limits
from trodden_taskgraph.errors import TroddenError
from trodden_taskgraph.format import actions
from trodden_taskgraph.format.locator import ByText, Nth, Text
from trodden_taskgraph.format.page import Page
from trodden_taskgraph.format.site import origin_of
from trodden_taskgraph.match.query import TICKED
from trodden_taskgraph.page.locators import frame_hops
from trodden_taskgraph.page.marker import Marker
from trodden_taskgraph.snapshot import Snapshot
from trodden_taskgraph.text import template

CAUSE_SECONDS = 5  # a tab that opens this soon after a click or key press was opened by it
REPORT_SECONDS = 0.15  # a request may overtake the recorder's message about the action that caused it


def open_action(url: str, tab: int, page: Snapshot | None) -> RecordedAction:
    return RecordedAction(actions.Open(do="open", page=Page(url="/")), tab=tab, url=url, page=page)


class Recording:
    """Turns the recorder's messages into a list of recorded actions."""

    def __init__(self, window: Window, first: RecordedAction) -> None:
        self._window = window
        self.actions = [first]
        self.page = Snapshot()  # the latest snapshot of any tab
        self._navigating = {0} if first.url else set()  # tabs whose next navigation is not from the address bar

    def take(self, message: Message) -> None:
        if action := self._action(message):
            capture, page = message.capture, message.page
            self._add(RecordedAction(action, capture, message.tab, message.at, onto=message.onto, page=page), message)
        else:
            self._note(message)

    def _action(self, message: Message) -> actions.Action | None:
        details, element = message.details, message.capture.element if message.capture else None
        match message.type:
            case "click" if element and element.role in TICKED and details["button"] == "left":
                return actions.Tick(do="tick", on=element.role.endswith("radio") or element.state != "on")
            case "click":
                return actions.Click(
                    do="click", button=details["button"], count=details["count"], modifiers=details["modifiers"]
                )
            case "leave":
                return actions.Click(do="click")
            case "text" if element:
                return actions.Fill(do="fill", value=details["text"])
            case "choose":
                return actions.Choose(do="choose", options=details["labels"])
            case "tick":
                return actions.Tick(do="tick", on=details["on"])
            case "press":
                return actions.Press(do="press", key=details["key"])
            case "hover":
                return actions.Hover(do="hover")
            case "drag":
                return actions.Drag(do="drag", onto=actions.Meaning(role=""))
            case "upload":
                return actions.Upload(do="upload", files=())
            case "value" | "list" | "table" as shape:
                output = {"value": "value", "list": "items", "table": "rows"}[shape]
                return actions.Read(do="read", output=output, shape=shape)
            case "check" if element and details["text"]:
                text = ByText(by="text", text=Text(text=template.escape(details["text"].splitlines()[0][:200])))
                return actions.Assert(
                    do="assert", that="visible", locator=(*frame_hops(element, Marker()), text, Nth(by="nth", index=0))
                )
            case "back" | "forward" as where:
                return actions.Navigate(do=where)
        return None

    def _add(self, recorded: RecordedAction, message: Message) -> None:
        last, details = self.actions[-1], message.details
        again = last.element is not None and recorded.element is not None and last.element.ref == recorded.element.ref
        double_click = isinstance(recorded.action, actions.Click) and recorded.action.count > 1
        if double_click and again and last.action.do == "click":
            last.action = recorded.action
            return
        if isinstance(recorded.action, actions.Upload):
            recorded.files = tuple(details["names"])
            if again and last.action.do == "click":
                recorded.capture, recorded.at = last.capture, self.actions.pop().at
        if isinstance(recorded.action, actions.Assert):
            recorded.capture, recorded.page = None, recorded.snapshot
        if isinstance(recorded.action, actions.Navigate):
            recorded.page = self.page
            self._navigating.add(recorded.tab)
        recorded.by_person = message.type == "leave"
        recorded.value = details.get("text") if message.type == "value" else None
        self.actions.append(recorded)

    def _note(self, message: Message) -> None:
        last, details = self.actions[-1], message.details
        caused = message.at - last.at < CAUSE_SECONDS and last.action.do in ("click", "press")
        match message.type:
            case "text":
                fills = (one for one in reversed(self.actions) if one.action.do == "fill")
                if typed := next((one for one in fills if one.element and one.element.ref == details["ref"]), None):
                    typed.action = actions.Fill(do="fill", value=details["text"])
            case "dialog":
                dialog = AnsweredDialog(details["kind"], details["message"], details["accepted"], details["text"])
                last.dialogs.append(dialog)
            case "download":
                last.downloads, last.opens_tab = True, None
                last.file_name = "".join(one.suggested_filename for one in self._window.downloads[-1:])
            case "page" if message.page and not message.page.too_large:
                self.page = message.page
            case "opened" if caused and last.opens_tab is None and not last.downloads:
                last.opens_tab = message.tab
                self._navigating.add(message.tab)
            case "leaving":
                self._navigating.add(message.tab)
            case "arrived" if origin_of(message.url):
                if message.tab not in self._navigating and not (details["referred"] and details["how"] == "navigate"):
                    self._by_address_bar(message)
                self._navigating.discard(message.tab)

    def _by_address_bar(self, message: Message) -> None:
        url, exchanges = message.url.partition("#")[0], self._window.traffic.exchanges
        first = load = next((one for one in reversed(exchanges) if one.is_document and one.url == url), None)
        while first and first.redirected:
            first = first.redirected
        if message.details["how"] == "reload":
            recorded = RecordedAction(actions.Navigate(do="reload"), tab=message.tab, page=self.page)
        else:
            recorded = open_action(first.url if first and first is not load else message.url, message.tab, self.page)
        recorded.at = first.started if first else message.at
        self.actions.append(recorded)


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


async def record(
    chromium: Chromium,
    url: str,
    named: Mapping[str, str],
    finished: Callable[[], Awaitable[object]],
    start: TeachingProfile = LOGGED_OUT,
    gate: CommitGate | None = None,
) -> Draft:
    """With a gate, the recording ends at the first commit, which is held back."""
    async with start.window(chromium, None, access_to([url]), recording=True, gate=gate) as window:
        reader = PageReader(window)
        recorder = await Recorder.listen(reader)
        await recorder.start()
        recording = Recording(window, open_action(url, 0, None))
        teacher = _PersonAtWindow(window, recorder, recording)
        window.traffic.gate = gate.judge if gate else send_once
        if gate:
            gate.watch(window.traffic, teacher, str)
        try:
            await window.goto(url)
            viewport = await reader.viewport()
        except PageError as error:
            if stop := await window.why_no_access(url, str(error)):
                raise TroddenError(f"Trodden found {stop.found}.") from None
            raise TroddenError(
                f"{origin_of(url)} cannot be reached ({error}). Check the address and the network."
            ) from None
        teacher.is_followed = True
        await follow(reader, recorder, recording, (lambda: _until_held(gate, finished)) if gate else finished)
        teacher.is_followed = False
        end = recording.page
        with suppress(Closed, PageError):
            window.name_each_tab()
            window.switch(recording.actions[-1].opens_tab or recording.actions[-1].tab)
            end = await reader.settle(lambda: reader.read_page(notes=True))
        demonstration = Demonstration(recording.actions, end, viewport)
        await unless_ended(gate, lambda: wait_for_late_writes(window, demonstration))
        if gate:
            await gate.close()
            gate.complete(demonstration, window.traffic.exchanges)
        demonstration.attribute(window.traffic.exchanges)
    if len(demonstration.actions) == 1:
        raise TroddenError("Nothing was done in the window, so there is no task. Record again, and do the task there.")
    draft = start.note_log_ins(build(demonstration, named))
    # A page sees only the name of an uploaded file, so there is no path to keep as a default.
    files = {one.name for one in draft.version.parameters if one.kind == "file"} - named.keys()
    return Draft.of(draft.version, {name: value for name, value in draft.values.items() if name not in files})
