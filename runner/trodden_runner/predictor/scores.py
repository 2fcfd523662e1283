"""Scores a predictor's risks against what really happened."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import fmean
from typing import NamedTuple

from trodden_runner.predictor.model import ASK_FROM

BINS = 10
LEAST_CHANCE = 1e-6


class Case(NamedTuple):
    episode: str
    risk: float
    needed: bool

    @property
    def asked(self) -> bool:
        return self.risk >= ASK_FROM


class Bin(NamedTuple):
    risk: float  # the mean risk
    needed: float  # the share of steps that needed a person
    steps: int


@dataclass(frozen=True)
class Scores:
    caught: int
    missed: int
    false_alarms: int
    rightly_quiet: int
    accuracy: float
    precision: float
    recall: float
    f1: float
    asked: float
    auc: float
    log_loss: float
    calibration_error: float
    timing: float


def roc(cases: Sequence[Case]) -> list[tuple[float, float]]:
    """Returns the ROC curve: the false and true positive rates as the threshold is lowered."""
    needed, caught, alarms, points = sum(one.needed for one in cases), 0, 0, [(0.0, 0.0)]
    for _, equals in groupby(sorted(cases, key=lambda one: -one.risk), lambda one: one.risk):
        labels = [one.needed for one in equals]
        caught, alarms = caught + sum(labels), alarms + labels.count(False)
        points.append((alarms / max(len(cases) - needed, 1), caught / max(needed, 1)))
    return points


def calibration(cases: Sequence[Case]) -> list[Bin]:
    ranked = sorted(cases, key=lambda one: one.risk)
    bins = (list(alike) for _, alike in groupby(ranked, lambda one: min(int(one.risk * BINS), BINS - 1)))
    return [Bin(fmean(one.risk for one in alike), fmean(one.needed for one in alike), len(alike)) for alike in bins]


def timing(cases: Sequence[Case]) -> float:
    """Scores when the predictor asks, averaged over the episodes that needed a person. An episode scores 1 for asking
    at the first step that needed one, minus (distance / episode length)² for each earlier question, and at least 0."""
    scores = []
    for steps in (list(steps) for _, steps in groupby(cases, lambda one: one.episode)):
        if (first := next((n for n, one in enumerate(steps) if one.needed), None)) is not None:
            penalty = sum(((first - n) / len(steps)) ** 2 for n in range(first) if steps[n].asked)
            scores.append(max(steps[first].asked - penalty, 0))
    return fmean(scores) if scores else 0


def score(cases: Sequence[Case]) -> Scores:
    """Computes all scores. The cases must include both labels, and each episode's must be adjacent and in order."""
    counts = Counter((one.needed, one.asked) for one in cases)
    caught, missed, alarms, quiet = counts[True, True], counts[True, False], counts[False, True], counts[False, False]
    return Scores(
        caught,
        missed,
        alarms,
        quiet,
        accuracy=(caught + quiet) / len(cases),
        precision=caught / max(caught + alarms, 1),
        recall=caught / max(caught + missed, 1),
        f1=2 * caught / max(2 * caught + alarms + missed, 1),
        asked=(caught + alarms) / len(cases),
        auc=min(sum((x2 - x1) * (y1 + y2) / 2 for (x1, y1), (x2, y2) in pairwise(roc(cases))), 1),
        log_loss=-fmean(math.log(max(one.risk if one.needed else 1 - one.risk, LEAST_CHANCE)) for one in cases),
        calibration_error=sum(abs(one.risk - one.needed) * one.steps for one in calibration(cases)) / len(cases),
        timing=timing(cases),
    )
