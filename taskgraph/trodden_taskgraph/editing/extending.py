"""Merges a second teaching of a task, made with another answer, into the first. Differing steps become branches."""

from collections.abc import Hashable, Mapping
from difflib import SequenceMatcher

from trodden_taskgraph.contract.conventions import key_of
from trodden_taskgraph.contract.stored import contract_of
from trodden_taskgraph.editing import compose, edits
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.actions import Choose, Tick
from trodden_taskgraph.format.blocks import If
from trodden_taskgraph.format.version import StepNode, Version, names_needed
from trodden_taskgraph.match.query import FIELDS
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import steady
from trodden_taskgraph.values.conditions import same_answer

Values = Mapping[str, str]
AGAIN = "Do the whole task again, and give one question another answer."


def _asked(node: StepNode) -> str | None:
    """Returns the parameter that gives the step's choice or tick, if one does."""
    action = node.step.action
    texts = action.options if isinstance(action, Choose) else (action.answer,) if isinstance(action, Tick) else ()
    return template.sole_name(texts[0]) if len(texts) == 1 else None


def aim_key(node: StepNode) -> tuple[Hashable, ...]:
    """Returns a key that is equal for two teachings of one step, whatever their values and effects."""
    step, element = node.step, node.taught.target and node.taught.target.element
    if element and element.role == "radio":
        return "radio", element.attributes.get("name", element.section)
    aim = step.target and (step.target.role, steady(step.target.name), step.target.under)
    return step.action.do, aim or step.action


def _key(node: StepNode) -> Hashable:
    key = aim_key(node)
    return key if key[0] == "radio" else (*key, node.step.effect)


def _sends(node: StepNode) -> Hashable:
    """Identifies the step's request and fields. A form with more fields differs, though its button is the same."""
    fields = frozenset(one.attributes.get("name", one.title) for one in node.taught.tree.form if one.role in FIELDS)
    writes = contract_of(node).required
    sent = frozenset(one.path for write in writes for one in write.fields if not one.path.startswith("/"))
    request = node.step.request
    return request and (request.method, request.slot, request.path, fields, frozenset(map(key_of, sent)))


def _answer(node: StepNode, values: Values) -> str | None:
    action, element = node.step.action, node.taught.target and node.taught.target.element
    if name := _asked(node):
        return values.get(name)
    if isinstance(action, Tick) and element:
        return element.title or element.attributes.get("value") if element.role == "radio" else ("no", "yes")[action.on]
    return None


def _pairs(old: Version, new: Version) -> list[tuple[int | None, int | None]]:
    matcher = SequenceMatcher(None, list(map(_key, old.body)), list(map(_key, new.body)), autojunk=False)
    pairs: list[tuple[int | None, int | None]] = []
    for tag, a, b, c, d in matcher.get_opcodes():
        ours, theirs = range(a, b), range(c, d)
        if tag == "equal":
            pairs += zip(ours, theirs, strict=True)
        else:
            pairs += [*((n, None) for n in ours), *((None, n) for n in theirs)]
    return pairs


def _with_checkbox(old: Version, new: Version) -> Version:
    """Adds a step to the first teaching for a checkbox that it left alone and the second teaching changed."""
    place = 0
    for ours, theirs in _pairs(old, new):
        if ours is not None:
            place = ours + 1
        elif theirs is not None:
            node = new.body[theirs]
            if not isinstance(node.step.action, Tick) or aim_key(node)[0] == "radio":
                break
            left = node.replace(step=node.step.replace(action=Tick(do="tick", on=not node.step.action.on)))
            return old.replace(body=(*old.body[:place], left, *old.body[place:]))
    return old


def _question(old: Version, before: Values, new: Version, now: Values) -> tuple[int, int] | None:
    """Finds, in both teachings, the last step that was answered differently before they diverge."""
    found = None
    for ours, theirs in _pairs(old, new):
        if ours is None or theirs is None:
            if found or ours is None:
                break
            continue
        first, second = _answer(old.body[ours], before), _answer(new.body[theirs], now)
        if first is not None and second is not None and not same_answer(first, second):
            found = ours, theirs
    return found


