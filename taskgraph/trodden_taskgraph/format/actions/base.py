"""What every action provides. The defaults are the cautious ones, so a new action is safe until it says otherwise."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Self

from trodden_taskgraph.format.base import Frozen, map_text
from trodden_taskgraph.format.page import Element, Page
from trodden_taskgraph.format.python_code import Expressions, listed


@dataclass(frozen=True)
class ExportContext:
    """What an action needs to know about its step and variant to write its Playwright code."""

    code: Expressions
    page: str  # the variable that holds the step's tab
    location: Page  # the page that the variant starts from, or opens
    target: str  # a locator expression, as are `option` and `onto`
    option: str | None
    onto: str
    element: Element | None  # the target's fingerprint
    name: str  # the target's name as the person approved it
    items: str
    keystrokes: bool
    calendar: tuple[str, str] | None  # how the field writes a date, and what it puts between two
    tickable: bool  # the target is a checkbox, radio button or switch
    typable: bool
    called: str  # for a call, the expression that runs the other task in the tab `_page`
    presses_enter: bool  # the target is a text field that has replaced the button which was clicked


class BaseAction(Frozen):
    needs_target: ClassVar[bool] = True
    causes_writes: ClassVar[bool] = True  # so it can be a commit. Otherwise, writes after it are background traffic
    activates_target: ClassVar[bool] = True  # it may trigger whatever the target's label says, as a click does
    changes_page: ClassVar[bool] = True  # so the task's sign of success may appear after it
    may_hold_secrets: ClassVar[bool] = False
    impersonal_fields: ClassVar[tuple[str, ...]] = ()  # the anonymizer scrubs every other field

    @abstractmethod
    def describe(self, target: str) -> str:
        """Returns the action in plain words. `target` describes the step's target, and is empty if it has none."""

    @abstractmethod
    def export(self, context: ExportContext) -> list[str]:
        """Returns the lines of Playwright code that perform the action."""

    def output_names(self) -> list[str]:
        return []

    def file_parameters(self) -> tuple[str, ...]:
        return ()

    def rename(self, new_name: Callable[[str], str]) -> Self:
        """Renames the parameters and outputs that a field names directly, as opposed to inside a template."""
        return self

    def scrub(self, change: Callable[[str], str]) -> Self:
        """Applies `change` to every text that may hold personal data."""
        fields = vars(self).keys() - {"do", *self.impersonal_fields}
        return self.replace(**{field: map_text(getattr(self, field), change) for field in fields})


class PassiveAction(BaseAction):
    """An action that only looks or moves around. Teaching never takes it for a commit."""

    causes_writes = False
    activates_target = False


class UntargetedAction(PassiveAction):
    """An action that takes no target element."""

    needs_target = False


class InputAction(BaseAction):
    """An action that sets a form field."""

    activates_target = False


def export_input(context: ExportContext, sources: tuple[str, ...], ticked: bool | None = None) -> list[str]:
    """Returns the code that enters the values into whichever widget the variant has. Only a tick gives `ticked`."""
    assert context.element
    target, values = context.target, [context.code.value(source) for source in sources]
    if context.element.tag == "select":
        return [f"{target}.select_option({listed(values)})"]
    if context.tickable or (ticked is not None and not context.option):
        return [f"{target}.{'uncheck' if ticked is False else 'check'}()"]
    if context.option:
        search = target if context.typable else f'{context.page}.locator(":focus")'
        typing = [f"{search}.fill({values[0]})"] if context.keystrokes else []
        opening = [] if context.typable and typing else [f"{target}.click()"]
        more = [
            f"{context.page}.get_by_text({one}, exact=True).filter(visible=True).last.click()" for one in values[1:]
        ]
        return [*opening, *typing, f"{context.option}.click()", *more]
    if context.keystrokes:
        return [f"{target}.clear()", f"{target}.press_sequentially({values[0]})"]
    return [f"{target}.fill({values[0]})"]
