"""Runs a page's examples in order, as a reader would, in a new folder and against the practice site."""

import os
import pty
import re
import select
import shlex
import subprocess
import sys
import sysconfig
import termios
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import click

from tests.manual.blocks import Block, trodden_commands
from trodden.demo.town import ACCOUNTS, Town
from trodden_platform.hub.app import create_app
from trodden_platform.hub.db.store import open_database
from trodden_platform.hub.settings import Settings
from trodden_platform.web import server

TOWN, HUB = "127.0.0.1:8740", "127.0.0.1:8765"
SECONDS_PER_BLOCK = 300


def matches(shown: str, printed: str) -> bool:
    """Whether `printed` is what the page shows. `...` stands for any text, and the amount of space is ignored."""
    parts = (re.escape(" ".join(part.split())) for part in shown.split("..."))
    return bool(re.fullmatch(".*".join(parts), " ".join(printed.split())))


class Reader(ExitStack):
    """Variables and the current folder last from one block to the next, as in a terminal."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._dump, self._printed = folder / "environment", None
        (home := folder / "reader").mkdir()
        self._environment = os.environ | {
            "HOME": str(home),
            "PWD": str(home),
            "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
            "TRODDEN_SECRET_PASSWORD": ACCOUNTS[0].password,
            "no_proxy": "127.0.0.1",
            "NO_COLOR": "1",
            "PYTHONUNBUFFERED": "1",  # keeps standard output and standard error in order
        }
        self._town = self.enter_context(ExitStack())
        town = self._town.enter_context(Town())
        self._addresses = {TOWN: town.url.removeprefix("http://")}
        with build_opener(ProxyHandler({})).open(f"{town.url}/renew.py") as recording:
            (home / "renew.py").write_bytes(recording.read())

    def follow(self, block: Block) -> None:
        text = block.text
        for shown, real in self._addresses.items():
            text = text.replace(shown, real)
        if "file" in block.marks:
            path = Path(self._environment["PWD"], block.marks["file"])
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        elif "output" in block.marks:
            assert self._printed is not None, "an output block must follow a block that is run"
            assert matches(text, self._printed), f"the example printed:\n{self._printed}"
            self._printed = None
        elif "run" in block.marks:
            self._run(block, text)

    def _run(self, block: Block, text: str) -> None:
        assert block.language in ("sh", "python"), "only sh and python blocks can be run"
        if block.language == "python":
            self._run_script(shlex.join([sys.executable, "-c", text]), block)
            return
        # A reader gives a server a terminal of its own. Here it gets a thread, and a port that is free.
        match trodden_commands(text):
            case [["demo", "--town", release]]:
                self._town.close()
                port = int(self._addresses[TOWN].partition(":")[2])
                self._town.enter_context(Town(port)).release = int(release)
            case [["hub", "serve"]]:
                database = open_database(Path(self._environment["TRODDEN_HOME"]))
                self.callback(database.close)
                url = self.enter_context(server.in_background(create_app(database, Settings())))
                self._addresses[HUB] = url.removeprefix("http://")
            case _:
                assert HUB not in text, "start the hub first, with `trodden hub serve` in a block of its own"
                self._run_script(text, block)

    def _run_script(self, script: str, block: Block) -> None:
        keep_environment = f"trap 'env -0 > {self._dump}' EXIT\n"
        command = ["bash", "-e", "-o", "pipefail", "-c", keep_environment + script]
        run = partial(_in_terminal, block.marks["answer"]) if "answer" in block.marks else _without_terminal
        status, self._printed = run(command, cwd=self._environment["PWD"], env=self._environment)
        print(f"$ {script.strip()}\n{self._printed}")
        assert status == int(block.marks.get("exit", 0)), f"the example printed:\n{self._printed}"
        self._environment = dict(pair.split("=", 1) for pair in self._dump.read_text().split("\0") if pair)


def _without_terminal(command: list[str], **options) -> tuple[int, str]:
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(command, **streams, **options, text=True, timeout=SECONDS_PER_BLOCK)
    return done.returncode, done.stdout


def _in_terminal(answers: str, command: list[str], **options) -> tuple[int, str]:
    """Types the comma-separated answers ahead, and then Ctrl-D, so that one more question ends the command."""
    ours, theirs = pty.openpty()
    modes = termios.tcgetattr(theirs)
    modes[3] &= ~termios.ECHO
    termios.tcsetattr(theirs, termios.TCSANOW, modes)
    os.write(ours, answers.replace(",", "\n").encode() + b"\n\x04")
    printed = b""
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, **options) as process:
        os.close(theirs)
        with os.fdopen(ours, "rb", buffering=0) as terminal, suppress(OSError):  # Linux raises at the end of the output
            while select.select([terminal], [], [], SECONDS_PER_BLOCK)[0] and (more := terminal.read(65536)):
                printed += more
    return process.returncode, click.unstyle(printed.decode())
