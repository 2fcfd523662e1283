"""Converts the methods of a page or frame, and of the browser, context, keyboard and mouse."""

from dataclasses import replace

from trodden_runner.importers import common
from trodden_runner.importers.problems import Refusal
from trodden_runner.importers.python import naming
from trodden_runner.importers.python.api import addresses, elements, events, locators
from trodden_runner.importers.python.arguments import Call, Function
from trodden_runner.importers.python.draft import Draft
from trodden_runner.importers.python.values import PageRead, Part, Place, Unknown, Value, unusable
from trodden_runner.importers.script import Goto, TypeKeys, Wait
from trodden_taskgraph.format.actions import Navigate
from trodden_taskgraph.format.locator import selector
from trodden_taskgraph.format.step import Credentials

SIGNED_IN = "a task starts signed out, in a browser of its own. Remove `{}`, and add the log-in as steps."

_NAVIGATIONS = {
    "go_back": Navigate(do="back"),
    "go_forward": Navigate(do="forward"),
    "reload": Navigate(do="reload"),
    "close": common.CLOSE_TAB,
}
_IGNORED = {
    "aria_snapshot", "bring_to_front", "clear_cookies", "clear_permissions", "close", "cookies",
    "emulate_media", "is_closed", "pause", "pdf", "screenshot", "set_default_navigation_timeout",
    "set_default_timeout", "stop", "storage_state", "wheel",
}  # fmt: skip
_JAVASCRIPT = {
    "add_init_script", "add_script_tag", "dispatch_event", "eval_on_selector", "eval_on_selector_all",
    "evaluate", "evaluate_all", "evaluate_handle", "expose_binding", "expose_function", "wait_for_function",
}  # fmt: skip
_ROUTING = {"route", "route_from_har", "route_web_socket", "set_extra_http_headers"}
_BORROWED_BROWSERS = {"connect", "connect_over_cdp", "launch_persistent_context"}
_CREDENTIALS = ("storage_state", "extra_http_headers")


def method(owner: Place | Part, call: Call) -> Value:
    if call.name in _JAVASCRIPT:
        raise Refusal(f"`{call.name}` runs JavaScript, which a task never does. Use a locator or `expect`.")
    if call.name in _ROUTING:
        raise Refusal(f"`{call.name}` alters requests, and a task works on the site as it is. Remove it.")
    if isinstance(owner, Part):
        return _part_method(owner, call)
    if found := locators.method(owner, call):
        return found
    if call.name == "wait_for_selector":
        return elements.wait_for_selector(owner, call)
    return elements.method(owner, call) if owner.is_element else _page_method(owner, call)


def attribute(draft: Draft, owner: Place | Part, name: str) -> Value:
    if isinstance(owner, Place) and (found := locators.attribute(owner, name)):
        return found
    match owner, name:
        case Place(hops=()), "url":
            return PageRead(Place(owner.tab), "url", draft.moment)
        case Place(), "keyboard":
            return Part("keyboard", owner.tab)
        case Place(), "mouse" | "touchscreen":
            return Part("mouse", owner.tab)
        case Place(), "context":
            return Part("context")
        case Part("context"), "browser":
            return Part("browser")
        case Part("playwright"), "chromium" | "firefox" | "webkit":
            return Part("launcher")
        case Part("playwright"), "selectors":
            return Part("selectors")
        case _, "devices" | "name" | "screencast" | "tracing" | "url" | "version" | "video" | "viewport_size":
            return Unknown()
        case _, "pages" | "contexts":
            raise Refusal(f"`{name}` is known only at run time. Get a new tab from `page.expect_popup()`.")
        case _, "frames" | "child_frames" | "parent_frame":
            raise Refusal(f"`{name}` is known only at run time. Use `frame_locator` with a selector.")
    raise Refusal(f"`{name}` is not something that a task can use. Work through the page's elements.")


def pause(draft: Draft, seconds: Value, tab: int) -> None:
    if isinstance(seconds, int | float):
        draft.add(Wait("time", seconds=max(seconds, 0)), Place(tab))
    else:
        draft.add(Wait("rest"), Place(tab))


def set_viewport(draft: Draft, size: Value) -> None:
    if not isinstance(size, dict):
        raise unusable(size, "a dict with a width and a height")
    draft.viewport = draft.viewport or common.viewport(size.get("width"), size.get("height"))


