"""Calls and their arguments. Each argument is fetched by position or keyword, as the type that a step needs."""

from collections.abc import Callable
from dataclasses import dataclass

from trodden_runner.importers.problems import Refusal
from trodden_runner.importers.python import naming
from trodden_runner.importers.python.draft import Draft
from trodden_runner.importers.python.values import Place, Value, unusable
from trodden_taskgraph.format.locator import Text

SPREAD = "**"  # the keyword under which an unknown `**mapping` is kept


@dataclass(frozen=True)
class Call:
    draft: Draft
    name: str
    positional: list[Value]
    keywords: dict[str, Value]

    @property
    def arguments(self) -> list[Value]:
        return [*self.positional, *self.keywords.values()]

    def get(self, keyword: str, position: int | None = None) -> Value:
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return self.keywords.get(keyword)

    def require(self, keyword: str, position: int | None = None) -> Value:
        value = self.get(keyword, position)
        if value is None:
            raise Refusal(f"`{self.name}` lacks its `{keyword}`. Add it.")
        return value

    def text(self, keyword: str, position: int | None = None) -> str:
        return naming.text(self.draft, self.require(keyword, position))

    def texts(self, keyword: str, position: int | None = None) -> tuple[str, ...]:
        """Returns an argument that may be one string or a list of them."""
        return tuple(naming.text(self.draft, item) for item in several(self.require(keyword, position)))

    def pattern(self, keyword: str, position: int | None = None) -> Text:
        return pattern(self.draft, self.require(keyword, position))

    def optional_pattern(self, keyword: str) -> Text | None:
        return None if self.get(keyword) is None else self.pattern(keyword)

    def flag(self, keyword: str, position: int | None = None) -> bool | None:
        value = self.get(keyword, position)
        if value is None or isinstance(value, bool):
            return value
        raise unusable(value, "True or False")

    def integer(self, keyword: str, position: int | None = None) -> int:
        return integer(self.require(keyword, position))

    def element(self, keyword: str, position: int | None = None) -> Place:
        value = self.require(keyword, position)
        if isinstance(value, Place) and value.is_element:
            return value
        raise unusable(value, "a locator")

    def only(self, *keywords: str) -> None:
        """Refuses any other keyword. For calls in which ignoring an option could pick another element."""
        for keyword in self.keywords.keys() - set(keywords):
            shown = f"`{keyword}`" if keyword != SPREAD else "unpacked options"
            raise Refusal(f"`{self.name}` with {shown} cannot be imported. Find the element another way.")

    def unsupported(self) -> Refusal:
        return Refusal(f"`{self.name}` is not something that a task can do. Remove it, or use a locator's actions.")


@dataclass(frozen=True)
class Function:
    """A `def` or `lambda` in the file. Calling it interprets its body."""

    call: Callable[[Call], Value]


def pattern(draft: Draft, value: Value) -> Text:
    return value if isinstance(value, Text) else Text(text=naming.text(draft, value))


def integer(value: Value) -> int:
    if isinstance(value, int):
        return value
    raise unusable(value, "a whole number")


def several(value: Value) -> list[Value]:
    """Returns the value as a list, since Playwright often takes either one item or a list."""
    return value if isinstance(value, list) else [value]