def _in_old_names(old: Version, new: Version, now: Values) -> tuple[Version, dict[str, str]]:
    """Renames the new teaching's values: those of shared steps get their old names, and the rest unused ones."""
    names: dict[str, str] = {}
    for ours, theirs in _pairs(old, new):
        if ours is not None and theirs is not None:
            was, used = (sorted(names_needed(node.replace(within=()))) for node in (old.body[ours], new.body[theirs]))
            names |= {used[0]: was[0]} if len(was) == len(used) == 1 else {one: one for one in used if one in was}
    own = [*(one.name for one in new.parameters), *new.outputs]
    taken = {*(one.name for one in old.parameters), *old.outputs}
    for name in own:
        if name not in names:
            taken.add(names.setdefault(name, template.fresh_name(name, taken)))
    new = edits.rename_all(new, {name: names[name] for name in own})
    return new, {names[name]: value for name, value in now.items() if name in names}


def _only_if(node: StepNode, block: If) -> StepNode:
    """Puts a step under a branch. If it already depends on this question, a negated test gains the new answer."""
    for depth, one in enumerate(node.within):
        if isinstance(one, If) and (one.value, one.test) == (block.value, "is"):
            wider = one.replace(others=(*one.others, *block.others)) if one.negated else one
            return node.replace(within=(*node.within[:depth], wider, *node.within[depth + 1 :]))
    return node.replace(within=(block, *node.within))


def check_extensible(version: Version) -> None:
    if any(node.taken or node.step.action.do == "call" for node in version.body):
        raise BadInput("A task with a loop or a call cannot be extended. Take those out first, with `trodden compose`.")


def extend(old: Version, before: Values, new: Version, now: Values) -> tuple[Version, dict[str, str]]:
    """Returns the merged task and its defaults. `before` and `now` are the values of the two teachings."""
    if old.site["main"] != new.site["main"]:
        raise BadInput(f"The task was taught on {old.site['main']}. Teach its branch there too.")
    check_extensible(old)
    new, now = _in_old_names(old, compose.on_site(new, old.site), now)
    old = old if _question(old, before, new, now) else _with_checkbox(old, new)
    if not (question := _question(old, before, new, now)):
        raise BadInput(
            f"No list, radio button or checkbox was answered in another way, so nothing was changed. {AGAIN}"
        )
    defaults, node = {**now, **before}, old.body[question[0]]
    answer = _answer(new.body[question[1]], now) or ""
    if not (name := _asked(node)):
        assert node.taught.target
        element = node.taught.target.element
        taken = {*defaults, *(one.name for one in (*old.parameters, *new.parameters))}
        label = element.attributes.get("name") or element.title
        name = _asked(new.body[question[1]]) or template.fresh_name(template.slug(label, "answer"), taken)
        old, defaults[name] = edits.ask_for(old, question[0] + 1, name)
    branch = If(node="if", value=template.reference(name), others=(template.escape(answer),))
    return _merged(old, new, question[0], branch), defaults


def _merged(old: Version, new: Version, question: int, branch: If) -> Version:
    def ending(version: Version, index: int) -> StepNode:
        node = version.body[index]
        return node.replace(outcome=version.outcome) if index == version.outcome_index and not node.outcome else node

    body, parted, around = list[StepNode](), False, old.body[question].within
    for ours, theirs in _pairs(old, new):
        shared = False
        if ours is not None and theirs is not None and not old.body[ours].within:
            same_ending = old.outcome == new.outcome or ours != old.outcome_index
            shared = same_ending and _sends(old.body[ours]) == _sends(new.body[theirs])
        if ours is not None:
            keep = not parted or shared
            body.append(old.body[ours] if keep else _only_if(ending(old, ours), branch.replace(negated=True)))
        if theirs is not None and parted and not shared:
            body.append(ending(new, theirs).replace(within=(*around, branch)))
        elif ours is None and not parted:
            raise BadInput(f"The two teachings differ before the question. {AGAIN}")
        parted |= ours == question
    if tuple(body) == old.body:
        return old
    parameters = {one.name: one for one in (*new.parameters, *old.parameters)}
    used = dict.fromkeys(name for node in body for name in sorted(names_needed(node)) if name in parameters)
    kept = tuple(parameters[name] for name in used)
    safe_writes = tuple(dict.fromkeys((*old.safe_writes, *new.safe_writes)))
    return edits.checked(old.replace(site=new.site, parameters=kept, safe_writes=safe_writes, body=tuple(body)))
