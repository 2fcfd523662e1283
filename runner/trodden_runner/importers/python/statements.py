"""Interprets statements in the order in which they would run."""

import ast
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from trodden_runner.importers import common
from trodden_runner.importers.problems import Refusal
from trodden_runner.importers.python import conditions, functions, naming
from trodden_runner.importers.python.api import events
from trodden_runner.importers.python.conditions import Truth
from trodden_runner.importers.python.draft import Draft
from trodden_runner.importers.python.expressions import BRANCH, LOOP, assign, binary, defaults, evaluate
from trodden_runner.importers.python.library import Stopped
from trodden_runner.importers.python.scope import Scope
from trodden_runner.importers.python.values import Elements, ExpectedEvent, PageCheck, Place, Suppress, Unknown, Value
from trodden_runner.importers.script import Goto, Instruction
from trodden_taskgraph.format.actions import Assert, Press, Tick

# A longer `try` whose handler reports the error is there to catch a failure, not to excuse a missing element.
_MOST_OPTIONAL_ACTIONS = 3
_ESCAPE = Press(do="press", key="Escape")


class _Jump(Exception):
    """The rest of a block is skipped."""


@dataclass
class _Return(_Jump):
    value: Value


class _Break(_Jump):
    pass


class _Continue(_Jump):
    pass


def read_body(statements: Sequence[ast.stmt], scope: Scope) -> Value:
    """Interprets a module or a function's body, and returns the value that it returns."""
    try:
        _block(statements, scope)
    except _Jump as jump:
        return jump.value if isinstance(jump, _Return) else None
    return None


def _block(statements: Sequence[ast.stmt], scope: Scope) -> None:
    draft = scope.draft
    for statement in statements:
        draft.line = statement.lineno
        draft.spend()
        with draft.problems.at(statement.lineno):
            _statement(statement, scope)
            continue
        # The statement was refused. Mark what it assigns, so that each later use is not reported as well.
        if isinstance(statement, ast.Return):
            raise _Return(Unknown(reported=True))
        scope.forget([statement], reported=True)


def _statement(node: ast.stmt, scope: Scope) -> None:
    draft = scope.draft
    match node:
        case ast.Expr(value=ast.Constant()) | ast.AnnAssign(value=None) | ast.Pass() | ast.Delete():
            pass
        case ast.Expr():
            naming.keep(draft, evaluate(node.value, scope))
        case ast.Assign(targets=[first, *others]):
            value = evaluate(node.value, scope)
            assign(first, value, scope)
            for target in others:
                assign(target, evaluate(first, scope), scope)
        case ast.AnnAssign(value=ast.expr() as given):
            assign(node.target, evaluate(given, scope), scope)
        case ast.AugAssign():
            before, change = evaluate(node.target, scope), evaluate(node.value, scope)
            assign(node.target, binary(draft, before, node.op, change), scope)
        case ast.Import() | ast.ImportFrom():
            scope.import_names(node)
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            body = node.body
            given_defaults = defaults(node.args, scope)
            scope.bind(node.name, functions.define(node, scope, given_defaults, lambda inner: read_body(body, inner)))
        case ast.ClassDef():
            scope.bind(node.name, Unknown())
        case ast.Global() | ast.Nonlocal():
            scope.shared.update(node.names)
        case ast.Assert():
            for test in _tests(node.test, scope):
                _require(draft, test)
        case ast.With() | ast.AsyncWith():
            _with(node.items, node.body, scope)
        case ast.If():
            _if(node, scope)
        case ast.For():
            _for(node, scope)
        case ast.While():
            test = conditions.truth(draft, evaluate(node.test, scope))
            if _maybe(node.body + node.orelse, scope, loop=True) or isinstance(test, PageCheck):
                raise Refusal(LOOP)
        case ast.Try():
            _try(node, scope)
        case ast.Return():
            raise _Return(evaluate(node.value, scope) if node.value else None)
        case ast.Break():
            raise _Break
        case ast.Continue():
            raise _Continue
        case ast.Raise():
            if node.exc:
                evaluate(node.exc, scope)  # as in `raise SystemExit(main())`
            raise Stopped
        case _:
            raise Refusal("this kind of statement cannot be followed. Write the steps one after another.")


