"""Asks the model to name and describe the task and its parameters, and to pick its success message."""

import re
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel, Field, create_model

from trodden_runner.agent.context import AgentContext
from trodden_runner.llm.asking import brief, one_of
from trodden_runner.llm.outline import step_line
from trodden_runner.ports import Draft
from trodden_runner.teach.builder.naming import sounds_secret
from trodden_taskgraph.editing import edits
from trodden_taskgraph.errors import ModelError
from trodden_taskgraph.format.taskfile import is_workflow
from trodden_taskgraph.match.rows import value_pattern
from trodden_taskgraph.page import outcome
from trodden_taskgraph.page.marker import Marker
from trodden_taskgraph.snapshot import Note, Snapshot
from trodden_taskgraph.store.library.descriptions import TaskDescription
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import words

MOST_MESSAGES = 8
MOST_EXTRA_VALUES = 3


class ParameterNaming(BaseModel):
    was: str = ""
    name: str = brief(40)
    description: str = brief(50)


class Example(BaseModel, coerce_numbers_to_str=True):
    name: str = brief(40)
    value: str = brief(100)


class Description(BaseModel):
    name: str = brief(50)
    description: str = brief(160)
    parameters: list[ParameterNaming] = Field(default=[])
    more: list[Example] = Field(default=[], json_schema_extra={"maxItems": MOST_EXTRA_VALUES})
    success: int = 0


@dataclass(frozen=True)
class Described:
    draft: Draft
    name: str
    about: TaskDescription
    problem: str = ""  # why the model could not be asked


def _shape(names: list[str]) -> type[Description]:
    naming: Any = create_model("Naming", __base__=ParameterNaming, was=(str, one_of(names)))
    listed: Any = Field(default=[], json_schema_extra={"maxItems": max(len(names), 1)})
    return create_model("Description", __base__=Description, parameters=(list[naming], listed))


def _success_messages(context: AgentContext, draft: Draft, end: Snapshot) -> list[Note]:
    """Returns the page's texts that could be the success message, or none if the task already has one."""
    recorded, version = context.approved.actions, draft.version
    if (
        version.outcome.message
        or version.outcome_index < len(version.body) - 1
        or not context.approved.last_is_recorded
    ):
        return []
    fresh = outcome.fresh_notes(recorded[-1].snapshot, end) if recorded else []
    calm = (note for note in fresh if not note.row and len(note.text) < 200 and not outcome.reports_error(note))
    return [note for note in calm if outcome.masked(note.text) and note.text != end.heading][:MOST_MESSAGES]


def _generalized(context: AgentContext, draft: Draft, text: str) -> str:
    """Generalizes a model's sentence: taught values become references, and masked personal data stays out."""
    said = Marker().only(context.redactor.scrub(context.asker.anonymizer.restore(text, found_too=False)), draft.values)
    return " ".join(re.sub(r"\{\{\w+\}\}", "…", said).split())[:300]


def _free_name(context: AgentContext, preferred: str) -> str:
    ascii_words = filter(str.isascii, words(re.sub(r"\{\w+\}", " ", preferred)))
    base = "-".join(ascii_words)[:50].strip("-") or "task"
    names = (f"{base}-{number}" if number > 1 else base for number in range(1, 10_000))
    return next(name for name in names if not context.home.tasks.exists(name) and not is_workflow(name))


def goal_template(goal: str, draft: Draft) -> str:
    """Replaces the draft's values in the goal with references. So far it has only those that the user wrote."""
    for name, value in sorted(draft.values.items(), key=lambda entry: -len(entry[1])):
        goal = template.mark(goal, value_pattern(value), name) if value.strip() else goal
    return goal


async def describe(context: AgentContext, end: Snapshot) -> Described:
    draft, teaching, anonymizer = context.approved.draft(), context.teaching, context.asker.anonymizer
    signs, problem = _success_messages(context, draft, end), ""
    # Parameters that came from a workflow keep their names, so that their steps keep their place in the graph.
    fixed = {*teaching.named, *context.approved.stored_parameters, *(one.name for one in draft.version.secrets)}
    names = [one.name for one in draft.version.parameters if one.kind != "secret"]
    facts = {
        "goal": teaching.goal,
        "lines": [step_line(node) for node in draft.version.body if node.step.target],
        "parameters": names,
        "signs": signs,
    }
    try:
        said = await context.asker.ask(
            "describe", facts, _shape(list(map(anonymizer.named, names))), lambda answer: answer
        )
    except ModelError as error:
        said, problem = Description(), str(error)
    more = {template.slug(one.name): anonymizer.restore(one.value).strip() for one in said.more[:MOST_EXTRA_VALUES]}
    if more := {
        name: text for name, text in more.items() if len(text) > 1 and value_pattern(text).search(context.goal)
    }:
        draft = context.approved.draft(more)
    version, values, notes = draft.version, draft.values, {}
    known = {anonymizer.named(name): name for name in values}
    for one in said.parameters:
        if (name := known.pop(one.was.strip("{}<>"), None)) is None:
            continue
        new = template.slug(one.name, name)
        if name not in fixed and new not in (*values, *version.outputs) and not sounds_secret(new):
            version, values[new], name = edits.rename(version, name, new), values.pop(name), new
        notes[name] = one.description
    if 1 <= said.success <= len(signs):
        marker = Marker({name: text for name, text in values.items() if len(text) > 2})
        version = version.replace(outcome=version.outcome.replace(message=marker.content(signs[said.success - 1].text)))
    draft = replace(Draft.of(version, values), approved=True)
    goal = goal_template(teaching.goal, draft)
    notes = {name: _generalized(context, draft, text) for name, text in notes.items() if text.strip()}
    about = TaskDescription(_generalized(context, draft, said.description) or goal, goal, notes)
    preferred = _generalized(context, draft, said.name.replace("-", " ")) or " ".join(goal.split()[:4])
    return Described(draft, teaching.name or _free_name(context, preferred), about, problem)
