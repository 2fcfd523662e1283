"""Aligns a goal with a task's goal template, to find which words are values and whether anything else differs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from trodden_taskgraph.language import concepts, ideas
from trodden_taskgraph.search import goal_words
from trodden_taskgraph.search.goal_words import ARTICLES, JOINING, SAME, STOPS, Token, of_goal, of_template
from trodden_taskgraph.text.words import stem

MOST_TOKENS = 400  # of a goal or a template; the work grows with their product
NEVER = 1e9
# What each way of using a token costs. A word left out or added costs its weight, which is 1 for most.
TAKEN = 0.002  # a token used in a value: next to nothing, but more than leaving 'please' outside it
SPARED = 0.003  # an article or sign beside a value belongs to it: 'The Times', '$5'
RELATED_WORD = 0.3  # another form of the word, or a synonym
HIDDEN = 0.8  # the template's word, but inside quotes or a compound
OTHER = 0.95  # another word in its place: just less than leaving the one out and taking the other for a value
UNFILLED = 1.0
VALUE_SHARE = 0.25  # how much a value's words count as unexplained, so that the template that says more wins


@dataclass(frozen=True)
class Fit:
    share: float = 0.0  # the share of the two texts' words that agree
    values: dict[str, str] = field(default_factory=dict)
    worded_alike: bool = False  # only the values differ
    exact: bool = False  # and those are plainly values, and nothing more


def _swap(ours: Token, theirs: Token, goal: str) -> float:
    if (theirs.quoted and not ours.quoted) or (theirs.glued and not ours.glued):
        return HIDDEN * max(ours.weight, 0.3) if ours.text == theirs.text else NEVER
    if SAME.get(ours.text, ours.text) == SAME.get(theirs.text, theirs.text):
        return 0.0
    if not (ours.weight and ours.weight == theirs.weight):
        return NEVER
    if stem(ours.text) == stem(theirs.text) or ideas(ours.text) & ideas(theirs.text):
        return RELATED_WORD * ours.weight
    # A name or a number is more likely a value.
    ordinary = theirs.text.isalpha() and (not theirs.start or goal[theirs.start].islower())
    return OTHER * ours.weight if ordinary else NEVER


def _clings(token: Token, goal: str) -> bool:
    leads = token.text == "." and goal[token.end : token.end + 1].isalnum()  # '.env', '.5'
    return leads or token.quoted or token.text in ARTICLES or token.text in "#$"


def _align(pattern: Sequence[Token], said: Sequence[Token], goal: str) -> list[range]:
    """Returns, for each token of the template, the goal's tokens that it matches in the cheapest alignment."""
    added = [token.weight or SPARED * _clings(token, goal) for token in said]
    costs = [0.0]
    for cost in added:
        costs.append(costs[-1] + cost)
    choices = []
    for before, ours in zip((None, *pattern), pattern, strict=False):
        dropped = UNFILLED if ours.slot else ours.weight
        row, spans = [costs[0] + dropped], [range(0)]
        running, first = NEVER, 0
        for at, theirs in enumerate(said):
            # Of two values side by side, the second is likely to begin at a word like 'for' or 'in'.
            begun = costs[at] - (TAKEN / 2 if before and before.slot and theirs.text in JOINING else 0)
            if not ours.slot:
                running, first = costs[at] + _swap(ours, theirs, goal), at
            elif begun < running - 1e-9:
                running, first = begun + TAKEN, at
            else:
                running += TAKEN
            best, span = running, range(first, at + 1)
            if costs[at + 1] + dropped < best:
                best, span = costs[at + 1] + dropped, range(at + 1, at + 1)
            if row[at] + added[at] < best:
                best, span = row[at] + added[at], spans[at]
            row.append(best)
            spans.append(span)
        costs = row
        choices.append(spans)
    end, found = len(said), []
    for spans in reversed(choices):
        found.append(spans[end])
        end = spans[end].start
    return found[::-1]


def _spelled(value: Sequence[Token], goal: str) -> str:
    start, end = value[0].start, value[-1].end
    # Of `the "Big" issue` or `"Big" issue`, both quotes are kept.
    if not all(token.quoted for token in value):
        start, end = start - value[0].quoted, end + value[-1].quoted
    return goal[start:end]


