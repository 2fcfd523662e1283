"""`trodden record` as a person meets it: a real window, the system's pointer and keyboard, and a terminal."""

import os
import pty
import select
import shutil
import subprocess
import time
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


@pytest.mark.usefixtures("full_chromium")
def test_record_review_and_run(lab, display):
    big = "<style>input, button {display: block; height: 60px}</style>"
    fields = "<label>Email <input id=e name=e></label><label>Nickname <input id=n name=n></label>"
    lab.site.pages |= {"/": big + form(fields, "Join") + WHERE, "/where": Reply()}
    env = os.environ | {"DISPLAY": display}
    terminal, theirs = pty.openpty()
    process = subprocess.Popen(
        command("record", lab.site.url, "--name", "task"), env=env, stdin=theirs, stdout=theirs, stderr=theirs
    )
    screen = ""

    def answer(prompt, text):
        nonlocal screen

        def shown():
            nonlocal screen
            screen += os.read(terminal, 4096).decode() if select.select([terminal], [], [], 0)[0] else ""
            return prompt in screen

        until(shown)
        screen = screen.partition(prompt)[2]
        os.write(terminal, f"{text}\n".encode())

    try:
        report = until(lambda: next((one for one in lab.site.requests if one.path == "/where"), None))
        places = dict(parse_qsl(report.target.partition("?")[2]))
        for control, text in (("e", "ana@example.org"), ("n", "ana"), ("go", "")):
            subprocess.run(
                [
                    "xdotool",
                    "mousemove",
                    *places[control].split(),
                    "sleep",
                    "0.2",
                    "click",
                    "1",
                    "sleep",
                    "0.2",
                    "type",
                    text,
                ],
                env=env,
                check=True,
            )
        until(lambda: any(one.path == "/done" for one in lab.site.requests))
        assert lab.site.posts == [{"path": "/save", "e": "ana@example.org", "n": "ana"}]
        answer("Press Enter here", "")
        answer("Open /", "")
        answer("Type {email} into 'Email'", "")
        answer("Type {nickname} into 'Nickname'", "d")
        answer("Click 'Join'  [commit]", "")
        answer("the name of one to change", "email")
        answer("Name [email]", "address")
        answer("Is it a secret?", "")
        answer("Default [ana@example.org]", "")
        answer("the name of one to change", "")
        answer("to add or remove", "")
        answer("the page says 'Your request was received.'", "")
        answer("Save this task?", "")
        assert process.wait(60) == 0
    finally:
        process.kill()
        process.wait()
        os.close(terminal)
        os.close(theirs)
    assert lab.run(address="bo@example.net").ok
    assert lab.site.posts == [{"path": "/save", "e": "bo@example.net"}]
