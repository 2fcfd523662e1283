"""Analyses labels with the word lists in lexicon.toml.

A concept is a group of synonyms, written like '@delete'. Its class is 'submit' (submits a form), 'actions', 'dangerous'
(an action with consequences) or 'things' (what a field asks for). A label's ideas are its concepts and other stems.
"""

import tomllib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

from trodden_taskgraph.text.words import MONEY, plain, stem, words

KNOWN_BY_CHANCE = 0.3  # the share of another language's words that the lexicon may seem to know
Phrase = tuple[str, ...]


def _stems(text: str) -> Phrase:
    return tuple(map(stem, words(text)))


@lru_cache(maxsize=65536)
def _spaced(text: str) -> str:
    return f" {' '.join(_stems(text))} "


def _phrases(listed: str) -> list[Phrase]:
    return [_stems(phrase) for phrase in listed.split(",")]


@dataclass(frozen=True)
class Lexicon:
    filler: frozenset[str]
    concepts: dict[Phrase, frozenset[str]]
    classes: dict[str, frozenset[str]]  # submit, actions, dangerous, things
    kinds: dict[str, list[str]]
    contrasts: list[list[list[Phrase]]]
    verbatim: dict[str, list[str]]


@cache
def lexicon() -> Lexicon:
    data = tomllib.loads(Path(__file__).with_name("lexicon.toml").read_text(encoding="utf-8"))
    concepts: dict[Phrase, set[str]] = defaultdict(set)
    classes = {}
    for group in ("submit", "actions", "dangerous", "things"):
        classes[group] = frozenset(f"@{concept}" for concept in data[group])
        for concept, listed in data[group].items():
            for phrase in _phrases(listed):
                concepts[phrase].add(f"@{concept}")
    return Lexicon(
        frozenset(_stems(data["filler"])),
        {phrase: frozenset(found) for phrase, found in concepts.items()},
        classes,
        {kind: [" ".join(phrase) for phrase in _phrases(listed)] for kind, listed in data["kinds"].items()},
        [[_phrases(side) for side in line.split("|")] for line in data["contrasts"]["sets"]],
        {kind: list(map(plain, listed.split(","))) for kind, listed in data["kinds"].items()},
    )


@lru_cache(maxsize=65536)
def ideas(text: str) -> frozenset[str]:
    """Returns the label's concepts (marked '@') and other word stems: 'Your surname' gives {'@family'}."""
    known, found, position = lexicon(), set[str](), 0
    stems = tuple(stem(word) for word in words(text) if word != "selected")  # not the verb 'select'
    while position < len(stems):
        size = next((n for n in (3, 2, 1) if stems[position : position + n] in known.concepts), 0)
        if size:
            found |= known.concepts[stems[position : position + size]]
        elif stems[position] not in known.filler:
            found.add(stems[position])
        position += size or 1
    return frozenset(found)


def concepts(text: str, *classes: Literal["submit", "actions", "dangerous", "things"]) -> frozenset[str]:
    """Returns the label's concepts of the given classes: 'submit', 'actions', 'dangerous' or 'things'."""
    return frozenset(idea for idea in ideas(text) if any(idea in lexicon().classes[one] for one in classes))


def concepts_of(kind: Literal["submit", "actions", "dangerous", "things"]) -> frozenset[str]:
    """Returns all the concepts of a class."""
    return lexicon().classes[kind]


def spelled(idea: str) -> str:
    """Returns a concept, or a stemmed phrase from `mentions`, as a person would write it."""
    known = lexicon()
    written = (pair for kind in known.kinds for pair in zip(known.kinds[kind], known.verbatim[kind], strict=True))
    return next((phrase for stems, phrase in written if stems == idea), idea.lstrip("@"))


def mentions(text: str, kind: str) -> list[str]:
    """Returns the phrases of one of the lexicon's kinds that occur in the text, stemmed, in the lexicon's order."""
    spaced = _spaced(text)
    return [phrase for phrase in lexicon().kinds[kind] if f" {phrase} " in spaced]


def place_in(kind: str, phrase: str) -> int:
    """Returns the position of a phrase from `mentions` in its list."""
    return lexicon().kinds[kind].index(phrase)


def binds(text: str) -> bool:
    """Whether the text states an amount or an obligation."""
    return bool(MONEY.search(text) or mentions(text, "obligation"))


@cache
def _all_phrases() -> frozenset[Phrase]:
    known = lexicon()
    kinds = (tuple(phrase.split()) for phrases in known.kinds.values() for phrase in phrases)
    contrasts = (phrase for sides in known.contrasts for side in sides for phrase in side)
    return frozenset((*known.concepts, *kinds, *contrasts))


def meaningful(tokens: Sequence[str]) -> list[bool]:
    """For each word, whether it is part of a phrase of the lexicon."""
    stems, marks = ["".join(_stems(token)) for token in tokens], [False] * len(tokens)
    for start in range(len(stems)):
        for end in range(start + 1, min(start + 4, len(stems)) + 1):
            if tuple(stems[start:end]) in _all_phrases():
                marks[start:end] = [True] * (end - start)
    return marks


def is_english(labels: Iterable[str]) -> bool:
    """Whether more of the words of a page's labels are in the lexicon than those of another language would be."""
    known = [
        is_known or stem(word) in lexicon().filler
        for label in labels
        for word, is_known in zip(words(label), meaningful(words(label)), strict=True)
        if word.isalpha()
    ]
    return sum(known) >= KNOWN_BY_CHANCE * len(known)


def means_continue(title: str) -> bool:
    """Whether the label only leads to a form's next page."""
    found = ideas(title)
    # 'Continue to payment' shows the payment page; 'Continue and pay' pays.
    consequence = concepts(title.lower().partition(" to ")[0].partition(":")[0], "dangerous")
    return bool(found & {"@next", "@preview"}) and not consequence and not found & {"@back", "@submit"}


def says(text: str, kind: str) -> list[str]:
    """Works like `mentions` without stemming: 'booked' reports a success, and 'booking' does not."""
    spaced = f" {' '.join(words(text))} "
    return [phrase for phrase in lexicon().verbatim[kind] if f" {phrase} " in spaced]


@lru_cache(maxsize=4096)
def _sides(text: str) -> tuple[frozenset[int], ...]:
    """Returns, for each of the lexicon's contrasts, the sides that the text mentions."""
    spaced = _spaced(text)
    return tuple(
        frozenset(n for n, side in enumerate(sides) if any(f" {' '.join(phrase)} " in spaced for phrase in side))
        for sides in lexicon().contrasts
    )


def has_opposite(text: str) -> bool:
    """Whether the text stands on one side of a contrast, as 'billing' does."""
    return any(_sides(text))


def contrast(one: str, other: str) -> bool:
    """Whether the labels stand on different sides of a contrast, as 'billing' and 'shipping' do."""
    return any(
        first and second and not first & second for first, second in zip(_sides(one), _sides(other), strict=True)
    )


def reversed_by_prefix(one: str, other: str) -> bool:
    """Whether a prefix makes one label the opposite of the other, as in 'Subscribe' and 'Unsubscribe'."""
    first, second = set(_stems(one)), set(_stems(other))
    return any(
        prefix + word in theirs - ours
        for ours, theirs in ((first, second), (second, first))
        for word in ours - theirs
        for prefix in ("un", "de", "dis", "non", "in")
        if len(word) > 2
    )
