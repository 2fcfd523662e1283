"""Converts Selenium's locators and keys."""

import json
import re
from collections.abc import Iterator

from trodden_runner.importers.common import chord
from trodden_runner.importers.problems import Refusal
from trodden_runner.importers.script import TypeKeys
from trodden_taskgraph.format.actions import Modifier, Press
from trodden_taskgraph.format.locator import ByRole, Locator, Text, selector

KEY = re.compile(r"\$\{KEY_(\w+)}")
_MODIFIERS: dict[str, Modifier] = {
    "SHIFT": "Shift", "CTRL": "Control", "CONTROL": "Control", "ALT": "Alt", "META": "Meta", "COMMAND": "Meta",
}  # fmt: skip
_KEYS = {
    "ENTER": "Enter", "RETURN": "Enter", "TAB": "Tab", "SPACE": "Space", "ESC": "Escape", "ESCAPE": "Escape",
    "BACKSPACE": "Backspace", "BACK_SPACE": "Backspace", "BKSP": "Backspace", "DELETE": "Delete", "DEL": "Delete",
    "HOME": "Home", "END": "End", "INSERT": "Insert", "PAGE_UP": "PageUp", "PGUP": "PageUp",
    "PAGE_DOWN": "PageDown", "PGDN": "PageDown",
    **{f"{arrow}{way.upper()}": f"Arrow{way}" for arrow in ("", "ARROW_") for way in ("Up", "Down", "Left", "Right")},
    **{f"F{number}": f"F{number}" for number in range(1, 13)},
}  # fmt: skip


def locator(target: str) -> Locator:
    """Converts a Selenium target, given as a template, to a locator."""
    kind, _, rest = target.partition("=")
    match kind.strip():
        case _ if target.startswith(("/", "(")):
            return (selector(f"xpath={target}"),)
        case "css" | "xpath" as engine if rest:
            return (selector(f"{engine}={rest}"),)
        case "id" | "name" as attribute if rest:
            return (selector(f"[{attribute}={json.dumps(rest, ensure_ascii=False)}]"),)
        case "link" | "linkText" | "partialLinkText" as by if rest:
            return (ByRole(by="role", role="link", name=Text(text=rest), exact=by != "partialLinkText"),)
    raise Refusal("its target does not start with id=, name=, css=, xpath=, linkText= or partialLinkText=. Correct it.")


def keystrokes(pieces: list[str]) -> Iterator[Press | TypeKeys]:
    """Converts pieces that alternate between text and key names. As in WebDriver, a modifier is held until the end."""
    held: list[Modifier] = []
    for index, piece in enumerate(pieces):
        if index % 2 == 0:
            if held:
                yield from (Press(do="press", key=chord(held, one)) for one in piece)
            elif piece:
                yield TypeKeys(piece)
        elif piece in _MODIFIERS:
            held.append(_MODIFIERS[piece])
        elif piece in _KEYS:
            yield Press(do="press", key=chord(held, _KEYS[piece]))
        else:
            raise Refusal("it sends a key that Trodden does not know. Type the character itself.")
