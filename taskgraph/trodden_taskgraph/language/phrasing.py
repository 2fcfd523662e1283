"""English turns of phrase that a list of words cannot express."""

import re

from trodden_taskgraph.language.lexicon import concepts, ideas, mentions, says
from trodden_taskgraph.text.words import plain, words

_CONDITIONAL = re.compile(r"\W*(if|should|in case|for any|need|having|any|to|you (can|may))\b|.*\?\s*$", re.I)
_ALL_CLEAR = re.compile(
    r"\b(no|0|zero|without( any)?) (errors?|problems?|failures?|failed|issues?|warnings?|skipped)", re.I
)
_ZERO = re.compile(r"(?<![\w.,$€£])0 [^\W\d]")
_CLAUSES = r"[,;:]| but | however | although "
_PROMISE = re.compile(r"\b(will|won.t|need|further|longer|forget)\b", re.I)


def statements(text: str) -> list[str]:
    """The sentences that state something, as a condition or a question does not."""
    return [part for part in re.split(r"(?<=[.!?])\s+", text) if not _CONDITIONAL.match(part)]


def reports_failure(said: str, topic: frozenset[str], is_notice: bool) -> bool:
    """Whether a sentence names a failure, or denies a success or the `topic`. In a notice, any "not" counts."""
    sentence = _ALL_CLEAR.sub(" ", said)
    if mentions(sentence, "failure"):
        return True
    negated = (mentions(sentence, "negation") or _ZERO.search(sentence)) and not _PROMISE.search(sentence)
    denied = says(sentence, "success") or concepts(sentence, "submit") or ideas(sentence) & topic
    return bool(negated and (denied or (is_notice and re.search(r"n.t\b|\bnot\b", sentence))))


def claims_success(sentence: str) -> bool:
    """As "Order 17 was saved, but ..." does, and "It must be saved first" does not."""
    claims = (one for one in re.split(_CLAUSES, sentence) if says(one, "success") and not mentions(one, "negation"))
    return any(not re.search(r"\b(be|being|before)\b", one) for one in claims)


def praises(text: str, pressed: str) -> bool:
    """Whether the text has a word of success. A greeting is one only after a log-in."""
    return any(word != "welcome" or "@login" in ideas(pressed) for word in says(text, "success"))


def names_alternatives(label: str) -> bool:
    """As "Email or user name" does."""
    return " or " in label


def second_action(label: str) -> str | None:
    """What follows the "and" of "Save and publish"."""
    parts = re.split(r" and | & |\+|, then ", label.lower(), maxsplit=1)
    return parts[1] if len(parts) > 1 else None


def page_number(label: str) -> int | None:
    number = re.fullmatch(r"(?:go to )?(?:page )?(\d{1,4})", plain(label))
    return int(number[1]) if number else None


def names_opener(label: str) -> bool:
    """As "More" does. A switch may be labelled "toggle", but it changes a setting."""
    return bool(mentions(label, "more")) and "switch" not in words(label)


def asks_if_sure(message: str) -> bool:
    return "sure" in message.lower() or bool(concepts(message, "dangerous", "submit", "actions"))


def asks_to_confirm(label: str) -> bool:
    """As a button does that reads "Click again to confirm" once it has been pressed."""
    return not {"sure", "confirm", "again", "really"}.isdisjoint(words(label)) and "try" not in words(label)


def consequences(message: str) -> frozenset[str]:
    """The dangerous actions that a question names. "This cannot be undone" names none."""
    return concepts(message.replace("undone", ""), "dangerous")


def says_no_rows(line: str) -> bool:
    """As "No invoices yet", "0 results" and "Nothing found" do, and "No access" does not."""
    said = plain(line)
    denies = re.match(r"(sorry )?(there (is|are) |you have )?(no|0|nothing)\b", said) or said.endswith("empty")
    about_rows = re.search(r"^(no|0) (\w+ )?\w+[^s]s\b|\b(data|found|yet|match\w*|empty|nothing|display|show)\b", said)
    return bool(denies and about_rows) and not mentions(line, "outage") and not re.search("permi|error|right", said)
