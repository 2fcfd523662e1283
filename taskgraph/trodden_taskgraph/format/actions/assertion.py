"""The user's own check of the page. It is exact, and is never repaired."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from trodden_taskgraph import limits
from trodden_taskgraph.format.actions.base import ExportContext, UntargetedAction
from trodden_taskgraph.format.locator import ByRole, BySelector, ByText, Locator, Text
from trodden_taskgraph.format.python_code import call

STATES = {"attached": "on the page", "checked": "ticked"}
PROPERTIES = {"text": "reads", "contains": "contains", "value": "holds", "attribute": "has"}


def _describe_locator(locator: Locator) -> str:
    for hop in reversed(locator):
        match hop:
            case ByRole(role=role, name=name):
                return f"{role} '{name.text}'" if name else f"the {role}"
            case ByText(text=text):
                return f"'{text.text}'"
            case BySelector(selector=selector):
                return f"the element {selector}"
    return "the element"


class Assert(UntargetedAction):
    changes_page = False

    do: Literal["assert"]
    that: Literal[
        "visible", "attached", "enabled", "editable", "checked", "focused", "empty",
        "text", "contains", "value", "attribute", "count", "url", "title", "snapshot",
    ]  # fmt: skip
    locator: Locator = ()  # empty for url and title
    expected: Text | None = None  # a url that starts with "/" is on the main site
    attribute: str | None = None
    count: int | None = None
    negated: bool = False
    rendered: bool = False  # compare the text as the page draws it, without its hidden parts
    seconds: Annotated[int, Field(ge=1, le=limits.ASSERT_SECONDS)] = 5  # how long to wait for it

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        needs = {
            "locator": self.that not in ("url", "title"),
            "expected": self.that in ("text", "contains", "value", "url", "title", "snapshot"),
            "attribute": self.that == "attribute",
            "count": self.that == "count",
        }
        for key, needed in needs.items():
            given = getattr(self, key) not in (None, ())
            if given != needed and (key, self.that) != ("expected", "attribute"):
                raise ValueError(f"an assertion on '{self.that}' {'needs' if needed else 'takes no'} '{key}'")
        return self

    @property
    def method(self) -> str:
        """The name of the matching assertion in Playwright's `expect`."""
        having = self.that in ("text", "value", "attribute", "count", "url", "title")
        name = "to_contain_text" if self.that == "contains" else f"to_{'have' if having else 'be'}_{self.that}"
        name = "to_match_aria_snapshot" if self.that == "snapshot" else name
        return f"not_{name}" if self.negated else name

    def describe(self, target: str) -> str:
        return f"Check that {self._condition()}"

    def _condition(self) -> str:
        subject, no = _describe_locator(self.locator), "not " * self.negated
        expected = f"'{self.expected.text}'" if self.expected else "any value"
        if self.expected and self.expected.regex:
            expected = f"the pattern /{self.expected.text}/" + "i" * self.expected.ignore_case
        if self.that in ("url", "title"):
            return f"the page's {'address' if self.that == 'url' else 'title'} is {no}{expected}"
        if self.that == "snapshot":
            return f"{subject} {'never ' * self.negated}matches the ARIA snapshot {' '.join(expected.split())}"
        if self.that == "count":
            return f"there are {no}{self.count} of {subject}"
        if self.that in PROPERTIES:
            attribute = f"{self.attribute} = " if self.attribute else ""
            return f"{subject} {'never ' * self.negated}{PROPERTIES[self.that]} {attribute}{expected}"
        return f"{subject} is {no}{STATES.get(self.that, self.that)}"

    def export(self, context: ExportContext) -> list[str]:
        code, expected = context.code, context.code.text(self.expected)
        if self.that == "url" and self.expected and not self.expected.regex and self.expected.text.startswith("/"):
            expected = code.value(self.expected.text, start="site")
        if self.that == "attribute" and expected is None:
            expected = 're.compile("")'
        count = None if self.count is None else str(self.count)
        ignores_case = self.expected is not None and self.expected.ignore_case and not self.expected.regex
        line = call(
            f"expect({code.locator(context.page, self.locator)}).{self.method}",
            *filter(None, (self.attribute and code.value(self.attribute), expected, count)),
            ignore_case="True" * ignores_case,
            use_inner_text="True" * (self.rendered and self.that in ("text", "contains")),
            timeout=str(self.seconds * 1000) if "seconds" in self.data() else None,
        )
        return [line]
