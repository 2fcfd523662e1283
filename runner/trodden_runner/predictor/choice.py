"""The interface of the three predictor models, and the setting that selects one."""

from pathlib import Path
from typing import Literal, Protocol, get_args

from trodden_taskgraph import extras, settings
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.experience import Example

Kind = Literal["default", "encoder", "language"]
KINDS: tuple[Kind, ...] = get_args(Kind)


class Model(Protocol):
    async def weigh(self, example: Example) -> float:
        """Returns the probability that the step needs a person. May raise `ModelError`."""


def chosen() -> Kind:
    said = settings.get("predictor").lower() or "default"
    if kind := next((kind for kind in KINDS if kind == said), None):
        return kind
    raise BadInput(f"TRODDEN_PREDICTOR must be one of {', '.join(KINDS)}. Mend it, or unset it.")


def folder_in(home: Home, kind: Kind) -> Path:
    return home.path / "models" / kind


def larger(home: Home, kind: Kind) -> Model | None:
    """Loads the encoder or the language model. Returns None for the default, so most runs import neither."""
    if kind == "encoder":
        extras.require("TRODDEN_PREDICTOR=encoder", "ml")
        from trodden_runner.predictor.encoder.running import Encoder

        return Encoder(folder_in(home, kind))
    if kind == "language":
        extras.require("TRODDEN_PREDICTOR=language", "llm")
        from trodden_runner.predictor.language.running import Language

        return Language.configured(folder_in(home, kind))
    return None
