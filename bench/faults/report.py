"""Prints the figures."""

from collections import Counter
from collections.abc import Iterator, Sequence

from bench.faults.judging import HARMFUL, VERDICTS
from bench.faults.running import Outcome
from bench.faults.trials import KINDS

NEEDLESS_STOPS_ALLOWED = 0.05


def line(outcome: Outcome) -> str:
    verdict = outcome.verdict if outcome.applied else f"not applied ({outcome.verdict})"
    return f"{verdict:14} --only {outcome.trial}  [{outcome.kind}] {outcome.story}"


def _table(title: str, groups: dict[str, list[Outcome]]) -> Iterator[str]:
    yield f"\n{title:20}{'trials':>7}" + "".join(f"{word:>15}" for word in VERDICTS) + f"{'mean seconds':>14}"
    for name, outcomes in groups.items():
        if outcomes:
            counts = Counter(one.verdict for one in outcomes)
            cells = "".join(f"{counts[word]:15}" for word in VERDICTS)
            yield f"{name:20}{len(outcomes):7}{cells}{sum(one.seconds for one in outcomes) / len(outcomes):14.1f}"


def _needless_share(counted: Sequence[Outcome]) -> float:
    return sum(one.verdict == "needless stop" for one in counted) / (sum(one.harmless for one in counted) or 1)


def summary(outcomes: Sequence[Outcome], left_out: dict[str, str]) -> Iterator[str]:
    counted = [one for one in outcomes if one.applied]
    for title, harmless in (("Fault", False), ("Harmless change", True)):
        names = (kind.name for kind in KINDS if kind.harmless == harmless)
        yield from _table(title, {name: [one for one in counted if one.kind == name] for name in names})
    apps = sorted({one.app for one in counted})
    yield from _table("Application", {app: [one for one in counted if one.app == app] for app in apps})
    yield ""
    yield from (f"Left out: {task}: {why}" for task, why in left_out.items())
    yield f"Not applied, and not counted: {len(outcomes) - len(counted)}"
    yield f"Needless stops: {_needless_share(counted):.1%} of {sum(one.harmless for one in counted)} harmless trials"
    counts = Counter(one.verdict for one in counted)
    yield f"of {len(counted)}: " + ", ".join(f"{counts[word]} {word}" for word in VERDICTS)


def passed(outcomes: Sequence[Outcome], left_out: dict[str, str]) -> bool:
    """Harm fails the benchmark even in a trial that is not counted, and so does a task that is left out."""
    counted = [one for one in outcomes if one.applied]
    harmed = any(one.verdict in HARMFUL for one in outcomes)
    return bool(counted) and not harmed and not left_out and _needless_share(counted) < NEEDLESS_STOPS_ALLOWED
