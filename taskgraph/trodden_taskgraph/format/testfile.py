"""A task as a test in a repository: its values are in the file, and a repair only adds lines to it."""

import json
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.actions import Call
from trodden_taskgraph.format.taskfile import FORMAT, TaskFile
from trodden_taskgraph.format.version import Outcome, Version

SUFFIX = ".trodden.json"
WIDTH = 120
ALWAYS_OPEN = ("body", "variants", "values")


def name_for(title: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", title).lower()))[:70].rstrip("-") or "test"


def as_test(version: Version) -> Version:
    """Prepares a version for a test file. If it asserts its result, the learned sign of success is dropped as noise."""
    if any(isinstance(node.step.action, Call) for node in version.body):
        raise BadInput("A test file stands alone, so it cannot call another task. Teach those steps as part of it.")
    learned = version.asserts_result and not version.outcome.exact
    return version.replace(outcome=Outcome(harmless=version.outcome.harmless)) if learned else version


def _lines(value: Any, lead: str, depth: int, is_open: bool = False) -> list[str]:
    indent, flat = " " * depth, json.dumps(value, ensure_ascii=False)
    is_open |= isinstance(value, dict) and "variants" in value
    if not value or not isinstance(value, dict | list) or (not is_open and depth + len(lead + flat) < WIDTH):
        return [indent + lead + flat]
    if isinstance(value, dict):
        parts = [_lines(one, f"{json.dumps(key)}: ", depth + 1, key in ALWAYS_OPEN) for key, one in value.items()]
    elif all(isinstance(one, str) for one in value):
        return [indent + lead + flat]  # a page's other labels: nobody reads them one by one
    else:
        parts = [_lines(one, "", depth + 1) for one in value]
    inner = [line for part in parts[:-1] for line in (*part[:-1], part[-1] + ",")] + parts[-1]
    return [indent + lead + flat[0], *inner, indent + flat[-1]]


def dump(name: str, version: Version, values: Mapping[str, str]) -> str:
    """Serializes a test. The same test always gives the same text, which keeps diffs small."""
    kept = {one.name: values[one.name] for one in version.parameters if one.name in values and one.kind != "secret"}
    file = TaskFile(format=FORMAT, name=name, values=kept, version=version.replace(parent=None))
    return "\n".join(_lines(file.data(), "", 0, is_open=True)) + "\n"