def _only_a_value(value: Sequence[Token], goal: str, taught: str | None) -> bool:
    """Whether the words are only a value, and not a second request as in 'Add product {Lamp and delete Chair}'."""
    if all(token.quoted for token in value):
        return True
    text, example = _spelled(value, goal), taught or ""
    if re.match(r"\s+(?:please|thanks|thank you)\W*$", goal[value[-1].end :], re.I) and not text[-1].isdigit():
        return False  # 'Reply Many thanks'
    free = {token.text for token in value if not token.glued}
    marks = JOINING | goal_words.WIDENING | goal_words.POINTING | {",", ";", ":", "&", "("}
    if (free & marks) - {token.text for token in of_goal(example)} or any(token.quoted for token in value):
        return False
    if free & {"then", "also", "but", "not"} or re.search(r"\w{4}[.?!]\s|\d[.?!]\s|\s\+\s|\n|n['’]t\b", text):
        return False
    # Even where the taught value was a list, a verb after the comma begins a new request.
    if any(one.text in ("and", "or", ",", ";") and _is_verb(other.text) for one, other in pairwise(value)):
        return False
    if any(map(str.isdigit, example)):
        return " " in example or " " not in text  # a number or a code stays one word
    return not re.search(r"\s[a-z]+\s\W?\d", text)  # 'Lamp costing 20'


def _is_verb(word: str) -> bool:
    return bool(concepts(word, "submit", "actions", "dangerous"))


def _can_be_told_apart(pattern: Sequence[Token], filled: Mapping[int, Sequence[Token]]) -> bool:
    """Whether adjacent values split in only one way: something separates them that occurs in neither of them."""
    for one, other in pairwise(filled):
        between = {token.text for token in pattern[one + 1 : other] if token.weight}
        between = between or {token.text for token in pattern[one + 1 : other] if token.text in STOPS}
        free = [[token.text * (not token.glued) for token in filled[at] if not token.quoted] for at in (one, other)]
        if all(free) and len(free[0] + free[1]) > 2 and any(between <= set(side) for side in free):
            return False
    return True


def fit(source: str, goal: str, taught: Mapping[str, str]) -> Fit:
    """Matches a goal against a template. The `taught` values show what a value may look like."""
    pattern, said = of_template(source), of_goal(goal)
    whole = sum(token.weight for token in pattern)
    if not whole or not said or max(len(pattern), len(said)) > MOST_TOKENS:
        return Fit()
    spans = _align(pattern, said, goal)
    swaps = {
        at: _swap(pattern[at], said[span[0]], goal) for at, span in enumerate(spans) if span and pattern[at].weight
    }
    agreed = sum(pattern[at].weight - cost for at, cost in swaps.items())
    used = {at for span in spans for at in span}
    added = sum(token.weight for at, token in enumerate(said) if at not in used)
    filled = {
        at: said[span.start : span.stop]
        for at, span in enumerate(spans)
        if pattern[at].slot and any(said[one].text not in goal_words.QUOTES + STOPS for one in span)
    }
    taken = sum(token.weight for value in filled.values() for token in value)
    pairs = [(pattern[at].slot or "", _spelled(value, goal)) for at, value in filled.items()]
    values = dict(pairs)
    alike = (
        not added
        and all(swaps.get(at) == 0 for at, token in enumerate(pattern) if token.weight)
        and len(filled) == sum(bool(token.slot) for token in pattern)
        and all(values[name] == value for name, value in pairs)
    )
    exact = (
        alike
        and any(token.weight and token.text not in goal_words.SMALL for token in pattern)
        and _can_be_told_apart(pattern, filled)
        and all(_only_a_value(value, goal, taught.get(pattern[at].slot or "")) for at, value in filled.items())
    )
    # Where most of the template is missing, what falls into its slots is chance.
    return Fit(agreed / (whole + added + VALUE_SHARE * taken), values if agreed >= whole / 2 else {}, alike, exact)
