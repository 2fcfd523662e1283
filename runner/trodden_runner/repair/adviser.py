"""A run's language model. It is loaded when it is first needed, and given up after its first error."""

import logging
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, TypeVar

from trodden_taskgraph.errors import ModelError

if TYPE_CHECKING:
    from trodden_runner.llm.asking import Asker

T = TypeVar("T")

log = logging.getLogger("trodden.model")


class Adviser:
    def __init__(self, connect: Callable[[], "Asker"]) -> None:
        self._connect, self._failed = connect, False
        self._asker: Asker | None = None

    async def ask(self, values: Mapping[str, str], question: Callable[["Asker"], Awaitable[T]]) -> T | None:
        """The run's values are kept out of the prompt. None if the model cannot be used."""
        if self._failed:
            return None
        self._asker = self._asker or self._connect()
        self._asker.anonymizer.learn(values)
        try:
            return await question(self._asker)
        except ModelError as error:
            self._failed = True
            log.warning("The run goes on without the model. %s", error)
            return None
