"""Reads lines and choices from the terminal without blocking the event loop."""

import asyncio
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import click

from trodden.cli.console.output import say


@contextmanager
def _unechoed(hidden: bool) -> Iterator[None]:
    import termios

    before = termios.tcgetattr(0)
    termios.tcsetattr(
        0, termios.TCSANOW, [*before[:3], before[3] & ~(termios.ECHO * hidden) | termios.ECHONL, *before[4:]]
    )
    try:
        yield
    finally:
        termios.tcsetattr(0, termios.TCSANOW, before)


async def read_line(prompt: str, hidden: bool = False) -> str:
    """Reads a line. Unlike `input`, this lets the browser work meanwhile, and can be cancelled."""
    if sys.platform == "win32":
        return str(
            await asyncio.to_thread(click.prompt, prompt, "", hidden, prompt_suffix="", show_default=False, err=True)
        )
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    with _unechoed(hidden):
        say(prompt, bold=True, end="")
        loop.add_reader(0, ready.set)
        try:
            await ready.wait()
        finally:
            loop.remove_reader(0)
        line = os.read(0, 65536)
    if not line:
        raise click.Abort
    return line.decode(errors="replace").rstrip("\r\n")


async def choose(prompt: str, keys: Mapping[str, str], default: str | None = None) -> str:
    """Asks until one of the keys is typed, and returns it. A key with an empty description is not listed."""
    listing = ", ".join(f"{'Enter' if key == default else key} {what}" for key, what in keys.items() if what)
    while True:
        answer = (await read_line(f"{prompt} [{listing}] ".lstrip())).strip().lower() or default or ""
        if key := next((key for key in (answer, answer[:1] * answer.isalpha()) if key in keys), None):
            return key
