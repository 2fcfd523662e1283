"""String operations, carried out on templates. Paths are strings too."""

import posixpath
import re
import string
from collections.abc import Callable, Iterable

from trodden_runner.importers.common import TOO_LONG, literal
from trodden_runner.importers.problems import Refusal
from trodden_runner.importers.python import naming
from trodden_runner.importers.python.arguments import Call
from trodden_runner.importers.python.draft import Draft
from trodden_runner.importers.python.values import Unknown, Value
from trodden_taskgraph import limits
from trodden_taskgraph.text import template

# With string arguments, none of these can make a result much longer than its input.
_PURE_METHODS = {
    "capitalize", "casefold", "endswith", "lower", "lstrip", "removeprefix", "removesuffix", "rstrip",
    "split", "splitlines", "startswith", "strip", "title", "upper",
}  # fmt: skip
_SHORT_FORMAT = re.compile(r"[<>^]?[+]?0?\d{0,2},?(\.\d{1,2})?[dfs]?")


def join(draft: Draft, pieces: Iterable[Value]) -> Value:
    """Concatenates the pieces, each as `str()` would show it."""
    joined = ""
    unknown = None
    for piece in pieces:
        match naming.keep(draft, piece):
            case str() | int() | float() as known:
                joined += str(known)
            case other:
                unknown = unknown or (other if isinstance(other, Unknown) else Unknown())
        if len(joined) > limits.VALUE_CHARACTERS:
            raise Refusal(TOO_LONG)
    return unknown or joined


def formatted(value: Value, specification: str | None) -> Value:
    if specification == "":
        return value
    known = value if isinstance(value, int | float) else naming.plain(value)
    if known is None or specification is None or not _SHORT_FORMAT.fullmatch(specification):
        return Unknown()
    try:
        return literal(format(known, specification))
    except ValueError:
        return Unknown()


def percent(draft: Draft, layout: str, values: list[Value]) -> Value:
    between = re.split("%[sd]", layout)
    if len(between) != len(values) + 1 or any("%" in piece for piece in between):
        return Unknown()
    return join(draft, [piece for pair in zip(between, [*values, ""], strict=True) for piece in pair])


def on_literal_parts(text: str, change: Callable[[str], str]) -> str:
    """Applies `change` to the template's literal parts. Referenced values are encoded when the task runs."""
    return "".join(
        literal(change(known)) + (template.reference(name) if name else "") for known, name in template.parts(text)
    )


def join_path(draft: Draft, pieces: list[Value]) -> Value:
    names = [naming.keep(draft, piece) for piece in pieces]
    known = [name for name in names if isinstance(name, str)]
    if len(known) < len(names):
        return Unknown()
    return join(draft, [posixpath.join("", *known).removeprefix("./") or "."])


def parent_folder(path: str) -> str:
    return posixpath.normpath(posixpath.join(path, ".."))


def method(text: str, call: Call) -> Value:
    known = naming.plain(text)
    arguments = [naming.plain(argument) for argument in call.arguments]
    match call.name, call.positional:
        case "format", _ if known is not None:
            return _format(known, call)
        case "join", [list(items)]:
            return join(call.draft, [piece for item in items for piece in (text, item)][1:])
        case "resolve" | "absolute" | "as_posix", _:
            return text
        case "strip", [] if template.sole_name(text):
            return text  # what a task reads is trimmed already
        case "rstrip", ["/"] if template.sole_name(text):
            return text  # a site's address, which is replaced as a whole
        case "replace", [_, str(new)] if known is not None and arguments[0]:
            kept = [literal(piece) for piece in known.split(arguments[0])]
            return join(call.draft, [piece for item in kept for piece in (new, item)][1:])
        case name, _ if name in _PURE_METHODS and known is not None and None not in arguments:
            return _pure_method(known, name, arguments)
    return Unknown()


def _pure_method(text: str, name: str, arguments: list[str | None]) -> Value:
    try:
        result = getattr(text, name)(*arguments)
    except (TypeError, ValueError):
        return Unknown()
    if isinstance(result, list):
        return [literal(item) for item in result]
    return literal(result) if isinstance(result, str) else result


def _format(layout: str, call: Call) -> Value:
    try:
        fields = list(string.Formatter().parse(layout))
    except ValueError:
        return Unknown()
    named = {str(index): value for index, value in enumerate(call.positional)} | call.keywords
    in_order = iter(call.positional)
    pieces: list[Value] = []
    for known, field, specification, conversion in fields:
        pieces.append(literal(known))
        if field is not None:
            value = named.get(field, Unknown()) if field else next(in_order, Unknown())
            pieces.append(Unknown() if conversion else formatted(value, specification))
    return join(call.draft, pieces)
