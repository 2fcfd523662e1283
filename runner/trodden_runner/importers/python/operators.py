"""Arithmetic on numbers, strings, paths and lists, with limits on the size of the result."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from trodden_runner.importers.python import naming, strings
from trodden_runner.importers.python.draft import Draft
from trodden_runner.importers.python.values import Unknown, Value
from trodden_taskgraph import limits

_LARGEST_NUMBER = 10**30
_ARITHMETIC: dict[type[ast.operator], Callable[[Any, Any], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}


def number(value: float) -> Value:
    return value if abs(value) < _LARGEST_NUMBER else Unknown()


def binary(draft: Draft, left: Value, operation: ast.operator, right: Value) -> Value:
    match naming.keep(draft, left), operation, naming.keep(draft, right):
        case (Unknown(reported=True) as unknown, _, _) | (_, _, Unknown(reported=True) as unknown):
            return unknown
        case int() | float(), _, int() | float() if type(operation) in _ARITHMETIC:
            try:
                return number(_ARITHMETIC[type(operation)](left, right))
            except ZeroDivisionError:
                return Unknown()
        case str(start), ast.Add(), str(end):
            return strings.join(draft, [start, end])
        case str(text), ast.Mult(), int(times):
            # Repeat only until the text is too long, which is enough to have it refused.
            return strings.join(draft, [text * min(times, limits.VALUE_CHARACTERS // max(len(text), 1) + 1)])
        case str(layout), ast.Mod(), values:
            return strings.percent(draft, layout, values if isinstance(values, list) else [values])
        case str(folder), ast.Div(), str(name):
            return strings.join_path(draft, [folder, name])
        case list(first), ast.Add(), list(second):
            return first + second
    return Unknown()
