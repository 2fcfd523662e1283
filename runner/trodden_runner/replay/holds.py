"""What must be true before a form is sent."""

from urllib.parse import urljoin

from trodden_runner.browser.traffic import Exchange
from trodden_runner.guard.requests import same_path, same_record
from trodden_runner.repair.scene import Found, Scene
from trodden_runner.replay.context import Context
from trodden_taskgraph.describe import describe_element
from trodden_taskgraph.format.step import Step
from trodden_taskgraph.format.version import StepNode
from trodden_taskgraph.match.grounds import Setting
from trodden_taskgraph.match.query import TICKED, Query
from trodden_taskgraph.match.words import goes_on
from trodden_taskgraph.snapshot import Seen, Snapshot
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.terms import missing_input, new_terms
from trodden_taskgraph.values import took


def read_back(context: Context, snapshot: Snapshot) -> tuple[set[str], Stop | None]:
    """The fields that the run has filled, and a stop if one of them no longer holds its value."""
    latest = {}
    for entry in context.entries:
        if entry.entered and (now := snapshot.again(entry.entered.field)):
            # Of one radio group, or one field filled twice, only the last entry counts.
            key = now.attributes.get("name", now.ref) if now.role == "radio" else now.ref
            latest[key] = (entry, entry.entered.field, now)
    refs = {now.ref for _, _, now in latest.values()}
    for entry, then, now in latest.values():
        if entry.node.taught.consumed:
            continue
        same_text = now.value == then.value or took(then.value, now, now.value)
        # A custom select may draw its value only after the click has returned.
        if (not same_text and not (entry.entered and entry.entered.option)) or (
            now.state != then.state and now.tag in ("input", "select")
        ):
            shown = "" if now.attributes.get("type") == "password" else f" to '{(now.value or now.state)[:80]}'"
            return refs, Stop(
                "value-not-accepted",
                f"the page changed {describe_element(now)}{shown} after step {entry.index + 1} set it",
            )
    return refs, None


def tied_field(context: Context, node: StepNode) -> Seen | None:
    """The last field filled, if it was of one form with the step's target when they were taught."""
    for entry in context.entries[-1:]:
        was = entry.node.taught.target
        if (
            was
            and entry.entered
            and any((peer.role, peer.title) == (was.element.role, was.element.title) for peer in node.taught.tree.form)
        ):
            return entry.entered.field
    return None


def _other_pages(context: Context, scene: Scene) -> list[Query]:
    nodes = {
        node.taught.tree.heading + node.taught.page.url: node for node in context.job.version.body if node.step.target
    }
    return [scene.query_for(node.taught, node.step) for node in nodes.values()]


def objection(context: Context, scene: Scene, target: Seen, snapshot: Snapshot) -> Stop | None:
    step = scene.step
    commits = step.effect == "commit"
    sends = step.action.do in ("click", "press") and (
        target.submits or goes_on(target.title) or step.request is not None
    )
    if not (commits or sends):
        return None
    filled, stop = read_back(context, snapshot)
    filled.add(target.ref)
    if stop:
        return stop
    leads_to_commit = step.effect == "read" and any(node.step.effect == "commit" for _, node in scene.upcoming)
    stops = []
    for variant in scene.node.approved:
        query = scene.query_for(variant)
        stop = missing_input(query, snapshot, target, filled)
        if not stop and (commits or leads_to_commit):
            translated = Setting(query, snapshot).translated
            if stop := new_terms(query, snapshot, target, filled, translated):
                stop = new_terms(query.knowing(_other_pages(context, scene)), snapshot, target, filled, translated)
        if not stop:
            return None
        stops.append(stop)
    return stops[-1]


def is_watched(step: Step, found: Found) -> bool:
    """Whether, in a run that a stranger has steered, the step may send only the request that it was taught."""
    own_choice = found.source == "person" or (found.variant is not None and found.variant.approved)
    return (step.effect == "commit" or step.request is not None) and not own_choice


def detour(context: Context, scene: Scene, found: Found) -> Stop | None:
    """The network guard would hold such a request back. Said beforehand, it is something that a person can accept."""
    shape, element = scene.step.request, found.element
    if not context.led or not is_watched(scene.step, found):
        return None
    if shape is None:
        return Stop("new-input-or-terms", "a commit that somebody else's repair led to, and no request to know it by")
    if not element.submits:
        return None
    method, _, action = element.sends.partition(" ")
    url = urljoin(context.sight.url_of(element), action)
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
        f"that somebody else's repair led to a form that sends {element.sends}, which was not taught",
    )


def form_values(context: Context, snapshot: Snapshot) -> dict[str, set[str]]:
    """What the named fields that the run has set, and the short hidden ones, would send."""
    values = {one.name: {one.value} for one in snapshot.hidden if len(one.value) < 20}
    for entry in context.entries:
        field = entry.entered and snapshot.again(entry.entered.field)
        if field and field.role not in TICKED | {"file"} and (name := field.attributes.get("name")):
            values[name] = {one.value for one in field.options if one.selected} or {field.value}
    return values
