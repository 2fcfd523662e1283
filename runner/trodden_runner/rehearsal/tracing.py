"""Finds each input's field by where the field's value comes out in the request."""

from collections.abc import Collection, Sequence

from trodden_runner.rehearsal.fields import is_blank, tracer
from trodden_runner.rehearsal.script import Act, Script, Trial
from trodden_runner.rehearsal.session import SessionCopy
from trodden_runner.rehearsal.stretch import Pending, Stretch
from trodden_taskgraph.contract import conventions
from trodden_taskgraph.contract.encodings import is_encoded
from trodden_taskgraph.contract.message import Message
from trodden_taskgraph.format.actions import Action, Choose, Fill, Tick
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.contract import WriteField
from trodden_taskgraph.match.query import takes_typing
from trodden_taskgraph.match.similarity import compare
from trodden_taskgraph.text import template

MOST_CHOICES = 6  # of the boxes or lists without a name, how many are tried for one step


def is_filter(stretch: Stretch, step: Pending) -> bool:
    """Whether the input only narrowed a list to the record that a later step picks."""
    names = names_in(step.node.step.action)
    later = (one for one in stretch.parts("way") if one.index > step.index)
    return bool(names) and any(names <= names_in(one.node.step.target) for one in later)


class Tracer:
    def __init__(self, stretch: Stretch, copy: SessionCopy, trial: Trial) -> None:
        """`trial` has sent the request."""
        self._stretch, self._copy, self._trial, self._script = stretch, copy, trial, trial.script
        self._places: dict[int, Pending] = {}  # by the act's place in the script

    async def final_script(self) -> Script | None:
        """The script with each value in its own field and no tracers, or None if a field cannot be told."""
        recognized = {one.step for one in self._script if one.recognized}
        inputs = (one for one in self._stretch.parts("input") if one not in recognized)
        unknown = [
            one for one in inputs if not (one.node.step.optional or is_blank(one) or is_filter(self._stretch, one))
        ]
        if not all(map(self._candidates, unknown)):
            return None
        texts = [one for one in unknown if isinstance(one.node.step.action, Fill)]
        if not self._trace_texts(texts, self._trial):
            self._places.clear()
            trial = await self._copy.result_of(tuple(map(_with_tracer, self._script, range(len(self._script)))))
            if not (trial and self._trace_texts(texts, trial)):
                return None
        choices = [one for one in unknown if one not in texts]
        for step in choices:
            if (place := await self._trace_choice(step, choices)) is None:
                return None
            self._places[place] = step
        return tuple(
            act.doing(owner.node.step.action, owner) if (owner := self._places.get(place)) else act
            for place, act in enumerate(self._script)
            if place in self._places or not act.may_be
        )

    def _candidates(self, step: Pending) -> list[int]:
        places = (place for place, act in enumerate(self._script) if step in act.may_be and place not in self._places)
        return sorted(places, key=lambda place: -compare(step.taught, self._script[place].element).total)

    def _own_fields(self, step: Pending) -> list[WriteField]:
        """Where the contract has the step's value. An incomplete contract knows only the control's name."""
        names, name = names_in(step.node.step.action), step.taught.attributes.get("name")
        fields = self._stretch.write.fields
        own = [one for one in fields if one.source == "parameter" and names and names_in(one.value) == names]
        named = [one for one in fields if one.path.removeprefix("?") == name]
        return (
            [one for one in own if one in named]
            or own
            or [one for one in named if names and self._stretch.write.carries]
        )

    def _trace_texts(self, steps: Sequence[Pending], trial: Trial) -> bool:
        if trial.sent is None:
            return False
        message, typed = trial.sent.message, {one.act.key[:2]: one for one in trial.played}
        for step in steps:
            fields = self._own_fields(step)
            for place in self._candidates(step):
                played = typed.get(self._script[place].key[:2])
                text = self._text(played.act) if played else ""
                if text and any(
                    is_encoded(text, (), sent, one.encoding) for one in fields for sent in message.get(one.path)
                ):
                    self._places[place] = step
                    break
            else:
                return False
        return True

    def _text(self, act: Act) -> str:
        values = {**act.step.page.values, **self._copy.secrets.values} if act.step else {}
        return template.render(act.action.value, values) if isinstance(act.action, Fill) else ""

    async def _trace_choice(self, step: Pending, choices: Sequence[Pending]) -> int | None:
        candidates, taught = self._candidates(step), step.taught.attributes
        paths = {one.path for one in self._own_fields(step)}
        # A form that is sent as it is has each control under its name.
        keys = ("name", "value") if isinstance(step.node.step.action, Tick) and not paths else ("name",)
        for place in candidates if "name" in taught else ():
            if all(self._script[place].element.attributes.get(key) == taught.get(key) for key in keys):
                return place
        fitting, unseen = [], []
        for place in candidates[:MOST_CHOICES]:
            wanted, other = [await self._message(step, place, one) for one in self._states(step, self._script[place])]
            changed = self._changed(wanted, other) if wanted and other else set()
            if changed & paths:
                return place
            if changed and wanted and other and not paths and self._is_as_taught(changed, wanted, other):
                fitting.append(place)
            elif wanted and not changed:
                unseen.append(place)
        if paths or len(candidates) > MOST_CHOICES:
            return None
        if fitting:
            return self._only_one(step, fitting, choices)
        # A box that the request does not show, such as "I have checked this", must be the only one.
        return unseen[0] if len(candidates) == len(unseen) == 1 else None

    def _only_one(self, step: Pending, fitting: list[int], choices: Sequence[Pending]) -> int | None:
        """Boxes that were all ticked when the task was taught can be ticked by any of the steps that did so."""
        action = step.node.step.action
        if not self._stretch.edits_record and isinstance(action, Tick):
            fitting = [one for one in fitting if (self._script[one].element.state == "on") != action.on] or fitting
        alike = [one for one in choices if one.node.step.action == action and one not in self._places.values()]
        return fitting[0] if len(fitting) <= len(alike) else None

    @staticmethod
    def _states(step: Pending, act: Act) -> tuple[Act, Act]:
        """The act that sets the control as the step did, and one that leaves it in another state."""
        action, control = step.node.step.action, act.element
        other: Action | None = None
        if isinstance(action, Tick):
            is_set = (control.state == "on") == action.on and control.role != "radio"
            wanted = act.doing(action, step) if not action.answer else act.doing(action.replace(answer=""))
            return wanted, act.doing(Tick(do="tick", on=not action.on) if is_set else None)
        if isinstance(action, Choose) and control.tag == "select":
            named = {template.render(one, step.page.values) for one in action.options}
            named |= {text for pair in step.node.taught.choices if named.intersection(pair) for text in pair}
            others = [one for one in control.options if one.value and named.isdisjoint((one.label, one.value))]
            if others and not any(one.selected for one in others):
                other = Choose(do="choose", options=(template.escape(others[0].label),))
        return act.doing(action, step), act.doing(other)

    async def _message(self, step: Pending, place: int, act: Act) -> Message | None:
        """What is sent with this act in that place, and no other guess for the step."""
        script = [one.doing(None) if one.step is step else one for one in self._script]
        script[place] = act
        trial = await self._copy.result_of(tuple(script))
        return trial.sent.message if trial and trial.sent else None

    def _changed(self, one: Message, other: Message) -> set[str]:
        varying = {field.path for field in self._stretch.write.fields if field.source == "generated"}
        differing = (path for path in {*one.paths, *other.paths} - varying if one.get(path) != other.get(path))
        return {
            path
            for path in differing
            if not any(conventions.is_generated(path, value, False) for value in one.get(path))
        }

    def _is_as_taught(self, paths: Collection[str], wanted: Message, other: Message) -> bool:
        """Whether setting the control adds only values that the taught request had, and removes none of them."""
        for path in paths:
            taught = {one.value for one in self._stretch.write.fields if one.path == path}
            now, before = set(wanted.get(path)), set(other.get(path))
            if not now - before <= taught or (before - now) & taught:
                return False
        return True


def _with_tracer(act: Act, number: int) -> Act:
    is_text = takes_typing(act.element) and any(isinstance(one.node.step.action, Fill) for one in act.may_be)
    return act.doing(tracer(act.element, number)) if is_text else act
