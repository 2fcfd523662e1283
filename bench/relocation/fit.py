"""Chooses the ranking's features and fits their weights, by cross-validation that leaves whole sites out.

The model is a softmax over each pair's candidates. Weights are at least zero, and shrink towards the reasoned ones.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy

from bench.relocation.pairs import AS_CRAWLED, PERTURBATIONS, Pair
from trodden_taskgraph.match import ranking, similarity
from trodden_taskgraph.match.embedding import Embedder
from trodden_taskgraph.match.relocate import rank

# For each property that the data has, the sets of features that may measure it.
CHOICES = {
    "label": [("label",), ("label", "same-label")],
    "place": [("place",), ("distance",), ("place", "distance")],
    "path": [("path",), ("path-steps",)],
} | {key: [(key,)] for key in ("wordless", "name", "href", "id", "class", "kind", "nearby", "size")}
FEATURES = list(dict.fromkeys(key for choices in CHOICES.values() for keys in choices for key in keys))
SHRINKAGES = (0.3, 1.0, 3.0)
PERTURBED = 0.5 / (len(PERTURBATIONS) - 1)  # together, the perturbed copies of a pair count half as much as the pair
RIVALS = 30  # of each case, the fit sees only the strongest: the others add nothing to the loss

Weights = dict[str, float]


@dataclass(frozen=True)
class Case:
    site: str
    perturbation: str
    rivals: numpy.ndarray | None  # each rival's features less the answer's; None if the answer was not shortlisted

    def right(self, weights: Mapping[str, float]) -> bool:
        """Whether the answer is ranked first. A tie counts as a miss."""
        return self.rivals is not None and bool((self.rivals @ _vector(weights) < 0).all())


@dataclass(frozen=True)
class Model:
    prior: Weights
    shrinkage: float


def _vector(weights: Mapping[str, float]) -> numpy.ndarray:
    return numpy.array([weights.get(key, 0.0) for key in FEATURES])


def case(pair: Pair, perturbation: str, embedder: Embedder | None) -> Case:
    pair = PERTURBATIONS[perturbation](pair)
    ranked = rank(pair.taught, pair.candidates, embedder)
    rows = numpy.array([_vector(ranking.features(pair.taught, one.element, one.scores)) for one in ranked])
    answer = next((n for n, one in enumerate(ranked) if one.element is pair.answer), None)
    return Case(pair.site, perturbation, None if answer is None else numpy.delete(rows, answer, 0) - rows[answer])


def models() -> list[Model]:
    """Returns every choice of features and shrinkage. The features of one property share its reasoned weight."""
    priors = [
        {
            key: ranking.SCALE * similarity.WEIGHTS[measured] / len(keys)
            for measured, keys in zip(CHOICES, chosen, strict=True)
            for key in keys
        }
        for chosen in itertools.product(*CHOICES.values())
    ]
    return [Model(prior, shrinkage) for prior in priors for shrinkage in SHRINKAGES]


def _softmax(x: numpy.ndarray, weights: numpy.ndarray) -> tuple[numpy.ndarray, numpy.ndarray]:
    """Returns each case's loss, and the probability of each of its rivals."""
    odds = numpy.exp(x @ weights)
    total = 1 + odds.sum(axis=1)
    return numpy.log(total), odds / total[:, None]


