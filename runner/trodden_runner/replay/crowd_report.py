"""What a run has to tell the crowd, before it is anonymized."""

from collections.abc import Sequence
from typing import Any

from trodden_runner.replay.context import Way
from trodden_runner.replay.loop import Report, kept_mends
from trodden_taskgraph import limits
from trodden_taskgraph.api.crowd import Proposal, StepResult
from trodden_taskgraph.format.step import Variant
from trodden_taskgraph.sharing import crowd
from trodden_taskgraph.stops import Kind, Stop


def _kind(stop: Stop) -> Kind:
    """A value that names no row is this user's mistake, and says nothing about the site."""
    return "value-not-accepted" if stop.about_values else stop.kind


def _result(way: Way, report: Report) -> StepResult:
    if report.stop and way.index == report.stopped_at:
        return "stopped"
    if not way.ended:
        return "unseen"
    mended = any(mend.index == way.index for mend in report.mends)
    return "adapted" if mended or way.adapted else "followed"


def _failed(ways: Sequence[Way], report: Report) -> list[str]:
    """The hints that led nowhere, or straight to the stop."""
    blamed = ways[max(report.stopped_at - 1, 0) : report.stopped_at + 1] if report.stop else ()
    ids = [*(one for way in ways for one in way.astray), *(way.hint.id for way in blamed if way.hint)]
    return list(dict.fromkeys(ids))[: limits.REPAIRS_PER_REPORT]


def _followed(way: Way, variant: Variant) -> str | None:
    """A hint that needed more moves than it had was not proved; this run's way is a repair of its own."""
    enough = way.hint and len(crowd.lead(variant).moves) <= len(way.hint.variant.moves)
    return way.hint.id if way.hint and enough else None


def seen_by(ways: Sequence[Way], report: Report) -> dict[str, Any]:
    """The fields of a `RunReport`."""
    proposals = [
        Proposal(step=way.index + 1, variant=mend.variant, follows=_followed(way, mend.variant))
        for mend in (kept_mends(ways, report) if not report.stop else ())
        if crowd.is_news((way := ways[mend.index]).node, mend.variant)
    ]
    return {
        "steps": [_result(way, report) for way in ways],
        "stop": report.stop and _kind(report.stop),
        "repairs": proposals[: limits.REPAIRS_PER_REPORT],
        "failed": _failed(ways, report),
    }
