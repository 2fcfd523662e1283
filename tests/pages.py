"""Trodden's own pages, in the browser of a simulated person.

With TRODDEN_GALLERY set to a folder, `inspect` saves each page there: light and dark, on a desktop and on a phone.
"""

import inspect
import os
import re
from contextlib import ExitStack, contextmanager
from importlib.resources import files
from pathlib import Path

import httpx2
from playwright.async_api import expect

from trodden_platform.dashboard.app import create_app
from trodden_platform.dashboard.authentication import LaunchKey
from trodden_platform.web import security, server

AXE = (files("axe_playwright_python") / "axe.min.js").read_text("utf-8")
SCREENS = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 375, "height": 740}}
MESSAGES = ".notice, #ask, #log, #inbox, .timeline, .sheet, .empty > p"
PATIENCE_MS = 60_000


class Blocking:
    """Playwright's async objects without the awaits. Its sync API cannot share a thread with the lab's loop."""

    def __init__(self, wait, target):
        self.wait, self.target = wait, target

    def _wrap(self, found):
        found = self.wait(found) if inspect.isawaitable(found) else found
        return Blocking(self.wait, found) if type(found).__module__.startswith("playwright") else found

    def __getattr__(self, name):
        found = getattr(self.target, name)

        async def call(*given, **named):  # even `on` needs the loop: it tells the browser to send those events
            return found(*given, **named)

        if not callable(found):
            return self._wrap(found)
        return lambda *given, **named: self._wrap(self.wait(call(*given, **named)))


class Visitor:
    def __init__(self, wait, context):
        self.page, self.faults = Blocking(wait, wait(context.new_page())), []
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("console", lambda said: "Content Security" in said.text and self.faults.append(said.text))
        self.page.on("dialog", lambda dialog: dialog.accept())

    def expect(self, locator):
        return Blocking(self.page.wait, expect(locator.target))

    def sees(self, text, within="main"):
        try:
            self.expect(self.page.locator(within)).to_contain_text(text, timeout=PATIENCE_MS)
        except AssertionError:
            shown = " ".join(self.page.locator("body").inner_text().split())
            raise AssertionError(f"no {text!r} in {within} of: {shown[:1500]}") from None

    def follow(self, name, role="link"):
        """By keyboard alone."""
        control = self.page.get_by_role(role, name=name).first
        control.wait_for()
        self.page.locator("#ask:not([data-armed])").wait_for(state="detached")
        control.focus()
        self.expect(control).to_be_focused()
        self.page.keyboard.press("Enter")

    def press(self, name):
        self.follow(name, "button")

    def answer(self, question, key):
        """One key, once the approval page shows the question."""
        self.sees(question, "#ask[data-armed]")
        self.page.keyboard.press(key)

    def click_site(self, x, y):
        """At those pixels of the site, as the mirror shows it."""
        mirror = self.page.locator("#mirror")
        mirror.wait_for()
        scale = mirror.bounding_box()["width"] / 1280
        mirror.click(position={"x": x * scale, "y": y * scale})

    def inspect(self, name):
        page, gallery = self.page, os.environ.get("TRODDEN_GALLERY")
        page.wait_for_load_state()
        page.locator("#ask:not([data-armed])").wait_for(state="detached")
        page.evaluate(AXE)
        if flag := re.search(r"(?<![\w-])--[a-z]{2}.*", " ".join(page.locator(MESSAGES).all_inner_texts())):
            self.faults.append(f"{name} shows a command-line flag: {flag[0][:80]}")
        for scheme, screen in (("dark", "phone"), ("light", "phone"), ("dark", "desktop"), ("light", "desktop")):
            checked = (scheme == "dark") == (screen == "phone")
            if checked or gallery:
                page.emulate_media(color_scheme=scheme)
                page.set_viewport_size(SCREENS[screen])
            if gallery:
                page.screenshot(path=Path(gallery, f"{name}-{screen}-{scheme}.png"), full_page=True, caret="initial")
            if checked:
                found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
                serious = [
                    (one["id"], one["nodes"][0]["html"]) for one in found if one["impact"] in ("serious", "critical")
                ]
                self.faults += [f"{name}, {scheme}: {one}" for one in serious]
                if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
                    self.faults.append(f"{name} is too wide for a {screen}")


@contextmanager
def visiting(wait, chromium):
    context = wait(wait(chromium.browser()).new_context(viewport=SCREENS["desktop"]))
    try:
        yield (visitor := Visitor(wait, context))
    finally:
        wait(context.close())
    assert not visitor.faults, "\n".join(visitor.faults)


class Ui:
    """The local pages of a home, with an HTTP client that has come in by the launch token."""

    def __init__(self, home, hub=None):
        self.key, self._stack = LaunchKey(), ExitStack()
        self.app = create_app(home, self.key, hub)

    def __enter__(self):
        self.origin = self._stack.enter_context(server.in_background(self.app))
        self.url, self.entrance = self.origin + self.key.prefix, f"{self.origin}/?token={self.key.token}"
        self.http = self._stack.enter_context(httpx2.Client(base_url=self.url, timeout=60, follow_redirects=True))
        self.http.get(self.entrance).raise_for_status()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def post(self, path, files=None, **fields):
        return self.http.post(path, files=files, data={"csrf": security.csrf_token(self.key.token), **fields})


def field(page, name):
    return re.search(rf'name="{name}" value="([^"]*)"', page.text)[1]


def words(page):
    return " ".join(re.sub(r"<[^>]*>", " ", page.text).split())


def at(x, y):
    """A style attribute that puts an element where `Visitor.click_site(x + 10, y + 10)` finds it."""
    return f"style='position:fixed;left:{x}px;top:{y}px;margin:0'"
