"""The few forms of `assert`, `if` and `try` that can be expressed in a task without branches."""

import ast

from trodden_runner.importers import common
from trodden_runner.importers.problems import Refusal
from trodden_runner.importers.python.conditions import Truth
from trodden_runner.importers.python.draft import Draft
from trodden_runner.importers.python.values import PageCheck, Place, Unknown
from trodden_runner.importers.script import Goto, Instruction
from trodden_taskgraph.format.actions import Assert, Press, Tick

# A longer `try` whose handler reports the error is there to catch a failure, not to excuse a missing element.
_MOST_OPTIONAL_ACTIONS = 3
_ESCAPE = Press(do="press", key="Escape")


def require(draft: Draft, test: Truth, *, guard: bool = False) -> None:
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


def fails(body: list[ast.stmt]) -> bool:
    """Whether the block ends the script with an error."""
    match body[-1:]:
        case [ast.Raise() | ast.Assert(test=ast.Constant(value=False))]:
            return True
        case [ast.Expr(ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=arguments))]:
            succeeds = not arguments or (isinstance(arguments[0], ast.Constant) and not arguments[0].value)
            return name == "fail" or (name == "exit" and not succeeds)
    return False


def make_conditional(draft: Draft, start: int) -> None:
    """Makes the steps from `start` optional. That means "skip if the element is absent", so each needs an element."""
    for step in draft.instructions[start:]:
        if common.interacts(step) and not step.locators and step.operation != _ESCAPE:
            raise Refusal("only steps on an element can be optional. Move the others out of the `if`.")
    draft.make_optional(start)


def only_ensures_a_tick(tests: list[Truth], steps: list[Instruction]) -> bool:
    """Whether the code is `if not box.is_checked(): box.check()`, which is what a tick step does anyway."""
    match tests, steps:
        case [PageCheck(Assert(that="checked") as check)], [Instruction(operation=Tick(on=on), locators=[locator])]:
            return locator == check.locator and on == check.negated
    return False


def ignores_failure(handlers: list[ast.ExceptHandler], steps: list[Instruction]) -> bool:
    """Whether a `try` ignores the failure of its steps, which makes them optional."""
    if any(isinstance(step.operation, Goto) for step in steps):
        return False
    carrying_on = [each for each in handlers if not (fails(each.body) or isinstance(each.body[-1], ast.Return))]
    silent = any(isinstance(handler.body[0], ast.Pass) for handler in carrying_on)
    return silent or (bool(carrying_on) and sum(map(common.interacts, steps)) <= _MOST_OPTIONAL_ACTIONS)
