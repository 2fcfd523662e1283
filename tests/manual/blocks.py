"""Finds the examples in the manual's pages."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(
    r"^ *```(?P<info>[^\n]*)\n(?P<text>.*?)^ *```$|^ *<!-- (?P<hidden>run[^:\n]*): (?P<command>.*?) *-->", re.M | re.S
)
HERE_DOCUMENT = re.compile(r"<< *'?(\w+)'?([^\n]*)\n.*?^\1$", re.M | re.S)


@dataclass(frozen=True)
class Block:
    line: int
    language: str
    marks: dict[str, str]  # the words after the language, such as `run` and `exit=3`
    text: str


def blocks_in(markdown: str) -> list[Block]:
    """Every fenced block, and every set-up command that is hidden from readers as `<!-- run: COMMAND -->`."""
    blocks = []
    for found in BLOCK.finditer(markdown):
        info = f"sh {found['hidden']}" if found["hidden"] else found["info"]
        language, *words = shlex.split(info) or [""]
        marks = {name: value for name, _, value in (word.partition("=") for word in words)}
        line = markdown.count("\n", 0, found.start()) + 1
        blocks.append(Block(line, language, marks, dedent(found["command"] or found["text"])))
    return blocks


def mentions_in(markdown: str) -> list[str]:
    """The `trodden` commands that stand in sentences and tables."""
    return re.findall(r"`(trodden [^`]+)`", BLOCK.sub("", markdown))


def trodden_commands(script: str) -> list[list[str]]:
    """The arguments of each `trodden` command in a shell script, also behind a pipe or inside `$(...)`."""
    script = HERE_DOCUMENT.sub(r"\2", script.replace("\\\n", " "))
    commands: list[list[str]] = []
    for line in re.sub(r" \d>", " >", script).splitlines():
        words = shlex.shlex(line, posix=True, punctuation_chars=True)
        words.whitespace_split = True
        commands.append([])
        for word in words:
            if word and not word.strip(words.punctuation_chars):
                commands.append([word] if word[0] in "<>" else [])
            elif commands[-1] or not re.match(r"\w+=", word):
                commands[-1].append(word)
    return [words[1:] for words in commands if words and words[0].rpartition("/")[2] == "trodden"]
