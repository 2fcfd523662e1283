"""Finds where a script's steps begin: at the top of the file, or in a function that takes the page."""

import ast
from collections.abc import Iterator

from trodden_runner.importers.python import expressions, functions, members, naming, statements
from trodden_runner.importers.python.api import pages
from trodden_runner.importers.python.arguments import Call, Function
from trodden_runner.importers.python.functions import Definition
from trodden_runner.importers.python.scope import Scope
from trodden_runner.importers.python.values import Unknown, Value
from trodden_taskgraph.errors import BadInput

_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign, ast.FunctionDef, ast.AsyncFunctionDef)
_STEP_METHODS = {*members.BROWSER_METHODS, "on", "once"} - {"new_page"}
_NOT_INPUTS = {"downloads", "tmp_path", "request", "browser_name"}


def tests_in(module: ast.Module) -> list[Definition]:
    return [node for node in module.body if isinstance(node, Definition) and _is_test(node)]


def _is_test(function: Definition) -> bool:
    return function.name.startswith("test_") and not any("fixture" in ast.dump(one) for one in function.decorator_list)


def each_alone(module: ast.Module) -> Iterator[tuple[Definition, ast.Module]]:
    """Yields each test, with the module as it would be without the other tests, except those that are called."""
    called = {node.id for node in ast.walk(module) if isinstance(node, ast.Name)}
    tests = tests_in(module)
    unused = {test for test in tests if test.name not in called}
    shared = [node for node in module.body if node not in unused]
    for test in tests:
        others = [node for node in shared if not (isinstance(node, Definition) and node.name == test.name)]
        yield test, ast.Module([*others, test], [])


def read(module: ast.Module, scope: Scope, test: Definition | None = None) -> None:
    entry = test or _find(module)
    if entry is None:
        statements.read_body(module.body, scope)
        return
    definitions = [
        statement
        for statement in module.body
        if isinstance(statement, Definition)
        or (isinstance(statement, _DEFINITIONS) and not any(_calls(statement, entry.name)))
    ]
    statements.read_body(definitions, scope)
    _read_browser_options(module, scope)
    _refuse_fixtures_with_steps(module, entry, scope)

    draft, function = scope.draft, scope.names.get(entry.name)
    draft.line = entry.lineno
    with draft.problems.at(entry.lineno):
        arguments = _arguments(module, entry, scope)
        draft.parameters = set(arguments)
        if isinstance(function, Function):
            naming.keep(draft, function.call(Call(draft, entry.name, [], arguments)))


def _find(module: ast.Module) -> Definition | None:
    defined = {node.name: node for node in module.body if isinstance(node, Definition)}
    tests = tests_in(module)
    if len(tests) > 1:
        names = ", ".join(f"{test.name} (line {test.lineno})" for test in tests)
        raise BadInput(f"This script has several tests: {names}. Import it as a file, or keep one of them.")
    run = defined.get("run")
    if run and functions.positional_names(run.args)[:1] == ["page"] and not _has_other_steps(module, run):
        return run
    if tests:
        return tests[0]
    # A file may define one function that only another file calls.
    if len(defined) == 1 and all(isinstance(node, (*_DEFINITIONS, ast.Expr)) for node in module.body):
        [only] = defined.values()
        if not any(_calls(module, only.name)) and not _has_other_steps(module, only):
            return only
    return None


def _has_other_steps(module: ast.Module, function: Definition) -> bool:
    """Whether the code outside the function does more with the page than pass it to the function once."""
    if any(parameter.arg == "site" for parameter in function.args.kwonlyargs):
        return False  # the script was exported by Trodden
    around = [node for node in module.body if not isinstance(node, Definition) or any(_calls(node, function.name))]
    calls = list(_calls(module, function.name))
    if len(calls) > 1:
        return True
    handed = {"page", *(call.args[0].id for call in calls if call.args and isinstance(call.args[0], ast.Name))}
    for node in (node for statement in around for node in ast.walk(statement)):
        match node:
            case ast.For() | ast.While() if any(_calls(node, function.name)):
                return True
            case ast.Call(func=ast.Attribute(attr=method)) if method in _STEP_METHODS:
                return True
            case ast.Call(args=[ast.Name(id=name), *_]) if name in handed and node not in calls:
                return True
    return False


