"""Evaluates expressions, adding an instruction for each browser action in them."""

import ast
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from trodden_runner.importers import common
from trodden_runner.importers.problems import Refusal
from trodden_runner.importers.python import conditions, functions, members, naming, strings
from trodden_runner.importers.python.arguments import SPREAD, Call
from trodden_runner.importers.python.draft import Draft
from trodden_runner.importers.python.scope import Scope
from trodden_runner.importers.python.values import Elements, External, PageRead, Part, Prompt, Unknown, Value
from trodden_taskgraph import limits
from trodden_taskgraph.text import template

_LARGEST_NUMBER = 10**30
_ARITHMETIC: dict[type[ast.operator], Callable[[Any, Any], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}

BRANCH = "which steps run depends on a condition that a task cannot test. Keep the steps of one case."
LOOP = (
    "this loop's length is known only at run time. Keep the steps of one round, "
    "or read a list with `all_inner_texts()`."
)

# Snippets use these names without defining them, like pytest's fixtures.
FIXTURES = {"context": Part("context"), "browser": Part("browser"), "playwright": Part("playwright")}


def evaluate(node: ast.expr, scope: Scope) -> Value:
    value = _evaluate(node, scope)
    size = len(value) // 100 if isinstance(value, str) else len(value) if isinstance(value, list | dict) else 0
    scope.draft.spend(1 + size)
    return value


def assign(target: ast.expr, value: Value, scope: Scope) -> None:
    draft = scope.draft
    match target:
        case ast.Name(id=name):
            scope.bind(name, naming.keep(draft, value, name))
        case ast.Subscript():
            owner, key = evaluate(target.value, scope), evaluate(target.slice, scope)
            value = naming.keep(draft, value, naming.plain(key) or "")
            if isinstance(owner, dict) and isinstance(key, str | int):
                owner[key] = value
            else:
                scope.forget([target])
        case ast.Tuple(elts=targets) | ast.List(elts=targets) if isinstance(value, list) and len(value) == len(targets):
            for each, item in zip(targets, value, strict=True):
                assign(each, item, scope)
        case _:
            naming.keep(draft, value, target.attr if isinstance(target, ast.Attribute) else "")
            scope.forget([target], reported=value == Unknown(reported=True))


def defaults(parameters: ast.arguments, scope: Scope) -> dict[str, Value]:
    return {name: evaluate(node, scope) for name, node in functions.default_nodes(parameters).items()}


def _evaluate(node: ast.expr, scope: Scope) -> Value:
    draft = scope.draft
    match node:
        case ast.Constant(value=str(text)):
            return common.literal(text)
        case ast.Constant(value=int(number) | float(number)):
            return _bounded(number)
        case ast.Constant(value=None):
            return None
        case ast.Name(id=name):
            return _look_up(name, scope)
        case ast.Await():
            return evaluate(node.value, scope)
        case ast.Call():
            return _call(node, scope)
        case ast.Attribute():
            return members.attribute(draft, evaluate(node.value, scope), node.attr)
        case ast.Subscript():
            return members.item(draft, evaluate(node.value, scope), evaluate(node.slice, scope))
        case ast.JoinedStr():
            return strings.join(draft, (evaluate(piece, scope) for piece in node.values))
        case ast.FormattedValue():
            value = naming.keep(draft, evaluate(node.value, scope))
            specification = naming.plain(evaluate(node.format_spec, scope)) if node.format_spec else ""
            return strings.formatted(value, specification if node.conversion in (-1, ord("s")) else None)
        case ast.List() | ast.Tuple():
            return [naming.keep(draft, item) for item in _spread(node.elts, scope)]
        case ast.Dict():
            return _dict(node, scope)
        case ast.ListComp() | ast.GeneratorExp() | ast.SetComp() | ast.DictComp():
            return _comprehension(node, scope.inner())
        case ast.BinOp():
            return binary(draft, evaluate(node.left, scope), node.op, evaluate(node.right, scope))
        case ast.UnaryOp(op=ast.USub()):
            return binary(draft, 0, ast.Sub(), evaluate(node.operand, scope))
        case ast.UnaryOp(op=ast.Not()):
            return conditions.negation(conditions.truth(draft, evaluate(node.operand, scope)))
        case ast.Compare(ops=[comparison], comparators=[right]):
            return conditions.compare(draft, evaluate(node.left, scope), comparison, evaluate(right, scope))
        case ast.BoolOp():
            return _short_circuit(node, scope)
        case ast.IfExp():
            test = conditions.truth(draft, evaluate(node.test, scope))
            if isinstance(test, bool):
                return evaluate(node.body if test else node.orelse, scope)
            return _without_steps([node.body, node.orelse], scope, BRANCH)
        case ast.NamedExpr():
            assign(node.target, evaluate(node.value, scope), scope)
            return _look_up(node.target.id, scope)
        case ast.Lambda():
            body = node.body
            return functions.define(node, scope, defaults(node.args, scope), lambda inner: evaluate(body, inner))
        case ast.Yield() | ast.YieldFrom():
            raise Refusal("a generator cannot be followed. Write a plain function that returns its result.")
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr):
            evaluate(child, scope)
    return Unknown()


