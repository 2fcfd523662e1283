"""Anonymizes a publication, a run's report or a remark for sending. If a check fails, less is sent, never more."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from trodden_anonymizer.gate.allow_list import AllowList
from trodden_anonymizer.gate.cleared import Cleared, _seal
from trodden_anonymizer.gate.repairs import shared_repair, without_typed
from trodden_anonymizer.redactor import Redactor
from trodden_taskgraph import limits, signs
from trodden_taskgraph.api.crowd import Proposal, Proposals, RunReport
from trodden_taskgraph.api.predictor import SharedExample, SharedExamples
from trodden_taskgraph.api.tasks import Flag, Publication
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.base import strings_in
from trodden_taskgraph.format.taskfile import FORMAT
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.sharing import crowd
from trodden_taskgraph.sharing.inspection import inconsistency
from trodden_taskgraph.store.library.links import Names

# The detectors take seconds to load, and most reports have no use for them.
if TYPE_CHECKING:
    from trodden_anonymizer.gate.known import Known
    from trodden_anonymizer.gate.tasks import Anonymizer

FinalCheck = Callable[[object], str | None]


@dataclass(frozen=True)
class Prepared:
    """A publication, and what stays on this machine about it."""

    publication: Cleared[Publication]
    names: Names
    removals: dict[str, str]
    doubts_name: bool  # a word in the task's name may be a person's name; the user decides


def _final_check(anonymizer: "Anonymizer") -> FinalCheck:
    """Returns a function that finds a private value in any string of a document, whatever field it is in."""
    from trodden_anonymizer.gate.known import is_common

    redactor, kept = Redactor(), {phrase.casefold() for phrase in anonymizer.known.keep}
    telling = (one for one in anonymizer.values if (len(one.split()) > 1 or not is_common(one)) and not one.isdigit())
    values = [one for one in telling if one.casefold() not in kept]
    redactor.add_all({one: one for one in (*values, *anonymizer.known.remove)})
    body = anonymizer.version.body
    on_hub = {node.step.action.task for node in body if node.step.action.do == "call"}  # the hub has named these

    def leftover(document: object) -> str | None:
        texts = (text for text in strings_in(document) if text not in on_hub)
        return min((one for text in texts for one in redactor.found_in(text)), default=None)

    return leftover


def _own_repairs(anonymizer: "Anonymizer", shared: Version, leftover: FinalCheck) -> tuple[Proposal, ...]:
    made = (
        Proposal(step=index + 1, variant=anonymizer.repair(index, variant))
        for index, variant in crowd.own_repairs(anonymizer.version)[: limits.REPAIRS_PER_REPORT]
    )
    return tuple(one for one in made if crowd.fits(shared.body[one.step - 1], one.variant) and not leftover(one))


def clear_publication(version: Version, known: "Known", *, name: str, description: str, **audience: Any) -> Prepared:
    from trodden_anonymizer.gate.tasks import Anonymizer

    anonymizer = Anonymizer.for_publishing(version, known)
    leftover = _final_check(anonymizer)
    if left := leftover(name):
        raise BadInput(f"The task's name holds '{left}', a value of yours. Publish it under another with --as.")
    if left := leftover(version.site):
        raise BadInput(
            f"The site's address holds '{left}', a value of yours. Publish it for another address with --site, "
            "or let that through with --keep."
        )
    shared = anonymizer.shared()
    left, problem = leftover(shared), inconsistency(shared)
    if left or problem:
        why = f"'{left}' could not be taken out of it" if left else f"once anonymized, {problem}"
        raise BadInput(f"The task cannot be shared: {why}. Teach it again with that as a --param, or use --keep.")
    description = anonymizer.texts.scrubber.scrub(description)
    if len(description) > limits.DESCRIPTION_CHARACTERS:  # a gap can be longer than the name that it replaces
        raise BadInput(f"A description can have {limits.DESCRIPTION_CHARACTERS:,} characters. Shorten it.")
    publication = Publication(
        format=FORMAT,
        name=name,
        description=description,
        version=shared,
        repairs=_own_repairs(anonymizer, shared, leftover),
        **audience,
    )
    doubted = any(one.kind == "PERSON" for one in anonymizer.texts.find(re.sub(r"[-_.]+", " ", name)))
    return Prepared(_seal(publication), anonymizer.names, anonymizer.texts.removals, doubted)


def impersonal(texts: Sequence[str], allowed: AllowList, known: "Known") -> list[str]:
    """Returns those of a repair's texts in which nothing was typed and the detectors find nothing."""
    typed = [*known.values.values(), *known.elsewhere]
    if not (texts := without_typed(texts, allowed, typed)):
        return []
    from trodden_anonymizer.gate.texts import Texts

    detectors = Texts(known.values.values(), known.remove, known.keep, {}, frozenset())
    return [one for one in texts if one == (detectors.address if one.startswith("/") else detectors.label)(one)]


def _cut_down(repairs: Sequence[Proposal], allowed: AllowList, names: Names) -> tuple[Proposal, ...]:
    return tuple(one.replace(variant=shared_repair(one.variant, allowed, names)) for one in repairs)


def clear_report(report: RunReport, allowed: AllowList, names: Names) -> Cleared[RunReport]:
    """Cuts down a report's repairs, which are its only data from a page."""
    return _seal(report.replace(repairs=_cut_down(report.repairs, allowed, names)))


def cleared_before(document: dict[str, Any]) -> Cleared[RunReport]:
    """Restores a report from the outbox, which stores only reports that were cleared.

    A repair that has more than a hint was stored under laxer rules, and stays.
    """
    report = RunReport.model_validate(document)
    return _seal(report.replace(repairs=tuple(one for one in report.repairs if not one.variant.tree.data())))


def clear_reviewed(repairs: Proposals, allowed: AllowList, names: Names) -> Cleared[Proposals]:
    """For repairs whose texts the user has read, and `allowed` therefore has."""
    return _seal(repairs.replace(repairs=_cut_down(repairs.repairs, allowed, names)))


def clear_flag(flag: Flag, known: "Known") -> Cleared[Flag]:
    from trodden_anonymizer.gate.known import is_common
    from trodden_anonymizer.scrubber import Scrubber

    values = [value for value in known.elsewhere if not is_common(value)]
    return _seal(flag.replace(remark=Scrubber(values, known.remove, known.keep).scrub(flag.remark)))


def clear_examples(examples: Sequence[SharedExample]) -> list[Cleared[SharedExamples]]:
    """Keeps only known signs, rounded to one decimal, and in an order that reveals nothing of any run."""
    coarse = [
        one.replace(signs=signs.known({name: round(size, 1) for name, size in one.signs.items()}))
        for one in sorted(examples, key=lambda one: one.id)
    ]
    starts = range(0, len(coarse), size := limits.EXAMPLES_PER_BATCH)
    return [_seal(SharedExamples(examples=tuple(coarse[start : start + size]))) for start in starts]
