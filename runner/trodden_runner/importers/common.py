"""Helpers that the importers share."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal, get_args
from urllib.parse import urljoin

from trodden_runner.importers.problems import Refusal
from trodden_runner.importers.script import Instruction, SetFiles, Wait
from trodden_taskgraph import limits
from trodden_taskgraph.format.actions import Assert, Modifier, Navigate, Read
from trodden_taskgraph.format.locator import Locator, Nth, Text
from trodden_taskgraph.text import template

CLOSE_TAB = Navigate(do="close-tab")
TOO_LONG = f"a value is longer than {limits.VALUE_CHARACTERS:,} characters. Shorten it."
TOO_MANY_STEPS = f"a task has at most {limits.STEPS:,} steps. Split this one into smaller tasks."

_WIDEST_VIEWPORT = 16_384
_MODIFIERS: dict[str, Modifier] = {name + side: name for name in get_args(Modifier) for side in ("", "Left", "Right")}
_BROWSER_PAGE = re.compile(r"about:(blank|newtab)|(chrome|edge|chrome-error|chrome-search)://", re.IGNORECASE)


def literal(text: str) -> str:
    """Returns the template that stands for exactly this text."""
    escaped = template.escape(text)
    if len(escaped) > limits.VALUE_CHARACTERS:
        raise Refusal(TOO_LONG)
    if re.search("[\ud800-\udfff]", text):
        raise Refusal("a string holds half of a surrogate pair. Write the character itself.")
    return escaped


def is_browser_page(url: str) -> bool:
    """Whether the URL is the browser's own, such as the empty tab that a recording starts from."""
    return _BROWSER_PAGE.match(url) is not None


def is_web_address(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def joined(base: str, address: str) -> str:
    try:
        return urljoin(base, address)
    except ValueError:
        raise Refusal("its address, or the site's, is not a web address. Correct it.") from None


def whole(number: object) -> int | None:
    """Returns a whole number, which a file that has been through another tool may hold in quotes."""
    if isinstance(number, str) and re.fullmatch(r"\s*[0-9]{1,9}\s*", number):
        return int(number)
    return number if type(number) is int else None


def chosen_file(value: str) -> SetFiles | None:
    """Recognizes a file input's value. Browsers hide the folder, so the file is looked for beside the recording."""
    found = re.fullmatch(r"C:\\fakepath\\([^\\/]+)", value)
    return SetFiles((literal(found[1]),)) if found else None


def viewport(width: object, height: object) -> tuple[int, int]:
    match whole(width), whole(height):
        case int(across), int(down) if 0 < across <= _WIDEST_VIEWPORT and 0 < down <= _WIDEST_VIEWPORT:
            return across, down
    raise Refusal(f"a viewport needs a width and a height from 1 to {_WIDEST_VIEWPORT:,}. Correct them.")


def modifier(key: str) -> Modifier | None:
    return _MODIFIERS.get(key)


def chord(held: Iterable[Modifier], key: str) -> str:
    return "+".join([*sorted(held), key])


def interacts(instruction: Instruction) -> bool:
    """Whether the instruction does something to the page, and so can open a tab or raise a dialog."""
    return not isinstance(instruction.operation, Read | Assert | Wait)


def last_interaction(instructions: list[Instruction]) -> int:
    """Returns the index of the last interaction, which is the one that caused a dialog, tab or download."""
    for index in reversed(range(len(instructions))):
        if interacts(instructions[index]):
            return index
    raise Refusal("nothing before it could have caused that. Remove it.")


def amend_last_interaction(instructions: list[Instruction], **changes: Any) -> None:
    index = last_interaction(instructions)
    instructions[index] = replace(instructions[index], **changes)


def is_cleanup(instruction: Instruction) -> bool:
    return instruction.operation == CLOSE_TAB or isinstance(instruction.operation, Wait)


def nth(locator: Locator, index: int) -> Locator:
    return (*locator, Nth(by="nth", index=index))


def has_texts(locator: Locator, texts: list[Text]) -> list[Assert]:
    each = (Assert(do="assert", that="text", locator=nth(locator, n), expected=text) for n, text in enumerate(texts))
    return [Assert(do="assert", that="count", locator=locator, count=len(texts)), *each]


def as_rendered(checks: list[Assert]) -> list[Assert]:
    return [one.replace(rendered=True) if one.that in ("text", "contains") else one for one in checks]


def negated(check: Assert) -> Assert:
    return check.replace(negated=not check.negated)


def at_least(count: int, locator: Locator, that: Literal["attached", "visible"] = "attached") -> Assert:
    """Returns an assertion that at least `count` elements match, by checking that the nth one exists."""
    if count < 1:
        raise Refusal("this count is the same on every page. Compare with another number, or remove it.")
    return Assert(do="assert", that=that, locator=nth(locator, count - 1))


def without_final_closes(instructions: list[Instruction]) -> tuple[Instruction, ...]:
    """Drops the closing of tabs at the end, which would leave no page on which to check the outcome."""
    end = len(instructions)
    for index in reversed(range(end)):
        if not is_cleanup(instructions[index]):
            break
        if instructions[index].operation == CLOSE_TAB:
            end = index
    return tuple(instructions[:end])
