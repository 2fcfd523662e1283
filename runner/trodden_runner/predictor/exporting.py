"""Exports examples: in full, as chats for fine-tuning a language model, or in the reduced form for a hub."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict

from trodden_taskgraph.api.predictor import SharedExample
from trodden_taskgraph.signs import SIGNS
from trodden_taskgraph.store.library.experience import Example

ASK, GO_ON = "<ask_user>", "<agent_continue>"
INSTRUCTION = f"Does this browser step need a person? Answer {ASK} or {GO_ON}."
SECTIONS = {
    "goal": ("Goal", slice(1)),
    "history": ("Done last", slice(-2, None)),
    "page": ("Page", slice(6)),
    "action": ("Next step", slice(1)),
}
WORTH_SAYING = 0.2


def in_full(example: Example) -> dict[str, object]:
    return asdict(example) | {"picture": base64.b64encode(example.picture).decode(), "needed": example.needed}


def question_of(example: Example) -> str:
    """Describes the step for the language model. The text is short, since a small model reads it on a CPU."""
    parts = {
        title: [line.strip() for line in example.words.get(part, [])[kept]] for part, (title, kept) in SECTIONS.items()
    }
    parts["Known of it"] = [
        sign.reason for name, sign in SIGNS.items() if sign.reason and example.signs.get(name, 0) >= WORTH_SAYING
    ]
    return "\n".join(f"{title}: {'; '.join(lines)}" for title, lines in parts.items() if lines)


def as_chat(example: Example) -> dict[str, list[dict[str, str]]]:
    turns = {"system": INSTRUCTION, "user": question_of(example), "assistant": ASK if example.needed else GO_ON}
    return {"messages": [{"role": role, "content": content} for role, content in turns.items()]}


def for_a_hub(examples: Iterable[Example]) -> Iterator[SharedExample]:
    places = Counter[str]()
    for one in examples:
        places[one.episode] += 1
        # An episode's id has 64 random bits, so the hash reveals neither its time nor which examples go together.
        name = hashlib.sha256(f"{one.episode} {places[one.episode]}".encode()).hexdigest()[:32]
        yield SharedExample(id=name, signs=one.signs, needed=one.needed)
