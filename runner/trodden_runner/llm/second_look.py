"""Has a local model review text that the anonymizer has passed. The model can only name more to remove."""

from collections.abc import Iterator, Sequence

from pydantic import BaseModel, Field

from trodden_anonymizer.gate.prompts import LONGEST
from trodden_anonymizer.redactor import Redactor
from trodden_runner.llm.asking import Asker
from trodden_runner.llm.client import Model
from trodden_runner.llm.endpoint import Endpoint
from trodden_runner.llm.usage import Usage
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format import gaps
from trodden_taskgraph.language import meaningful
from trodden_taskgraph.match.rows import value_pattern
from trodden_taskgraph.text.words import words

OVERLAP = 60  # between the pieces of a long text, so that no name is cut in two
MOST_CHARACTERS = 500_000


class Findings(BaseModel):
    personal: list[str] = Field(json_schema_extra={"maxItems": 20})


def local_endpoint() -> Endpoint:
    endpoint = Endpoint.required("--second-look")
    if not endpoint.local:
        raise BadInput("--second-look shows the model what may be personal, so the model must run on this machine.")
    return endpoint


def _batches(texts: Sequence[str], characters: int) -> Iterator[list[str]]:
    batch, size = list[str](), 0
    for text in dict.fromkeys(texts):
        for start in range(0, max(len(text) - OVERLAP, 1), LONGEST - OVERLAP):
            batch.append(text[start : start + LONGEST])
            if (size := size + len(batch[-1])) >= characters:
                yield batch
                batch, size = [], 0
    yield from [batch] * bool(batch)


async def second_look(endpoint: Endpoint, texts: Sequence[str]) -> tuple[list[str], Usage]:
    """Returns more terms to remove. A failure of the model is raised, so that no text passes as reviewed."""
    if sum(map(len, texts)) > MOST_CHARACTERS:
        raise BadInput(f"A second look takes up to {MOST_CHARACTERS:,} characters. Split the text, or do without.")
    found = []
    async with Model(endpoint) as model:
        asker = Asker(model, Redactor())
        worded = [text for text in texts if any(map(str.isalnum, gaps.GAP.sub("", text)))]
        for batch in _batches(worded, min(endpoint.page_characters, 3_000)):
            named = await asker.ask("personal", {"texts": batch}, Findings, lambda answer: answer.personal)
            for term in (piece.strip() for text in named for piece in gaps.GAP.sub("\0", text).split("\0")):
                if (
                    1 < len(term) <= 200
                    and not all(meaningful(words(term)))
                    and any(map(value_pattern(term).search, batch))
                ):
                    found.append(term)
    return list(dict.fromkeys(found)), model.usage
