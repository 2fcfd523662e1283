"""Finds the sites' own labels of a taught task's targets, and sees which of them were published unchanged."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from bench.leaks.scenes import Record
from bench.leaks.search import Search
from trodden_taskgraph.text import template


@dataclass
class Label:
    content: bool = False  # some element with this name is marked `content`
    lost_in: list[str] = field(default_factory=list)


def _labels(node: Any) -> Iterator[tuple[str, bool]]:
    """Of the elements that the task acts on. No other label is meant to be published."""
    if isinstance(node, list):
        for item in node:
            yield from _labels(item)
    elif isinstance(node, dict):
        if element := node.get("element"):
            yield from ((element[key], element.get("content", False)) for key in ("name", "label") if element.get(key))
        yield from _labels(list(node.values()))


def survival(record: Record, search: Search) -> dict[tuple[str, str], Label]:
    """By release and text. A label survives only if it does in every task that has it."""
    bodies = ((name, sent.body) for _, name, sent in record.wire if isinstance(sent.body, dict))
    published = {name: body for name, body in bodies if "visibility" in body}
    found: dict[tuple[str, str], Label] = {}
    for task in record.taught.values():
        kept = {text for text, _ in _labels(published.get(task.name))}
        for text, content in _labels(task.export):
            plain = template.render(text, task.defaults)
            # Without a letter it is a count, an amount or a record's number.
            if search.in_text(plain) or re.search(task.seeded, plain) or not any(map(str.isalpha, plain)):
                continue
            label = found.setdefault((task.stage, text), Label())
            label.content |= content
            if text not in kept and task.name not in label.lost_in:
                label.lost_in.append(task.name)
    return found
