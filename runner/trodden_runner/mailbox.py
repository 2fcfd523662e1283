"""Asks a person who is not at this process's terminal: questions go through the store to `trodden ui`."""

import asyncio
import secrets
import time
from collections.abc import Callable

from trodden_runner.ports import Answer, Question, Unattended
from trodden_runner.replies import to_question
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.waiting import Posted

LOOK_SECONDS = 0.3


class Mailbox(Unattended):
    """Asks for decisions but never for values, since a secret must not pass through a file."""

    present = True

    def __init__(self, home: Home, task: str, seconds: float, posted: Callable[[], None]) -> None:
        self._home, self._task, self._seconds, self._posted = home, task, seconds, posted

    async def _ask(self, text: str, found: str, answers: list[str], picture: bytes | None = None) -> int | None:
        """Posts a question. Returns the index of the answer, or None if none comes in time."""
        key = f"{time.time_ns():016x}{secrets.token_hex(8)}"
        question = Posted(key, self._task, text, found, answers, bool(picture))
        waiting, deadline = self._home.waiting, time.monotonic() + self._seconds
        with self._home.running(question.id):  # so that the question expires if this process dies
            waiting.post(question, picture)
            self._posted()
            try:
                while (index := waiting.answer_to(question.id)) is None and time.monotonic() < deadline:
                    await asyncio.sleep(LOOK_SECONDS)
            finally:
                waiting.withdraw(question.id)
        return index

    async def confirm(self, question: str) -> bool:
        return await self._ask(question, "", ["yes", "no"]) == 0

    async def decide(self, question: Question) -> Answer:
        replies = [one for one in to_question(question).values() if one.value.choice != "window"]
        if len(replies) == 1:
            return Answer("stop", given=False)
        text, words = f"Step {question.step}: {question.text}", [one.words for one in replies]
        found = "\n".join(filter(None, (question.stop.found, question.stop.table)))
        index = await self._ask(text, found, words, question.picture)
        return Answer("stop", given=False) if index is None else replies[index].value
