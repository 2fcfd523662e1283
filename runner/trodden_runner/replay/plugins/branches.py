"""Recognizes a branch that nobody taught: a choice other than the taught one can add fields or lead elsewhere.

That needs a person, and must not be mistaken for a change of the site and repaired.
"""

from collections.abc import Set
from dataclasses import dataclass

from trodden_runner.repair.search import Search
from trodden_runner.repair.view import PageView
from trodden_runner.replay.plugin import Plugin
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.state import QueuedStep, StepState
from trodden_runner.replay.variants import NewVariant
from trodden_taskgraph.format.actions import Choose, Read, Tick
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.blocks import If
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.match.groups import form_controls
from trodden_taskgraph.match.query import FIELDS
from trodden_taskgraph.match.relocate import Miss
from trodden_taskgraph.page.diff import same_name_elements
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.stops import LOST, Stop
from trodden_taskgraph.text import template
from trodden_taskgraph.values.conditions import same_answer

FEW_OPTIONS = 4  # a longer list is usually one of things, such as countries, and does not branch


@dataclass(frozen=True)
class UntaughtChoice:
    step: QueuedStep
    name: str
    answer: str
    before: Snapshot
    pruned: bool  # if so, that snapshot lacks the fields that are outside a form

    def stop(self, found: str) -> Stop:
        return Stop("untaught-branch", f"that with '{self.answer[:80]}' for {{{self.name}}}, {found}")

    def revealed(self, field: LiveElement) -> bool:
        before = self.before.again(field)
        return before is None or not before.shown


class UntaughtBranches(Plugin):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._choices: list[UntaughtChoice] = []
        self._translated = False

    async def step_ended(self, state: StepState, repair: NewVariant | None) -> None:
        action, job, values, page = state.step.action, self.runtime.job, state.run.values, state.page
        self._translated = state.run.translated
        if not (page and isinstance(action, Choose | Tick) and state.ending in ("done", "by-person")):
            return
        blocks = [one for node in job.version.body for one in node.within if isinstance(one, If)]
        for name in sorted(names_in(action) & values.keys()):
            named = [other for one in blocks if template.sole_name(one.value) == name for other in one.others]
            taught = [template.render(one, {}) for one in named]
            taught += [job.taught_values[name]] if name in job.taught_values else []
            if not any(same_answer(values[name], one) for one in taught):
                self._choices.append(UntaughtChoice(state.queued, name, values[name], page.snapshot, page.pruned))

    def check_form(self, page: PageView, target: LiveElement, filled: Set[str]) -> Stop | None:
        """Objects to a field that appeared with such a choice, and that no step fills."""
        choices = [one for one in self._choices if one.before.document == target.document]
        if not choices:
            return None
        mates = form_controls(page.snapshot, target)
        taught = (one for variant in page.node.approved for one in variant.tree.form if one.box[2])
        now, then = (sum(one.role in FIELDS for one in form) for form in (mates, page.node.taught.tree.form))
        if self._translated and now <= then:
            return None  # every label is new, but no field is
        known = {one.attributes.get("name") or one.title for one in (*taught, *(m for m in mates if m.ref in filled))}
        answers = {one.answer for one in choices}
        chosen = [
            one.path for one in page.snapshot.elements if one.role == "option" and one.shown and one.name in answers
        ]
        for field in (one for one in mates if one.role in FIELDS and one.shown and not (one.disabled or one.readonly)):
            if any(path.startswith(f"{field.path}/") for path in chosen):
                continue  # the list in which the choice was made has stayed open
            if any(field.path.startswith(f"{one.path}/") for one in mates if one.role == "combobox"):
                continue  # a drawn list shows its choice in a box that calls itself a field
            choice = next((one for one in reversed(choices) if one.revealed(field)), None)
            if (
                choice
                and (field.attributes.get("name") or field.title) not in known
                and (field.group or not choice.pruned)
            ):
                return choice.stop(f"the form also has {describe_element(field)}, which no step fills")
        return None

    def explain_absence(self, step: QueuedStep, search: Search) -> Stop | None:
        """The target may have appeared only with the taught choice, or have disappeared with this one."""
        if isinstance(action := search.step.action, Read) and action.shape != "value":
            return None  # with this choice, the list may be empty
        for choice in reversed(self._choices):
            if choice.before.document != search.snapshot.document or search.step.optional:
                continue
            came_with_taught = choice.step.node.taught.reveals and step.index == choice.step.index + 1
            was_there = any(one.shown for one in same_name_elements(search.query, choice.before.elements))
            if (came_with_taught or was_there) and isinstance(search.match(), Miss):
                return choice.stop(f"the page has no {describe_element(search.query.element).removeprefix('an ')}")
        return None

    def explain_stop(self, state: StepState, stop: Stop) -> Stop:
        """The step may be lost on an unknown page, straight after a question with few options."""
        job, page = self.runtime.job, state.page
        if stop.kind not in LOST or not page or page.has_taught_heading or page.translated:
            return stop
        for choice in reversed(self._choices):
            pages = sum(
                node.step.effect != "input" for node in job.version.body[choice.step.number : state.queued.index]
            )
            if choice.name in job.taught_values and len(choice.step.node.taught.choices) <= FEW_OPTIONS and pages <= 1:
                return choice.stop(f"the site leads to '{page.snapshot.heading}', where the step is not")
        return stop
