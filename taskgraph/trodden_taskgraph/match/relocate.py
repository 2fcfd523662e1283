"""Picks the element that a changed page offers in place of the taught one, or says why there is none."""

import heapq
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, Literal, TypeVar

from rapidfuzz import fuzz, process

from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.language import ideas
from trodden_taskgraph.match import ranking
from trodden_taskgraph.match.embedding import Embedder
from trodden_taskgraph.match.justification import MORE_WORDS, Justification, MatchContext, justify
from trodden_taskgraph.match.query import FIELDS, Query
from trodden_taskgraph.match.rows import in_row
from trodden_taskgraph.match.similarity import ANCHORS, Similarity, compare, label_similarity
from trodden_taskgraph.match.vetoes import Veto, same_link, veto
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.text.words import plain

SHORTLIST = 40  # candidates by each of label, attributes and position; the rest cannot win and are not scored
LEAST_SCORE = 0.25  # a candidate that scores less is refused, whatever its justification
LEAD = 0.06  # the margin needed over the runner-up, ignoring position: about one unchanged attribute
COMMIT_LEAD = 0.10
# Logistic weights for the ranking score, the label's score and the lead. bench/relocate.py --fit derives them.
CALIBRATION = (-9.19, 11.25, -0.05, 11.84)

E = TypeVar("E", bound=Element)


@dataclass(frozen=True)
class Ranked(Generic[E]):
    element: E
    scores: Similarity
    score: float = 0.0  # the fitted score by which `rank` orders candidates


@dataclass(frozen=True)
class Match:
    element: LiveElement
    confidence: float
    justification: Justification


@dataclass(frozen=True)
class Miss:
    kind: Literal["target-gone", "ambiguous", "meaning-changed"]
    found: str
    nearest: tuple[LiveElement, ...] = ()
    undecided: bool = False  # a candidate failed only because nothing showed its label to be related


def _shortlist(taught: Element, candidates: Sequence[E]) -> Sequence[E]:
    if len(candidates) <= 3 * SHORTLIST:
        return candidates
    titles = [one.title for one in candidates]
    chosen: set[int] = set()
    if taught.title:
        wanted = ideas(taught.title)
        related = {title for title in set(titles) if len(title) < 60 and ideas(title) & wanted}
        pool = {n: title for n, title in enumerate(titles) if title in related}
        for choices in (pool, dict(enumerate(titles))):
            best = process.extract(taught.title, choices, scorer=fuzz.ratio, processor=str.lower, limit=SHORTLIST)
            chosen.update(index for _, _, index in best)
    if href := taught.attributes.get("href"):
        links = {n: one.attributes["href"][:200] for n, one in enumerate(candidates) if "href" in one.attributes}
        chosen.update(index for _, _, index in process.extract(href[:200], links, scorer=fuzz.ratio, limit=SHORTLIST))
    x, y = taught.box[:2]
    distances = [abs(one.box[0] - x) + abs(one.box[1] - y) for one in candidates]
    same_title = [n for n, title in enumerate(titles) if title == taught.title]
    pools: list[Sequence[int]] = [range(len(candidates)), same_title]
    for key in (*ANCHORS, "class"):
        if value := taught.attributes.get(key):
            pools.append([n for n, one in enumerate(candidates) if one.attributes.get(key) == value])
    for indexes in pools:
        chosen.update(heapq.nsmallest(SHORTLIST, indexes, key=distances.__getitem__))
    return [candidates[index] for index in sorted(chosen)]


def rank(
    taught: Element,
    candidates: Sequence[E],
    embedder: Embedder | None = None,
    weights: Mapping[str, float] = ranking.WEIGHTS,
) -> list[Ranked[E]]:
    """Scores the most likely candidates, and returns them best first."""
    short = _shortlist(taught, candidates)
    closeness = dict.fromkeys((one.title for one in short), 0.0)
    if embedder and taught.title:
        titles = [title for title in closeness if title]
        closeness |= zip(titles, embedder.closeness(taught.title, titles), strict=True)
    ranked = []
    for one in short:
        scores = compare(taught, one, closeness[one.title])
        ranked.append(Ranked(one, scores, ranking.score(ranking.features(taught, one, scores), weights)))
    return sorted(ranked, key=lambda one: -one.score)


def _examined(ranked: Sequence[Ranked[E]]) -> list[Ranked[E]]:
    """Returns the best candidates by either score, most similar first.

    The ranking score leans on position, and must not hide a distant twin that makes the match ambiguous.
    """
    by_total = sorted(enumerate(ranked), key=lambda pair: -pair[1].scores.total)
    return [one for n, (position, one) in enumerate(by_total) if min(n, position) < SHORTLIST]