def _minimize(x: numpy.ndarray, counts: numpy.ndarray, model: Model, weights: numpy.ndarray) -> numpy.ndarray:
    """Newton's method from the given weights, projected onto weights of at least zero."""
    prior, flat = numpy.array(list(model.prior.values())), x.reshape(-1, x.shape[2])

    def objective(tried: numpy.ndarray) -> tuple[float, numpy.ndarray]:
        losses, chances = _softmax(x, tried)
        return counts @ losses + model.shrinkage / 2 * ((tried - prior) ** 2).sum(), chances

    loss, chances = objective(weights)
    for _ in range(50):
        expected = numpy.einsum("nk,nkf->nf", chances, x)
        slope = counts @ expected + model.shrinkage * (weights - prior)
        curvature = (flat.T * (chances * counts[:, None]).ravel()) @ flat - (expected.T * counts) @ expected
        curvature += model.shrinkage * numpy.eye(len(prior))
        free, step = (weights > 0) | (slope < 0), numpy.zeros(len(prior))
        step[free] = numpy.linalg.solve(curvature[numpy.ix_(free, free)], slope[free])
        if slope @ step < 1e-3:
            break
        for length in 0.5 ** numpy.arange(12):
            tried = numpy.maximum(weights - length * step, 0)
            new_loss, new_chances = objective(tried)
            if new_loss < loss:
                weights, loss, chances = tried, new_loss, new_chances
                break
        else:
            break
    return weights


def _strongest(rivals: numpy.ndarray) -> numpy.ndarray:
    order = numpy.argsort(-rivals @ _vector(similarity.WEIGHTS), kind="stable")
    padding = numpy.full((RIVALS, len(FEATURES)), -10.0)  # rivals with no chance
    return numpy.vstack([rivals[order], padding])[:RIVALS]


def cross_validate(cases: Sequence[Case], choices: Sequence[Model]) -> tuple[Weights, dict[str, Weights]]:
    """Returns the weights from all sites, and for each site the weights from the other sites alone.

    It is nested: the model for a site is chosen by leaving out, in turn, each of the other sites as well.
    """
    names = sorted({one.site for one in cases})
    usable = [one for one in cases if one.rivals is not None]
    everything = numpy.array([_strongest(one.rivals) for one in usable])
    sites = numpy.array([names.index(one.site) for one in usable])
    counts = numpy.array([1 if one.perturbation == AS_CRAWLED else PERTURBED for one in usable])
    # losses[model, a, b] is the loss on site b of a fit without sites a and b.
    losses = numpy.zeros((len(choices), len(names), len(names)))
    fitted: dict[tuple[int, int | None], numpy.ndarray] = {}
    for n, model in enumerate(choices):
        x = numpy.ascontiguousarray(everything[:, :, [FEATURES.index(key) for key in model.prior]])
        # The loss is convex, so starting from the fit to all sites only saves time.
        start = fitted[n, None] = _minimize(x, counts, model, numpy.array(list(model.prior.values())))
        for a, b in itertools.combinations_with_replacement(range(len(names)), 2):
            weights = _minimize(x, counts * (sites != a) * (sites != b), model, start)
            by_site = numpy.bincount(sites, counts * _softmax(x, weights)[0], len(names))
            losses[n, a, b], losses[n, b, a] = by_site[b], by_site[a]
            if a == b:
                fitted[n, a] = weights

    def best(totals: numpy.ndarray, without: int | None) -> Weights:
        n = int(totals.argmin())
        chosen = zip(choices[n].prior, fitted[n, without].round(1).tolist(), strict=True)
        return dict.fromkeys(FEATURES, 0.0) | dict(chosen)

    held_out = {name: best(numpy.delete(losses[:, a], a, 1).sum(axis=1), a) for a, name in enumerate(names)}
    return best(losses.trace(axis1=1, axis2=2), None), held_out


def calibrate(evidence: Sequence[Sequence[float]], right: Sequence[bool]) -> tuple[float, ...]:
    """Logistic regression by Newton's method, lightly regularized."""
    x, y = numpy.array([(1, *one) for one in evidence]), numpy.array(right, dtype=float)
    weights = numpy.zeros(x.shape[1])
    for _ in range(30):
        p = 1 / (1 + numpy.exp(-x @ weights))
        curvature = (x.T * (p * (1 - p))) @ x + 0.05 * numpy.eye(len(weights))
        weights -= numpy.linalg.solve(curvature, x.T @ (p - y) + 0.05 * weights)
    return tuple(round(float(weight), 2) for weight in weights)
