"""The `Person` who answers in the terminal."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from trodden.cli.console.keyboard import choose, read_line
from trodden.cli.console.output import say

if TYPE_CHECKING:
    from trodden_runner.ports import Answer, Decision, Draft, Proposal, Question
    from trodden_taskgraph.format.version import Parameter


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
        say("\n".join(filter(None, (f"Found: {question.stop.found}", question.stop.table))))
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
