"""The state of the interpreter: the instructions so far, and the browser as the script has set it up."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from trodden_runner.importers import common
from trodden_runner.importers.problems import Problems
from trodden_runner.importers.python.values import PageRead, Place
from trodden_runner.importers.script import Answer, Instruction, Operation
from trodden_taskgraph import limits
from trodden_taskgraph.format.actions import Modifier
from trodden_taskgraph.format.step import Credentials

# The longest possible task takes about a tenth of this.
_MOST_WORK = 300_000


class TooBig(Exception):
    """The script exceeds a limit, so the import stops at once."""


@dataclass(frozen=True)
class DialogHandler:
    answer: Answer
    tab: int | None  # None for every tab
    once: bool


@dataclass
class Draft:
    problems: Problems = field(default_factory=lambda: Problems("script", "line"))
    instructions: list[Instruction] = field(default_factory=list)
    inputs: dict[str, str | None] = field(default_factory=dict)
    parameters: set[str] = field(default_factory=set)  # those of the entry function
    secrets: set[str] = field(default_factory=set)
    outputs: dict[str, PageRead] = field(default_factory=dict)

    # The browser, as the script has set it up.
    viewport: tuple[int, int] | None = None
    base_url: str = ""
    credentials: Credentials | None = None
    test_id_attribute: str | None = None
    has_context: bool = False
    tabs: int = 0
    held: set[Modifier] = field(default_factory=set)
    handlers: list[DialogHandler] = field(default_factory=list)

    # The interpreter's position.
    line: int = 1
    moment: int = 0  # how many actions there have been
    calling: list[ast.AST] = field(default_factory=list)
    is_tentative: bool = False
    work: int = 0

    def spend(self, work: int = 1) -> None:
        """Counts work against a limit, since a few lines of loops and calls can expand without bound."""
        self.work += work
        if self.work > _MOST_WORK:
            raise TooBig("the script expands to too much to read. Write out only the steps of one task.")

    def new_tab(self) -> Place:
        self.tabs += 1
        return Place(self.tabs - 1)

    def first_tab(self) -> Place:
        self.tabs = self.tabs or 1
        return Place(0)

    def add(self, operation: Operation, place: Place) -> None:
        if len(self.instructions) >= limits.STEPS:
            raise TooBig(common.TOO_MANY_STEPS)
        locators = (place.hops,) if place.is_element else ()
        instruction = Instruction(f"line {self.line}", operation, locators, place.tab)
        if common.interacts(instruction):
            instruction = replace(instruction, answers=self._take_answers(place.tab))
            self.moment += 1
        self.instructions.append(instruction)

    def make_optional(self, start: int) -> None:
        self.instructions[start:] = [replace(each, optional=True) for each in self.instructions[start:]]

    @contextmanager
    def tentative(self) -> Iterator[list[Instruction]]:
        """Interprets code that may or may not run. Its instructions go to the yielded list, not into the script."""
        found: list[Instruction] = []
        start, before = len(self.instructions), (self.is_tentative, self.moment, list(self.handlers))
        outputs = dict(self.outputs)
        self.is_tentative = True
        try:
            yield found
        finally:
            found += self.instructions[start:]
            del self.instructions[start:]
            self.is_tentative, self.moment, self.handlers = before
            self.outputs = outputs

    def _take_answers(self, tab: int) -> tuple[Answer, ...]:
        listening = [handler for handler in self.handlers if handler.tab in (None, tab)]
        self.handlers = [each for each in self.handlers if not (each.once and each.tab in (None, tab))]
        once = [handler.answer for handler in listening if handler.once]
        # Of several permanent handlers, the one that was registered first answers.
        standing = [handler.answer for handler in listening if not handler.once]
        return (*once, *standing[:1])
