"""The default predictor: a logistic regression over signs, in plain Python because every run loads it."""

import logging
import math
import os
from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from trodden_taskgraph.api.predictor import Weights
from trodden_taskgraph.signs import BIAS, SIGNS
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.experience import Example

ASK_FROM = 0.15  # a step that goes wrong unasked is assumed to cost as much as about six needless questions
MOST_REASONS = 3
LEAST_REASON = 0.25  # in log-odds
LARGEST_FILE = 100_000

log = logging.getLogger("trodden.predictor")


class Predictor:
    def __init__(self, stored: Weights | None = None) -> None:
        """Without stored weights, the predictor uses the built-in ones."""
        self.stored = stored
        self.bias = stored.bias if stored else BIAS
        learned = stored.weights if stored else {}
        self.weights = {name: learned.get(name, sign.weight) for name, sign in SIGNS.items()}

    def risk(self, signs: Mapping[str, float]) -> float:
        """Returns the probability that the step needs a person."""
        odds = self.bias + sum(self.weights.get(name, 0) * size for name, size in signs.items())
        return (1 + math.tanh(odds / 2)) / 2

    async def weigh(self, example: Example) -> float:
        return self.risk(example.signs)

    def reasons(self, signs: Mapping[str, float]) -> list[str]:
        """Returns the reasons that raise the risk most, the strongest first."""
        pulls = {SIGNS[name].reason: self.weights[name] * size for name, size in signs.items() if name in SIGNS}
        ranked = sorted(filter(None, pulls), key=lambda reason: -pulls[reason])
        return [reason for reason in ranked[:MOST_REASONS] if pulls[reason] >= LEAST_REASON]


def path_in(home: Home) -> Path:
    return home.path / "predictor.json"


def load(home: Home) -> Predictor:
    """Loads the stored weights. If their file is unusable, it is left alone and the built-in weights are used."""
    path = path_in(home)
    try:
        with path.open("rb") as file:
            return Predictor(Weights.model_validate_json(file.read(LARGEST_FILE).removeprefix(b"\xef\xbb\xbf")))
    except FileNotFoundError:
        return Predictor()
    except (OSError, ValidationError):
        log.warning(
            "%s is damaged, or of a newer Trodden, so the cautious default predicts instead. "
            "Remove it with `trodden predictor reset`, and then train again.",
            path,
        )
        return Predictor()


def save(home: Home, weights: Weights) -> None:
    draft = path_in(home).with_suffix(f".{os.getpid()}.tmp")
    draft.write_text(weights.model_dump_json(indent=1), encoding="utf-8")
    draft.replace(path_in(home))
