"""Tidies what Selenium IDE's recorder writes: it logs the browser's events, and one gesture may cause several."""

import re
from collections.abc import Iterator, Mapping, Sequence
from html.parser import HTMLParser
from typing import Any

from trodden_runner.importers.problems import Refusal
from trodden_runner.importers.script import Scroll

Command = Mapping[str, Any]

PASSING_HOVER = "mouseOver and mouseOut"
_PAGE = re.compile(r"css=(html|body)|(xpath=)?/(/|html/)?(html|body)")
_OPTION = re.compile(r"css=(.*[\s>=])?option([:\[.]\S*)?|(xpath=|/|\().*/option(\[[^/]*\])?\)?(\[\d+\])?")
_NUMBER = r"\s*(-?\d{1,9}(?:\.\d{1,30})?|document\.(?:body|documentElement)\.scrollHeight)\s*"
_SCROLL = re.compile(rf"(?:window\.)?scroll(To|By|)\({_NUMBER},{_NUMBER}\)\s*;?")
_END_OF_PAGE = 10**9
_BLOCKS = frozenset({"p", "div", "li", "blockquote", "pre", "h1", "h2", "h3", "h4", "h5", "h6"})
_EMBEDDED = frozenset({"img", "video", "audio", "iframe", "table", "script", "style"})
_FILLERS = dict.fromkeys(map(ord, "\u200b\u2060\ufeff")) | {0xA0: " "}  # editors add these to hold the caret


def gestures(commands: Sequence[Command]) -> Iterator[tuple[int, Command]]:
    """Yields one command for each thing that the person did, with its number in the test."""
    kept: list[tuple[int, Command]] = []
    for number, command in enumerate(commands, 1):
        if command.get("skip") or str(command.get("command")).startswith("//"):
            continue
        name, target = command.get("command"), str(command.get("target"))
        # The last three commands, each with whether it has this one's target.
        match [(one.get("command"), one.get("target") == target) for _, one in kept[-3:]], name:
            case [*_, ("click", True), ("click", True)], "doubleClick":
                kept[-2:] = [(number, command)]
            case [*_, ("mouseDownAt", True), ("mouseMoveAt", True), ("mouseUpAt", True)], "click":
                kept[-3:] = [(number, command)]  # a slow click, during which the pointer slipped
            case [*_, ("mouseDown", False)], "mouseUp" if command.get("targets"):
                # The recorder writes this pair only if the pointer stood still, while a menu opened under it.
                kept[-1] = kept[-1][0], {**kept[-1][1], "command": "click", "covered": True}
            case [*_, _], "click" if kept[-1][1].get("covered") and _PAGE.fullmatch(target):
                pass  # the browser sends that click to the common ancestor of the two elements
            case [*_, ("select" | "addSelection" | "removeSelection", _)], "click" if _OPTION.fullmatch(target):
                pass
            case [*_, ("click", True)], "mouseOver":
                pass  # logged after the click, when the element may have gone
            case [*_, ("mouseOver", True)], "mouseOut":
                kept[-1] = kept[-1][0], {**kept[-1][1], "command": PASSING_HOVER}
            case _:
                kept.append((number, command))
    yield from kept


def scroll(script: str) -> Scroll | None:
    """Recognizes a script that only scrolls the window. Its numbers are read, and it is not executed."""
    if not (found := _SCROLL.fullmatch(script.strip())):
        return None
    x, y = (_END_OF_PAGE if one.startswith("document") else float(one) for one in (found[2], found[3]))
    return Scroll(x=x, y=y, relative=found[1] == "By")


def option_label(pattern: str) -> str:
    """Returns the label for which the recorder wrote this pattern, as it does for one with a no-break space."""
    if re.search(r"[][()^$*+?.|{}\\]", re.sub(r"\\s\+?|\\\W", "", pattern)):
        raise Refusal("it chooses an option by a regular expression. Choose it by its whole label.")
    return re.sub(r"\\s\+?|\\(\W)", lambda found: found[1] or " ", pattern)


class _EditorText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self._in_line = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _EMBEDDED and (tag != "img" or dict(attrs).get("src")):
            raise Refusal(f"its content has an element <{tag}>, and a task types only text. Remove that element.")
        if tag == "br" and not self._in_line:
            self.lines.append("")
        self._in_line &= tag != "br" and tag not in _BLOCKS

    def handle_endtag(self, tag: str) -> None:
        self._in_line &= tag not in _BLOCKS

    def handle_data(self, data: str) -> None:
        if self._in_line:
            self.lines[-1] += data
        elif data.strip(" \t\n"):
            self.lines.append(data)
            self._in_line = True


def editor_text(html: str) -> str:
    """Returns the text and the line breaks of an editor's content, which `editContent` holds as HTML."""
    parser = _EditorText()
    try:
        parser.feed(html)
        parser.close()
    except AssertionError:  # which is how the parser rejects a malformed `<![`
        raise Refusal("its content is not valid HTML. Replace it with the text to type.") from None
    return "\n".join(parser.lines).translate(_FILLERS).strip()
