"""Finds the stored tasks that a goal asks for, or comes near."""

from dataclasses import dataclass

from trodden_taskgraph.store.abouts import About
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.tasks import Task


@dataclass(frozen=True)
class Recalled:
    task: Task
    about: About
    score: float
    values: dict[str, str]  # the parameters that the goal fills in, spelled as in the goal
    matches: bool  # the goal asks for this very task, so it may be offered; otherwise a near miss


def recall(home: Home, goal: str, origin: str | None = None, most: int = 5) -> list[Recalled]:
    """Best first, without workflows and unrelated tasks. `origin` keeps only the tasks whose main site is that."""
    return []
