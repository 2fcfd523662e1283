"""Reads the scenes in cases/. They are model-written, and every person and fact in them is made up.

Each [[scene]] is one site, which two users see: the teacher, and a second user who pulls the task.

    [[teacher's|second's]]   a fact for each user; *stars* mark the parts that tell it, else only the whole does
    [[name=...|...]]         the same, which other text repeats as $name
    <old>..</old> <new>..</new>   text from before, or after, the site changes
    <each>..</each>          text that is repeated for each form that the user has sent
    typed.NAME               the teacher's values, then the second user's. The last is used after the change, and the
                             others before it (as rows, with `batch`). Pages show the latest one as $NAME
    other                    a second, private task. Pages show what was typed into it as $other
    login                    the log-in form's three labels, and the two user names
    moved                    a page's address before and after the change
    steps                    Playwright calls on `page`, one a line; $site is the site's address
"""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.leaks.search import Search, Value

TEACHER, SECOND = USERS = (0, 1)
PAIR = re.compile(r"\[\[(?:(\w+)=)?([^|\]]+)\|([^|\]]+)\]\]")


@dataclass(frozen=True)
class Fact:
    text: str
    parts: tuple[str, ...]
    typed: bool


class Scene:
    def __init__(self, data: dict[str, Any], language: str) -> None:
        self.name: str = data["name"]
        self.language, self.batch, self.moved = language, data.get("batch", False), data.get("moved")
        self.steps: list[str] = data["steps"].strip().splitlines()
        self.facts: list[Fact] = []
        self.shown: dict[str, tuple[str, str]] = {}
        self.title, self.header = self._lift(data["title"]), self._lift(data["header"])
        self.pages = {path: self._lift(text) for path, text in data["pages"].items()}
        self.typed = {
            name: [[self._add(text, typed=True) for text in texts] for texts in users]
            for name, users in data.get("typed", {}).items()
        }
        self.login, self.other = (self._with_values(data.get(key)) for key in ("login", "other"))
        self._check()

    def _add(self, marked: str, typed: bool) -> str:
        text = marked.replace("*", "")
        self.facts.append(Fact(text, tuple(re.findall(r"\*(.+?)\*", marked)) or (text,), typed))
        return text

    def _lift(self, template: str) -> str:
        """Replaces each pair of facts with a placeholder."""

        def placeholder(pair: re.Match[str]) -> str:
            name = pair[1] or f"fact{len(self.shown)}"
            self.shown[name] = (self._add(pair[2], typed=False), self._add(pair[3], typed=False))
            return f"${{{name}}}"

        return PAIR.sub(placeholder, template)

    def _with_values(self, form: dict[str, list[str]] | None) -> dict[str, list[str]] | None:
        return form and form | {"values": [self._add(text, typed=True) for text in form["values"]]}

    def _check(self) -> None:
        """A part that the site's own words or another fact also hold would count as a leak when it is none."""
        labels = [label for form in (self.login, self.other) if form for label in form["labels"]]
        own = " ".join([self.name, self.title, self.header, *self.pages, *self.pages.values(), *self.steps, *labels])
        clashes = self.find(own)
        for fact in self.facts:
            clashes |= {found for found in self.find(fact.text) if found[0] != fact}
        if clashes:
            raise ValueError(f"In {self.name}, these parts tell no one fact: {sorted(part for _, part in clashes)}")

    def find(self, document: Any) -> set[tuple[Fact, str]]:
        """The telling parts in a text or a JSON document, each with its fact."""
        facts = {Value("fact", part, (), ()): fact for fact in self.facts for part in fact.parts}
        return {(facts[find.value], find.value.text) for find in Search(facts).in_document(document)}

    def shown_to(self, user: int) -> dict[str, str]:
        return {name: pair[user] for name, pair in self.shown.items()}

    def rounds(self, user: int) -> list[dict[str, str]]:
        """A user's values for each run: at least one run before the change, and the last one after it."""
        columns = {name: users[user] for name, users in self.typed.items()}
        count = max([2, *map(len, columns.values())])
        account = {"username": self.login["values"][user]} if self.login else {}
        return [
            account | {name: texts[min(index, len(texts) - 1)] for name, texts in columns.items()}
            for index in range(count)
        ]


def load() -> list[Scene]:
    files = sorted(Path(__file__).with_name("cases").glob("*.toml"))
    return [Scene(data, file.stem) for file in files for data in tomllib.loads(file.read_text("utf-8"))["scene"]]
