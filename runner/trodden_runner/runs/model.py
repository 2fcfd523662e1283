"""The client of a run's language model, which is loaded only if the run has a question for it."""

from typing import TYPE_CHECKING, Self

from trodden_anonymizer.redactor import Redactor
from trodden_runner.llm.endpoint import Endpoint
from trodden_runner.llm.usage import Usage
from trodden_taskgraph.store.home import Home

if TYPE_CHECKING:
    from trodden_runner.llm.asking import Asker
    from trodden_runner.llm.client import Model

MOST_TOKENS = 100_000  # in one run


class LazyModel:
    def __init__(self, home: Home, endpoint: Endpoint | None) -> None:
        self._home, self._endpoint = home, endpoint
        self._model: Model | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._model:
            await self._model.__aexit__()

    def asker(self, secrets: Redactor) -> "Asker":
        from trodden_runner.llm.asking import Asker
        from trodden_runner.llm.client import Model

        assert self._endpoint
        self._model = self._model or Model(self._endpoint, MOST_TOKENS)
        return Asker(self._model, secrets, self._home.privacy_rules)

    @property
    def usage(self) -> Usage | None:
        return self._model.usage if self._model and self._model.usage.calls else None
