"""Fits the default predictor, and evaluates it on held-out examples."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, TypeVar

import numpy as np

from trodden_runner.predictor.model import Predictor
from trodden_runner.predictor.scores import Case, Scores, score
from trodden_taskgraph.api.predictor import Quality, Weights
from trodden_taskgraph.errors import TroddenError
from trodden_taskgraph.signs import BIAS, SIGNS
from trodden_taskgraph.store.library.experience import Example

FEWEST = 30
FEWEST_OF_A_KIND = 3
FEWEST_SITES = 3  # needed to hold out whole sites; with fewer, whole runs are held out
FOLDS = 5
SPREAD = 2.0  # the prior's standard deviation around the built-in weights, in log-odds
MOST_ROUNDS = 100

T = TypeVar("T")
HeldOut = Literal["site", "run", "account"]


class Track(Protocol):
    """Wraps a sequence to show the progress through it."""

    def __call__(self, items: Sequence[T], doing: str) -> Iterable[T]: ...


def untracked(items: Sequence[T], doing: str) -> Iterable[T]:
    return items


class TooLittle(TroddenError):
    """There are too few examples to train or evaluate a model."""


def check(examples: Sequence[Example]) -> None:
    needed = sum(one.needed for one in examples)
    if len(examples) < FEWEST:
        lack = f"There are {len(examples)} examples, and it takes {FEWEST}"
    elif min(needed, len(examples) - needed) < FEWEST_OF_A_KIND:
        lack = f"{needed} of {len(examples)} steps needed a person, and it takes {FEWEST_OF_A_KIND} of each kind"
    else:
        return
    raise TooLittle(f"{lack}. Each step that you teach, run or check adds one.")


def fit(examples: Sequence[Example], source: Literal["own", "hub"] = "own") -> Weights:
    """Fits by Newton's method, regularized towards the built-in weights, so that a few examples change little."""
    rows = np.array([[1.0, *(one.signs.get(name, 0) for name in SIGNS)] for one in examples])
    labels = np.array([one.needed for one in examples], float)
    first = np.array([BIAS, *(sign.weight for sign in SIGNS.values())])
    rows, weights, pull = rows.reshape(-1, len(first)), first, SPREAD**-2

    def loss(at: np.ndarray) -> float:
        odds = rows @ at
        return float((np.logaddexp(0, odds) - labels * odds).sum() + pull * ((at - first) ** 2).sum() / 2)

    for _ in range(MOST_ROUNDS):
        risks = (1 + np.tanh(rows @ weights / 2)) / 2
        slope = rows.T @ (risks - labels) + pull * (weights - first)
        step = np.linalg.solve((rows.T * risks * (1 - risks)) @ rows + pull * np.eye(len(first)), slope)
        while (size := np.abs(step).max()) > 1e-5 and loss(weights - step) > loss(weights):
            step /= 2  # far from the optimum, a full step overshoots
        weights = weights - step
        if size <= 1e-5:
            break
    bias, *rest = weights.round(4).tolist()
    return Weights(format=1, source=source, bias=bias, weights=dict(zip(SIGNS, rest, strict=True)))


def cases_of(examples: Iterable[Example], risk: Callable[[Example], float]) -> list[Case]:
    return [Case(one.episode, risk(one), one.needed) for one in examples]


def judged(predictor: Predictor, examples: Iterable[Example]) -> list[Case]:
    return cases_of(examples, lambda one: predictor.risk(one.signs))


def quality_of(scores: Scores, examples: int, by: HeldOut) -> Quality:
    figures = {name: round(getattr(scores, name), 4) for name in ("recall", "precision", "asked", "auc")}
    return Quality(examples=examples, held_out_by=by, **figures)


def folds_of(examples: Sequence[Example]) -> tuple[HeldOut, list[int]]:
    """Assigns even folds by site or by run, never by example, since the steps of one site or run are too alike."""
    by: HeldOut = "site" if len({one.site for one in examples}) >= FEWEST_SITES else "run"
    groups = [one.site if by == "site" else one.episode for one in examples]
    sizes, fold_of = [0] * FOLDS, {}
    for group, size in Counter(groups).most_common():
        fold_of[group] = fold = sizes.index(min(sizes))
        sizes[fold] += size
    return by, [fold_of[group] for group in groups]


@dataclass(frozen=True)
class Evaluation:
    held_out_by: HeldOut
    cases: dict[str, list[Case]]  # by predictor

    @property
    def scores(self) -> dict[str, Scores]:
        return {name: score(cases) for name, cases in self.cases.items()}


def _lack_of_confidence(example: Example) -> float:
    return max(example.signs.get(name, 0) for name in ("objection", "stuck", "doubt"))


def baselines(examples: Sequence[Example]) -> dict[str, list[Case]]:
    return {
        "first day": judged(Predictor(), examples),
        "match confidence": cases_of(examples, _lack_of_confidence),
        "always ask": cases_of(examples, lambda _: 1),
        "never ask": cases_of(examples, lambda _: 0),
    }


def evaluate(examples: Sequence[Example], track: Track = untracked) -> Evaluation:
    """Cross-validates: each example is scored by a model that was trained without its fold."""
    check(examples)
    by, folds = folds_of(examples)
    placed, in_turn = list(zip(examples, folds, strict=True)), track(sorted(set(folds)), "Training")
    models = {fold: Predictor(fit([one for one, own in placed if own != fold])) for fold in in_turn}
    trained = [Case(one.episode, models[fold].risk(one.signs), one.needed) for one, fold in placed]
    return Evaluation(by, {"trained": trained} | baselines(examples))


def train(examples: Sequence[Example], evaluation: Evaluation) -> Weights | None:
    """Returns the trained weights, or None if they do not beat the built-in ones on held-out examples."""
    scores = evaluation.scores
    if scores["trained"].log_loss >= scores["first day"].log_loss:
        return None
    return fit(examples).replace(quality=quality_of(scores["trained"], len(examples), evaluation.held_out_by))
