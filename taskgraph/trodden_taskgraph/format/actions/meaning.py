"""A step's target, in the words that a person approved."""

from trodden_taskgraph.format.base import Frozen, Template
from trodden_taskgraph.format.page import NOUNS


class Meaning(Frozen):
    """An element as the person approved it."""

    role: str
    name: Template = ""
    under: Template = ""  # its section's heading, where the name alone is ambiguous
    row: tuple[Template, ...] = ()  # the texts that identify its row or card

    def describe(self) -> str:
        text = f"'{self.name.rstrip(' :*') or self.name}'" if self.name else f"the {NOUNS.get(self.role, self.role)}"
        if self.under:
            return f"{text} under '{self.under}'"
        return f"{text} in the row of '{', '.join(self.row)}'" if self.row else text
