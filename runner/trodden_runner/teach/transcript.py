"""Turns the in-page recorder's messages into a list of recorded actions."""

from trodden_runner.browser.recording.recorder import Message
from trodden_runner.browser.window import AnsweredDialog, Window
from trodden_runner.teach.builder.demonstration import RecordedAction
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


def open_action(url: str, tab: int, page: Snapshot | None) -> RecordedAction:
    return RecordedAction(actions.Open(do="open", page=Page(url="/")), tab=tab, url=url, page=page)


class Recording:
    def __init__(self, window: Window, first: RecordedAction, opening: bool = False) -> None:
        self._window = window
        self.actions = [first]
        self.page = Snapshot()  # the latest snapshot of any tab
        self._navigating = {0} if opening else set()  # tabs whose next navigation is not from the address bar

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
