"""Cuts a range of steps out of a version, and joins versions end to end."""

from collections.abc import Mapping
from typing import Any

from trodden_taskgraph.editing import edits
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.format.version import Outcome, StepNode, Version, names_needed


def _slots_in(document: Any) -> set[str]:
    if isinstance(document, dict):
        return {*document.get("slots", ()), document.get("slot", "main")}.union(*map(_slots_in, document.values()))
    return set().union(*map(_slots_in, document)) if isinstance(document, list) else set()


def _reslotted(document: Any, slots: Mapping[str, str]) -> Any:
    if isinstance(document, list):
        return [_reslotted(item, slots) for item in document]
    if not isinstance(document, dict):
        return document
    changed = {key: _reslotted(item, slots) for key, item in document.items()}
    changed |= {"slot": slots.get(document["slot"], "main")} if "slot" in document else {}
    return changed | ({"slots": [slots[slot] for slot in document["slots"]]} if "slots" in document else {})


def with_body(version: Version, body: tuple[StepNode, ...], outcome: Outcome) -> Version:
    """Returns the version with these steps, and only the parameters and origins that they need."""
    used = set().union(*map(names_needed, body))
    parameters = tuple(one for one in version.parameters if one.name in used)
    slots = _slots_in([one.data() for one in (*body, *parameters)])
    site = {slot: origin for slot, origin in version.site.items() if slot in slots}
    safe_writes = tuple(one for one in version.safe_writes if one.slot in slots)
    version = version.replace(parent=None, body=body, parameters=parameters, outcome=outcome)
    return edits.checked(version.replace(site=site, safe_writes=safe_writes))


def stretch(version: Version, steps: range) -> Version:
    """Returns a version of only these steps. It keeps the sign of success if it has the step that showed it."""
    outcome = version.outcome if version.outcome_index in steps else Outcome()
    return with_body(version, version.body[steps.start : steps.stop], outcome)


def on_site(version: Version, origins: Mapping[str, str]) -> Version:
    """Moves a version to the given origin slots, adding slots for the origins that only this version has."""
    site = Site(dict(origins))
    slots = {slot: "main" if slot == "main" else site.admit(origin) for slot, origin in version.site.items()}
    return Version.model_validate(_reslotted(version.data(), slots) | {"site": site.origins})


def joined(first: Version, second: Version) -> Version:
    """Joins two versions for the same main site. Parameters of the same name become one."""
    second = on_site(second, first.site)
    parameters = {one.name: one for one in first.parameters}
    for one in second.parameters:
        earlier = parameters.get(one.name, one)
        parameters[one.name] = earlier.replace(slots=tuple(sorted({*earlier.slots, *one.slots})))
    body = (*first.body, *second.body)
    requests = (node.step.request for node in body if node.step.effect == "commit")
    commits = {request.replace(fields=(), carries=()) for request in requests if request}
    safe_writes = tuple(one for one in dict.fromkeys((*first.safe_writes, *second.safe_writes)) if one not in commits)
    whole = first.replace(site=second.site, parameters=tuple(parameters.values()), safe_writes=safe_writes, body=body)
    return edits.checked(
        whole.replace(outcome=first.outcome if whole.outcome_index < len(first.body) else second.outcome)
    )