def _look_up(name: str, scope: Scope) -> Value:
    if holder := scope.holder(name):
        return holder.names[name]
    return scope.draft.first_tab() if name == "page" else FIXTURES.get(name, External(name))


def _call(node: ast.Call, scope: Scope) -> Value:
    if isinstance(node.func, ast.Attribute):
        owner = evaluate(node.func.value, scope)
        return members.call_method(owner, _arguments(node, node.func.attr, scope))
    callee = evaluate(node.func, scope)
    name = node.func.id if isinstance(node.func, ast.Name) else "this function"
    return members.call_function(callee, _arguments(node, name, scope))


def _arguments(node: ast.Call, name: str, scope: Scope) -> Call:
    positional = _spread(node.args, scope)
    keywords: dict[str, Value] = {}
    for keyword in node.keywords:
        value = evaluate(keyword.value, scope)
        if keyword.arg is None and isinstance(value, dict):
            keywords |= value
        else:
            keywords[keyword.arg or SPREAD] = value
    return Call(scope.draft, name, positional, keywords)


def _spread(nodes: list[ast.expr], scope: Scope) -> list[Value]:
    values: list[Value] = []
    for node in nodes:
        if not isinstance(node, ast.Starred):
            values.append(evaluate(node, scope))
        elif isinstance(several := naming.keep(scope.draft, evaluate(node.value, scope)), list):
            values += several
        else:
            values.append(Unknown())
    return values


def _dict(node: ast.Dict, scope: Scope) -> Value:
    entries: dict[Value, Value] = {}
    complete = True
    for key_node, value_node in zip(node.keys, node.values, strict=True):
        key = evaluate(key_node, scope) if key_node else None
        value = naming.keep(scope.draft, evaluate(value_node, scope), naming.plain(key) or "")
        if isinstance(key, str | int):
            entries[key] = value
        elif key_node is None and isinstance(value, dict):
            entries |= value
        else:
            complete = False
    return entries if complete else Unknown()


def _comprehension(node: ast.ListComp | ast.GeneratorExp | ast.SetComp | ast.DictComp, scope: Scope) -> Value:
    first, *others = node.generators
    source = naming.keep(scope.draft, evaluate(first.iter, scope))
    if isinstance(node, ast.ListComp | ast.GeneratorExp) and not others and not first.ifs:
        if isinstance(source, list):
            results = []
            for item in list(source):
                assign(first.target, item, scope)
                results.append(naming.keep(scope.draft, evaluate(node.elt, scope)))
            return results
        if isinstance(source, Elements):
            assign(first.target, source.place, scope)
            match evaluate(node.elt, scope):
                case PageRead(of="text", any_case=False) as reading if reading.place == source.place:
                    return replace(reading, of="list")
    if isinstance(source, Elements):
        raise Refusal(LOOP)
    scope.forget(generator.target for generator in node.generators)
    parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
    return _without_steps([*(each.iter for each in others), *first.ifs, *parts], scope, LOOP)


def _short_circuit(node: ast.BoolOp, scope: Scope) -> Value:
    draft, stops_at = scope.draft, isinstance(node.op, ast.Or)
    for position, operand in enumerate(node.values[:-1], start=1):
        value = evaluate(operand, scope)
        test = conditions.truth(draft, value)
        if test is stops_at:
            return value
        if not isinstance(test, bool):
            rest = node.values[position:]
            if stops_at and isinstance(value, str | PageRead | Prompt):
                return _with_fallback(value, rest, scope)
            return _without_steps(rest, scope, BRANCH)
    return evaluate(node.values[-1], scope)


def _with_fallback(value: Value, fallbacks: list[ast.expr], scope: Scope) -> Value:
    """Evaluates `or`: `os.getenv(name) or "x"` sets an input's default, and `text_content() or ""` is the text."""
    draft = scope.draft
    with draft.tentative() as steps:
        fallback = [evaluate(node, scope) for node in fallbacks][-1]
    if steps:
        raise Refusal(BRANCH)
    if isinstance(value, Prompt):
        value = naming.keep(draft, value)
    name = template.sole_name(value) if isinstance(value, str) else None
    if name is not None and name in draft.inputs:
        secret = isinstance(fallback, Prompt) and fallback.secret
        return naming.declare(draft, name, naming.plain(fallback), secret=secret)
    return value if fallback == "" else Unknown()


def _without_steps(nodes: list[ast.expr], scope: Scope, refusal: str) -> Unknown:
    """Skips code that may not run, or may run many times. Refuses it if it does anything to the page."""
    with scope.draft.tentative() as steps:
        for node in nodes:
            naming.keep(scope.draft, evaluate(node, scope))
    if steps:
        raise Refusal(refusal)
    return Unknown()


def _bounded(value: float) -> Value:
    return value if abs(value) < _LARGEST_NUMBER else Unknown()


def binary(draft: Draft, left: Value, operation: ast.operator, right: Value) -> Value:
    match naming.keep(draft, left), operation, naming.keep(draft, right):
        case (Unknown(reported=True) as unknown, _, _) | (_, _, Unknown(reported=True) as unknown):
            return unknown
        case int() | float(), _, int() | float() if type(operation) in _ARITHMETIC:
            try:
                return _bounded(_ARITHMETIC[type(operation)](left, right))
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
