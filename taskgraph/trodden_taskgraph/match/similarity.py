"""Scores how similar two elements are, property by property."""

import re
from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz import fuzz

from trodden_taskgraph.format.gaps import UNKNOWN
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.language import ideas
from trodden_taskgraph.match.query import FIELDS, PRESSED, TYPED
from trodden_taskgraph.text.words import code_words, plain, steady, words

# Set by reasoning: vetoes and thresholds rely on them, and ranking.py has the fitted ones.
# A property counts only where the taught element has it.
WEIGHTS = {
    "label": 4.0,  # what a person goes by, and what redesigns keep best
    "wordless": 1.0,  # an icon button tends to stay without a label
    "name": 1.5,  # the server reads it, so it outlives the markup
    "testid": 1.5,  # put there to be stable
    "href": 2.0,
    "sends": 1.5,
    "id": 1.0,  # often generated
    "value": 0.7,
    "autocomplete": 0.7,
    "data-action": 0.7,
    "placeholder": 0.5,
    "icon": 0.5,
    "type": 0.4,
    "class": 0.5,  # changes with every theme
    "kind": 1.0,
    "section": 1.0,
    "region": 0.4,
    "nearby": 0.7,
    "place": 0.8,
    "size": 0.4,
    "path": 0.5,
}
# These rank candidates, but a new banner shifts them all, so they never decide between two equal ones.
POSITIONAL = frozenset({"place", "size", "path"})
ANCHORS = ("name", "testid", "id", "href", "autocomplete", "data-action")


@lru_cache(maxsize=65536)
def text_similarity(one: str, other: str) -> float:
    """Returns how similar two labels are by their words alone, from 0 to 1."""
    if not one or not other:
        return 0.0
    if plain(one) == plain(other):
        return 1.0
    if steady(one) == steady(other) or "".join(words(one)) == "".join(words(other)) != "":
        return 0.97
    by_idea = _overlap(ideas(steady(one)) if any(map(str.isdigit, one)) else ideas(one), ideas(other))
    by_word = _overlap(frozenset(words(one)), frozenset(words(other))) * 0.9
    if len(words(one)) > 1 and f" {plain(one)} " in f" {plain(other)} ":
        by_idea = max(by_idea, 0.85)
    spelling = fuzz.ratio(plain(one), plain(other)) / 100
    return max(by_idea, by_word if ideas(one) and ideas(other) else 0, spelling * (0.8 if spelling > 0.85 else 0.3))


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    shared = len(one & other)
    if not shared:
        return 0.0
    if shared == min(len(one), len(other)):
        return 0.55 + 0.37 * shared / max(len(one), len(other))
    return 0.75 * 2 * shared / (len(one) + len(other))


def label_similarity(taught: Element, candidate: Element) -> float:
    best = text_similarity(taught.title, candidate.title)
    named_by_row = taught.role in FIELDS and "/td[" in taught.path and taught.nearby[:1] == (taught.title,)
    if named_by_row and candidate.listed and candidate.nearby:
        best = max(best, 0.95 * text_similarity(taught.title, candidate.nearby[0]))  # both are labelled by their row
    if shown := candidate.attributes.get("text"):
        best = max(best, 0.95 * text_similarity(taught.title, shown))  # a new aria-label hides its visible text
    if taught.role not in FIELDS and (tooltip := taught.attributes.get("title")) == candidate.title:
        best = max(best, 0.95 * bool(tooltip))  # its tooltip has become its name
    if bool(taught.label) != bool(candidate.label) or best > 0.5:
        # A placeholder may have become a label, or the other way round.
        hints = [(one.title, one.name, one.attributes.get("placeholder", "")) for one in (taught, candidate)]
        best = max(best, *(0.95 * text_similarity(one, other) for one in hints[0] for other in hints[1]))
    return best


def _dice(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other)) if one and other else 0.0


def _code_similarity(one: str, other: str) -> float:
    if one == other:
        return 1.0
    return 0.7 * _dice(set(words(code_words(one))), set(words(code_words(other))))


