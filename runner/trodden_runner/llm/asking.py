"""Asks a model through the anonymizer's gate: renders a prompt file with its facts masked, and sends it."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, Field

from trodden_anonymizer.gate.known import Known
from trodden_anonymizer.gate.prompts import PromptAnonymizer
from trodden_anonymizer.redactor import Redactor
from trodden_runner.llm.client import Model
from trodden_taskgraph.store.privacy_rules import PrivacyRules, Rules

A = TypeVar("A", bound=BaseModel)
T = TypeVar("T")

# Hosted endpoints refuse larger lists in a schema.
MOST_CHOICES = 250
LONGEST_CHOICE = 7_000


def brief(characters: int) -> Any:
    """Returns a text field that structured output keeps short. A longer answer is still accepted."""
    return Field("", json_schema_extra={"maxLength": characters})


def one_of(texts: Iterable[str], key: str | None = None) -> Any:
    """Returns a text field that structured output limits to these (masked) texts. Others are still accepted."""
    options: list[Any] = list(dict.fromkeys(("", *map(str, texts))))
    fits = sum(map(len, options)) < LONGEST_CHOICE and not any(re.search(r'["\\\n]', text) for text in options)
    listed = fits and (key is None or len(options) > 1) and len(options) <= MOST_CHOICES
    return Field("", alias=key, json_schema_extra={"enum": options} if listed else None)


@cache
def _source(name: str) -> str:
    text = (Path(__file__).with_name("prompts") / f"{name}.jinja").read_text(encoding="utf-8")
    return re.sub(r'\{% include "(\w+)" %\}\n', lambda match: _source(match[1]), text)


class Asker:
    def __init__(self, model: Model, secrets: Redactor, privacy: PrivacyRules | None = None) -> None:
        """`privacy` has the user's rules and typed values, which are masked for a remote model."""
        rules = privacy.all() if privacy else Rules([], [])
        known = None
        if not model.endpoint.local:
            known = Known({}, privacy.typed() if privacy else (), rules.remove, rules.keep)
        self.model, self.anonymizer = model, PromptAnonymizer(secrets, known)

    async def ask(
        self,
        prompt: str,
        facts: Mapping[str, Any],
        shape: type[A],
        accept: Callable[[A], T],
        picture: bytes | None = None,
    ) -> T:
        """Renders and sends a prompt. Its file has the instructions, then a line of dashes, then the facts."""
        system, user = _source(prompt).split("\n---\n")
        return await self.model.ask(self.anonymizer.clear(system, user, facts, picture), shape, accept)
