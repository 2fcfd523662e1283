"""Asks a fine-tuned model through an OpenAI-compatible endpoint on this machine."""

from dataclasses import dataclass
from pathlib import Path

from trodden_anonymizer.gate.prompts import for_this_machine
from trodden_runner.llm.client import Model
from trodden_runner.llm.endpoint import Endpoint, is_loopback
from trodden_runner.predictor.exporting import ASK, GO_ON, INSTRUCTION, question_of
from trodden_runner.predictor.model import ASK_FROM
from trodden_taskgraph import settings
from trodden_taskgraph.errors import BadInput, ModelError
from trodden_taskgraph.format.site import origin_of
from trodden_taskgraph.store.library.experience import Example

# Training oversamples the steps that needed a person by this factor, so the likelier answer is the one to act on.
OVERSAMPLING = (1 - ASK_FROM) / ASK_FROM
SURE = 0.85  # the probability given to an answer if the endpoint returns none
SECONDS = 60


def risk_of(chance: float) -> float:
    """Converts the model's probability of answering "ask" to a risk, undoing the oversampling."""
    return chance / (chance + OVERSAMPLING * (1 - chance))


@dataclass(frozen=True)
class Language:
    endpoint: Endpoint

    @classmethod
    def configured(cls, folder: Path) -> "Language":
        url = settings.get("predictor_url")
        if not (origin_of(url) and is_loopback(url)):
            raise BadInput(
                "Set TRODDEN_PREDICTOR_URL to a server on this machine, such as http://127.0.0.1:8000/v1. "
                "The language predictor reads your pages as they are."
            )
        name = settings.get("predictor_model") or str(folder)
        return cls(Endpoint(name, url, local=True, seconds=SECONDS))

    async def weigh(self, example: Example) -> float:
        try:
            async with Model(self.endpoint) as model:
                asks, chance = await model.choose(for_this_machine(INSTRUCTION, question_of(example)), ASK, GO_ON)
        except ModelError as error:
            cause = str(error).rpartition(". ")[0] or str(error).rstrip(".")
            raise ModelError(f"{cause}. Check TRODDEN_PREDICTOR_URL and TRODDEN_PREDICTOR_MODEL.") from None
        return risk_of(chance if chance is not None else SURE if asks else 1 - SURE)
