"""Reuses earlier tasks for a new goal: as workflows that can start on this page, and as examples for the model."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import Field, create_model

from trodden_runner.agent.context import AgentContext
from trodden_runner.agent.goal import account_in
from trodden_runner.llm.asking import one_of
from trodden_runner.llm.outline import Line, step_line
from trodden_taskgraph.editing import structure, workflows
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.describe import describe_step
from trodden_taskgraph.format.taskfile import WORKFLOW, short_name
from trodden_taskgraph.format.version import Version, names_needed
from trodden_taskgraph.language import concepts, ideas
from trodden_taskgraph.logins import log_ins
from trodden_taskgraph.match.query import Query
from trodden_taskgraph.match.refill import fill_gaps
from trodden_taskgraph.match.rows import folded, value_pattern
from trodden_taskgraph.match.similarity import text_similarity
from trodden_taskgraph.page.diff import diff
from trodden_taskgraph.page.outcome import path_shape
from trodden_taskgraph.search.recall import Recalled
from trodden_taskgraph.snapshot import Snapshot
from trodden_taskgraph.store.library.tasks import Task
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import code_words

MOST_KNOWN = 300
MOST_OFFERED = 4
MOST_EXAMPLES = 2
EXAMPLE_STEPS = 15
SAME_NAME = 0.9
LONGEST_LISTED = 20  # words of a goal


@dataclass(frozen=True)
class Offer:
    """A stored workflow or task that the agent can offer to run. `version` has the steps that would run."""

    task: Task
    version: Version
    title: str  # a template

    @property
    def lines(self) -> list[Line]:
        return [step_line(node) for node in self.version.body if node.step.target]

    @property
    def commits(self) -> bool:
        return structure.commits(self.version)

    @property
    def only_logs_in(self) -> bool:
        return any(one.steps == range(len(self.version.body)) for one in log_ins(self.version))

    @property
    def blanks(self) -> list[str]:
        return [one.name for one in self.version.parameters if one.kind != "secret"]

    def starts_on(self, page: Snapshot) -> bool:
        first = self.version.body[0]
        if first.step.target is None:
            return False
        if names_in(first.step.target):  # the target depends on values that are not known yet, so compare the URL
            url = template.render(first.taught.page.url, dict.fromkeys(names_in(first.taught.page), "0"))
            return path_shape(url) == path_shape(page.url)
        return any(diff(fill_gaps(Query.of(first.step, one, {}), page), page).element for one in first.variants)


def known_workflows(context: AgentContext) -> list[Offer]:
    """Returns the site's workflows, the most relevant to the goal first."""
    tasks = map(context.home.tasks.get, context.home.tasks.names(workflows=True, origin=context.origin)[:MOST_KNOWN])
    offers = [
        Offer(task, workflows.own_steps(task.version), code_words(short_name(task.name).removeprefix(WORKFLOW)))
        for task in tasks
        if task.consented
    ]
    wanted = ideas(context.goal)

    def relevance(offer: Offer) -> float:
        description = context.home.descriptions.get(offer.task.id).description
        own = ideas(" ".join((offer.title, description, *(line.name for line in offer.lines))))
        return len(own & wanted) + len(own & wanted) / max(len(own), 1)

    return sorted(offers, key=relevance, reverse=True)


def examples(near: Sequence[Recalled]) -> list[dict[str, Any]]:
    found = []
    for one in near[:MOST_EXAMPLES]:
        version = one.task.version
        logging_in = {index for log_in in log_ins(version) for index in log_in.steps}
        own = [node for index, node in enumerate(version.body) if index not in logging_in and node.step.target]
        title = one.about.goal or template.escape(one.about.description or code_words(short_name(one.task.name)))
        found.append({"title": title, "lines": list(map(step_line, own[:EXAMPLE_STEPS]))})
    return found


def account_for(context: AgentContext, offer: Offer) -> dict[str, str]:
    """Returns the values for the offer's log-in: the taught ones, unless the goal names another account."""
    nodes = (offer.version.body[index] for one in log_ins(offer.version) for index in one.steps)
    own = {name for node in nodes for name in names_needed(node)}
    taught = {name: offer.task.defaults[name] for name in own & offer.task.defaults.keys()}
    user = account_in(context.goal)
    if not user or folded(user) in map(folded, taught.values()):
        return taught
    return dict.fromkeys(taught, user if len(taught) == 1 else "")


