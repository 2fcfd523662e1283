"""The person at the terminal."""

from __future__ import annotations

import asyncio
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from trodden.cli.console.output import say

if TYPE_CHECKING:
    from trodden_runner.ports import Answer, Decision, Draft, Proposal, Question
    from trodden_taskgraph.format.version import Parameter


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
    """Unlike `input`, this lets the browser work meanwhile, and can be cancelled."""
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
    """One of the keys. `keys` says what each does; one that says nothing is not listed."""
    listing = ", ".join(f"{'Enter' if key == default else key} {what}" for key, what in keys.items() if what)
    while True:
        answer = (await read_line(f"{prompt} [{listing}] ".lstrip())).strip().lower() or default or ""
        if key := next((key for key in (answer, answer[:1] * answer.isalpha()) if key in keys), None):
            return key


class Terminal:
    @property
    def present(self) -> bool:
        return os.isatty(0) and os.isatty(2)

    async def supply(self, parameter: Parameter) -> str | None:
        if not self.present:
            return None
        return await read_line(f"{parameter.name} ({parameter.kind}): ", hidden=parameter.kind == "secret") or None

    async def confirm(self, question: str) -> bool:
        return self.present and await choose(question, {"y": "yes", "n": "no"}) == "y"

    async def wait(self, instruction: str) -> None:
        await read_line(f"{instruction} Press Enter here when you have finished. ")

    async def decide(self, question: Question) -> Answer:
        from trodden_runner.replies import to_question

        say(f"\nStep {question.step} needs you: {question.text}", "yellow", bold=True)
        say(f"Found: {question.stop.found}")
        replies = to_question(question)
        for key, reply in replies.items():
            say(f"  {key}  {reply.words}")
        while (key := (await read_line("Your choice: ")).strip().lower()) not in replies:
            say(f"Type one of {', '.join(replies)}.")
        if replies[key].value.choice in ("point", "lead"):
            say("Click it in the browser window. The page will not get that click.")
        return replies[key].value

    async def approve(self, proposal: Proposal) -> Decision:
        from trodden.cli.console.approving import approve
        from trodden_runner.ports import Decision

        return await approve(proposal) if self.present else Decision("pause")

    async def review(self, draft: Draft) -> Draft | None:
        from trodden.cli.console.review import Review

        return await Review(draft).run() if self.present else None
