"""What must be true before a form is sent."""

from trodden_runner.repair.scene import Scene
from trodden_runner.replay import forks
from trodden_runner.replay.context import Context
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.format.version import StepNode
from trodden_taskgraph.match.grounds import MatchContext
from trodden_taskgraph.match.query import Query
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.page.form_changes import missing_input, unapproved_change
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text.words import means_continue
from trodden_taskgraph.values.fields import holds_value


def read_back(context: Context, snapshot: Snapshot) -> tuple[set[str], Stop | None]:
    """The fields that the run has filled, and a stop if one of them no longer holds its value."""
    latest = {}
    for entry in context.entries:
        if entry.entered and (now := snapshot.again(entry.entered.field)):
            # Of one radio group, or one field filled twice, only the last entry counts.
            key = now.attributes.get("name", now.ref) if now.role == "radio" else now.ref
            latest[key] = (entry, entry.entered.field, now)
    refs = {now.ref for _, _, now in latest.values()}
    refs |= {one.ref for entry in context.entries if entry.entered for one in entry.entered.others}
    drawn = [(now, entry.entered.option) for entry, _, now in latest.values() if entry.entered and entry.entered.option]
    refs |= {
        one.ref for one in snapshot.elements for field, option in drawn
        if field.may_stand_in_for(one) and folded(one.state) == folded(option.element.name)
    }  # fmt: skip
    for entry, then, now in latest.values():
        if entry.node.taught.consumed:
            continue
        same_text = now.value == then.value or holds_value(then.value, now, now.value)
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


def tied_field(context: Context, node: StepNode) -> LiveElement | None:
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


def objection(context: Context, scene: Scene, target: LiveElement, snapshot: Snapshot) -> Stop | None:
    step = scene.step
    commits = step.effect == "commit"
    sends = step.action.do in ("click", "press") and (
        target.submits or means_continue(target.title) or step.request is not None
    )
    if not (commits or sends):
        return None
    filled, stop = read_back(context, snapshot)
    filled.add(target.ref)
    if stop := stop or forks.opened(context, scene, target, filled):
        return stop
    leads_to_commit = step.effect == "read" and any(node.step.effect == "commit" for _, node in scene.upcoming)
    stops = []
    for variant in scene.node.approved:
        query = scene.query_for(variant)
        stop = missing_input(query, snapshot, target, filled)
        if not stop and (commits or leads_to_commit):
            how = MatchContext(query, snapshot).translated, context.job.any_text
            if stop := unapproved_change(query, snapshot, target, filled, *how):
                stop = unapproved_change(query.knowing(_other_pages(context, scene)), snapshot, target, filled, *how)
        if not stop:
            return None
        stops.append(stop)
    return stops[-1]