def equivalent(one: Element, other: Element) -> bool:
    """Whether it makes no difference which of the two is pressed."""
    if same_link(one, other):
        return True
    if isinstance(one, LiveElement) and isinstance(other, LiveElement) and one.expanded is other.expanded is False:
        siblings = one.path.rpartition("/")[0] == other.path.rpartition("/")[0]
        return siblings and label_similarity(one, other) >= MORE_WORDS
    sent = [(x.sends, plain(x.title), x.attributes.get("name"), x.attributes.get("value")) for x in (one, other)]
    together = isinstance(one, LiveElement) and isinstance(other, LiveElement) and one.shares_form(other)
    # A script may tell two buttons apart by their rows, though their markup sends the same.
    scripted = one.listed and other.listed and one.nearby != other.nearby
    return one.submits and other.submits and together and sent[0] == sent[1] and not scripted


def evidence(best: Ranked[E], ranked: Sequence[Ranked[E]]) -> tuple[float, float, float]:
    """Returns the inputs of `confidence`: the ranking score, the label's score, and the lead over the best rival."""
    rivals = (one for one in ranked if one is not best and not equivalent(best.element, one.element))
    rival = next(rivals, None)
    return best.score, best.scores.label, best.score - (rival.score if rival else 0.3)


def confidence(features: Sequence[float], weights: Sequence[float] = CALIBRATION) -> float:
    return 1 / (1 + math.exp(-weights[0] - sum(w * x for w, x in zip(weights[1:], features, strict=True))))


def _is_namesake(query: Query, one: LiveElement, other: LiveElement) -> bool:
    """Whether a parameter's value picks both of two rows of a list. That one of them was taught decides nothing."""
    if not (query.named or (query.row and not query.fixed_row)) or not (one.listed and other.listed):
        return False
    alike = {(each.title, each.section, re.sub(r"\[\d+\]", "", each.path)) for each in (one, other)}
    return one.row != other.row and len(alike) == 1 and not equivalent(one, other)


def clear_winner(query: Query, ranked: Sequence[Ranked[LiveElement]]) -> Ranked[LiveElement] | None:
    """Returns the best of several acceptable elements, if something more than position sets it apart."""
    best = max(ranked, key=lambda one: (round(one.scores.intrinsic, 2), one.scores.total))
    if any(_is_namesake(query, best.element, one.element) for one in ranked):
        return None
    floor = best.scores.intrinsic - (COMMIT_LEAD if query.commit else LEAD)
    level = [one for one in ranked if one.scores.intrinsic > floor]
    # The score ignores attributes that the taught element lacked, so prefer an element that is wholly unchanged.
    intact = [one for one in level if one.element.attributes == query.element.attributes and one.scores.label == 1]
    side_by_side = len({(one.element.section, one.element.nearby) for one in level}) == 1
    if len(intact) == 1 and side_by_side and intact[0].scores.intrinsic > best.scores.intrinsic - 0.01:
        return intact[0]
    if all(one is best or equivalent(best.element, one.element) for one in level):
        return best
    # Elements that were identical when taught, such as the boxes of a one-time code, are told apart by order.
    taught = query.element
    twins = [one for one in query.tree.look_alikes if plain(one.title) == plain(taught.title)]
    tied = any(one is not best and one.scores.intrinsic > best.scores.intrinsic - 0.001 for one in level)
    if best.scores.intrinsic > 0.99 and not tied:
        return best
    if query.row:
        return None
    alike = [one for one in twins if (one.section, one.nearby) == (taught.section, taught.nearby)]
    in_place = next((one for one in level if one.element.path == taught.path), None)
    if in_place and (len(twins) + 1 == len(ranked) or len(alike) + 1 == len(level)):
        return in_place
    # So are the lines of a form, whose write shows that each value has gone into its own.
    place = _place_among(taught, alike)
    if taught.role in FIELDS and side_by_side and alike and place < len(level):
        return sorted(level, key=lambda one: one.element.box[1::-1])[place]
    return None


