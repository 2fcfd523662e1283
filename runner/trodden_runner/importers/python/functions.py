"""The functions that the file defines. Their bodies are interpreted again at each call."""

import ast
from collections.abc import Callable

from trodden_runner.importers.problems import Refusal
from trodden_runner.importers.python import naming
from trodden_runner.importers.python.arguments import SPREAD, Call, Function
from trodden_runner.importers.python.scope import Scope
from trodden_runner.importers.python.values import Value

Definition = ast.FunctionDef | ast.AsyncFunctionDef

_DEEPEST = 12


def define(
    node: Definition | ast.Lambda,
    scope: Scope,
    defaults: dict[str, Value],
    read_body: Callable[[Scope], Value],
) -> Function:
    draft = scope.draft

    def inline(call: Call) -> Value:
        if node in draft.calling:
            raise Refusal(f"`{call.name}` calls itself, and a task has no loops. Write its steps out once.")
        if len(draft.calling) >= _DEEPEST:
            raise Refusal(f"functions call each other more than {_DEEPEST} deep. Write the steps out.")
        inner = scope.inner()
        for name, value in _bind(node.args, defaults, call).items():
            inner.bind(name, naming.keep(draft, value, name))
        line = draft.line
        draft.calling.append(node)
        try:
            return read_body(inner)
        finally:
            draft.calling.pop()
            draft.line = line

    return Function(inline)


def positional_names(parameters: ast.arguments) -> list[str]:
    return [parameter.arg for parameter in (*parameters.posonlyargs, *parameters.args)]


def parameter_names(parameters: ast.arguments) -> list[str]:
    return [*positional_names(parameters), *(parameter.arg for parameter in parameters.kwonlyargs)]


def default_nodes(parameters: ast.arguments) -> dict[str, ast.expr]:
    from_the_end = zip(reversed(positional_names(parameters)), reversed(parameters.defaults), strict=False)
    keyword_only = zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True)
    return dict(from_the_end) | {parameter.arg: default for parameter, default in keyword_only if default}


def _bind(parameters: ast.arguments, defaults: dict[str, Value], call: Call) -> dict[str, Value]:
    positional, names = positional_names(parameters), parameter_names(parameters)
    bound = defaults | dict(zip(positional, call.positional, strict=False))
    bound |= {name: value for name, value in call.keywords.items() if name in names}
    extra = call.positional[len(positional) :]
    extra_keywords = {name: value for name, value in call.keywords.items() if name not in names}
    surplus = (extra and not parameters.vararg) or (extra_keywords and not parameters.kwarg)
    if len(bound) < len(names) or SPREAD in call.keywords or surplus:
        raise Refusal(f"the arguments do not fit the parameters of `{call.name}`. Pass each one by itself.")
    if parameters.vararg:
        bound[parameters.vararg.arg] = extra
    if parameters.kwarg:
        bound[parameters.kwarg.arg] = extra_keywords
    return bound
