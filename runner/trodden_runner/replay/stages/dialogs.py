"""Answers the native dialogs that a stored step raises."""

from collections.abc import Mapping

from trodden_runner.browser.window import decline_dialogs
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.step import Step
from trodden_taskgraph.language import asks_if_sure, concepts, consequences, mentions
from trodden_taskgraph.match.similarity import text_similarity
from trodden_taskgraph.page.outcome import masked
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import MONEY


class TaughtDialogs:
    """Answers as was taught, and declines a dialog that asks for more."""

    def __init__(
        self,
        step: Step,
        values: Mapping[str, str],
        secrets: Mapping[str, str],
        topic: frozenset[str],
        translated: bool = False,
    ) -> None:
        self._translated = translated
        self._commits, self._expected = step.effect == "commit", list(step.dialogs)
        self._values, self._secrets, self._topic = values, secrets, topic
        self.declined = ""  # the message of such a dialog

    def __call__(self, kind: str, message: str) -> tuple[bool, str | None]:
        taught = next((dialog for dialog in self._expected if dialog.kind == kind), None)
        if taught:
            self._expected.remove(taught)
        if kind in ("alert", "beforeunload") or (taught and not taught.accept):
            return (taught.accept, None) if taught else decline_dialogs(kind, message)
        was = gaps.fill(template.render(taught.message, self._values), [message]) if taught else ""
        # The taught question may come in another language. A new one that cannot be read is left to a person.
        is_taught = taught is not None and self._translated
        if (taught or (kind == "confirm" and self._commits)) and asks_no_more(message, was, self._topic, is_taught):
            return True, template.render(
                taught.text, {**self._values, **self._secrets}
            ) if taught and taught.text else None
        self.declined = message
        return False, None


def asks_no_more(message: str, taught: str, topic: frozenset[str], is_taught: bool) -> bool:
    """Whether a dialog only asks what was approved, or merely whether the person is sure."""
    if masked(message) == masked(taught):
        return True
    new_cost = MONEY.search(message) and not MONEY.search(taught)
    now, then = ({*mentions(text, "obligation"), *mentions(text, "wider")} for text in (message, taught))
    new_actions = consequences(message) - concepts(taught, "dangerous") - topic
    asks = asks_if_sure(message) or text_similarity(message, taught) > 0.5
    return bool(asks or is_taught) and not (new_cost or now - then or new_actions)
