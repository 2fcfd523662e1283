"""Plain Playwright: carries out the statements of this benchmark's own files."""

import ast
from collections.abc import Iterable
from typing import Any

from playwright.async_api import Locator, Page


def _value(node: ast.expr, page: Page) -> Any:
    return eval(compile(ast.Expression(node), "<step>", "eval"), {"page": page})


async def play(page: Page, statements: Iterable[str]) -> None:
    for statement in statements:
        await _value(ast.parse(statement, mode="eval").body, page)


def target_of(page: Page, statement: str) -> Locator | None:
    """What the statement acts on, if that is an element."""
    call = ast.parse(statement, mode="eval").body
    assert isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)
    target = _value(call.func.value, page)
    return target if isinstance(target, Locator) else None
