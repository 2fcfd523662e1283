"""Uses the browser's own controls."""

from typing import Literal

from trodden_taskgraph.format.actions.base import ExportContext, UntargetedAction

DESCRIPTIONS = {"back": "Go back", "forward": "Go forward", "reload": "Reload the page", "close-tab": "Close the tab"}
METHODS = {"back": "go_back", "forward": "go_forward", "reload": "reload", "close-tab": "close"}


class Navigate(UntargetedAction):
    do: Literal["back", "forward", "reload", "close-tab"]

    def describe(self, target: str) -> str:
        return DESCRIPTIONS[self.do]

    def export(self, context: ExportContext) -> list[str]:
        return [f"{context.page}.{METHODS[self.do]}()"]
