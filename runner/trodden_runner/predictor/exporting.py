"""Examples as documents: in full, as chats to fine-tune a language model on, or as a hub may have them."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict

from trodden_taskgraph.signs import SIGNS
from trodden_taskgraph.store.experience import Example
from trodden_taskgraph.wire.predictor import SharedExample

ASK, GO_ON = "<ask_user>", "<agent_continue>"
INSTRUCTION = f"A browser agent is about to take a step. Answer {ASK} if it needs a person first, or else {GO_ON}."
TITLES = {"goal": "Goal", "history": "Done so far", "page": "Page", "action": "Next step"}
WORTH_SAYING = 0.2


def in_full(example: Example) -> dict[str, object]:
    return asdict(example) | {"needed": example.needed}


def as_chat(example: Example) -> dict[str, object]:
    parts = {title: example.words.get(part) for part, title in TITLES.items()}
    parts["Known of it"] = [
        sign.reason for name, sign in SIGNS.items() if sign.reason and example.signs.get(name, 0) >= WORTH_SAYING
    ]
    question = "\n".join(f"{title}: {'; '.join(lines)}" for title, lines in parts.items() if lines)
    turns = {"system": INSTRUCTION, "user": question, "assistant": ASK if example.needed else GO_ON}
    return {"messages": [{"role": role, "content": content} for role, content in turns.items()]}


def for_a_hub(examples: Iterable[Example]) -> Iterator[SharedExample]:
    places = Counter[str]()
    for one in examples:
        places[one.episode] += 1
        # An episode's id has 64 random bits, so this tells neither its time nor which examples belong together.
        name = hashlib.sha256(f"{one.episode} {places[one.episode]}".encode()).hexdigest()[:32]
        yield SharedExample(id=name, signs=one.signs, needed=one.needed)
