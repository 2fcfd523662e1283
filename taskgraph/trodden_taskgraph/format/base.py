"""What every part of the format has in common."""

import hashlib
import json
import operator
import weakref
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, StringConstraints

from trodden_taskgraph import limits
from trodden_taskgraph.text import template

Name = Annotated[str, StringConstraints(pattern=f"^{template.NAME}$")]
Template = Annotated[str, StringConstraints(max_length=limits.VALUE_CHARACTERS)]

T = TypeVar("T")


class Frozen(BaseModel):
    """An immutable model that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def replace(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def data(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def digest(self) -> str:
        canonical = json.dumps(self.data(), sort_keys=True, separators=(",", ":"))
        return hashlib.sha256(canonical.encode()).hexdigest()[:32]


M = TypeVar("M", bound=Frozen)


def once_per_model(function: Callable[[M], T]) -> Callable[[M], T]:
    """Keeps a result for as long as the model lives. It goes by identity, since hashing a model walks all of it."""
    results: dict[int, T] = {}

    @wraps(function)
    def remembering(model: M) -> T:
        if (key := id(model)) not in results:
            results[key] = function(model)
            weakref.finalize(model, results.pop, key, None)
        return results[key]

    return remembering


def map_text(value: T, change: Callable[[str], str]) -> T:
    """A model with `change` applied to every string in it. Parts that it leaves as they are, are not copied."""
    result: Any = value
    if isinstance(value, str):
        result = change(value)
    elif isinstance(value, Frozen):
        fields = vars(value).items()
        changed = {key: new for key, item in fields if item and (new := map_text(item, change)) is not item}
        result = value.replace(**changed) if changed else value
    elif isinstance(value, tuple):
        items = [map_text(item, change) for item in value]
        result = value if all(map(operator.is_, items, value)) else tuple(items)
    elif isinstance(value, dict):
        result = {key: map_text(item, change) for key, item in value.items()}
    return result  # type: ignore[no-any-return]


def strings_in(value: object) -> Iterator[str]:
    """Yields every string that `map_text` would change, and the strings in lists too."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Frozen | tuple | list | dict):
        fields = vars(value) if isinstance(value, Frozen) else value
        for part in filter(None, fields.values() if isinstance(fields, dict) else fields):
            yield from strings_in(part)


def names_in(value: object) -> set[str]:
    """The parameters, secrets and outputs that a model refers to."""
    return {name for text in strings_in(value) if "{" in text for name in template.names(text)}
