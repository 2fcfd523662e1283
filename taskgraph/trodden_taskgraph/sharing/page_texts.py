"""Every text in a document that came from a page or a person, for someone to read before it is shared."""

from collections.abc import Iterator
from typing import Any

from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.base import Frozen

# Fields that hold the format's keywords or a page's structure, rather than text.
STRUCTURE = frozenset(
    {"node", "do", "by", "effect", "kind", "slot", "role", "tag", "region", "place", "source", "visibility"}
)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key not in STRUCTURE and not (key == "path" and "tag" in value):
                yield from _texts(item)


def texts_of(document: Frozen) -> list[str]:
    found = {text for text in _texts(document.data()) if text.strip() and not gaps.is_blank(text)}
    return sorted(found, key=lambda text: (not text[0].isupper(), text.casefold()))