def _known_values(context: AgentContext, offer: Offer) -> dict[str, str]:
    """Returns the values that need no model: the log-in account, and parameters given under a similar name."""
    values = account_for(context, offer)
    for name in offer.blanks:
        similarity = {given: text_similarity(code_words(name), code_words(given)) for given in context.teaching.named}
        best = name if name in similarity else max(similarity, key=similarity.__getitem__, default="")
        if best == name or similarity.get(best, 0) >= SAME_NAME:
            values[name] = context.teaching.named[best]
    return values


def _options(offer: Offer, name: str) -> list[str]:
    return [label for node in offer.version.body if name in names_needed(node) for label, _ in node.taught.choices]


def may_match_goal(context: AgentContext, near: Recalled) -> bool:
    """Whether a differently worded goal could still mean this task: it has the same verb and the same object."""
    taught = " ".join(literal for literal, _ in template.parts(near.about.goal))
    ours, theirs = (concepts(text, "dangerous", "actions") for text in (context.goal, taught))
    things = ideas(taught) - theirs
    same_risk = concepts(context.goal, "dangerous") == concepts(taught, "dangerous")
    return same_risk and bool(ours & theirs or not (ours and theirs)) and bool(things & ideas(context.goal))


async def values_for(context: AgentContext, offer: Offer, found: Mapping[str, str]) -> dict[str, str]:
    """Returns a value for each parameter, or "" if none is known. A model's value counts only if the user wrote it."""
    values = dict.fromkeys(offer.blanks, "") | _known_values(context, offer) | dict(found)
    return (await _filled_in(context, offer, values))[1] if not all(values.values()) else values


async def values_if_goal_matches(
    context: AgentContext, offer: Offer, found: Mapping[str, str]
) -> dict[str, str] | None:
    """Returns the values if the model finds that the task does exactly what the goal asks, and none is missing."""
    values = dict.fromkeys(offer.blanks, "") | _known_values(context, offer) | dict(found)
    fits, values = await _filled_in(context, offer, values, judging=True)
    return values if fits and all(values.values()) else None


def _spans(goal: str) -> list[str]:
    """Returns each run of words in the goal as a candidate value. A long goal would have too many, so it gets none."""
    tokens = list(re.finditer(r"\S+", goal))
    found = (goal[one.start() : last.end()] for n, one in enumerate(tokens) for last in tokens[n:])
    return [] if len(tokens) > LONGEST_LISTED else [span.rstrip(".,;:!?").strip("'‘’“”") for span in found]


def _use_of(offer: Offer, name: str) -> Line:
    node = next(node for node in offer.version.body if name in names_needed(node))
    line = step_line(node)
    return line if name in template.names(line.value) else replace(line, value="")


async def _filled_in(
    context: AgentContext, offer: Offer, values: dict[str, str], judging: bool = False
) -> tuple[bool, dict[str, str]]:
    anonymizer, blanks = context.asker.anonymizer, [name for name in offer.blanks if not values[name]]
    spans = _spans(anonymizer.said(context.teaching.goal))
    fields: dict[str, Any] = {f"v{n}": (str, one_of(spans, anonymizer.named(name))) for n, name in enumerate(blanks)}
    fields |= {"fits": (bool, Field(False, alias="does all of the goal"))} if judging else {}
    shape = create_model("Values", __config__={"coerce_numbers_to_str": True}, **fields)
    facts = {
        "lines": offer.lines,
        "goal": context.teaching.goal,
        "blanks": [(name, _use_of(offer, name)) for name in blanks],
        "judging": judging,
    }
    answers = await context.asker.ask("values", facts, shape, lambda answer: list(answer.model_dump().values()))
    fits = not judging or answers.pop()
    for name, answer in zip(blanks, answers, strict=True):
        text = anonymizer.restore(answer).strip()
        said = text and value_pattern(text).search(context.goal)
        option = next((label for label in _options(offer, name) if text and folded(label) == folded(text)), "")
        values[name] = option or (said[0] if said else text * (text in context.teaching.named.values()))
    return fits, values


def steps_of(offer: Offer, values: Mapping[str, str]) -> tuple[str, ...]:
    shown = {name: f"'{value}'" for name, value in values.items() if value}
    lines = (template.render(describe_step(node.step), shown).replace("''", "'") for node in offer.version.body)
    marks = ("  [commit]" * (node.step.effect == "commit") for node in offer.version.body)
    return tuple(map(str.__add__, lines, marks))
