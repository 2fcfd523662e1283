"""An answer that nobody taught may open a branch that nobody taught. That is for a person, and it is not drift."""

from dataclasses import dataclass

from trodden_runner.repair.scene import Scene
from trodden_runner.replay.context import Context, Way
from trodden_taskgraph.format.actions import Choose, Tick
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.blocks import If
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.match.groups import form_mates
from trodden_taskgraph.match.query import FIELDS
from trodden_taskgraph.match.relocate import Miss
from trodden_taskgraph.page.diff import namesakes
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.stops import LOST, Stop
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import steady
from trodden_taskgraph.values.conditions import same_answer

FEW_OPTIONS = 4  # more is a list of things, such as countries, and seldom a parting of ways


@dataclass(frozen=True)
class Fork:
    way: Way
    name: str
    answer: str
    before: Snapshot
    pruned: bool  # outside a form, that look has left other fields out

    def stop(self, found: str) -> Stop:
        return Stop("untaught-branch", f"that with '{self.answer[:80]}' for {{{self.name}}}, {found}")


def note(context: Context, way: Way, scene: Scene) -> None:
    """To be called once a step has entered its value."""
    action, job = way.node.step.action, context.job
    for name in sorted(names_in(action) & context.values.keys()) if isinstance(action, Choose | Tick) else ():
        blocks = (one for node in job.version.body for one in node.within if isinstance(one, If))
        named = [other for one in blocks if template.sole_name(one.value) == name for other in one.others]
        taught = [*(template.render(one, {}) for one in named), *([job.taught[name]] if name in job.taught else [])]
        if not any(same_answer(context.values[name], one) for one in taught):
            context.forks.append(Fork(way, name, context.values[name], scene.snapshot, scene.pruned))


def _shown(snapshot: Snapshot, field: LiveElement) -> bool:
    before = snapshot.again(field)
    return before is not None and before.shown


def opened(context: Context, scene: Scene, target: LiveElement, filled: set[str]) -> Stop | None:
    """A field that came with such an answer, and that no step fills."""
    forks = [one for one in context.forks if one.before.document == target.document]
    if not forks:
        return None
    peers = (one for variant in scene.node.approved for one in variant.tree.form if one.box[2])
    known = {one.attributes.get("name") or one.title for one in peers}
    mates = form_mates(scene.snapshot, target)
    known |= {one.attributes.get("name") or one.title for one in mates if one.ref in filled}
    for field in (one for one in mates if one.role in FIELDS and one.shown and not one.disabled and not one.readonly):
        fork = next((one for one in reversed(forks) if not _shown(one.before, field)), None)
        if fork and (field.attributes.get("name") or field.title) not in known and (field.group or not fork.pruned):
            return fork.stop(f"the form also has {describe_element(field)}, which no step fills")
    return None


def closed(context: Context, way: Way, scene: Scene) -> Stop | None:
    """The step's target came with the taught answer, or went with this one."""
    for fork in reversed(context.forks):
        if fork.before.document != scene.snapshot.document or way.node.step.optional:
            continue
        came = fork.way.node.taught.reveals and way.index == fork.way.index + 1
        went = any(one.shown for one in namesakes(scene.query, fork.before.elements))
        if (came or went) and isinstance(scene.match(), Miss):
            return fork.stop(f"the page has no {describe_element(scene.query.element)}")
    return None


def explain(context: Context, scene: Scene, stop: Stop) -> Stop:
    """A step is lost on another page than the taught one, straight after a question with few answers."""
    if stop.kind not in LOST or steady(scene.snapshot.heading) == steady(scene.query.tree.heading):
        return stop
    for fork in reversed(context.forks):
        between = context.job.version.body[fork.way.index + 1 : context.job.version.body.index(scene.node)]
        pages = sum(node.step.effect != "input" for node in between)
        if fork.name in context.job.taught and len(fork.way.node.taught.choices) <= FEW_OPTIONS and pages <= 1:
            return fork.stop(f"the site leads to '{scene.snapshot.heading}', where the step is not")
    return stop
