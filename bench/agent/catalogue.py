"""Reads tasks.toml."""

import itertools
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.agent.course import SECRET, Course, Move, filled

VERBS = ("click", "fill", "choose", "tick", "press")

Table = Mapping[str, Any]
Route = tuple[Move, ...]


@dataclass(frozen=True)
class Job:
    """A task, ready to be run."""

    url: str
    goal: str
    course: Course
    params: Mapping[str, str] = field(default_factory=dict)
    spare: str = ""


def sites() -> dict[str, Table]:
    """A MiniWoB++ page has a task for each of its seeds."""
    found = tomllib.loads(Path(__file__).with_name("tasks.toml").read_text(encoding="utf-8"))["site"]
    for site in found:
        for n, seed in enumerate(site.get("seeds", ())):
            task = {"name": f"{site['name']}-{seed}", "kind": "same" if n else "first", "seed": seed}
            site.setdefault("task", []).append(task)
    return {site["name"]: site for site in found}


def _ways(step: Table, routines: Table, values: Mapping[str, str]) -> list[Route]:
    if "use" in step:
        return [way for route in routines[step["use"]] for way in _routes(route, routines, {**values, **step})]
    do = next(verb for verb in VERBS if verb in step)
    move = Move(do, step[do], (step["row"],) if "row" in step else (), step.get("with", ""))
    if "each" in step:
        return [tuple(filled(move, {step["as"]: item}) for item in values[step["each"]].split(", ") if item)]
    return [(filled(move, values),)]


def _routes(steps: Sequence[Table], routines: Table, values: Mapping[str, str]) -> list[Route]:
    return [sum(parts, ()) for parts in itertools.product(*(_ways(step, routines, values) for step in steps))]


def course_of(steps: Sequence[Table], routines: Table, values: Mapping[str, str]) -> Course:
    return Course(tuple(_routes(steps, routines, {**values, "password": SECRET})))
