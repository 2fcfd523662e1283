"""Carries what a person has corrected in a task over to steps that were taught again."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher

from trodden_taskgraph.editing import edits, outputs, parameters
from trodden_taskgraph.editing.extending import aim_key
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.actions import Open, Read, Tick
from trodden_taskgraph.format.base import names_in, strings_in
from trodden_taskgraph.format.version import StepNode, Version, outputs_of
from trodden_taskgraph.page.outcome import path_shape
from trodden_taskgraph.text import template

Pair = tuple[StepNode, int]  # a step as it was, and its number in the new version


def paired(old: Version, new: Version) -> list[Pair]:
    """Pairs equal steps, and between those the steps that differ only in what they pick."""
    return [(old.body[ours], theirs + 1) for ours, theirs in _aligned(old.body, new.body)]


def _aligned(old: Sequence[StepNode], new: Sequence[StepNode]) -> Iterator[tuple[int, int]]:
    before, after = list(map(aim_key, old)), list(map(aim_key, new))
    for tag, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if tag == "equal":
            yield from zip(range(a, b), range(c, d), strict=True)
            continue
        for ours in range(a, b):
            alike = (theirs for theirs in range(c, d) if _picks_alike(old[ours], new[theirs]))
            if (theirs := next(alike, None)) is not None:
                yield ours, theirs
                c = theirs + 1


def _picks_alike(old: StepNode, new: StepNode) -> bool:
    was, now = old.step, new.step
    if was.action.do != now.action.do or (was.target and was.target.role) != (now.target and now.target.role):
        return False
    if isinstance(was.action, Read):
        return True
    return bool(picked_by(old)) and _picked_text(old, new) is not None


def picked_by(node: StepNode) -> set[str]:
    return names_in(node.step.action if isinstance(node.step.action, Open) else node.step.target)


def _picked_text(old: StepNode, new: StepNode) -> str | None:
    """The text of the new step that stands where the old one has its parameter."""
    was, now = old.step, new.step
    if isinstance(was.action, Open) and isinstance(now.action, Open):
        pairs = [(was.action.page.url, now.action.page.url)]
    elif was.target and now.target:
        pairs = [(was.target.name, now.target.name), *zip(was.target.row, now.target.row, strict=False)]
    else:
        return None
    for source, text in pairs:
        if len(names := template.names(source)) == 1:
            start, _, end = source.partition(template.reference(names[0]))
            fits = text.startswith(start) and text.endswith(end) and len(text) > len(start + end)
            return template.render(text[len(start) : len(text) - len(end)], {}) if fits else None
    return None


def carry_over(
    old: Version, new: Version, values: Mapping[str, str], pairs: Sequence[Pair], named: Collection[str] = ()
) -> tuple[Version, dict[str, str]]:
    """Returns the new version and its values. A correction that no longer fits is left out.

    The parameters in `named` were named in the new teaching, and keep their names.
    """
    names = _old_names(old, new, pairs, named)
    kept = {name: one for name, one in names.items() if one not in old.outputs or name in new.outputs}
    new, values = edits.rename_all(new, kept), {kept.get(name, name): value for name, value in values.items()}
    for name in names.keys() - kept.keys():
        with suppress(BadInput):
            new = parameters.use_output(new, name, names[name])
    for was, number in pairs:
        with suppress(BadInput):
            new = _with_marks(new, number, was)
        with suppress(BadInput):
            new = _with_pick(new, number, was, values)
        with suppress(BadInput):
            new = _with_reading(new, number, was)
    new = _with_settings(old, new)
    if old.outcome.exact:
        with suppress(BadInput):
            new = edits.set_success(new, old.outcome.message)
    return new, values


def _entered(node: StepNode) -> list[str]:
    action = node.step.action
    return [*(name for text in strings_in(action) for name in template.names(text)), *action.file_parameters()]


def _old_names(old: Version, new: Version, pairs: Sequence[Pair], named: Collection[str]) -> dict[str, str]:
    names, own = dict[str, str](), {*(one.name for one in new.parameters), *new.outputs}
    for was, number in pairs:
        node = new.body[number - 1]
        for ours, theirs in ((_entered(was), _entered(node)), (outputs_of(was.step), outputs_of(node.step))):
            if len(ours) == len(theirs):
                names = dict(zip(theirs, ours, strict=True)) | names
    usable = {*(one.name for one in old.parameters), *old.outputs}
    names = {name: was for name, was in names.items() if name in own and name not in named and was in usable}
    # One name cannot be given twice, unless it is an output's that a later step enters.
    staying, taken, free = own - names.keys(), set[str](), dict[str, str]()
    for name, wanted in names.items():
        if (wanted in old.outputs and name not in new.outputs) or wanted not in (*taken, *staying):
            free[name] = wanted
            taken.add(wanted)
    return {name: was for name, was in free.items() if was in old.outputs or was not in own - free.keys()}


def _with_marks(version: Version, number: int, was: StepNode) -> Version:
    step = version.body[number - 1].step
    marks = {mark: True for mark in ("optional", "by_person") if getattr(was.step, mark)}
    version = edits.change_step(version, number, **marks) if marks else version
    # That a request is safe to repeat says nothing about another request.
    is_same = same_request(was, version.body[number - 1])
    return edits.set_effect(version, number, was.step.effect) if is_same and step.effect != was.step.effect else version


def same_request(old: StepNode, new: StepNode) -> bool:
    return _request(old) == _request(new) and _button(old) == _button(new)


def _button(node: StepNode) -> str:
    """A form's buttons may share its address, and be told apart only by their names."""
    element = node.taught.target and node.taught.target.element
    return element.attributes.get("name", "") if element and element.submits else ""


