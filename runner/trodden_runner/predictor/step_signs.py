"""Computes the signs (the predictor's features) that come from a step's page and from its past runs."""

from collections.abc import Mapping

from trodden_runner.predictor.model import Predictor
from trodden_taskgraph.contract.stored import contract_of, is_complete
from trodden_taskgraph.format.actions import INPUTS
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.match.query import CONTROLS, FIELDS
from trodden_taskgraph.match.vetoes import SIDE_REGIONS
from trodden_taskgraph.signs import Signs
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.store.library.experience import Record

MOST_LINES = 20


def of_page(page: Snapshot, target: LiveElement | None) -> Signs:
    signs: Signs = {"alert": any(note.tone in ("error", "alert") for note in page.notes)}
    if target is None:
        return signs
    shown = [one for one in page.elements if one.shown and one.ref != target.ref]
    fields = (one for one in shown if one.role in FIELDS and one.shares_form(target) and not one.disabled)
    return signs | {
        "submits": target.submits,
        "form-invalid": target.submits and any(one.invalid for one in fields),
        "twins": any((one.role, one.title) == (target.role, target.title) for one in shown),
        "unnamed": not target.title,
        "sidelines": target.region in SIDE_REGIONS,
    }


def page_lines(page: Snapshot, target: LiveElement | None) -> list[str]:
    """Returns the page as an indented tree: its notices, then its controls by region, the target's form first.

    The values of fields are left out."""
    controls = [one for one in page.elements if one.shown and one.role in CONTROLS]
    controls.sort(key=lambda one: not (target and one.shares_form(target)))
    parts = {"notices": [note.text for note in page.notes if note.tone][:3]}
    for one in controls[:MOST_LINES]:
        part = "its form" if target and one.shares_form(target) else one.region or "elsewhere"
        parts.setdefault(part, []).append(describe_element(one))
    lines = [page.heading or "page"]
    for part, leaves in parts.items():
        lines += [f" {part}", *(f"  {' '.join(leaf.split())}" for leaf in leaves)] if leaves else []
    return lines


def of_stored(version: Version, index: int, record: Record) -> Signs:
    """Returns the signs of a stored step that are known before the site is opened."""
    node = version.body[index]
    step, contract = node.step, contract_of(node)
    is_unread = not (is_complete(contract) and contract.required) or any(one.opaque for one in contract.required)
    return {
        "request-changed": sum(map(is_complete, node.contracts)) > 1,
        "request-unchecked": step.effect == "commit" and is_unread,
        "commits": step.effect == "commit",
        "enters": isinstance(step.action, INPUTS),
        "navigates": step.target is None,
        "late": index / max(len(version.body) - 1, 1),
        "untried": not record.tries,
        "failure-rate": record.failures / (record.tries + 1),
        "failed-last": record.failed_last,
    }


def step_risks(predictor: Predictor, version: Version, records: Mapping[str, Record]) -> list[float]:
    """Returns each step's risk, assuming that its page has not changed."""
    known = (records.get(node.step.digest(), Record()) for node in version.body)
    return [predictor.risk(of_stored(version, index, record)) for index, record in enumerate(known)]
