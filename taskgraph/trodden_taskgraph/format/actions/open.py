"""Opens a URL on one of the task's sites."""

from typing import Literal

from trodden_taskgraph.format.actions.base import ExportContext, UntargetedAction
from trodden_taskgraph.format.page import Page
from trodden_taskgraph.format.python_code import site_variable


class Open(UntargetedAction):
    may_hold_secrets = True

    do: Literal["open"]
    page: Page

    def describe(self, target: str) -> str:
        return f"Open {self.page.url}" + ("" if self.page.slot == "main" else f" on {self.page.slot}")

    def export(self, context: ExportContext) -> list[str]:
        url = context.code.value(context.location.url, 'quote({}, safe="")', site_variable(context.location.slot))
        return [f"{context.page}.goto({url})"]