def relocate(
    context: MatchContext, candidates: Sequence[LiveElement], embedder: Embedder | None = None
) -> Match | Miss:
    query = context.query
    fitting = [one for one in candidates if query.fits(one) and (not query.row or in_row(query, one))]
    ranked = rank(query.element, fitting, embedder)
    examined = _examined(ranked)
    accepted: dict[str, Justification] = {}
    refused: list[tuple[Ranked[LiveElement], Veto]] = []
    for one in examined:
        if objection := veto(query, one.element):
            refused.append((one, objection))
        elif one.scores.total >= LEAST_SCORE and (reason := justify(context, one.element, one.scores)):
            accepted[one.element.ref] = reason
    vetoed = {one.element.ref for one, _ in refused}
    if not accepted and (twin := _by_order(query, [one.element for one, why in refused if why.kind == "other"])):
        return Match(twin, 0.5, Justification("it has the same place among the controls of its name"))
    if not accepted:
        unvetoed = (one for one in examined if one.element.ref not in vetoed and one.element.title)
        undecided = any(one.scores.kept(*ANCHORS, "sends") or one.element.role in FIELDS for one in unvetoed)
        return replace(_why_not(query, ranked, refused), undecided=undecided)
    standing = [one for one in examined if one.element.ref in accepted]
    submits_filled = context.filled and query.need == "press" and not query.sends_nothing
    if submits_filled and not any(one.element.group for one in standing):
        # Without a form element, the button for the fields just filled is the one nearest to them in the DOM.
        nearest = max(one.element.closeness(context.filled[-1]) for one in standing)
        standing = [one for one in standing if one.element.closeness(context.filled[-1]) == nearest]
    if winner := clear_winner(query, standing):
        field = [one for one in ranked if one.element.ref not in vetoed]
        return Match(winner.element, confidence(evidence(winner, field)), accepted[winner.element.ref])
    equals = tuple(one.element for one in standing[:5])
    return Miss("ambiguous", f"{len(standing)} that fit equally: {_listing(equals)}", equals)


def _by_order(query: Query, candidates: Sequence[LiveElement]) -> LiveElement | None:
    """Where nothing but their order told the target from its namesakes when it was taught, their order still does."""
    taught = query.element
    twins = [one for one in query.tree.look_alikes if (one.role, one.title) == (taught.role, taught.title)]
    named = [one for one in candidates if (one.role, one.title) == (taught.role, taught.title)]
    were_alike = all((one.section, one.nearby) == (taught.section, taught.nearby) for one in twins)
    are_alike = len({(one.section, one.nearby) for one in named}) == 1
    if query.commit or query.row or not (twins and were_alike and are_alike) or len(named) != len(twins) + 1:
        return None
    return sorted(named, key=lambda one: one.box[1::-1])[_place_among(taught, twins)]


def _place_among(taught: Element, twins: Sequence[Element]) -> int:
    """How many of its twins came before it, from top to bottom and from left to right."""
    return sum(one.box[1::-1] < taught.box[1::-1] for one in twins)


def _listing(elements: Sequence[Element]) -> str:
    described = [describe_element(one, placed=True) for one in elements[:5]]
    if len(set(described)) < len(described) and all(one.listed and len(one.nearby) > 1 for one in elements[:5]):
        described = [f"{describe_element(one)} in the row '{' | '.join(one.nearby)[:200]}'" for one in elements[:5]]
    return "; ".join(described)


def _why_not(
    query: Query, ranked: Sequence[Ranked[LiveElement]], refused: Sequence[tuple[Ranked[LiveElement], Veto]]
) -> Miss:
    nearest = tuple(one.element for one in ranked[:5] if one.score >= ranked[0].score / 2)
    examined = _examined(ranked)
    for one, objection in refused[:3]:
        replaces_target = one.scores.kept(*ANCHORS) or one.scores.label >= MORE_WORDS or one.scores.total > 0.45
        if objection.kind == "meaning" and replaces_target:
            return Miss("meaning-changed", f"{describe_element(one.element)}, but {objection.reason}", nearest)
    vetoed = {one.element.ref for one, _ in refused}
    contenders = [one.element for one in examined if one.scores.label >= MORE_WORDS and one.element.ref not in vetoed]
    if len(contenders) > 1 and not query.element.content:
        return Miss("ambiguous", f"{len(contenders)} that could each be it: {_listing(contenders)}", nearest)
    twins = [one.element for one, objection in refused if objection.kind == "other" and one.scores.label > 0.9]
    if len(twins) > 1:
        return Miss("ambiguous", f"{len(twins)} of that name, none of them the taught one: {_listing(twins)}", nearest)
    if query.row and not ranked:
        return Miss("target-gone", f"no row with '{', '.join(query.row)}'")
    if not ranked:
        return Miss("target-gone", "nothing of that kind")
    first = examined[0]
    objections = [objection.reason for one, objection in refused if one is first]
    kind: Literal["meaning-changed", "target-gone"] = "target-gone"
    if first.scores.kept("id", "name", "testid") and not objections:
        kind = "meaning-changed"
    why = objections[0] if objections else "nothing shows that it means the same"
    return Miss(kind, f"at best {describe_element(first.element, placed=True)}, but {why}", nearest)