def _page_method(page: Place, call: Call) -> Value:
    draft = call.draft
    if page.is_frame and call.name in ("goto", "title", "wait_for_url", *_NAVIGATIONS):
        raise Refusal(f"`{call.name}` on a frame cannot be imported. Work through the frame's elements.")
    match call.name:
        case name if name in elements.ON_A_SELECTOR:
            return elements.method(locators.first_match(page, call), replace(call, positional=call.positional[1:]))
        case name if name in events.METHODS:
            return events.method(call, page.tab)
        case name if name in _NAVIGATIONS:
            draft.add(_NAVIGATIONS[name], page)
        case "goto":
            if url := addresses.to_open(draft, call.text("url", 0)):
                draft.add(Goto(url), page)
        case "drag_and_drop":
            elements.drag_and_drop(page, call)
        case "title":
            return PageRead(page, "title", draft.moment)
        case "content":
            return PageRead(Place(page.tab, (*page.hops, selector("body"))), "html", draft.moment)
        case "set_viewport_size":
            set_viewport(draft, call.require("viewport_size", 0))
        case "wait_for_timeout":
            milliseconds = call.require("timeout", 0)
            pause(draft, milliseconds / 1000 if isinstance(milliseconds, int | float) else None, page.tab)
        case "wait_for_url" if not isinstance(call.get("url", 0), Function):
            draft.add(Wait("url", url=addresses.to_match(draft, call.pattern("url", 0))), page)
        case "wait_for_url" | "wait_for_load_state":
            draft.add(Wait("rest"), page)
        case name if name not in _IGNORED:
            raise call.unsupported()
    return Unknown()


def _part_method(part: Part, call: Call) -> Value:
    draft = call.draft
    match part.kind, call.name:
        case "playwright", "start":
            return part
        case "launcher", "launch":
            return Part("browser")
        case "launcher", name if name in _BORROWED_BROWSERS:
            # Noted rather than raised, so that problems in the steps on this browser are reported too.
            draft.problems.note(draft.line, SIGNED_IN.format(name))
            return Part("context" if name == "launch_persistent_context" else "browser")
        case "selectors", "set_test_id_attribute":
            draft.test_id_attribute = call.text("attribute_name", 0)
        case "browser", "new_context":
            if draft.has_context:
                draft.problems.note(draft.line, "a task has one browser context. Split the script in two.")
            draft.has_context = True
            _configure(call)
            return Part("context")
        case "browser" | "context", "new_page":
            _configure(call)
            return draft.new_tab()
        case "context", "add_cookies" | "set_storage_state":
            raise Refusal(SIGNED_IN.format(call.name))
        case "context", name if name in events.METHODS:
            return events.method(call, None)
        case "keyboard", _:
            _keyboard(call, Place(part.tab))
        case "mouse", name if name != "wheel":
            raise Refusal("a task works on elements, not coordinates. Use `click`, `hover` or `drag_to` on one.")
        case _, name if name not in _IGNORED:
            raise call.unsupported()
    return Unknown()


def _configure(call: Call) -> None:
    draft = call.draft
    for keyword in _CREDENTIALS:
        if call.get(keyword) is not None:
            draft.problems.note(draft.line, SIGNED_IN.format(keyword))
    if call.get("client_certificates") is not None:
        draft.problems.note(draft.line, "a task holds no certificate. Remove it, and name it in the site's settings.")
    with draft.problems.at(draft.line):
        if (given := call.get("http_credentials")) is not None:
            if not isinstance(given, dict) or not given.keys() >= {"username", "password"}:
                raise unusable(given, "a dict with a username and a password")
            draft.credentials = Credentials(**{key: naming.text(draft, given[key]) for key in ("username", "password")})
        if call.get("viewport") is not None:
            set_viewport(draft, call.get("viewport"))
        if call.get("base_url") is not None:
            draft.base_url = addresses.to_base(draft, call.text("base_url"))


def _keyboard(call: Call, page: Place) -> None:
    draft = call.draft
    match call.name:
        case "type" | "insert_text":
            draft.add(TypeKeys(call.text("text", 0)), page)
        case "down" if key := common.modifier(call.text("key", 0)):
            draft.held.add(key)
        case "press" | "down":
            draft.add(elements.press(call), page)
        case "up":
            draft.held -= {common.modifier(call.text("key", 0))}
        case _:
            raise call.unsupported()
