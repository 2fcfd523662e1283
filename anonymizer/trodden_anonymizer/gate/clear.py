"""Anonymizes a publication, a run's report or a remark for sending. If a check fails, less is sent, never more."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from trodden_anonymizer.gate.cleared import Cleared, _seal
from trodden_anonymizer.redactor import Redactor
from trodden_taskgraph import limits, signs
from trodden_taskgraph.api.crowd import Proposal, RunReport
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

log = logging.getLogger("trodden.anonymizer")


@dataclass(frozen=True)
class Prepared:
    """A publication, and what stays on this machine about it."""

    publication: Cleared[Publication]
    names: Names
    removals: dict[str, str]
    doubts_name: bool  # a word in the task's name may be a person's name; the user decides


def _leftover(anonymizer: "Anonymizer", value: object) -> str | None:
    """Returns a private value that is still in any string, whatever field it is in. This is the final check."""
    from trodden_anonymizer.gate.known import is_common

    redactor, kept = Redactor(), {phrase.casefold() for phrase in anonymizer.known.keep}
    uncommon = (one for one in anonymizer.values if not is_common(one) and not one.isdigit())
    values = [one for one in uncommon if one.casefold() not in kept and not anonymizer.is_a_plain_option(one)]
    redactor.add_all({one: one for one in (*values, *anonymizer.known.remove)})
    return min((one for text in strings_in(value) for one in redactor.found_in(text)), default=None)


def _proposals(anonymizer: "Anonymizer", raw: Sequence[Proposal]) -> tuple[Proposal, ...]:
    raw = raw[: limits.REPAIRS_PER_REPORT]
    clean = (one.replace(variant=anonymizer.repair(one.step - 1, one.variant)) for one in raw)
    return tuple(one for one in clean if not _leftover(anonymizer, one.variant))


def clear_publication(version: Version, known: "Known", *, name: str, description: str, **audience: Any) -> Prepared:
    from trodden_anonymizer.gate.tasks import Anonymizer

    if any(node.step.action.do == "call" for node in version.body):
        raise BadInput("A task that calls others cannot be shared. Publish those that it calls, one by one.")
    anonymizer = Anonymizer.for_publishing(version, known)
    if left := _leftover(anonymizer, name):
        raise BadInput(f"The task's name holds '{left}', a value of yours. Publish it under another with --as.")
    if left := _leftover(anonymizer, version.site):
        raise BadInput(
            f"The site's address holds '{left}', a value of yours. Publish it for another address with --site, "
            "or let that through with --keep."
        )
    shared = anonymizer.shared()
    left, problem = _leftover(anonymizer, shared), inconsistency(shared)
    if left or problem:
        why = f"'{left}' could not be taken out of it" if left else f"once anonymized, {problem}"
        raise BadInput(f"The task cannot be shared: {why}. Teach it again with that as a --param, or use --keep.")
    repairs = [
        Proposal(step=number, variant=variant)
        for number, node in enumerate(version.body, 1)
        for variant in node.variants[1:]
        if crowd.differs_from_taught(node, variant) and not variant.provisional
    ]
    publication = Publication(
        format=FORMAT,
        name=name,
        description=anonymizer.texts.scrubber.scrub(description),
        version=shared,
        repairs=tuple(
            one for one in _proposals(anonymizer, repairs) if crowd.fits(shared.body[one.step - 1], one.variant)
        ),
        **audience,
    )
    doubted = any(one.kind == "PERSON" for one in anonymizer.texts.find(re.sub(r"[-_.]+", " ", name)))
    return Prepared(_seal(publication), anonymizer.names, anonymizer.texts.removals, doubted)


def clear_report(report: RunReport, version: Version, known: "Known", names: Names) -> Cleared[RunReport]:
    """Anonymizes a report's repairs, which are its only data from a page."""
    if not report.repairs:
        return _seal(report)
    try:
        from trodden_anonymizer.gate.tasks import Anonymizer

        repairs = _proposals(Anonymizer(version, known, names), report.repairs)
    except Exception as error:  # whatever failed, the run has succeeded, and its repairs must stay here
        log.warning("The repairs could not be anonymized, so they are not shared (%s).", type(error).__name__)
        repairs = ()
    return _seal(report.replace(repairs=repairs))


def cleared_before(document: dict[str, Any]) -> Cleared[RunReport]:
    """Restores a report from the outbox, which stores only reports that were cleared."""
    return _seal(RunReport.model_validate(document))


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
