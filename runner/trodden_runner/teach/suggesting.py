"""Asks a model for reusable runs of steps. The model only gives step numbers, so it cannot add or change a step."""

from collections.abc import AsyncIterator, Sequence

from pydantic import BaseModel, Field

from trodden_anonymizer.redactor import Redactor
from trodden_runner.llm.asking import Asker, brief
from trodden_runner.llm.client import Model
from trodden_runner.llm.outline import step_line
from trodden_taskgraph.editing.workflows import Routine
from trodden_taskgraph.format.taskfile import short_name
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.tasks import Task
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import code_words

TASKS_PER_CALL = 5
STEPS_SHOWN = 60
MOST_FOUND = 8


class Found(BaseModel):
    task: int
    first: int
    last: int
    name: str = brief(40)
    description: str = brief(120)


class Workflows(BaseModel):
    workflows: list[Found] = Field(json_schema_extra={"maxItems": MOST_FOUND})


async def suggest_routines(
    home: Home, model: Model, tasks: Sequence[Task]
) -> AsyncIterator[tuple[Task, list[Routine]]]:
    asker = Asker(model, Redactor(), home.privacy_rules)
    for start in range(0, len(tasks), TASKS_PER_CALL):
        batch = tasks[start : start + TASKS_PER_CALL]
        shown = [
            {
                "title": home.descriptions.get(task.id).goal or template.escape(code_words(short_name(task.name))),
                "lines": [step_line(node) for node in task.version.body[:STEPS_SHOWN]],
            }
            for task in batch
        ]
        found = await asker.ask("induce", {"tasks": shown}, Workflows, lambda answer: answer.workflows[:MOST_FOUND])
        for number, task in enumerate(batch, 1):
            yield task, [_routine(task, one) for one in found if one.task == number]


def _routine(task: Task, found: Found) -> Routine:
    # A workflow opens its own first page, so a leading "open" step is left out.
    opens = {number for number, node in enumerate(task.version.body, 1) if node.step.action.do == "open"}
    steps = range(found.first - (found.first not in opens), found.last)
    return Routine(steps, found.name, " ".join(found.description.split())[:300])
