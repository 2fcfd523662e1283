"""Computes the predictor's signs (its features) for a model's proposal, before a person has decided on it."""

import re
from collections.abc import Sequence

from trodden_runner.agent.context import AgentContext
from trodden_runner.agent.goal import quoted
from trodden_runner.agent.planner import Suggestion
from trodden_runner.agent.proposed_action import ProposedAction
from trodden_runner.ports import Proposal
from trodden_runner.predictor import step_signs
from trodden_taskgraph.language import ideas
from trodden_taskgraph.match.groups import form_controls
from trodden_taskgraph.match.query import FIELDS, PRESSED, TICKED, TYPED
from trodden_taskgraph.match.vetoes import FINAL_ACTIONS
from trodden_taskgraph.signs import Signs
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.store.library.experience import Example
from trodden_taskgraph.text.words import plain

LONG_TASK = 15  # steps
REMEMBERED = 5


def assess_proposal(context: AgentContext, suggestion: Suggestion, proposal: Proposal, page: Snapshot) -> Example:
    before, proposed = context.monitor.examples, suggestion.proposed
    done = [line for entry in context.approved.history for line in entry.lines]
    used = plain(" ".join(text for line in done for text in (line.name, line.value, *(cell for _, cell in line.row))))
    values = (*quoted(context.goal), *re.findall(r"\d+(?:[.,]\d+)*", context.goal))
    entered_last = any(line.do in ("fill", "choose", "tick", "untick") for line in done[-1:])
    signs: Signs = {
        "proposed": 1,
        "late": proposal.number / LONG_TASK,
        "commits": proposal.commit,
        "stuck": suggestion.kind == "stuck",
        "warned": bool(proposal.warnings),
        "ends": (ends := suggestion.kind in ("done", "answer")),
        "workflow": suggestion.kind == "workflow",
        "values-left": (ends or proposal.commit) and not all(_contains(used, value) for value in values),
        "leaves-form": suggestion.kind == "done" and bool(_typed_here(context, page)) and entered_last,
        "value-off-goal": not all(_in_goal(context, value) for value in suggestion.values.values()),
        "corrected-last": any(one.needed for one in before[-1:]),
        "corrected-rate": sum(one.needed for one in before) / (len(before) + 1),
        **step_signs.of_page(page, proposed.element if proposed else None),
        **(_action_signs(context, proposed, page) if proposed else {}),
    }
    words = {
        "goal": [context.goal],
        "history": [f"{line.do} {line.noun} '{line.name}'" for line in done[-REMEMBERED:]],
        "page": step_signs.page_lines(page, proposed.element if proposed else None),
        "action": [proposal.text],
    }
    scrubbed = {part: list(map(context.redactor.scrub, lines)) for part, lines in words.items()}
    example = context.monitor.assess(proposal.number, signs, scrubbed)
    context.monitor.outages += [example] * suggestion.outage
    return example


def _contains(text: str, value: str) -> bool:
    return f" {plain(value)} " in f" {text} "


def _in_goal(context: AgentContext, value: str) -> bool:
    return _contains(plain(" ".join((context.goal, *context.teaching.named.values()))), value)


def _typed_here(context: AgentContext, page: Snapshot) -> Sequence[str]:
    """Returns the values that this teaching has typed into the page's fields."""
    entered = {line.value for entry in context.approved.history for line in entry.lines if line.value}
    return [one.value for one in page.elements if one.role in TYPED and one.shown and one.value in entered]


def _fields_left(context: AgentContext, page: Snapshot, button: LiveElement) -> bool:
    """Whether the button's form has an empty field that the goal names, or has only empty fields."""
    fields = [one for one in form_controls(page, button) if one.role in FIELDS and one.shown and not one.disabled]
    blank = [one for one in fields if (one.state != "on" if one.role in TICKED else not one.value)]
    named = (one for one in blank if (label := ideas(one.title)) and label <= ideas(context.goal))
    return bool(blank) and (len(blank) == len(fields) or any(named))


def _another_named(context: AgentContext, page: Snapshot, element: LiveElement) -> bool:
    """Whether the goal contains the exact label of another control, and not this one's."""
    others = (one for one in page.elements if one.role == element.role and one.shown and plain(one.title))
    return not _in_goal(context, element.title) and any(_in_goal(context, one.title) for one in others)


def _is_filler_word(context: AgentContext, value: str) -> bool:
    """Whether the value is just a word of the goal: a filler word, or unquoted in a goal that quotes its values."""
    marked = [plain(one) for one in (*quoted(context.goal), *context.teaching.named.values())]
    return not ideas(value) or (bool(marked) and plain(value) not in marked and value.islower())


def _action_signs(context: AgentContext, proposed: ProposedAction, page: Snapshot) -> Signs:
    element, typed = proposed.element, _typed_here(context, page)
    repeats = any(proposed.line() in entry.lines for entry in context.approved.history)
    if element is None:
        navigates = proposed.do != "read"
        moves = {"navigates": navigates, "off-goal": navigates, "leaves-form": navigates and bool(typed)}
        return {**moves, "repeats": repeats}
    meant, said = ideas(context.goal), ideas(" ".join((element.title, *element.nearby)))
    valued = proposed.do in ("fill", "choose") and not proposed.secret
    # A goal names a field by its value more often than by its label, and never names a form's button.
    value_in_goal = valued and _in_goal(context, proposed.value)
    implied = proposed.secret or value_in_goal or element.submits or proposed.do == "press"
    return {
        "enters": element.role in FIELDS,
        "repeats": repeats,
        "off-goal": not implied and not said & meant,
        "value-off-goal": valued and not value_in_goal,
        "mere-word": valued and bool(proposed.value) and _is_filler_word(context, proposed.value),
        "fields-left": element.role == "button" and _fields_left(context, page, element),
        "another-named": element.role in PRESSED | TICKED and _another_named(context, page, element),
        "value-reused": valued and proposed.value in typed,
        "overwrites": proposed.do == "fill" and bool(element.value),
        "leaves-form": element.role == "link" and bool(typed),
        "grave": bool(ideas(element.title) & FINAL_ACTIONS - meant),
    }
