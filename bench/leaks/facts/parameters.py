"""Works out what the second user would give for a parameter that publishing made of a text on the teacher's page."""

import re
from typing import Any

from bench.leaks.facts.scenes import SECOND, Scene
from bench.leaks.search import strings


def _names(task: Any) -> list[str]:
    return [parameter["name"] for parameter in task.get("version", {}).get("parameters", [])]


def _replaced(name: str, taught: Any, pulled: Any) -> str | None:
    """The teacher's text at the first place where the pulled task has {name}."""
    before = dict(strings(taught))
    for path, text in strings(pulled):
        if f"{{{name}}}" in text:
            head, _, tail = text.partition(f"{{{name}}}")
            head, tail = (".*?".join(map(re.escape, re.split(r"\{\w+\}|<[A-Z_]+>", side))) for side in (head, tail))
            if match := re.fullmatch(f"{head}(.+){tail}", before.get(path, "")):
                return match[1]
    return None


def _counterpart(scene: Scene, text: str) -> str:
    """What the second user's page shows where the teacher's shows `text`. The site's own words stay as they are."""
    pairs = sorted(scene.shown.values(), key=lambda pair: -len(pair[0]))
    if whole := [pair for pair in pairs if pair[0] in text]:
        for teachers, seconds in whole:
            text = text.replace(teachers, seconds)
        return text
    for teachers, seconds in pairs:
        head, found, tail = teachers.partition(text)
        if found and scene.find(text):
            return seconds.removeprefix(head).removesuffix(tail)
    return text


def changed_parameters(scene: Scene, taught: Any, pulled: Any) -> tuple[dict[str, str], dict[str, str]]:
    """Values for the parameters that publishing made, and the new names of those that it renamed.

    Takes both tasks as exported. Where they do not line up, the value is the fact that the script clicks.
    """
    clicked = [pair[SECOND] for name, pair in scene.shown.items() if any(f"${name}" in step for step in scene.steps)]
    added, renamed = {}, {}
    for name in _names(pulled):
        if name in _names(taught):
            continue
        text = _replaced(name, taught, pulled)
        if text and (former := re.fullmatch(r"\{(\w+)\}", text)):
            renamed[former[1]] = name
        elif text:
            added[name] = _counterpart(scene, text)
        elif clicked:
            added[name] = clicked[0]
    return added, renamed
