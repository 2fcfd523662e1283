"""`trodden record` and `trodden edit` as a person meets them: a real window, the system's pointer and keyboard, and a terminal."""

import os
import pty
import select
import shutil
import subprocess
import time
from contextlib import contextmanager
from urllib.parse import parse_qsl

import pytest

from bench.server import Reply
from tests.lab import command, form

pytestmark = pytest.mark.skipif(
    not (os.environ.get("CI") or (shutil.which("Xvfb") and shutil.which("xdotool"))), reason="needs Xvfb and xdotool"
)

# The page says where on the screen its controls are.
WHERE = """<script>onload = () => setTimeout(() => fetch('/where?' + new URLSearchParams([...document.querySelectorAll('[id]')].map(e => {
  const r = e.getBoundingClientRect();
  return [e.id, Math.round(screenX + (outerWidth - innerWidth) / 2 + r.x + 6) + ' ' + Math.round(screenY + outerHeight - innerHeight + r.y + r.height / 2)];
}))), 1000)</script>"""


@pytest.fixture
def display():
    reader, writer = os.pipe()
    words = ["Xvfb", "-displayfd", str(writer), "-screen", "0", "1280x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(words, pass_fds=[writer], stderr=subprocess.DEVNULL) as server:
        os.close(writer)
        with os.fdopen(reader) as pipe:
            yield f":{pipe.readline().strip()}"
        server.terminate()


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


class Terminal:
    def __init__(self, descriptor):
        self._descriptor, self._screen = descriptor, ""

    def wait_for(self, text):
        def shown():
            if select.select([self._descriptor], [], [], 0)[0]:
                self._screen += os.read(self._descriptor, 4096).decode()
            return text in self._screen

        until(shown)
        self._screen = self._screen.partition(text)[2]

    def answer(self, prompt, text):
        self.wait_for(prompt)
        os.write(self._descriptor, f"{text}\n".encode())


@contextmanager
def in_terminal(display, *words):
    """Runs a command, which must end well."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        command(*words), env=os.environ | {"DISPLAY": display}, stdin=theirs, stdout=theirs, stderr=theirs
    )
    try:
        yield Terminal(ours)
        assert process.wait(60) == 0
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def work(site, display, *texts):
    """Clicks each control, by its id, and types its text."""
    report = until(lambda: next((one for one in site.requests if one.path == "/where"), None))
    places = dict(parse_qsl(report.target.partition("?")[2]))
    for control, text in texts:
        words = ["xdotool", "mousemove", *places[control].split(), "sleep", "0.2", "click", "1", "sleep", "0.2"]
        subprocess.run([*words, "type", text], env=os.environ | {"DISPLAY": display}, check=True)


@pytest.fixture
def joining(site, full_chromium):
    big = "<style>input, button {display: block; height: 60px}</style>"
    fields = "<label>Email <input id=e name=e></label><label>Nickname <input id=n name=n></label>"
    site.pages |= {"/": big + form(fields, "Join") + WHERE, "/where": Reply()}


@pytest.mark.long
def test_a_step_is_inserted_in_a_window(lab, display, joining):
    lab.teach("page.get_by_label('Email').fill('ana@example.org')\npage.get_by_role('button').click()")
    with in_terminal(display, "edit", "task", "--insert-after", "2") as terminal:
        terminal.wait_for("Do what should be inserted")
        work(lab.site, display, ("n", "ana"), ("go", ""))
        terminal.wait_for("+ step 3: Type {nickname} into 'Nickname'")
    assert not lab.site.posts
    assert lab.run(nickname="bo").ok and lab.site.posts == [{"path": "/save", "e": "ana@example.org", "n": "bo"}]


def test_record_review_and_run(lab, display, joining):
    with in_terminal(display, "record", lab.site.url, "--name", "task") as terminal:
        work(lab.site, display, ("e", "ana@example.org"), ("n", "ana"), ("go", ""))
        until(lambda: any(one.path == "/done" for one in lab.site.requests))
        assert lab.site.posts == [{"path": "/save", "e": "ana@example.org", "n": "ana"}]
        terminal.answer("Press Enter here", "")
        terminal.answer("Open /", "")
        terminal.answer("Type {email} into 'Email'", "")
        terminal.answer("Type {nickname} into 'Nickname'", "d")
        terminal.answer("Click 'Join'  [commit]", "")
        terminal.answer("the name of one to change", "email")
        terminal.answer("Name [email]", "address")
        terminal.answer("Is it a secret?", "")
        terminal.answer("Default [none, so each run needs a value]", "")
        terminal.answer("the name of one to change", "")
        terminal.answer("to add or remove", "")
        terminal.answer("the page says 'Your request was received.'", "")
        terminal.answer("Save this task?", "")

    assert lab.run(address="bo@example.net").ok
    assert lab.site.posts == [{"path": "/save", "e": "bo@example.net"}]