def _tests(node: ast.expr, scope: Scope) -> list[Truth]:
    """Returns the conditions that must all hold, leaving out those that are known to be true."""
    operands = node.values if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And) else [node]
    tests: list[Truth] = []
    for operand in operands:
        test = conditions.truth(scope.draft, evaluate(operand, scope))
        if test is False:
            return [False]
        if test is not True:
            tests.append(test)
    return tests


def _maybe(statements: list[ast.stmt], scope: Scope, *, loop: bool = False) -> list[Instruction]:
    """Interprets a block that may not run, and returns its steps without adding them."""
    try:
        with scope.draft.tentative() as steps, suppress(Stopped, *((_Break, _Continue) if loop else ())):
            _block(statements, scope)
    except _Jump:
        raise Refusal(BRANCH) from None
    scope.forget(statements)
    return steps


def _with(items: list[ast.withitem], body: list[ast.stmt], scope: Scope) -> None:
    if not items:
        _block(body, scope)
        return
    draft, item = scope.draft, items[0]
    manager: Value = Unknown(reported=True)
    with draft.problems.at(item.context_expr.lineno):  # the body may have problems of its own
        manager = evaluate(item.context_expr, scope)
    if item.optional_vars:
        assign(item.optional_vars, manager, scope)
    start, refusals = len(draft.instructions), draft.problems.refusals
    try:
        _with(items[1:], body, scope)
    finally:
        if isinstance(manager, Suppress):
            draft.make_optional(start)
        elif isinstance(manager, ExpectedEvent) and draft.problems.refusals > refusals:
            manager.value = manager.value or Unknown(reported=True)
        elif isinstance(manager, ExpectedEvent):
            events.outcome(draft, manager)


def _if(node: ast.If, scope: Scope) -> None:
    draft = scope.draft
    tests: list[Truth] = [Unknown(reported=True)]
    with draft.problems.at(node.lineno):
        tests = _tests(node.test, scope)
    if tests in ([], [False]):
        _block(node.orelse if tests else node.body, scope)
    elif len(tests) == 1 and _fails(node.body):
        _require(draft, conditions.negation(tests[0]), guard=True)
        _block(node.orelse, scope)
    elif _fails(node.orelse):
        for test in tests:
            _require(draft, test, guard=True)
        _block(node.body, scope)
    elif all(map(conditions.is_presence, tests)):
        start = len(draft.instructions)
        try:
            _block(node.body, scope)
        except (_Jump, Stopped):
            raise Refusal(BRANCH) from None
        _make_conditional(draft, start)
        if not _only_cleanup(_maybe(node.orelse, scope)):
            raise Refusal(BRANCH)
    else:
        steps, otherwise = _maybe(node.body, scope), _maybe(node.orelse, scope)
        if not otherwise and _only_ensures_a_tick(tests, steps):
            draft.line = node.body[0].lineno
            draft.add(steps[0].operation, Place(steps[0].tab, steps[0].locators[0]))
        elif not _only_cleanup(steps + otherwise):
            raise Refusal() if Unknown(reported=True) in tests else Refusal(BRANCH)


def _only_cleanup(steps: list[Instruction]) -> bool:
    return all(map(common.is_cleanup, steps))


def _for(node: ast.For, scope: Scope) -> None:
    source: Value = Unknown(reported=True)
    with scope.draft.problems.at(node.lineno):
        source = naming.keep(scope.draft, evaluate(node.iter, scope))
    if not isinstance(source, list | dict):
        # Uses of the loop's variable are refused without a message, since the loop is what must be fixed.
        scope.forget([node.target], reported=True)
        refusals = scope.draft.problems.refusals
        steps = _maybe(node.body + node.orelse, scope, loop=True)
        if steps or scope.draft.problems.refusals > refusals or isinstance(source, Elements):
            raise Refusal() if source == Unknown(reported=True) else Refusal(LOOP)
        scope.forget([node.target])
        return
    for item in list(source):
        assign(node.target, item, scope)
        try:
            _block(node.body, scope)
        except _Continue:
            continue
        except _Break:
            return
    _block(node.orelse, scope)


