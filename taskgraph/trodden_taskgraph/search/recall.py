"""Finds the stored tasks that a goal asks for, or comes near."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import dataclass

from trodden_taskgraph.errors import UnknownTask
from trodden_taskgraph.language import ideas
from trodden_taskgraph.match import embedding
from trodden_taskgraph.search.cards import current as current_cards
from trodden_taskgraph.search.goal_fit import fit
from trodden_taskgraph.search.keywords import LONGEST_WORD, RELATED, sentence
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.descriptions import Card, TaskDescription
from trodden_taskgraph.store.library.tasks import Task
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import code_words

SHORTLIST = 15  # tasks that are aligned with the goal word by word, from each of two rankings
ENOUGH_WORDS = 0.5  # a task is related if it has this share of the goal's words, or the goal of its key words
ENOUGH_WORDING = 1 / 3  # or if this much of its template and the goal agree, in order
UNKNOWN_WORD = 0.5  # a word that no task has is probably a value, so missing it counts for less
WORDED_ALIKE = 0.15  # on top of the score, for a goal that differs from the template only in its values


@dataclass(frozen=True)
class Recalled:
    task: Task
    about: TaskDescription
    score: float
    values: dict[str, str]  # the parameters that the goal fills in, spelled as in the goal; never a secret
    matches: bool  # the goal asks for this very task, so it may be offered; otherwise a near miss


@dataclass(frozen=True)
class _Candidate:
    name: str
    asked: float  # the share of the goal's words that the task has
    told: float  # the share of the task's key words that the goal has
    meaning: float | None

    @property
    def related(self) -> bool:
        return max(self.asked, self.told) >= ENOUGH_WORDS or (self.meaning or 0) >= RELATED

    @property
    def score(self) -> float:
        words = (self.asked + self.told) / 2
        return words if self.meaning is None else (words + self.meaning) / 2


def _candidates(cards: Mapping[str, Card], goal: str) -> list[_Candidate]:
    text = re.sub(r"\bhttps?://", "", goal)
    wanted = {word[:LONGEST_WORD] for word in ideas(code_words(text)) | ideas(text)}
    held = [wanted.intersection(card.words.split()) for card in cards.values()]
    keys = [set(card.key_words.split()) for card in cards.values()]
    counts = Counter(word for found, key in zip(held, keys, strict=True) for word in found | key)
    rarity = {word: math.log(1 + len(cards) / count) for word, count in counts.items()}
    whole = sum(rarity.get(word, UNKNOWN_WORD * math.log(1 + len(cards))) for word in wanted)

    def weight(words: set[str]) -> float:
        return sum(rarity[word] for word in words)

    meanings: list[float | None] = [None] * len(cards)
    if model := embedding.load():
        meanings[:] = embedding.cosines(model.packed(sentence(goal)), [card.vector or b"" for card in cards.values()])
    return [
        _Candidate(name, weight(found) / (whole or 1), weight(key & wanted) / (weight(key) or 1), meaning)
        for name, found, key, meaning in zip(cards, held, keys, meanings, strict=True)
    ]


def _weigh(home: Home, candidate: _Candidate, goal: str) -> Recalled | None:
    try:
        task = home.tasks.get(candidate.name)
    except UnknownTask:  # deleted meanwhile
        return None
    about = home.descriptions.get(task.id)
    found = fit(about.goal, goal, task.defaults)
    if not (candidate.related or found.worded_alike or found.share >= ENOUGH_WORDING):
        return None
    kinds = {one.name: one.kind for one in task.version.parameters}
    values = {name: value for name, value in found.values.items() if kinds.get(name, "secret") != "secret"}
    # After an edit or a rollback, the template may promise a parameter that the task no longer has.
    matches = found.exact and set(template.names(about.goal)) <= kinds.keys()
    # A task with no template has no wording to agree with, and is not marked down for that.
    wording = found.share if about.goal else candidate.told * candidate.asked
    score = (2 * candidate.score + wording) / 3 + WORDED_ALIKE * found.worded_alike
    return Recalled(task, about, score, values, matches)


def recall(
    home: Home, goal: str, origin: str | None = None, most: int = 5, among: Container[str] | None = None
) -> list[Recalled]:
    """Returns related tasks, best first, without workflows. `origin` keeps only the tasks with that main site."""
    if not any(map(str.isalnum, goal)):
        return []
    cards = {name: card for name, card in current_cards(home).items() if origin in (None, card.origin)}
    cards = cards if among is None else {name: card for name, card in cards.items() if name in among}
    candidates = _candidates(cards, goal) if cards else []
    # Long values drown a short template's words, so a task whose key words are all there is looked at too.
    shortlist = dict.fromkeys(
        heapq.nlargest(max(SHORTLIST, most), candidates, key=lambda candidate: (candidate.related, candidate.score))
        + heapq.nlargest(SHORTLIST, candidates, key=lambda candidate: (candidate.told, candidate.score))
    )
    found = [one for candidate in shortlist if (one := _weigh(home, candidate, goal))]
    return sorted(found, key=lambda one: (-one.score, one.task.name))[:most]
