"""Python expressions for templates and locators. Text from a site only ever becomes a string literal."""

import keyword
import re
from collections.abc import Collection, Iterable

from trodden_taskgraph.format import locator as hops
from trodden_taskgraph.format.locator import Locator, Text
from trodden_taskgraph.text import template

ONLY_AS_JSON = "A plain script cannot {}. Export the task with --format json."
# Names that the script itself uses.
TAKEN = frozenset({
    "page", "site", "outputs", "downloads", "download", "popup", "chooser", "expect", "quote", "re", "os", "json",
    "save", "read_table", "run", "main", "suppress", "self", "headed", "help", "h", "dialog",
    "item", "gathered", "every_page", "give_answer", "answer_in_turn", "input", "str", "dict",
    "only_match", "set_dates", "folded", "same_answer", "is_above", "is_during",
})  # fmt: skip


def string(text: str) -> str:
    """Returns a Python string literal, in double quotes where possible."""
    literal = repr(text)
    return f'"{literal[1:-1]}"' if literal[0] == "'" and '"' not in text else literal


def variable(name: str) -> str:
    clashes = keyword.iskeyword(name) or name in TAKEN or re.fullmatch(r"(page|site)\d+(_site)?", name)
    return f"{name}_" if clashes else name


def site_variable(slot: str) -> str:
    return "site" if slot == "main" else f"{slot}_site"


def call(function: str, *arguments: str, **options: str | None) -> str:
    return f"{function}({', '.join([*arguments, *(f'{key}={value}' for key, value in options.items() if value)])})"


def listed(items: Iterable[str]) -> str:
    found = list(items)
    return found[0] if len(found) == 1 else f"[{', '.join(found)}]"


class Expressions:
    def __init__(self, parameters: Collection[str], outputs: Collection[str]) -> None:
        self._parameters, self._outputs = parameters, outputs

    def _reference(self, name: str) -> str | None:
        if name in self._parameters:
            return variable(name)
        return f"outputs[{string(name)}]" if name in self._outputs else None

    def value(self, source: str, wrap: str = "{}", start: str | None = None) -> str:
        """Compiles a template to an expression. `wrap` formats each reference; the expression `start` is prefixed."""
        pieces: list[tuple[str, str | None]] = [("", start)] if start else []
        for literal, name in template.parts(source):
            reference = self._reference(name) if name else None
            unresolved = template.reference(name) if name and not reference else ""
            pieces.append((literal + unresolved, reference and wrap.format(reference)))
        if not any(expression for _, expression in pieces):
            return string("".join(literal for literal, _ in pieces))
        if len(pieces) == 1 and not pieces[0][0]:
            return str(pieces[0][1])
        if any('"' in literal for literal, _ in pieces):
            return " + ".join(
                part for literal, expression in pieces for part in (literal and string(literal), expression) if part
            )
        inner = (
            template.escape(string(literal)[1:-1])
            + (f"{{{expression.replace(chr(34), chr(39))}}}" if expression else "")
            for literal, expression in pieces
        )
        return f'f"{"".join(inner)}"'

    def text(self, text: Text | None) -> str | None:
        if text is None or not text.regex:
            return self.value(text.text) if text else None
        return call("re.compile", self.value(text.text, "re.escape({})"), *["re.IGNORECASE"] * text.ignore_case)

    def locator(self, page: str, locator: Locator) -> str:
        return page + "".join(f".{self._hop(page, hop)}" for hop in locator)

    def _hop(self, page: str, hop: hops.Hop) -> str:
        match hop:
            case hops.ByRole():
                states = {str(state): str(value) for state, value in hop.states.items()}
                level = None if hop.level is None else str(hop.level)
                name, exact = self.text(hop.name), "True" * hop.exact
                return call("get_by_role", string(hop.role), name=name, exact=exact, level=level, **states)
            case hops.ByText():
                exact = "True" * (hop.exact and hop.by != "test_id")
                return call(f"get_by_{hop.by}", str(self.text(hop.text)), exact=exact)
            case hops.BySelector():
                return call("locator", self.value(hop.selector))
            case hops.IntoFrame():
                return "content_frame"
            case hops.Nth():
                return {0: "first", -1: "last"}.get(hop.index, f"nth({hop.index})")
            case hops.Combine():
                return call(f"{hop.by}_", self.locator(page, hop.other))
        return call(
            "filter",
            has_text=self.text(hop.has_text),
            has_not_text=self.text(hop.has_not_text),
            has=self.locator(page, hop.has) if hop.has else None,
            has_not=self.locator(page, hop.has_not) if hop.has_not else None,
            visible=None if hop.visible is None else str(hop.visible),
        )
