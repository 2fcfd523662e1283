"""What the step in hand may send. A run that a stranger's word has steered is held closer to what was taught."""

from urllib.parse import urljoin

from trodden_runner.browser.traffic import Exchange
from trodden_runner.repair.scene import Found, Scene
from trodden_runner.replay.context import Context, Way
from trodden_runner.traffic.guard import Permit
from trodden_runner.traffic.requests import same_path, same_record
from trodden_taskgraph.format.actions import Fill
from trodden_taskgraph.format.step import Step
from trodden_taskgraph.match.query import TICKED
from trodden_taskgraph.snapshot import Snapshot
from trodden_taskgraph.stops import Stop


def _is_watched(step: Step, found: Found) -> bool:
    """Whether, in a run that a stranger has steered, the step may send only the request that it was taught."""
    own_choice = found.source == "person" or (found.variant is not None and found.variant.approved)
    return (step.effect == "commit" or step.request is not None) and not own_choice


def detour(context: Context, scene: Scene, found: Found) -> Stop | None:
    """The network guard would hold such a request back. Said beforehand, it is something that a person can accept."""
    shape, element = scene.step.request, found.element
    if not context.led or not _is_watched(scene.step, found):
        return None
    if shape is None:
        return Stop(
            "new-input-or-terms",
            "a commit that an unproved repair led to, and no request to know it by",
        )
    if not element.submits:
        return None
    method, _, action = element.sends.partition(" ")
    url = urljoin(context.reader.url_of(element), action)
    # A script may send a form somewhere other than its markup says; then only the guard can tell.
    scripted = (
        not same_path(shape.path, scene.node.taught.target.element.sends.partition(" ")[2])
        if scene.node.taught.target
        else True
    )
    same = context.guard.fits(Exchange(method, url, "Document"), shape)
    if scripted or (same and (context.picked or same_record(shape, url, context.values))):
        return None
    return Stop(
        "new-input-or-terms",
        f"that an unproved repair led to a form that sends {element.sends}, which was not taught",
    )


def _form_values(context: Context, snapshot: Snapshot) -> dict[str, set[str]]:
    """What the named fields that the run has set, and the short hidden ones, would send."""
    values = {one.name: {one.value} for one in snapshot.hidden if len(one.value) < 20}
    for entry in context.entries:
        field = entry.entered and snapshot.again(entry.entered.field)
        if field and field.role not in TICKED | {"file"} and (name := field.attributes.get("name")):
            values[name] = {one.value for one in field.options if one.selected} or {field.value}
    return values


def permit_for(context: Context, way: Way, scene: Scene | None) -> Permit:
    found, step = way.found, way.node.step
    typed = {
        entry.node.step.action.value: entry.entered.field.value
        for entry in context.entries
        if isinstance(entry.node.step.action, Fill)
        and entry.entered
        and entry.entered.field.tag != "select"
        and not entry.entered.option
    }
    doubted = any(one and one.on_their_word for one in (found, *(entry.found for entry in context.entries)))
    return Permit(
        step,
        wary=found is not None and found.variant is not way.node.taught and found.source != "person",
        on_probation=found is not None and (found.on_probation or (context.led and _is_watched(step, found))),
        exact=_form_values(context, scene.snapshot) if scene and doubted else None,
        stays=(way.hint is not None or way.source == "model") and step.request is None,
        topic=scene.query.context if scene else frozenset(),
        typed=typed,
    )