def _url_similarity(one: str, other: str) -> float:
    if one == other:
        return 1.0
    paths = [
        re.sub(r"^(\w+ )?((https?:)?//)?(www\.)?|(\.html?|\.php|\.aspx)?/?([?#].*)?$", "", url) for url in (one, other)
    ]
    queries = [set(re.findall(r"[?&]([^&#]+)", url)) for url in (one, other)]
    # Links that all go through one redirector differ only in their queries.
    asked = _dice(*queries) if all(queries) else 0.6 * (paths[0] == paths[1])
    return (0.7 if paths[0] == paths[1] != "" else 0.8 * _code_similarity(*paths) * bool(paths[0])) + 0.25 * asked


def _word_similarity(one: tuple[str, ...], other: tuple[str, ...]) -> float:
    return _dice({word for text in one for word in words(text)}, {word for text in other for word in words(text)})


def _ratio(one: float, other: float) -> float:
    return min(one, other) / max(one, other, 1)


@dataclass(frozen=True)
class Similarity:
    parts: dict[str, float]

    def _mean(self, without: frozenset[str]) -> float:
        weights = {key: WEIGHTS[key] for key in self.parts if key not in without}
        return sum(self.parts[key] * weight for key, weight in weights.items()) / sum(weights.values())

    @property
    def total(self) -> float:
        return self._mean(frozenset())

    @property
    def intrinsic(self) -> float:
        """The score without position and size."""
        return self._mean(POSITIONAL)

    @property
    def label(self) -> float:
        return self.parts.get("label", 0.0)

    def kept(self, *keys: str) -> list[str]:
        """Returns those of the properties that are unchanged."""
        return [key for key in keys if self.parts.get(key) == 1.0]


def compare(taught: Element, candidate: Element, closeness: float = 0.0) -> Similarity:
    """Scores each property. `closeness` is the embedding model's cosine similarity of the two labels."""
    parts = {
        "kind": float(taught.tag == candidate.tag and taught.role == candidate.role)
        or 0.7 * (taught.tag == candidate.tag == "input" and {taught.role, candidate.role} <= TYPED)
        or 0.5 * (taught.role == candidate.role != "text")
        or 0.3 * ({taught.role, candidate.role} <= PRESSED)
    }
    if taught.title:
        parts["label"] = max(label_similarity(taught, candidate), 0.75 * closeness)
    else:
        parts["wordless"] = float(not candidate.title)
    for key, value in taught.attributes.items():
        other = candidate.attributes.get(key, "")
        if key == "href":
            if not re.match(r"javascript:|[^#]*#$", value):
                parts[key] = _url_similarity(value, other)
        elif key in WEIGHTS and value != UNKNOWN:
            parts[key] = _code_similarity(value, other)
    if taught.sends:
        parts["sends"] = _url_similarity(taught.sends, candidate.sends)
    if any(map(words, taught.section)):
        nearest = text_similarity(taught.section[0], candidate.section[0]) if candidate.section else 0.0
        parts["section"] = 0.6 * nearest + 0.4 * _word_similarity(taught.section, candidate.section)
    if taught.region or candidate.region:
        parts["region"] = float((taught.region or "main") == (candidate.region or "main"))
    if any(map(words, taught.nearby)):
        parts["nearby"] = _word_similarity(taught.nearby, candidate.nearby)
    (x, y, width, height), (x2, y2, width2, height2) = taught.box, candidate.box
    if width and height:
        # Pages grow and shrink in height, so a column says more than a line.
        parts["place"] = (1 / (1 + abs(x + width / 2 - x2 - width2 / 2) / 150) + 1 / (1 + abs(y - y2) / 300)) / 2
        parts["size"] = (_ratio(width, width2) + _ratio(height, height2)) / 2
    if taught.path:
        parts["path"] = fuzz.ratio(taught.path, candidate.path) / 100
    return Similarity(parts)
