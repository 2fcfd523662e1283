"""Converts Chrome's keyDown and keyUp steps to key presses, and drops those that a `change` step repeats."""

from collections.abc import Sequence

from trodden_runner.importers.common import chord, literal, modifier
from trodden_runner.importers.script import Instruction, TypeKeys
from trodden_taskgraph.format.actions import Modifier, Press

_KEY_NAMES = {" ": "Space", "\n": "Enter", "\r": "Enter"}
# These keys only modify the characters that other keys produce.
_SILENT = {"AltGraph", "CapsLock", "Dead", "NumLock", "Process", "Unidentified"}
_ERASING = {"Backspace", "Delete"}
_MOVING = {"ArrowLeft", "ArrowRight", "Home", "End"}
_EDITING_SHORTCUTS = {"a", "v", "x", "y", "z"}  # select all, paste, cut, redo, undo


def released_modifiers(steps: Sequence[object]) -> set[int]:
    """Returns the numbers of the steps that press a modifier whose release was recorded too.

    Switching windows with Alt+Tab loses the release, and must not turn every later click into Alt+click.
    """
    pressed_at: dict[Modifier, int] = {}
    released = set()
    for number, step in enumerate(steps, start=1):
        match step:
            case {"type": "keyDown", "key": str(key)} if name := modifier(key):
                pressed_at[name] = number
            case {"type": "keyUp", "key": str(key)} if (name := modifier(key)) and name in pressed_at:
                released.add(pressed_at.pop(name))
    return released


def keystroke(key: str, held: Sequence[Modifier]) -> Press | TypeKeys | None:
    if key in _SILENT:
        return None
    if len(key) == 1 and not key.isascii():
        return TypeKeys(key)  # Playwright presses only the keys of a US keyboard
    return Press(do="press", key=chord(held, literal(_KEY_NAMES.get(key, key))))


def drop_typing(instructions: list[Instruction], change: Instruction, value: str) -> None:
    """Removes the last instructions if all that they did was type the value that `change` sets."""
    start = len(instructions)
    while start and instructions[start - 1].tab == change.tab and _edits(instructions[start - 1]):
        start -= 1
    in_the_field = start > 0 and instructions[start - 1].locators == change.locators
    if not in_the_field and not any(_key(press) in _ERASING for press in instructions[start:]):
        # A character that the value lacks was a shortcut, such as the "/" that opens a search box.
        while start < len(instructions) and _is_stray(instructions[start], value):
            start += 1
    del instructions[start:]


def _key(instruction: Instruction) -> str:
    """Returns the key without its modifiers, or an empty string if the instruction is not a keystroke."""
    match instruction.operation:
        case TypeKeys(text):
            return text
        case Press(key=key):
            name = key.rpartition("+")[2] or "+"
            return {"Space": " ", "{{": "{", "}}": "}"}.get(name, name)
    return ""


def _is_shortcut(instruction: Instruction) -> bool:
    operation = instruction.operation
    return isinstance(operation, Press) and ("Control+" in operation.key or "Meta+" in operation.key)


def _edits(instruction: Instruction) -> bool:
    key = _key(instruction)
    if key in _ERASING | _MOVING:
        return True
    return key.lower() in _EDITING_SHORTCUTS if _is_shortcut(instruction) else len(key) == 1


def _is_stray(instruction: Instruction, value: str) -> bool:
    key = _key(instruction)
    return len(key) == 1 and not _is_shortcut(instruction) and key.casefold() not in value.casefold()
