"""The score that orders candidates. It is fitted to data, so no veto, threshold or tie-break depends on it."""

import math
from collections.abc import Mapping

from rapidfuzz.distance import Indel

from trodden_taskgraph.format.page import Element
from trodden_taskgraph.match import similarity
from trodden_taskgraph.match.similarity import Similarity

SCALE = 3.0  # turns a reasoned weight of similarity.py into log-odds, which the fitted weights are in
HALF_DISTANCE = 200  # the pixels between two centres at which `distance` is a half

# bench/relocate.py --fit derives these. Zero marks a feature that cross-validation left out.
FITTED = {
    "label": 4.7,
    "same-label": 5.7,
    "place": 0.0,
    "distance": 6.0,
    "path": 0.0,
    "path-steps": 4.2,
    "wordless": 3.2,
    "name": 5.2,
    "href": 7.6,
    "id": 3.5,
    "class": 2.0,
    "kind": 3.2,
    "nearby": 4.0,
    "size": 3.7,
}
# The data has none of the other properties, such as `sends`, `testid` and `section`: they keep their reasoned weights.
WEIGHTS = {key: SCALE * weight for key, weight in similarity.WEIGHTS.items()} | FITTED


def features(taught: Element, candidate: Element, scores: Similarity) -> dict[str, float]:
    """Returns the scores of the properties and three more, each from 0 to 1."""
    found = dict(scores.parts)
    if "label" in found:
        # Pages are full of labels that are somewhat alike, so an unchanged one says much more than a similar one.
        found["same-label"] = float(scores.label == 1)
    if "place" in found:
        found["distance"] = 1 / (1 + math.dist(_centre(taught), _centre(candidate)) / HALF_DISTANCE)
    if "path" in found:
        # By whole steps: letter by letter, any two paths of a page are much alike.
        found["path-steps"] = Indel.normalized_similarity(taught.path.split("/"), candidate.path.split("/"))
    return found


def score(found: Mapping[str, float], weights: Mapping[str, float] = WEIGHTS) -> float:
    """Returns the weighted mean of the features, from 0 to 1."""
    return sum(value * weights.get(key, 0) for key, value in found.items()) / sum(weights.get(key, 0) for key in found)


def _centre(element: Element) -> tuple[float, float]:
    x, y, width, height = element.box
    return x + width / 2, y + height / 2