def _request(node: StepNode) -> object:
    request, writes = node.step.request, node.contracts[0].required if node.contracts else ()
    calls = [(one.call, [field for field in one.fields if field.source == "operation"]) for one in writes]
    return request and (
        request.method,
        request.slot,
        path_shape(template.render(request.path, dict.fromkeys(template.names(request.path), "0"))),
        calls,
    )


def _with_pick(version: Version, number: int, was: StepNode, values: dict[str, str]) -> Version:
    """Adds the new parameter's taught value to `values`."""
    node, action = version.body[number - 1], was.step.action
    answer = template.sole_name(action.answer) if isinstance(action, Tick) else None
    if answer and not _entered(node):
        version, values[answer] = edits.ask_for(version, number, answer)
    elif len(names := picked_by(was)) == 1 and not picked_by(node) and (text := _picked_text(was, node)):
        version, values[min(names)] = parameters.pick_by(version, number, min(names), text)
    return version


def _with_reading(version: Version, number: int, was: StepNode) -> Version:
    if not isinstance(action := was.step.action, Read):
        return version
    if action.shape == "table":
        version = outputs.read_columns(version, number, [template.render(one, {}) for one in action.columns])
    if action.keep:
        version = outputs.shape(version, number, action.keep, action.plain_pattern)
    return outputs.read_every_page(version, number, True) if action.every_page else version


def _with_settings(old: Version, new: Version) -> Version:
    before = {one.name: one for one in old.parameters}
    for now in new.parameters:
        if (was := before.get(now.name)) is None:
            continue
        with suppress(BadInput):
            new = edits.make_secret(new, now.name) if was.kind == "secret" != now.kind else new
            new = edits.set_fresh(new, now.name, was.fresh) if was.fresh and not now.fresh else new
            new = parameters.set_required(new, now.name, was.required) if was.required != now.required else new
        if now.kind == "text" and was.kind in ("number", "date"):
            typed = (was if one.name == now.name else one for one in new.parameters)
            new = new.replace(parameters=tuple(typed))
    return parameters.set_uses_taught(new, old.named, False)