def _try(node: ast.Try, scope: Scope) -> None:
    draft = scope.draft
    start = len(draft.instructions)
    try:
        _block(node.body + node.orelse, scope)
    except _Return as returned:
        if node.finalbody:  # which may close the page before the caller names what was read
            returned.value = naming.keep(draft, returned.value)
        _finish_try(node, start, scope)
        raise
    except (_Jump, Stopped):
        _finish_try(node, start, scope)
        raise
    _finish_try(node, start, scope)


def _finish_try(node: ast.Try, start: int, scope: Scope) -> None:
    draft = scope.draft
    if _ignores_failure(node.handlers, draft.instructions[start:]):
        draft.make_optional(start)
    for handler in node.handlers:
        # A task stops when a step fails, so a handler matters only if it has steps of its own.
        with draft.tentative() as steps, suppress(_Jump, Stopped):
            inner = scope.inner()
            if handler.name:
                inner.bind(handler.name, Unknown())
            _block(handler.body, inner)
        if any(common.interacts(step) and step.operation != common.CLOSE_TAB for step in steps):
            draft.problems.note(handler.lineno, "a task has no fallback steps; it repairs itself. Remove them.")
    _block(node.finalbody, scope)


def _require(draft: Draft, test: Truth, *, guard: bool = False) -> None:
    """Adds an assertion. A guard (`if ...: raise`) on an unknown value, such as the script's arguments, is skipped."""
    match test:
        case PageCheck(check, tab, moment) if moment == draft.moment:
            draft.add(check, Place(tab))
        case PageCheck():
            raise Refusal("this checks what was read before a later action. Move the check up to the read.")
        case Unknown(reported=True):
            raise Refusal
        case Unknown() if not guard:
            raise Refusal("this assertion is not a simple check of the page. Write it with `expect`, or remove it.")
        case False:
            raise Refusal("this assertion always fails. Remove it.")


def _fails(body: list[ast.stmt]) -> bool:
    """Whether the block ends the script with an error."""
    match body[-1:]:
        case [ast.Raise() | ast.Assert(test=ast.Constant(value=False))]:
            return True
        case [ast.Expr(ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=arguments))]:
            succeeds = not arguments or (isinstance(arguments[0], ast.Constant) and not arguments[0].value)
            return name == "fail" or (name == "exit" and not succeeds)
    return False


def _make_conditional(draft: Draft, start: int) -> None:
    """Makes the steps from `start` optional. That means "skip if the element is absent", so each needs an element."""
    for step in draft.instructions[start:]:
        if common.interacts(step) and not step.locators and step.operation != _ESCAPE:
            raise Refusal("only steps on an element can be optional. Move the others out of the `if`.")
    draft.make_optional(start)


def _only_ensures_a_tick(tests: list[Truth], steps: list[Instruction]) -> bool:
    """Whether the code is `if not box.is_checked(): box.check()`, which is what a tick step does anyway."""
    match tests, steps:
        case [PageCheck(Assert(that="checked") as check)], [Instruction(operation=Tick(on=on), locators=[locator])]:
            return locator == check.locator and on == check.negated
    return False


def _ignores_failure(handlers: list[ast.ExceptHandler], steps: list[Instruction]) -> bool:
    """Whether a `try` ignores the failure of its steps, which makes them optional."""
    if any(isinstance(step.operation, Goto) for step in steps):
        return False
    carrying_on = [each for each in handlers if not (_fails(each.body) or isinstance(each.body[-1], ast.Return))]
    silent = any(isinstance(handler.body[0], ast.Pass) for handler in carrying_on)
    return silent or (bool(carrying_on) and sum(map(common.interacts, steps)) <= _MOST_OPTIONAL_ACTIONS)