def _calls(tree: ast.AST, name: str) -> Iterator[ast.Call]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == name:
            yield node


def _arguments(module: ast.Module, entry: Definition, scope: Scope) -> dict[str, Value]:
    draft = scope.draft
    given, defaults = _given(module, entry), expressions.defaults(entry.args, scope)
    listed = scope.names.get("SECRETS")
    secrets = listed if isinstance(listed, list) else [listed]
    arguments: dict[str, Value] = {}
    for name in functions.parameter_names(entry.args):
        node, default = given.get(name), defaults.get(name)
        if name == "page":
            arguments[name] = draft.first_tab()
        elif name in expressions.FIXTURES:
            arguments[name] = expressions.FIXTURES[name]
        elif name in _NOT_INPUTS:
            arguments[name] = Unknown()
        elif node and _is_literal(node):
            arguments[name] = expressions.evaluate(node, scope)
        elif name in ("site", "base_url") or name.endswith("_site"):
            arguments[name] = default or ""  # an empty site leaves paths, which --site completes
        elif default is not None and naming.plain(default) is None and not isinstance(default, Unknown):
            arguments[name] = default  # a number, a switch, a list, or another input
        else:
            asked = node is not None and "getpass" in ast.dump(node)
            arguments[name] = naming.declare(draft, name, naming.plain(default), secret=asked or name in secrets)
    return arguments


def _given(module: ast.Module, entry: Definition) -> dict[str, ast.expr]:
    """Returns the arguments that the file passes to its entry function, resolving variables assigned only once."""
    call = next(_calls(module, entry.name), None)
    if call is None:
        return {}
    assigned: dict[str, list[ast.expr]] = {}
    for node in (node for statement in module.body if statement is not entry for node in ast.walk(statement)):
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                assigned.setdefault(name, []).append(value)
    given = dict(zip(functions.positional_names(entry.args), call.args, strict=False))
    given |= {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
    for parameter, argument in given.items():
        if isinstance(argument, ast.Name) and len(values := assigned.get(argument.id, [])) == 1:
            given[parameter] = values[0]
    return given


def _is_literal(node: ast.expr) -> bool:
    return all(isinstance(part, ast.Constant | ast.List | ast.Tuple | ast.Dict | ast.Load) for part in ast.walk(node))


def _read_browser_options(module: ast.Module, scope: Scope) -> None:
    """Finds a viewport or a saved log-in in the code that creates the page, which is otherwise not interpreted."""
    for node in ast.walk(module):
        options: list[tuple[object, ast.expr]] = []
        if isinstance(node, ast.keyword):
            options = [(node.arg, node.value)]
        elif isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            options = [(key.value, value) for key, value in pairs if isinstance(key, ast.Constant)]
        for name, value in options:
            with scope.draft.problems.at(value.lineno):
                if name == "viewport" and isinstance(value, ast.Dict) and _is_literal(value):
                    pages.set_viewport(scope.draft, expressions.evaluate(value, scope))
                elif name == "storage_state" and isinstance(value, ast.Constant) and value.value:
                    scope.draft.problems.note(value.lineno, pages.SIGNED_IN.format(name))


def _refuse_fixtures_with_steps(module: ast.Module, entry: Definition, scope: Scope) -> None:
    requested = functions.parameter_names(entry.args)
    for node in module.body:
        if not isinstance(node, Definition) or node is entry:
            continue
        decorators = " ".join(map(ast.dump, node.decorator_list))
        used = "fixture" in decorators and (node.name in requested or "autouse" in decorators)
        if used and any(isinstance(part, ast.Attribute) and part.attr in _STEP_METHODS for part in ast.walk(node)):
            message = f"the fixture `{node.name}` has steps of its own. Move them into `{entry.name}`."
            scope.draft.problems.note(node.lineno, message)
